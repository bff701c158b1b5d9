// Package feedbackhttp serves a feedback inbox as the AgentFeedback API 1.0: REST
// under /api/v1, MCP at /mcp, and the documents that tell agents about both.
//
// Start with [New], and mount the handler with adapters.Mount. The contract's
// /health, /ready and /metrics speak for a whole server, and are in adapters/probes.
package feedbackhttp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/feedbackreply"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/origin"
)

// Config sets up a [Handler].
type Config struct {
	Inbox *feedback.Inbox

	// Prefix, such as "/feedback", goes before every route. Empty is the root.
	Prefix string

	// Origin, such as "https://shop.example", is the address that the guidance gives
	// agents. Empty takes it from each request's Host, and so does a loopback origin,
	// which would send an agent elsewhere to its own machine.
	Origin string

	Instructions string       // the operator's own words, after the guidance that MCP clients get
	Logger       *slog.Logger // nil discards
}

// Handler serves the API.
type Handler struct {
	config      Config
	operations  []operation
	budget      *semaphore.Weighted // that large exchanges take turns with
	small       *semaphore.Weighted // that the other submissions share
	large       atomic.Int32        // such exchanges under way
	collectedAt atomic.Uint64       // bytes that the process had allocated by then
	disk        sync.Mutex          // of their spools
	openAPI     func() ([]byte, error)
	outcomes    outcomes
}

// New returns a handler.
func New(config Config) (*Handler, error) {
	config.Prefix = strings.TrimSuffix(config.Prefix, "/")
	switch {
	case config.Inbox == nil:
		return nil, errors.New("feedbackhttp: an Inbox is required")
	case !plainPrefix.MatchString(config.Prefix):
		return nil, fmt.Errorf("feedbackhttp: the prefix %q is not a plain path such as /feedback", config.Prefix)
	case config.Origin != "":
		home, err := origin.Parse(config.Origin)
		if err != nil {
			return nil, fmt.Errorf("feedbackhttp: %w", err)
		}
		if config.Origin = home.String(); origin.IsLoopback(home.Host) {
			config.Origin = ""
		}
	}
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	h := &Handler{
		config: config, operations: operations(config.Prefix),
		budget: semaphore.NewWeighted(largeBudget), small: semaphore.NewWeighted(smallBudget),
	}
	h.openAPI = sync.OnceValues(h.describe)
	return h, nil
}

// exchange is one request and its answer.
type exchange struct {
	*Handler
	w      http.ResponseWriter
	r      *http.Request
	inbox  *feedback.Inbox // as this caller may use it
	args   arguments       // of the path and the query, or of a tool
	preset string          // the project in an MCP path
	turn
}

// ServeHTTP answers any request that it is given by the contract's rules, so a
// host may also hand it everything under the prefix.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	feedbackreply.Identify(w, r)
	x := &exchange{Handler: h, w: w, r: r}
	defer x.leave()
	if err := x.serve(); err != nil {
		x.report(err)
		feedbackreply.Fail(x.w, err)
	}
}

func (x *exchange) serve() (err error) {
	path := x.r.URL.EscapedPath()
	op, allowed := x.match(x.r.Method, path)
	x.r.Pattern = op.pattern // for the metrics of whatever is around the handler
	if x.guarded(path) && !x.public(path) {
		x.w.Header()["Cache-Control"] = []string{"no-store"}
		if x.inbox, err = x.config.Inbox.Authenticate(x.r.Context(), secretsOf(x.r.Header)...); err != nil {
			return err
		}
		x.inbox = x.inbox.Paced(x.await)
	}
	switch {
	case op.serve == nil && allowed == nil:
		return feedback.Errorf(feedback.NotFound, "there is no such route")
	case op.serve == nil:
		return feedbackreply.WrongMethod(x.w, allowed...)
	case op.scope != "":
		if err := x.inbox.Require(op.scope); err != nil {
			return err
		}
	}
	if x.args, err = op.readArguments(path, x.r.URL.RawQuery); err != nil {
		return err
	}
	return op.serve(x)
}

func secretsOf(header http.Header) []string {
	secrets := make([]string, 0, 2)
	for _, value := range header["Authorization"] {
		if scheme, secret, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
			secrets = append(secrets, strings.TrimSpace(secret))
		}
	}
	return append(secrets, header["X-Api-Key"]...)
}

// report logs an error that is not the caller's doing.
func (x *exchange) report(err error) {
	if _, theirs := errors.AsType[*feedback.Error](err); !theirs {
		fault.Log(x.config.Logger.With("request_id", feedbackreply.RequestID(x.w)), x.r, "a feedback request failed", err)
	}
}

// answer sends a JSON body with 200, unless there is an error.
func (x *exchange) answer(body []byte, err error) error {
	if err == nil {
		httpx.Write(x.w, http.StatusOK, "application/json", body)
	}
	return err
}
