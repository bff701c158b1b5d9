package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/console"
	"github.com/frontdesk/frontdesk/adapters/probes"
	"github.com/frontdesk/frontdesk/adapters/signin"
)

type serveCmd struct {
	Addr       string `default:"127.0.0.1:8787" help:"Where to listen."`
	storeFlags `embed:""`
	lineFlags  `embed:""`
	ownerFlags `embed:""`
}

func (c *serveCmd) Run(ctx context.Context, std streams) error {
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	config := c.config(originOf(c.Addr, listener))
	config.Logger = slog.New(slog.NewTextHandler(std.err, nil))
	if err := c.connect(ctx, &config); err != nil {
		return err
	}
	secrets, err := c.loadSecrets()
	if err != nil {
		return err
	}
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()

	server, err := newServer(config, store, secrets)
	if err != nil {
		return err
	}
	if err := greet(ctx, std.out, config.Origin, server.signIn, secrets); err != nil {
		return err
	}

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, server.probes.Drain)
	background.Go(func() { server.desk.Run(ctx) })
	return serveUntil(ctx, listener, server.handler, config.Logger)
}

// server is a desk with what a host would otherwise bring: a sign-in, probes and a router.
type server struct {
	desk    *frontdesk.Desk
	signIn  *signin.SignIn
	probes  *probes.Handler
	handler http.Handler
}

func newServer(config frontdesk.Config, store database, secrets secrets) (s server, err error) {
	s.signIn, err = signin.New(signin.Config{
		Store: store, Origin: config.Origin, Name: config.Name, Token: secrets.ownerToken.value,
		Home: console.DefaultPrefix, CookiePaths: []string{console.DefaultPrefix, "/consent", "/api/owner"},
		Proxies: config.TrustedProxies, Logger: config.Logger,
	})
	if err != nil {
		return s, err
	}
	config.Store, config.Key = store, secrets.key
	config.Owner, config.SignInURL, config.Pages.SignOutURL = s.signIn.Owner, signin.Path, signin.SignOutPath
	config.Feedback = &frontdesk.FeedbackConfig{AdminKey: secrets.feedbackKey.value}
	if s.desk, err = frontdesk.New(config); err != nil {
		return s, err
	}

	ready := func(ctx context.Context) error {
		_, err := s.desk.Receipts.Status(ctx) // fails on a replica whose key was rotated away
		return cmp.Or(err, store.Ping(ctx))
	}
	s.probes = probes.New(probes.Config{Ping: ready, Feedback: store.Feedback(), Outcomes: s.desk.FeedbackAPI.Outcomes, Logger: config.Logger})
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/@"+config.Handle, http.StatusFound))
	s.handler = s.probes.Measure(s.desk.FeedbackAPI.Before(mux))
	return s, errors.Join(s.desk.Mount(mux), adapters.Mount(mux, s.signIn, s.probes))
}
