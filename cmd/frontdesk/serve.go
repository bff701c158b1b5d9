package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/adapters/probes"
	"github.com/frontdesk/frontdesk/adapters/signin"
	"github.com/frontdesk/frontdesk/agentline"
)

type serveCmd struct {
	Addr       string `default:"127.0.0.1:8787" help:"Where to listen."`
	storeFlags `embed:""`
	lineFlags  `embed:""`
}

func (c *serveCmd) Run(ctx context.Context, std streams) error {
	logger := slog.New(slog.NewTextHandler(std.err, nil))
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()

	dir, err := c.dir()
	if err != nil {
		return err
	}
	config := c.config(originOf(c.Addr, listener))
	config.Logger, config.Builtins = logger, &agentline.Builtins{}
	if config.Key, err = keyfile.LoadOrCreate(dir); err != nil {
		return err
	}
	ownerToken, err := loadSecret(dir, "FRONTDESK_OWNER_TOKEN", "owner-token")
	if err != nil {
		return err
	}
	feedbackKey, err := loadSecret(dir, "FRONTDESK_FEEDBACK_KEY", feedbackKeyFile)
	if err != nil {
		return err
	}
	config.Feedback = &frontdesk.FeedbackConfig{AdminKey: feedbackKey.value}
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	config.Store = store
	owner, err := signin.New(signin.Config{
		Store: store, Origin: config.Origin, Name: config.Name, Token: ownerToken.value, Proxies: config.TrustedProxies, Logger: logger,
		Home: "/console", CookiePaths: []string{"/console", "/consent", "/api/owner"},
	})
	if err != nil {
		return err
	}
	config.Owner, config.SignInURL = owner.Owner, signin.Path

	desk, err := frontdesk.New(config)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	ready := func(ctx context.Context) error {
		_, err := desk.Receipts.Status(ctx) // fails on a replica whose key was rotated away
		return cmp.Or(err, store.Ping(ctx))
	}
	health := probes.New(probes.Config{Ping: ready, Feedback: store.Feedback(), Outcomes: desk.FeedbackAPI.Outcomes, Logger: logger})
	context.AfterFunc(ctx, health.Drain)
	if err := errors.Join(desk.Mount(mux), adapters.Mount(mux, owner, health)); err != nil {
		return err
	}
	if err := greet(ctx, std.out, config.Origin, owner, ownerToken, feedbackKey); err != nil {
		return err
	}

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { desk.Run(ctx) })
	return serveUntil(ctx, listener, health.Measure(desk.FeedbackAPI.Before(mux)), logger)
}

// secret is a value, and where its owner can find it.
type secret struct{ value, source string }

// loadSecret takes the environment's value, or else the one kept beside the key.
// Secrets have no flags, since other users can read a command line.
func loadSecret(dir, variable, file string) (secret, error) {
	if value := os.Getenv(variable); value != "" {
		return secret{value, "$" + variable}, nil
	}
	value, err := keyfile.Secret(dir, file)
	return secret{value, filepath.Join(dir, file)}, err
}
