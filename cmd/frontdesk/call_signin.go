package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

// signIn takes the redirect on a loopback port (RFC 8252 section 7.3).
func signIn(ctx context.Context, line *lineclient.Client, notes io.Writer) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	return line.SignIn(ctx, "http://"+listener.Addr().String()+"/callback", func(ctx context.Context, authURL string) (url.Values, error) {
		asked, err := url.Parse(authURL)
		if err != nil {
			return nil, err
		}
		arrived := make(chan url.Values, 1)
		server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("state") != asked.Query().Get("state") {
				http.NotFound(w, r)
				return
			}
			httpx.Write(w, http.StatusOK, "text/plain; charset=utf-8", []byte("You can close this page and go back to the terminal.\n"))
			_ = http.NewResponseController(w).Flush() // before the server closes
			select {
			case arrived <- r.URL.Query():
			default:
			}
		})}
		go func() { _ = server.Serve(listener) }() // ends with Close
		defer server.Close()

		fmt.Fprintf(notes, "To sign in, have the line's owner open this on this machine:\n  %s\n", safetext.Line(authURL))
		select {
		case query := <-arrived:
			return query, nil
		case <-time.After(oauth.ConsentLifetime):
			return nil, fmt.Errorf("the owner did not answer within %s", oauth.ConsentLifetime)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
}
