package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type refundArgs struct {
	Order  string  `json:"order"`
	Amount float64 `json:"amount"`
	Reason string  `json:"reason"`
}

// teaShop is a desk with every part. Its product "oolong" refuses changes.
func teaShop(origin string, clock *clocktest.Clock) *frontdesk.Desk {
	refund := func(context.Context, agentline.Call, refundArgs) (bool, error) { return true, nil }
	return must(frontdesk.New(frontdesk.Config{
		Store: memory.New(), Key: must(receipts.GenerateKey(nil)), Origin: origin, Handle: "tea", Name: "The Tea Shop", Now: clock.Now,
		Owner: func(*http.Request) (string, bool) { return "owner", true }, Pages: frontdesk.PagesConfig{SignOutURL: "/signout"},
		Builtins: &agentline.Builtins{}, Feedback: &frontdesk.FeedbackConfig{},
		Skills: []agentline.Skill{agentline.NewSkill("refund", "Give a customer their money back.", agentline.StepUp, refund, agentline.Title("Refund an order"))},
		Waypoint: &frontdesk.WaypointConfig{BridgeAs: "agents", Host: waypoint.Config{
			Permit: func(context.Context, string, string) (bool, error) { return true, nil },
			Manifest: []waypoint.Operation{{
				ID: "update", Title: "Update product", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/products/{id}", Resource: "products",
				Permission: "write", Fields: map[string]waypoint.Tier{"price": waypoint.Low}, Undo: waypoint.UndoCompareAndSet,
			}},
			Rows: func(context.Context, string, string, []string) (waypoint.Rows, error) {
				return waypoint.Rows{
					Values:   map[string]waypoint.Values{"sencha": {"price": []byte("8.5")}, "oolong": {"price": []byte("12")}},
					Versions: map[string]string{"sencha": "1", "oolong": "1"},
				}, nil
			},
			Send: func(_ context.Context, _ string, request waypoint.Request) (waypoint.Response, error) {
				if strings.HasSuffix(request.Path, "oolong") {
					return waypoint.Response{Status: http.StatusConflict, Body: []byte(`{"reason":"The price is below cost."}`)}, nil
				}
				return waypoint.Response{Status: http.StatusOK, Header: map[string][]string{"Etag": {"2"}}}, nil
			},
		}},
	}))
}

func serveTeaShop(t *testing.T, clock *clocktest.Clock) (*frontdesk.Desk, *httptest.Server) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	desk := teaShop(server.URL, clock)
	require.NoError(t, desk.Mount(mux))
	return desk, server
}

func fileReports(ctx context.Context, inbox *feedback.Inbox, clock *clocktest.Clock) {
	troubles := []string{"Order search timed out after %d seconds", "The docs do not say how to refund order %d", "Stock for product %d came back as a string"}
	for day := range 24 {
		clock.Advance(24 * time.Hour)
		for i := range 1 + day*day%5 {
			body := fmt.Sprintf(`{"kind":"friction","project":"storefront","model":"model-a","summary":%q,"context":{"branch":"main"},
				"payload":{"category":"tooling","details":"It worked on the second try."}}`, fmt.Sprintf(troubles[(day+i)%3], 10*day+i))
			if id := must(inbox.Submit(ctx, []byte(body))).Submission.ID; day+3*i < 20 {
				must(inbox.Mark(ctx, id, feedback.Mark{Verdict: new([]string{"fixed", "deferred", "upstream"}[(day+i)%3])}))
			}
		}
	}
}

func TestEveryPageFitsAPhoneAndADesktop(t *testing.T) {
	ctx, clock := t.Context(), clocktest.New()
	desk, server := serveTeaShop(t, clock)
	b := openTab(t)
	look := func(pages map[string]string) {
		for name, path := range pages {
			b.visit(server.URL + path)
			b.look(name)
		}
	}
	ask := func(caller agentline.Caller, skill, args string) string {
		clock.Advance(time.Minute)
		return must(desk.Line.Call(ctx, agentline.Request{Caller: caller, Skill: skill, Args: jsontext.Value(args)})).ID
	}

	fileReports(ctx, desk.Feedback, clock)
	must(desk.Keys.Trust(ctx, "owner", signed.Key{ID: "support-desk", Vendor: "acme", JWK: must(receipts.GenerateKey(nil)).Public()}))
	_, _, err := desk.Feedback.CreateKey(ctx, "owner", feedback.Access{Scope: feedback.Submit, Project: "storefront"})
	require.NoError(t, err)
	support := agentline.Caller{Identity: agentline.Identity{ID: "support-desk", Vendor: "acme"}, Claims: agentline.Claims{Name: "Support agent", OnBehalfOf: "A customer"}}
	stranger := agentline.Caller{Claims: agentline.Claims{Vendor: "example", Name: "Scheduler", OnBehalfOf: "A wholesaler"}, Address: "203.0.113.24"}
	meeting := `{"start":"` + clock.Now().UTC().AddDate(0, 0, 4).Format(time.DateOnly) + `T14:00:00Z","durationMin":30,"topic":"Prices for the spring range"}`
	const plan = `{"changes":[{"operation":"update","rows":["sencha"],"values":{"price":7.25}},{"operation":"update","rows":["oolong"],"values":{"price":9}}]}`
	ask(stranger, "leave_message", `{"text":"The spring samples were sent today.\nThey should arrive on Friday.","from":"A wholesaler"}`)
	ask(support, "request_callback", `{"reason":"A gift order has the wrong address.","urgency":"high","callback":"555-0100"}`)
	ask(stranger, "urgent_patch_through", `{"reason":"A limited offer"}`)
	decided := must(desk.Line.Approve(ctx, "owner", ask(stranger, "propose_meeting", meeting), "")).ID
	must(desk.Line.Approve(ctx, "owner", ask(support, "propose_plan", plan), ""))
	require.NoError(t, desk.Sweep(ctx))
	ask(support, "refund", `{"order":"A-1042","amount":38.5,"reason":"The teapot arrived with a cracked lid."}`)
	ask(support, "propose_plan", plan)
	ask(stranger, "propose_meeting", meeting)

	withAgentsWords := map[string]string{
		"waiting": "/console", "inbox": "/console/inbox", "activity": "/console/tasks", "receipts": "/console/receipts", "feedback": "/console/feedback",
	}
	look(withAgentsWords)
	look(map[string]string{
		"door": "/@tea", "meetings": "/console/meetings", "task": "/console/tasks/" + decided, "plans": "/console/plans",
		"groups": "/console/feedback/groups", "report": "/console/feedback/reports/1", "mandate": "/console/mandate", "skill": "/console/mandate/check_availability",
		"access": "/console/access", "settings": "/console/settings", "problem": "/console/tasks/none",
	})

	b.scheme("dark")
	long := "\u202e<b>" + strings.Repeat("W", 60)
	rude := agentline.Caller{Claims: agentline.Claims{Vendor: long, Name: long, OnBehalfOf: long}}
	ask(rude, "leave_message", `{"text":"`+strings.Repeat(long, 4)+`","from":"`+long+`"}`)
	ask(rude, "propose_meeting", strings.Replace(meeting, "Prices", long, 1))
	must(desk.Feedback.Submit(ctx, []byte(`{"kind":"`+long+`","project":"`+long+`","summary":"`+long+`"}`)))
	for name, path := range withAgentsWords {
		look(map[string]string{"dark-" + name: path})
	}
}
