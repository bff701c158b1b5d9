// Waypointhost is the scripted Waypoint host that the protocol's conformance runner
// needs. Anyone can sign in to it, so it is for tests only.
//
//	go run ./internal/waypointhost --addr 127.0.0.1:8788
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/storage/memory"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8788", "where to listen")
	flag.Parse()
	if err := serve(*addr); err != nil {
		fmt.Fprintln(os.Stderr, "waypointhost:", err)
		os.Exit(1)
	}
}

func serve(addr string) error {
	d, err := newDeployment(memory.New(), slog.Default())
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("http://%s\n", listener.Addr())

	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{Handler: d, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(func() error { return d.host.Run(ctx) })
	group.Go(func() error { return server.Serve(listener) })
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
