// Package backoffice puts the shop together: sign-in, the page, the catalog, and
// a frontdesk in front of it. Start with desk.go, which has all that frontdesk needs to know.
package backoffice

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/storage/sqlite"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

//go:embed web flows
var files embed.FS

// NewAssistant makes the shop's assistant, which may draw on the shop's flows.
type NewAssistant func(flows []flow.Flow) waypoint.Assistant

type shop struct {
	addr, origin, data string
	stepDelay          time.Duration
	newAssistant       NewAssistant
	middleware         []func(http.Handler) http.Handler

	products *catalog.Catalog
	signIn   *signIn
	agentKey string
}

// Main runs the shop until it is interrupted. Any middleware goes around the catalog's API.
func Main(newAssistant NewAssistant, middleware ...func(http.Handler) http.Handler) {
	s := &shop{newAssistant: newAssistant, middleware: middleware}
	configDir, _ := os.UserConfigDir() // without one, the default is in the working directory
	flag.StringVar(&s.addr, "addr", "127.0.0.1:8080", "address to listen on")
	flag.StringVar(&s.origin, "origin", "", "URL at which the shop is reached (default: from -addr)")
	flag.StringVar(&s.data, "data", filepath.Join(configDir, "frontdesk-shop"), "folder for the databases and secrets")
	flag.DurationVar(&s.stepDelay, "step-delay", 800*time.Millisecond, "how long each step of a plan takes, so that there is time to press Stop")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "shop:", err)
		os.Exit(1)
	}
}

func (s *shop) run(ctx context.Context) error {
	key, keyErr := keyfile.LoadOrCreate(s.data)
	password, passwordErr := keyfile.Secret(s.data, "password")
	agentKey, agentKeyErr := keyfile.Secret(s.data, "agent-key")
	if err := cmp.Or(keyErr, passwordErr, agentKeyErr); err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, filepath.Join(s.data, "frontdesk.db"))
	if err != nil {
		return err
	}
	defer store.Close()
	if s.products, err = catalog.Open(ctx, filepath.Join(s.data, "catalog.db")); err != nil {
		return err
	}
	defer s.products.Close()
	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	s.origin = cmp.Or(s.origin, "http://"+listener.Addr().String())
	s.agentKey, s.signIn = agentKey, newSignIn(password, strings.HasPrefix(s.origin, "https:"), os.Stdout)

	api := s.products.Handler()
	for _, wrap := range s.middleware {
		api = wrap(api)
	}
	api = slowSteps(api, s.stepDelay)
	desk, err := s.newDesk(store, key, api)
	if err != nil {
		return err
	}
	routes, err := s.routes(desk, api)
	if err != nil {
		return err
	}
	fmt.Printf("The shop is open at %s\n", s.origin)
	showSecret("Password", password, filepath.Join(s.data, "password"))
	fmt.Printf("MCP agents connect to %s/agentline/mcp\n", s.origin)
	showSecret("Their bearer key", agentKey, filepath.Join(s.data, "agent-key"))
	return serve(ctx, listener, routes, desk)
}

func (s *shop) routes(desk *frontdesk.Desk, api http.Handler) (http.Handler, error) {
	web, err := fs.Sub(files, "web")
	if err != nil {
		return nil, err
	}
	own := http.NewServeMux()
	own.Handle("GET /static/", http.StripPrefix("/static", http.FileServerFS(web)))
	own.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'")
		http.ServeFileFS(w, r, web, "index.html")
	})
	own.HandleFunc("POST /session", s.signIn.open)
	own.HandleFunc("DELETE /session", s.signIn.close)
	own.Handle("POST /api/codes", s.signIn.required(http.HandlerFunc(s.signIn.sendCode)))
	own.Handle("/api/", s.signIn.required(desk.Guard(api)))

	mux := http.NewServeMux()
	mux.Handle("/", http.NewCrossOriginProtection().Handler(own))
	return mux, desk.Mount(mux)
}

func serve(ctx context.Context, listener net.Listener, routes http.Handler, desk *frontdesk.Desk) error {
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(listener) })
	group.Go(func() error {
		desk.Run(ctx)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// showSecret keeps the secret itself out of any log that the output goes to.
func showSecret(label, secret, file string) {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		secret = "see " + file
	}
	fmt.Printf("  %s: %s\n", label, secret)
}
