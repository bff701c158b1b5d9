package waypointhttp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"github.com/stretchr/testify/suite"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
)

type object = hosttest.Object

// site is a host and its business API, seen by the user ann in one conversation.
// Nothing runs in the background unless a test says so.
type site struct {
	suite.Suite
	*require.Assertions
	hosttest.Client
	*replica

	fresh  hosttest.Fresh
	stores [2]storage.Store
	clock  *clocktest.Clock
	items  *items.API
	key    *receipts.Key
	chat   string

	assistant assistant
	forbidden *atomic.Bool // takes every write permission away
	detours   *sync.Map    // by path: what the business API does instead, once
}

type replica struct {
	host    *waypoint.Host
	handler *waypointhttp.Handler
	chain   *receipts.Chain
	client  hosttest.Client
}

// There are two suites so that -run Limit finds the second.
type (
	hostSuite  struct{ site }
	limitSuite struct{ site }
)

func TestHost(t *testing.T) {
	hosttest.OnEachStore(t, func(t *testing.T, fresh hosttest.Fresh) { suite.Run(t, &hostSuite{site{fresh: fresh}}) })
}

func TestLimits(t *testing.T) {
	hosttest.OnEachStore(t, func(t *testing.T, fresh hosttest.Fresh) { suite.Run(t, &limitSuite{site{fresh: fresh}}) })
}

func (s *site) T() *testing.T { return s.Suite.T() }

func (s *site) ctx() context.Context { return s.T().Context() }

func (s *site) SetupTest() {
	s.Assertions = s.Require()
	s.stores[0], s.stores[1] = s.fresh()
	s.clock, s.items, s.forbidden, s.detours = clocktest.New(), items.New(), new(atomic.Bool), new(sync.Map)
	s.assistant = assistant{}
	s.items.Reset("a", "b", "c")
	var err error
	s.key, err = receipts.GenerateKey(nil)
	s.NoError(err)
	s.restart(func(*waypoint.Config) {})
	s.chat = s.Start()
}

// restart puts a host with another configuration on the same store.
func (s *site) restart(configure func(*waypoint.Config)) {
	s.replica = s.newReplica(s.stores[0], configure)
	s.Client = s.client
}

func (s *site) secondReplica(configure func(*waypoint.Config)) *replica {
	return s.newReplica(s.stores[1], configure)
}

func asItIs(*waypoint.Config) {}

func onServer(config *waypoint.Config) { config.RunOnServer = true }

func inBrowser(config *waypoint.Config) { config.Rows, config.Send = nil, nil }

func user(r *http.Request) (string, bool) { return r.Header.Get("User"), r.Header.Get("User") != "" }

func (s *site) newReplica(store storage.Store, configure func(*waypoint.Config)) *replica {
	rows, detours, forbidden := s.items, s.detours, s.forbidden
	api := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if detour, ok := detours.LoadAndDelete(r.URL.Path); ok {
			detour.(http.HandlerFunc)(w, r)
		} else {
			rows.ServeHTTP(w, r)
		}
	})
	r := &replica{}
	var err error
	r.chain, err = receipts.Open(s.ctx(), receipts.Config{Store: store, Key: s.key})
	s.NoError(err)
	config := waypoint.Config{
		Store: store, Assistant: s.assistant, Manifest: items.Manifest(), Flows: flows, Chain: r.chain, Now: s.clock.Now,
		Permit: func(_ context.Context, _, permission string) (bool, error) {
			return permission == "items:read" || !forbidden.Load(), nil
		},
		VerifyStepUp: func(_ context.Context, _, code string) (bool, error) { return code == "123456", nil },
		Rows:         rows.Rows,
		Send: waypointhttp.InProcess(api, func(r *http.Request, principal string) *http.Request {
			r.Header.Set("User", principal)
			return r
		}),
	}
	configure(&config)
	r.host, err = waypoint.New(config)
	s.NoError(err)
	r.handler, err = waypointhttp.New(waypointhttp.Config{Host: r.host, User: user})
	s.NoError(err)
	mux := http.NewServeMux()
	s.NoError(adapters.Mount(mux, r.handler))
	mux.Handle("/", r.handler.Guard(api))
	r.client = hosttest.Client{T: s.T(), URL: s.serve(mux).URL}.With("User", "ann")
	return r
}

func (s *site) serve(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	s.T().Cleanup(server.Close)
	return server
}

func (s *site) sweep() { s.NoError(s.host.Sweep(s.ctx())) }

func (s *site) chatID() string { return strings.TrimPrefix(s.chat, "/conversations/") }

// assistant does what the test has set for a message's text, and otherwise echoes it.
type assistant map[string]waypoint.AssistantFunc

