package waypointhttp_test

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

var (
	titleParameter = []flow.Parameter{{Name: "title", Type: flow.String, Label: "Title", Required: true}}

	flows = []flow.Flow{
		{
			Format: flow.Format, ID: "items/rename", Title: "Rename", Kind: flow.Structured, Parameters: titleParameter, Tags: []string{"items"},
			Steps: []flow.Step{
				{Operation: "items.update", Arguments: jsontext.Value(`{"id":"a","title":"{{title}}"}`)},
				{Operation: "items.bulk", Arguments: jsontext.Value(`{"ids":["b","c"],"title":"Bulk"}`)},
			},
		},
		{Format: flow.Format, ID: "ask", Title: "Ask", Kind: flow.Prompt, Parameters: titleParameter, Tags: []string{}, Body: "What about {{title}}?"},
	}
)

const renameFlow = "/flows/items%2Frename"

func (s *hostSuite) TestAStructuredFlowOnlyProposes() {
	agreed := s.Agree("flows", "plan-recovery")
	agreed.Post(renameFlow+"/run", object{"flowId": "items/rename", "values": object{}}).Refused(400, "refused/invalid-request")
	agreed.Post(renameFlow+"/run", object{"flowId": "ask", "values": object{"title": "New"}}).Refused(400, "refused/invalid-request")
	agreed.Post("/flows/none/run", `[]`).Refused(404, "unavailable/not-found")

	run := hosttest.As[waypoint.FlowRun](agreed.Post(renameFlow+"/run", object{"flowId": "items/rename", "values": object{"title": "New"}}))
	s.Equal(s.Plan(run.Plan.ID), *run.Plan)
	s.Equal(waypoint.PlanLink{PlanID: run.Plan.ID}, s.Last("/conversations/" + run.ConversationID).Blocks[0].Body)
	s.Equal("Before Before Before", s.titles())
	s.NotNil(s.Finish(s.Accept(*run.Plan)).Recovery)
	s.Equal("New Bulk Bulk", s.titles())
}

func (s *hostSuite) TestAPromptFlowAsksAndTabsAreEachUsersOwn() {
	values := object{"title": "tea"}
	run := hosttest.As[waypoint.FlowRun](s.Post("/flows/ask/run", object{"flowId": "ask", "values": values}))
	s.sweep()
	s.Equal("re: What about tea?", s.Last("/conversations/"+run.ConversationID).Content)
	s.Post("/flows/ask/run", object{"flowId": "ask", "values": values}).OK()
	s.clock.Advance(time.Second)
	s.Post(renameFlow+"/run", object{"flowId": "items/rename", "values": values}).OK()
	s.Do(http.MethodPatch, "/flows/ask", object{"flowId": "ask", "title": "Mine"}).Refused(400, "refused/invalid-request")
	s.Do(http.MethodPatch, "/flows/ask", object{"flowId": "ask", "favourite": true, "title": "Mine"}).OK()

	tab := func(client hosttest.Client, name string) (titles []string) {
		for _, summary := range hosttest.As[[]waypoint.FlowSummary](client.Get("/flows?tab=" + name)) {
			titles = append(titles, summary.Title)
		}
		return titles
	}
	s.Equal([]string{"Mine"}, tab(s.Client, "favourites"))
	s.Equal([]string{"Mine", "Rename"}, tab(s.Client, "most-used"))
	s.Equal([]string{"Rename", "Mine"}, tab(s.Client, "recent"))
	s.Equal([]string{"Rename"}, tab(s.Client, "items"))
	s.Equal([]string{"Rename", "Ask"}, tab(s.With("User", "bob"), "presets"))
	s.Empty(tab(s.With("User", "bob"), "recent"))
	s.Equal(flows[0], hosttest.As[flow.Flow](s.Get(renameFlow)))
}
