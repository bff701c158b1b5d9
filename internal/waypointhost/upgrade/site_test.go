package upgrade

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/sqlite"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

const databaseFile, notesFile = "waypoint.db", "notes.json"

// notes lie beside a kept database, and say what must still be true of it.
type notes struct {
	Agreement string
	Paths     map[string]string         // of conversations and plans, by the part that they play
	Answers   map[string]jsontext.Value // by the path that was read
	Changed   []string                  // the rows that the business API had retitled
}

type object = hosttest.Object

// site is a host on the database in a folder, on a clock that always starts at one time.
type site struct {
	hosttest.Client
	host  *waypoint.Host
	store *sqlite.Store
	items *items.API
	clock *clocktest.Clock
}

var after = waypoint.Values{"title": waypoint.Value("After")}

func open(t *testing.T, dir string) site {
	store, err := sqlite.Open(t.Context(), filepath.Join(dir, databaseFile))
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	key, err := receipts.GenerateKey(bytes.NewReader(make([]byte, 32)))
	require.NoError(t, err)
	s := site{store: store, items: items.New(), clock: clocktest.New()}
	chain, err := receipts.Open(t.Context(), receipts.Config{Store: store, Key: key, Now: s.clock.Now})
	require.NoError(t, err)
	s.items.Reset(rows...)

	title := []flow.Parameter{{Name: "title", Type: flow.String, Label: "Title", Required: true}}
	s.host, err = waypoint.New(waypoint.Config{
		Store: store, Chain: chain, Now: s.clock.Now, Assistant: waypoint.AssistantFunc(reply), Manifest: items.Manifest(), Rows: s.items.Rows,
		Send:         waypointhttp.InProcess(s.items, func(r *http.Request, _ string) *http.Request { return r }),
		Permit:       func(context.Context, string, string) (bool, error) { return true, nil },
		VerifyStepUp: func(context.Context, string, string) (bool, error) { return false, nil },
		Flows: []flow.Flow{
			{Format: flow.Format, ID: "ask", Title: "Ask", Kind: flow.Prompt, Parameters: title, Body: "What about {{title}}?"},
			{Format: flow.Format, ID: "rename", Title: "Rename", Kind: flow.Structured, Parameters: title, Steps: []flow.Step{
				{Operation: "items.update", Arguments: jsontext.Value(`{"id":"flow1","title":"{{title}}"}`)},
				{Operation: "items.update", Arguments: jsontext.Value(`{"id":"flow2","title":"{{title}}"}`)},
			}},
		},
	})
	require.NoError(t, err)
	handler, err := waypointhttp.New(waypointhttp.Config{Host: s.host, User: func(*http.Request) (string, bool) { return "ann", true }})
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.Handle("/items/", handler.Guard(s.items))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.Client = hosttest.Client{T: t, URL: server.URL}
	return s
}

var rows = []string{"done", "legacy", "waiting", "stopped1", "stopped2", "inForce", "later", "flow1", "flow2"}

// reply proposes what a message's extensions hold, and otherwise echoes it.
func reply(ctx context.Context, turn *waypoint.Turn) error {
	switch {
	case turn.Answer != nil:
		return turn.Say("picked " + turn.Answer.ActionID)
	case turn.Text == "card":
		return turn.Show(waypoint.Block{ID: "card", Fallback: "Go on?", Body: waypoint.Buttons{Actions: []waypoint.Action{{ID: "yes", Label: "Yes"}}}})
	case turn.Extensions != nil:
		var proposal waypoint.Proposal
		if err := json.Unmarshal(turn.Extensions, &proposal); err != nil {
			return err
		}
		_, err := turn.Propose(ctx, proposal)
		return err
	}
	return turn.Say("re: " + turn.Text)
}

func (s site) sweep() { require.NoError(s.T, s.host.Sweep(s.T.Context())) }

func (s site) retitled() (changed []string) {
	for _, row := range rows {
		if s.items.Field(row, "title") == string(after["title"]) {
			changed = append(changed, row)
		}
	}
	return changed
}

// askOnce makes requests that are remembered by their id and content, so that it can be repeated.
func (s site) askOnce(chat string) {
	card := s.Messages(chat)[1].ID
	s.Reply(chat, "action", "pick", object{"blockId": "card", "actionId": "yes"}).OK()
	s.Reply(chat, "stop", "stop", object{"messageId": card}).OK()
	s.Post(chat+"/messages/"+card+"/feedback", object{"clientReplyId": "rate", "rating": "positive"}).OK()
	_, err := s.host.Propose(s.T.Context(), "ann", "key", waypoint.Proposal{Changes: []waypoint.Change{{Operation: "items.create", Values: after}}})
	require.NoError(s.T, err)
}
