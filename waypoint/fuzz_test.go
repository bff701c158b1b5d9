package waypoint_test

import (
	"context"
	"net/url"
	"path"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// A row's id is refused, or is exactly one segment of its step's path.
func FuzzRowID(f *testing.F) {
	for _, seed := range []string{"tea", "..", "a/b", "%2e%2e", "a?b#c", `a\b`, "é, ", "{id}", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, row string) {
		plan, err := newUser(t, nil).host.Propose(t.Context(), "ann", "key", retitle("x", row))
		if err != nil {
			require.ErrorAs(t, err, new(*waypoint.Problem))
			return
		}
		target, err := url.Parse(plan.Steps[0].Request.Path)
		require.NoError(t, err)
		require.Equal(t, "/items/"+row, path.Clean(target.Path))
		require.Equal(t, "/items", path.Dir(target.Path))
	})
}

// Only the one spelling of the next step's headers reaches the business API.
func FuzzStepHeaders(f *testing.F) {
	for _, step := range []string{".0", ".1", ".00", ".+0", ".-1", "", ".0.0", ".99999999999999999999"} {
		f.Add(step, "", "1")
	}
	f.Add(".0", "~", "01")
	f.Fuzz(func(t *testing.T, step, execution, fence string) {
		ann := newUser(t, nil)
		plan, err := ann.host.Propose(t.Context(), "ann", "key", retitle("x", "a", "b"))
		require.NoError(t, err)
		_, err = ann.host.Confirm(t.Context(), "ann", plan.ID, plan.Digest)
		require.NoError(t, err)
		record, err := ann.Plan(t.Context(), plan.ID)
		require.NoError(t, err)

		first, sent := plan.Steps[0].Request, false
		_, err = ann.RunStep(t.Context(), waypoint.StepRequest{
			Step: plan.ID + step, Execution: record.Recovery.ExecutionID + execution, Fence: fence,
			Method: first.Method, Path: first.Path, Body: []byte(first.Body), Header: func(name string) []string { return []string{first.Headers[name]} },
		}, func(context.Context, waypoint.Request) (waypoint.Response, error) {
			sent = true
			return waypoint.Response{Status: 200}, nil
		})
		require.Equal(t, step == ".0" && execution == "" && fence == "1", sent)
		require.Equal(t, sent, err == nil)
	})
}

// Whatever the business API answers, a step's outcome is stored and a read gives only low fields.
func FuzzBusinessAnswer(f *testing.F) {
	f.Add(true, `{"id":7,"title":"t","cost":1,"versions":{"a":"\n"}}`, `"v2"`)
	f.Add(true, `[{"title":1,"owner":2},null,[{"cost":3}]]`, "/items/%ff?x")
	f.Add(false, `{"reason":"\ud800","cost":1,"cost":2}`, "\xff")
	f.Add(false, "<html>\xff", "")
	f.Fuzz(func(t *testing.T, applied bool, body, header string) {
		status, want := 409, recovery.NotDone
		if applied {
			status, want = 201, recovery.Done
		}
		ann := newUser(t, func(c *waypoint.Config) {
			c.Send = func(context.Context, string, waypoint.Request) (waypoint.Response, error) {
				return waypoint.Response{Status: status, Body: []byte(body), Header: map[string][]string{"Etag": {header}, "Location": {header}}}, nil
			}
		})
		require.Equal(t, want, ann.run(t, waypoint.Proposal{Changes: []waypoint.Change{{Operation: "items.create"}}}).Steps[0].Truth)

		read, err := ann.host.Read(t.Context(), "ann", "items.read", nil)
		if err != nil {
			return
		}
		rows := make([]waypoint.Values, 1)
		if json.Unmarshal(read, &rows[0]) != nil {
			require.NoError(t, json.Unmarshal(read, &rows))
		}
		for _, row := range rows {
			delete(row, "title")
			require.Empty(t, row)
		}
	})
}

// Whatever a client posts is either applied or refused as its own fault.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		`{"kind":"confirm","clientReplyId":"c","planId":"p","confirmationToken":7}`,
		`{"kind":"form","clientReplyId":"c","blockId":"b","values":{"answer":[1e999]}}`,
		`{"kind":"plan.values","clientReplyId":"c","planId":"p","steps":[{"stepId":"s1","rows":{"a":null}}]}`,
		`{"kind":"tool-result","clientReplyId":"c","callId":"x","result":null}`,
		`{"kind":"stop","clientReplyId":"c","messageId":"m","versionIndex":0}`,
		`{"kind":"decline","clientReplyId":"c","planId":"\u0000"}`,
		`{"kind":"message","clientMessageId":"m","content":"x"}`,
		`{"kind":"form-fill","request":{}}`, `null`, `[`,
	} {
		f.Add([]byte(seed))
	}
	host, err := waypoint.New(validConfig())
	require.NoError(f, err)
	session := host.Session("ann")
	conversation, _, err := session.Create(f.Context(), waypoint.CreateConversation{Title: "Fuzz"})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, body []byte) {
		if _, err := session.Reply(t.Context(), conversation.ID, body); err != nil {
			problem, refusal := waypoint.ProblemFor(err)
			require.True(t, refusal, err)
			require.Less(t, problem.HTTPStatus(), 500)
			require.NotEmpty(t, waypoint.Value(problem))
		}
	})
}

// A block or a plan that was read is written the same way ever after.
func FuzzBlockAndPlan(f *testing.F) {
	f.Add([]byte(`{"block":{"type":"card","body":{"blocks":[{"type":"a/b","body":{"z":1,"a":1.50}}]}}}`))
	f.Add([]byte(`{"plan":{"kind":"timed","values":{"a":{"b":null}},"end":"x"}}`))
	f.Add([]byte(`{"plan":{"stage":"draft","steps":[{}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second struct {
			Block *waypoint.Block `json:"block"`
			Plan  *waypoint.Plan  `json:"plan"`
		}
		if json.Unmarshal(data, &first) != nil {
			return
		}
		written, err := json.Marshal(first, json.Deterministic(true))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(written, &second))
		require.Equal(t, string(written), string(waypoint.Value(second)))
	})
}
