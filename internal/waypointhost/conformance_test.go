package main

import (
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/stretchr/testify/suite"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

type object = hosttest.Object

// conformance does what the protocol's own runner does.
type conformance struct {
	suite.Suite
	*require.Assertions
	deploy func(*testing.T) (url string)
	hosttest.Client
	chat string
}

func TestConformance(t *testing.T) {
	hosttest.OnEachStore(t, func(t *testing.T, fresh hosttest.Fresh) {
		suite.Run(t, &conformance{deploy: func(t *testing.T) string {
			store, _ := fresh()
			d, err := newDeployment(store, slog.New(slog.DiscardHandler))
			require.NoError(t, err)
			hosttest.Run(t, d.host)
			server := httptest.NewServer(d)
			t.Cleanup(server.Close)
			return server.URL
		}})
	})
}

func (c *conformance) T() *testing.T { return c.Suite.T() }

func (c *conformance) SetupTest() {
	c.Assertions = c.Require()
	c.Client = hosttest.Client{T: c.T(), URL: c.deploy(c.T())}
	c.Client = c.signIn("")
	c.chat = c.Start()
}

func (c *conformance) signIn(query string) hosttest.Client {
	session := hosttest.As[signIn](c.Post("/__conformance/session"+query, nil))
	return c.With("Cookie", "waypoint="+session.Session, "X-CSRF-Token", session.CSRF)
}

func (c *conformance) script(turns ...object) {
	c.Post("/__conformance/script", object{"turns": turns}).OK()
}

func block(kind, id string, body object) object {
	return object{"type": kind, "id": id, "fallback": "Readable", "body": body}
}

func (c *conformance) TestNegotiationWithoutAnOffer() {
	c.JSONEq(`{"protocol":"1.1","capabilities":["plans","flows","widgets","step-up","scheduled","form-fill","plan-recovery","plan-leave","plan-keep"]}`,
		c.Post("/negotiate", object{"protocol": "1.0", "supported": []string{"1.1", "1.0"}}).Body)
}

func (c *conformance) TestARepeatedMessageIsStoredOnce() {
	c.Equal(c.Say(c.chat, "again").OK().Body, c.Say(c.chat, "again").Body)
	c.Len(c.Messages(c.chat), 1)
}

func (c *conformance) TestARefusedMessageIsNotStored() {
	for _, code := range []string{"in-doubt", "replaced", "retryable", "refused", "closed", "full", "declined", "unavailable"} {
		c.script(object{"problem": object{"id": "why", "code": code}})
		c.Say(c.chat, "doomed").Refused(409, code+"/why")
	}
	c.Empty(c.Messages(c.chat))
	c.Say(c.chat, "doomed").OK()
}

func (c *conformance) TestEveryBlockComesBackAsItWasGiven() {
	none := []string{}
	var blocks []object
	for kind, body := range map[string]object{
		"markdown": {"text": ""}, "card": {"title": "T", "blocks": none}, "details": {"summary": "S", "blocks": none},
		"list": {"items": none}, "table": {"columns": none, "rows": none}, "form": {"fields": none},
		"choice": {"mode": "single", "options": none}, "buttons": {"actions": none}, "diff": {"before": nil, "after": 1},
		"plan": {"planId": "plan-a"}, "route-link": {"label": "L", "route": "/"}, "notice": {"text": "N"}, "example/future": {},
	} {
		blocks = append(blocks, block(kind, kind, body))
	}
	c.script(object{"blocks": blocks})
	c.Say(c.chat, "show").OK()
	c.JSONEq(string(waypoint.Value(blocks)), string(waypoint.Value(c.Last(c.chat).Blocks)))
}

func (c *conformance) TestAReadRepairsADroppedStream() {
	c.script(object{"content": "Whole"})
	c.Say(c.chat, "ask").OK()
	c.JSONEq(`{"type":"stale","protocol":"1.0","sequence":1,"reads":["conversation"]}`, c.Get(c.chat+"/stream").Body)
	c.Equal("Whole", c.Last(c.chat).Content)
	c.Equal(waypoint.StatusCompleted, c.Last(c.chat).Status)
}

func (c *conformance) TestACardTakesOneAnswer() {
	buttons := block("buttons", "pick", object{"actions": []object{{"id": "yes", "label": "Yes"}, {"id": "no", "label": "No"}}})
	c.script(object{"blocks": []object{block("card", "card", object{"title": "Well?", "blocks": []object{buttons}})}})
	c.Say(c.chat, "ask").OK()
	press := func(id, action string) hosttest.Answer {
		return c.Reply(c.chat, "action", id, object{"blockId": "pick", "actionId": action})
	}
	c.Equal(press("first", "yes").OK().Body, press("first", "yes").OK().Body)
	press("first", "no").Refused(409, "refused/first")
	press("second", "no").Refused(409, "refused/answered")
	c.Contains(c.Get(c.chat).Body, `"answered":true,"answer":{"kind":"action","clientReplyId":"first","blockId":"pick","actionId":"yes"}}]`)
}

func (c *conformance) TestAnUnknownAgreementStopsTheWork() {
	agreed, unknown := c.Agree("plans"), c.With("Waypoint-Agreement", "never-issued")
	unknown.Get(c.chat).Refused(409, "agreement-expired/agreement")
	unknown.Say(c.chat, "lost").Refused(409, "agreement-expired/agreement")
	c.Empty(agreed.Messages(c.chat))

	c.Post("/__conformance/agreements", object{"operation": "reset"}).OK()
	agreed.Get(c.chat).Refused(409, "agreement-expired/agreement")
}

func (c *conformance) TestAnAgreementKeepsItsVersion() {
	old := hosttest.As[waypoint.Negotiated](c.Post("/negotiate", object{"supported": []string{"1.0"}, "offer": object{"capabilities": []string{}}}))
	c.Equal("1.1", hosttest.As[waypoint.Conversation](c.Agree().Get(c.chat)).Protocol)
	c.Equal("1.0", hosttest.As[waypoint.Conversation](c.With("Waypoint-Agreement", old.AgreementID).Get(c.chat)).Protocol)
}

func (c *conformance) createForm(creationID, key, parent string) hosttest.Answer {
	body := object{
		"protocol": "1.1", "mode": "form-fill", "title": "Form", "clientCreationId": creationID,
		"subject": object{"key": key, "resource": "items", "label": "Item", "route": "/items/new", "state": "pending"},
	}
	if parent != "" {
		body["parentConversationId"], body["field"] = parent, "title"
	}
	return c.Post("/conversations", body)
}

func (c *conformance) fill(conversationID, id, field, tier string) hosttest.Answer {
	return c.Reply("/conversations/"+conversationID, "form-fill", id, object{"request": object{
		"requestId": "request", "text": "Draft", "references": []string{"a note"}, "attachments": []string{"private-image"},
		"fields": []object{{"name": field, "label": "Title", "tier": tier, "value": ""}},
	}})
}

func (c *conformance) fillsOnce(conversationID string) {
	first := c.fill(conversationID, "fill", "title", "low")
	c.Equal(200, first.Status)
	c.Equal(first.Body, c.fill(conversationID, "fill", "title", "low").Body)
	messages := c.Messages("/conversations/" + conversationID)
	c.Len(messages, 1)
	c.Len(messages[0].Blocks, 1)
	c.JSONEq(`{"requestId":"request","values":{"title":{"label":"Title","value":"Drafted Title","validation":{"status":"valid","messages":[]}}}}`,
		string(waypoint.Value(messages[0].Blocks[0].Body)))
}

func (c *conformance) TestFormConversationsAreMadeOnceAndListedBySubject() {
	first, again := c.createForm("one", "a", ""), c.createForm("one", "a", "")
	c.Equal([]int{201, 200}, []int{first.Status, again.Status})
	c.Equal(first.Body, again.Body)
	c.createForm("one", "b", "").Refused(409, "refused/creation")
	c.createForm("two", "b", "").OK()

	root := hosttest.As[waypoint.Conversation](c.Get("/conversations/" + hosttest.As[waypoint.Conversation](first).ID))
	c.Equal("form-fill", root.Mode)
	c.Equal("a", root.Subject.Key)
	c.Equal([]waypoint.Summary{root.Summary}, hosttest.As[[]waypoint.Summary](c.Get("/conversations?subject=a")))
	c.Len(hosttest.As[[]waypoint.Summary](c.Get("/conversations")), 3)
}

func (c *conformance) TestFormFill() {
	root := hosttest.As[waypoint.Conversation](c.createForm("root", "a", ""))
	c.fillsOnce(root.ID)
	c.fill(root.ID, "honest", "cost", "sensitive").Refused(400, "refused/invalid-request")
	c.fill(root.ID, "lying", "cost", "low").Refused(400, "refused/invalid-request")
	c.fill(root.ID, "unlisted", "colour", "low").Refused(400, "refused/invalid-request")

	child := hosttest.As[waypoint.Conversation](c.createForm("child", "a", root.ID))
	c.Equal(waypoint.FormContext{Mode: "form-fill", Subject: root.Subject, ParentConversationID: root.ID, Field: "title"}, child.FormContext)
	c.fillsOnce(child.ID)
	c.fill(child.ID, "sibling", "price", "low").Refused(400, "refused/invalid-request")
	c.createForm("stray", "another", root.ID).Refused(400, "refused/invalid-request")
}

func (c *conformance) TestFormsAndChatsDoNotMix() {
	root := hosttest.As[waypoint.Conversation](c.createForm("root", "a", ""))
	message := object{"protocol": "1.1", "kind": "message", "clientReplyId": "m", "clientMessageId": "m", "content": "Hello", "extensions": object{}}
	c.Post(c.chat+"/messages", message).OK()
	c.Post("/conversations/"+root.ID+"/messages", message).Refused(400, "refused/form-reply")
	c.Reply("/conversations/"+root.ID, "stop", "s", object{"messageId": "m"}).Refused(400, "refused/form-reply")
	c.fill(c.chat[len("/conversations/"):], "fill", "title", "low").Refused(400, "refused/form-reply")
}

func (c *conformance) TestStoppingAReply() {
	agreed := c.Agree("reply-stop")
	c.script(object{"chunks": []string{"Half of it"}, "interval": 0, "ending": "held"})
	asked := hosttest.As[waypoint.Message](c.Say(c.chat, "ask"))
	shows := func(client hosttest.Client, status waypoint.Status) string {
		last := client.Last(c.chat)
		c.Equal(status, last.Status)
		c.Equal("Half of it", last.Content)
		return last.ID
	}
	id := shows(agreed, waypoint.StatusWriting)

	c.Reply(c.chat, "stop", "other-version", object{"messageId": id, "versionIndex": 2}).OK()
	c.Reply(c.chat, "stop", "not-a-reply", object{"messageId": asked.ID}).Refused(409, "refused/message")
	shows(agreed, waypoint.StatusWriting)
	stop := object{"messageId": id, "versionIndex": 1}
	c.Equal(c.Reply(c.chat, "stop", "stop", stop).OK().Body, c.Reply(c.chat, "stop", "stop", stop).Body)
	c.Reply(c.chat, "stop", "later", object{"messageId": id}).OK()
	shows(agreed, waypoint.StatusStopped)
	shows(c.Agree("plans"), waypoint.StatusFailed)
}

// confirmScenario takes the scripted plan from draft to running.
func (c *conformance) confirmScenario(name string) waypoint.PlanRecord {
	c.Post("/__conformance/script", object{"planScenario": name}).OK()
	chat := c.Start()
	c.Equal("step-a", c.Plan("plan-a").Plan.Draft.Steps[0].ID)
	c.JSONEq(`{"rows":{"a":{"title":"Before"}},"versions":{"a":"v1"}}`, c.Get("/items/a").Body)
	values := object{"stepId": "step-a", "rows": object{"a": object{"title": "Before"}}, "versions": object{"a": "v1"}}
	c.Reply(chat, "plan.values", "values", object{"planId": "plan-a", "steps": []object{values}}).OK()

	record := c.Plan("plan-a")
	c.Equal("plan-a", record.ID)
	confirm := object{"planId": "plan-a", "digest": record.Plan.Final.Digest}
	c.Reply(chat, "confirm", "none", confirm).Refused(409, "refused/none/missing")
	confirm["confirmationToken"] = record.Confirmation.Token + "x"
	c.Reply(chat, "confirm", "wrong", confirm).Refused(409, "refused/wrong/mismatch")
	accepted := c.Confirm(record, "right")
	c.Equal(200, accepted.Status)
	c.JSONEq(`{"id":"right"}`, accepted.Body)
	c.Confirm(record, "twice").Refused(409, "refused/twice/used")
	c.Post("/plans/plan-a/heartbeat", object{"protocol": "1.0"}).OK()
	return record
}

func (c *conformance) TestALegacyPlanRunsAndIsUndoneAndThenOneIsRefused() {
	c.Equal(waypoint.Completed, c.Finish(c.confirmScenario("run")).State)
	c.Contains(c.Get("/items/a").Body, "After")

	c.Equal("undo-a", hosttest.As[waypoint.PlanRecord](c.Post("/plans/plan-a/stop", object{"protocol": "1.0"})).UndoPlanID)
	undo := c.Plan("undo-a")
	c.Equal(waypoint.Running, undo.State)
	c.Nil(undo.Recovery)
	c.NotEmpty(undo.Plan.Final.Digest)
	c.Post("/plans/undo-a/heartbeat", object{"protocol": "1.0"}).OK()
	c.Finish(undo)
	c.Contains(c.Get("/items/a").Body, "Before")
	c.Equal(waypoint.Undone, c.Plan("plan-a").State)

	c.Step(c.confirmScenario("refuse"), 0).Refused(412, "mismatch/match")
	refused := c.Plan("plan-a")
	c.Equal(waypoint.NeedsAttention, refused.State)
	c.Empty(refused.UndoPlanID)
	c.Len(refused.Outcomes, 1)
	c.Equal(412, refused.Outcomes[0].Status)
}

func (c *conformance) TestThePlanTurn() {
	propose := func(client hosttest.Client, id string) waypoint.PlanRecord {
		c.script(object{"plan": object{"rows": []string{"a", "b"}}})
		client.Say(c.chat, id).OK()
		return c.Plan(c.Last(c.chat).Blocks[0].Body.(waypoint.PlanLink).PlanID)
	}
	c.Nil(propose(c.Agree("plans"), "legacy").Recovery)

	record := propose(c.Agree("plans", "plan-recovery"), "protected")
	c.Equal("s2", record.Plan.Final.Steps[1].ID)
	c.signIn("?principal=other").Get("/plans/"+record.ID).Refused(403, "refused/permission")
	c.Equal(recovery.PhaseCompleted, c.Finish(c.Accept(record)).Recovery.Phase)
	c.JSONEq(`{"rows":{"b":{"title":"After"}},"versions":{"b":"v2"}}`, c.Get("/items/b").Body)
}
