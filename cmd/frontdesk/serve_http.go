package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// drainTimeout outlasts a skill's default timeout, so that a stop loses no outcome.
const drainTimeout = 35 * time.Second

// serveUntil serves until ctx ends, and then lets the requests under way finish.
func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute, // streams and exports extend their own
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    60 << 10, // net/http allows 4 KiB more
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	logger.Info("draining")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		return errors.Join(fmt.Errorf("requests were still under way after %s", drainTimeout), server.Close())
	}
	return nil
}

// originOf is where a line that listens on addr is reached from this machine.
func originOf(addr string, listener net.Listener) string {
	host, _, _ := net.SplitHostPort(addr) // Listen accepted it
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "http://" + net.JoinHostPort(host, port)
}
