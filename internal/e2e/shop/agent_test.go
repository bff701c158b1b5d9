package shop

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
)

const threePrices = `{"changes":[
	{"operation":"products.update","rows":["mug"],"values":{"price":19}},
	{"operation":"products.update","rows":["teapot"],"values":{"price":55}},
	{"operation":"products.update","rows":["kettle"],"values":{"price":96}}]}`

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

type planOutcome struct {
	PlanID   string
	Receipts []string
	Steps    []struct{ Outcome, Receipt string }
}

type task struct {
	TaskID, State string
	Text          string `json:"-"`
	Result        struct {
		Plan    planOutcome `json:",embed"` // of a plan that completed
		Details planOutcome // of one that stopped
	}
}

// callTool is the official MCP client, with the shop's key for agents.
func (s *shop) callTool(name, arguments string) (answer task) {
	transport := &mcp.StreamableClientTransport{Endpoint: s.url + "/agentline/mcp", HTTPClient: &http.Client{Transport: bearer(s.file("agent-key"))}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "pricing-agent", Version: "1"}, nil).Connect(s.t.Context(), transport, nil)
	require.NoError(s.t, err)
	defer session.Close()
	result, err := session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: name, Arguments: jsontext.Value(arguments)})
	require.NoError(s.t, err)
	require.NoError(s.t, json.Unmarshal(waypoint.Value(result.StructuredContent), &answer, json.MatchCaseInsensitiveNames(true)))
	answer.Text = result.Content[0].(*mcp.TextContent).Text
	return answer
}

func (s *shop) awaitEnd(proposed task) (ended task) {
	s.await("the task's end", func() bool {
		time.Sleep(2500 * time.Millisecond) // within the line's rate limit
		ended = s.callTool("get_task", fmt.Sprintf(`{"taskId":%q}`, proposed.TaskID))
		return ended.State != "working"
	})
	return ended
}

func TestKilledDuringStepTwoOfAnAgentsPlan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		killAt string
		state  string
		truths []string
		prices []catalog.Cents
		sent   []string
	}{
		"before its effect": {
			"before-teapot",
			"failed", []string{"done", "not-done", "not-done"}, []catalog.Cents{1900, 5400, 9500}, []string{"mug", "teapot"},
		},
		"after its effect, before its answer": {
			"after-teapot",
			"completed", []string{"done", "done", "done"}, []catalog.Cents{1900, 5500, 9600}, []string{"mug", "teapot", "kettle"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openShop(t)
			proposed := s.callTool("propose_plan", threePrices)
			require.Equal(t, "working", proposed.State, proposed.Text)
			assert.Empty(t, s.stepsSent(), "nothing runs before the owner confirms")

			s.hold(c.killAt)
			s.must("POST", "/api/owner/tasks/"+proposed.TaskID+"/approve", "{}")
			s.awaitHeld(c.killAt)
			s.kill()
			require.Len(t, s.stepsSent(), 2)
			s.release(c.killAt)
			s.start()

			ended := s.awaitEnd(proposed)
			assert.Equal(t, c.state, ended.State, ended.Text)
			assert.Equal(t, c.prices, s.prices()[:3])
			assert.Equal(t, c.sent, s.stepsSent(), "no step is sent twice")

			told := ended.Result.Plan
			if c.state == "failed" {
				told = ended.Result.Details
			}
			require.Len(t, told.Steps, 3)
			record := get[waypoint.PlanRecord](s, "/waypoint/plans/"+told.PlanID)
			for i, truth := range c.truths {
				assert.Equal(t, truth, told.Steps[i].Outcome, "what the agent is told of step %d", i+1)
				assert.EqualValues(t, truth, record.Recovery.Steps[i].Truth, "the record of step %d", i+1)
			}
			s.verifyReceipts(told, len(c.sent))
		})
	}
}

func (s *shop) verifyReceipts(told planOutcome, stepsSent int) {
	keys, export := get[receipts.JWKS](s, dmi.KeysPath), s.must("GET", "/api/owner/receipts", "")
	_, err := receipts.VerifyExport(s.t.Context(), bytes.NewReader(export), receipts.ExportCheck{Keys: keys})
	require.NoError(s.t, err)
	for _, step := range told.Steps[:stepsSent] {
		assert.Contains(s.t, told.Receipts, step.Receipt)
	}
	for _, id := range told.Receipts {
		assert.Contains(s.t, string(export), `"id":"`+id+`"`)
	}
}

func TestTheOwnerConfirmsAnAgentsPlanInThePage(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	proposed := p.callTool("propose_plan", threePrices)
	p.press("Your agent proposes a change. Review it →")
	p.see("dialog li", "€54.00 → €55.00")
	p.shoot("agent")
	p.press("Confirm")
	p.see("#product-kettle .price", "€96.00")
	assert.Equal(t, "completed", p.awaitEnd(proposed).State)
}

func TestAnAgentIsHeldToTheManifest(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	read := s.callTool("read_data", `{"operation":"products.list"}`)
	assert.Contains(t, read.Text, "Stoneware mug")
	assert.NotContains(t, read.Text, "cost")
	for change, reason := range map[string]string{
		`"operation":"products.delete"`:                                                 "products.delete",
		`"operation":"products.update","values":{"notes":"x"}`:                          "human-only",
		`"operation":"products.update","values":{"price":1},"versions":{"mug":"\"0\""}`: "changed",
	} {
		refused := s.callTool("propose_plan", `{"changes":[{"rows":["mug"],`+change+`}]}`)
		assert.Equal(t, "rejected", refused.State)
		assert.Contains(t, refused.Text, reason)
	}
	assert.Empty(t, s.stepsSent())
}