func (a assistant) Reply(ctx context.Context, turn *waypoint.Turn) error {
	if reply := a[turn.Text]; reply != nil {
		return reply(ctx, turn)
	}
	return turn.Say("re: " + turn.Text)
}

// FillForm drafts a field for each word of the request, whether or not it was asked for.
func (a assistant) FillForm(_ context.Context, form waypoint.FormTurn) (map[string]waypoint.FormFillValue, error) {
	drafted := map[string]waypoint.FormFillValue{}
	for _, name := range strings.Fields(form.Text) {
		drafted[name] = waypoint.FormFillValue{Validation: waypoint.FormValidation{Messages: []string{"Too short."}}}
	}
	return drafted, nil
}

// ask has the assistant answer a message in the given way.
func (s *site) ask(client hosttest.Client, reply waypoint.AssistantFunc) waypoint.Message {
	text := "question " + string(waypoint.Value(len(s.assistant)))
	s.assistant[text] = reply
	client.Say(s.chat, text).OK()
	s.sweep()
	return s.Last(s.chat)
}

func title(text string) waypoint.Values { return waypoint.Values{"title": waypoint.Value(text)} }

func retitle(rows ...string) (proposal waypoint.Proposal) {
	for _, row := range rows {
		proposal.Changes = append(proposal.Changes, waypoint.Change{Operation: "items.update", Rows: []string{row}, Values: title("After")})
	}
	return proposal
}

func changes(all ...waypoint.Change) waypoint.Proposal { return waypoint.Proposal{Changes: all} }

func (s *site) proposeAs(client hosttest.Client, proposal waypoint.Proposal) waypoint.PlanRecord {
	var id string
	var err error
	s.ask(client, func(ctx context.Context, turn *waypoint.Turn) error {
		id, err = turn.Propose(ctx, proposal)
		return err
	})
	s.NoError(err)
	return s.Plan(id)
}

func (s *site) protected(proposal waypoint.Proposal) waypoint.PlanRecord {
	return s.proposeAs(s.Agree("plan-recovery"), proposal)
}

func (s *site) legacy(proposal waypoint.Proposal) waypoint.PlanRecord {
	return s.proposeAs(s.Client, proposal)
}

// live is a protected plan of two steps, of which the first is done.
func (s *site) live() waypoint.PlanRecord {
	running := s.Accept(s.protected(retitle("a", "b")))
	s.Step(running, 0).OK()
	return s.Plan(running.ID)
}

// unchanged requires that nothing in do alters the plan's record by a byte.
func (s *site) unchanged(record waypoint.PlanRecord, do func()) {
	before := s.Get("/plans/" + record.ID).OK().Body
	do()
	s.Equal(before, s.Get("/plans/"+record.ID).Body)
}

func (s *site) titles() string {
	return strings.ReplaceAll(s.items.Field("a", "title")+" "+s.items.Field("b", "title")+" "+s.items.Field("c", "title"), `"`, "")
}

// truths sums up a protected plan: its phase, then the truth of each step.
func (s *site) truths(planID string) string {
	view := s.Plan(planID).Recovery
	summary := string(view.Phase)
	for _, step := range view.Steps {
		summary += " " + string(step.Truth)
	}
	return summary
}

func (s *site) detour(path string, handler http.HandlerFunc) { s.detours.Store(path, handler) }

// hold makes the next request for path wait inside the business API until release.
func (s *site) hold(path string) (entered <-chan struct{}, release func()) {
	in, out, api := make(chan struct{}), make(chan struct{}), s.items
	s.detour(path, func(w http.ResponseWriter, r *http.Request) {
		close(in)
		<-out
		api.ServeHTTP(w, r)
	})
	release = sync.OnceFunc(func() { close(out) })
	s.T().Cleanup(release)
	return in, release
}

func inBackground[T any](do func() T) <-chan T {
	result := make(chan T, 1)
	go func() {
		defer close(result)
		result <- do()
	}()
	return result
}

// receiptsOf returns a plan's receipts, oldest first.
func (s *site) receiptsOf(planID string) (actions []string, payloads []receipts.Payload) {
	for _, id := range s.report(planID).Receipts {
		signed, err := s.chain.Get(s.ctx(), id)
		s.NoError(err)
		var receipt receipts.Receipt
		s.NoError(json.Unmarshal(signed, &receipt))
		actions, payloads = append(actions, strings.TrimPrefix(receipt.Payload.Action, "waypoint.")), append(payloads, receipt.Payload)
	}
	return actions, payloads
}

func (s *site) report(planID string) waypoint.Report {
	report, err := s.host.Report(s.ctx(), planID)
	s.NoError(err)
	return report
}
