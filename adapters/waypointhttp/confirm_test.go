package waypointhttp_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *hostSuite) TestAProposalIsFrozenAndWordedByTheHost() {
	s.items.Edit("a", waypoint.Values{"cost": jsontext.Value("9007199254740993")})
	record := s.protected(changes(
		waypoint.Change{Operation: "items.update", Rows: []string{"a"}, Values: waypoint.Values{"title": waypoint.Value(""), "cost": waypoint.Value(2)}},
		waypoint.Change{Operation: "items.reprice", Rows: []string{"b"}, Values: title("\u202Egnp")},
		waypoint.Change{Operation: "items.announce", Rows: []string{"c"}},
	))
	first := record.Plan.Final.Steps[0]
	s.Equal(waypoint.CanonicalRequest{Method: "PATCH", Path: "/items/a", Body: `{"cost":2,"title":""}`, Headers: map[string]string{"If-Match": "v2"}, Digest: waypoint.RequestDigest(*first.Request)}, *first.Request)
	s.Equal(waypoint.Sensitive, first.Tier)
	s.Equal("/items/a", first.View)
	s.Equal(waypoint.PlanDigest(record.ID, record.Plan.Final.Steps), record.Plan.Final.Digest)
	s.Equal(waypoint.ConfirmationRecord{
		Token: record.Confirmation.Token, ExpiresAt: "2027-03-01T08:10:00Z", PlanID: record.ID, ConversationID: s.chatID(), Revision: 1,
		Heading: "Make 3 changes", Irreversible: true, Undo: "Announce item cannot be undone.", VerificationCount: 1,
		Items: []waypoint.ConfirmationItem{
			{Label: "Update item a: cost", Before: "9007199254740993", After: "2"},
			{Label: "Update item a: title", Before: "Before", After: `""`},
			{Label: "items.reprice b: title", Before: "Before", After: "[U+202E]gnp"},
			{Label: "Announce item c"},
		},
	}, *record.Confirmation)
	s.NotContains(s.Get(s.chat).Body, "9007199254740993", "the assistant can read the conversation")
}

func (s *hostSuite) TestARowIsNamedByItsLabel() {
	s.restart(func(c *waypoint.Config) {
		c.Manifest[2].RowLabel, c.Manifest[2].Labels = "title", map[string]string{"price": "Price"}
	})
	record := s.protected(changes(waypoint.Change{Operation: "items.update", Rows: []string{"a"}, Values: waypoint.Values{"price": waypoint.Value(2)}}))
	s.JSONEq(`{"price":null}`, string(waypoint.Value(record.Plan.Final.Steps[0].Before)), "a row is cut down to the step's fields")
	s.Equal([]waypoint.ConfirmationItem{{Label: "Update item Before (a): Price", Before: "null", After: "2"}}, record.Confirmation.Items)
}

func (s *hostSuite) TestABadProposalIsRefusedWithTheReason() {
	update := func(row string, values waypoint.Values) waypoint.Change {
		return waypoint.Change{Operation: "items.update", Rows: []string{row}, Values: values}
	}
	named, pinned := update("b", title("x")), update("a", title("x"))
	named.ID, pinned.Versions = "s1", map[string]string{"a": "v0"}
	for reason, proposal := range map[string]waypoint.Proposal{
		"1 to 256 steps":             {},
		`no operation "items.read"`:  changes(waypoint.Change{Operation: "items.read"}),
		`no operation "items.drop"`:  changes(waypoint.Change{Operation: "items.drop"}),
		`"owner" is human-only`:      changes(update("a", waypoint.Values{"owner": waypoint.Value("me")})),
		`"colour" is human-only or`:  changes(update("a", waypoint.Values{"colour": waypoint.Value("red")})),
		"needs a JSON value":         changes(update("a", waypoint.Values{"title": jsontext.Value("{")})),
		"needs values":               changes(update("a", nil)),
		"takes one row":              changes(waypoint.Change{Operation: "items.update", Values: title("x")}),
		`".." cannot be a row id`:    retitle(".."),
		`"a/b" cannot be a row id`:   retitle("a/b"),
		`already changes the row`:    retitle("a", "a"),
		"the same id":                changes(update("a", title("x")), named),
		"must be the last step":      changes(waypoint.Change{Operation: "items.announce", Rows: []string{"b"}}, update("a", title("x"))),
		`items has no row "missing"`: retitle("missing"),
		"cannot name one":            changes(pinned),
		"only by the user's own":     changes(waypoint.Change{Operation: "items.reprice", Rows: []string{"a"}, Values: title("x")}),
		"after now":                  {Changes: retitle("a").Changes, End: s.clock.Now()},
		"compare-and-set operations": {Changes: []waypoint.Change{{Operation: "items.create"}}, Start: s.clock.Now()},
	} {
		_, err := s.host.Propose(s.ctx(), "ann", "key", proposal)
		s.ErrorContains(err, reason)
	}
	s.forbidden.Store(true)
	_, err := s.host.Propose(s.ctx(), "ann", "key", retitle("a"))
	s.ErrorIs(err, waypoint.ErrPermission)
}

func (s *hostSuite) TestTheAcceptanceIsHandedOutOnce() {
	record := s.protected(retitle("a", "b"))
	var racers []<-chan hosttest.Answer
	for _, client := range []hosttest.Client{s.Client, s.Client, s.secondReplica(asItIs).client} {
		racers = append(racers, inBackground(func() hosttest.Answer { return client.Confirm(record, "yes") }))
	}
	var accepted []string
	for _, racer := range racers {
		if answer := <-racer; answer.Status == 200 {
			accepted = append(accepted, answer.Body)
		} else {
			answer.Refused(409, "refused/yes/used")
		}
	}
	running := s.Plan(record.ID)
	s.Equal([]string{fmt.Sprintf(`{"id":"yes","acceptance":{"planId":%q,"executionId":%q,"fence":1}}`, record.ID, running.Recovery.ExecutionID)}, accepted)
	s.Nil(running.Confirmation)
	s.EqualValues(2, running.Recovery.Revision)
	s.Equal("forward-active unknown unknown", s.truths(record.ID))

	s.Intend(running, recovery.Stop).OK()
	s.unchanged(record, func() {
		s.Confirm(record, "yes").Refused(409, "refused/yes/used")
		s.Confirm(record, "new").Refused(409, "refused/new/used")
	})
}

func (s *limitSuite) TestATokenExpiresAndAReadReplacesIt() {
	inTime, late := s.protected(retitle("a")), s.protected(retitle("b"))
	s.unchanged(late, func() { s.clock.Advance(10*time.Minute - time.Millisecond) })
	s.Confirm(inTime, "c").OK()
	s.clock.Advance(time.Millisecond)
	s.Confirm(late, "c").Refused(409, "refused/c/expired")

	reissued := s.Plan(late.ID)
	s.Equal(late.Recovery.Revision+1, reissued.Recovery.Revision)
	s.Equal(reissued.Recovery.Revision, reissued.Confirmation.Revision)
	s.unchanged(late, func() { s.Confirm(late, "c").Refused(409, "refused/c/stale") })
	s.Confirm(reissued, "c").OK()
}

func (s *hostSuite) TestNoRefusalConsumesTheToken() {
	record, legacy := s.protected(retitle("a")), s.legacy(retitle("b"))
	confirm := func(chat string, of waypoint.PlanRecord, name string, value any) hosttest.Answer {
		members := object{"planId": of.ID, "digest": of.Plan.Final.Digest, "confirmationToken": of.Confirmation.Token, name: value}
		if value == nil {
			delete(members, name)
		}
		return s.Reply(chat, "confirm", "c", members)
	}
	s.unchanged(record, func() {
		for _, token := range []any{nil, "", 7} {
			confirm(s.chat, record, "confirmationToken", token).Refused(409, "refused/c/missing")
		}
		confirm(s.chat, record, "confirmationToken", legacy.Confirmation.Token).Refused(409, "refused/c/mismatch")
		confirm(s.Start(), record, "", nil).Refused(409, "refused/c/mismatch")
		confirm(s.chat, record, "planId", "none").Refused(409, "refused/c/mismatch")
		confirm(s.chat, record, "digest", "other").Refused(409, "refused/reviewStale")
		for name, value := range (object{"extra": 1, "digest": nil, "clientReplyId": "a b", "protocol": 1}) {
			confirm(s.chat, record, name, value).Refused(400, "refused/confirm-invalid")
		}
		s.forbidden.Store(true)
		s.Confirm(record, "c").Refused(403, "refused/permission")
		s.forbidden.Store(false)
	})
	s.Confirm(record, "c").OK()
	confirm(s.chat, legacy, "digest", "other").Refused(409, "invalid-plan/digest")
	s.JSONEq(`{"id":"c"}`, confirm(s.chat, legacy, "extra", 1).Body)
}

func (s *hostSuite) TestAConfirmationIsStaleOnceItsDataMoves() {
	record := s.protected(retitle("a"))
	s.Finish(s.Accept(s.protected(changes(waypoint.Change{Operation: "items.update", Rows: []string{"a"}, Values: title("Meanwhile")}))))
	s.Confirm(record, "c").Refused(409, "refused/c/stale")

	fresh := s.Plan(record.ID)
	s.Equal("Meanwhile", fresh.Confirmation.Items[0].Before)
	s.NotEqual(record.Confirmation.Token, fresh.Confirmation.Token)
	s.Greater(fresh.Recovery.Revision, record.Recovery.Revision)
	s.Finish(s.Accept(fresh))
	s.Equal("After Before Before", s.titles())
}

func (s *hostSuite) TestACancelledPlanCannotBeConfirmed() {
	protected, declined, stopped := s.protected(retitle("a")), s.legacy(retitle("a")), s.legacy(retitle("a"))
	s.Reply(s.chat, "decline", "d", object{"planId": protected.ID}).Refused(409, "refused/plan-state")
	s.Contains(s.Intend(protected, recovery.CancelInitial).Body, "cancelledNoChanges")
	s.Reply(s.chat, "decline", "d", object{"planId": declined.ID}).OK()
	s.Post("/plans/"+stopped.ID+"/stop", nil).OK()
	for _, record := range []waypoint.PlanRecord{protected, declined, stopped} {
		s.Confirm(record, "c").Refused(409, "refused/c/stale")
		s.Equal(waypoint.Cancelled, s.Plan(record.ID).State)
		s.Nil(s.Plan(record.ID).Confirmation)
	}
}

func (s *hostSuite) TestAProposerCannotTestGuessesOfAHiddenValue() {
	// Like an ETag that is a hash of the whole row, this version follows from the cost.
	s.restart(func(c *waypoint.Config) {
		c.Rows = func(ctx context.Context, principal, resource string, ids []string) (waypoint.Rows, error) {
			rows, err := s.items.Rows(ctx, principal, resource, ids)
			rows.Versions["a"] = `"hash-of-` + s.items.Field("a", "cost") + `"`
			return rows, err
		}
	})
	s.items.Edit("a", waypoint.Values{"cost": waypoint.Value(7)})
	guess := func(cost int, pin bool) (waypoint.Report, error) {
		change := waypoint.Change{Operation: "items.update", Rows: []string{"a"}, Values: waypoint.Values{"cost": waypoint.Value(cost)}}
		if pin {
			change.Versions = map[string]string{"a": fmt.Sprintf(`"hash-of-%d"`, cost)}
		}
		return s.host.Propose(s.ctx(), "ann", fmt.Sprint(cost, pin), changes(change))
	}
	_, right := guess(7, true)
	_, wrong := guess(8, true)
	s.ErrorContains(right, "no low field")
	s.Equal(right, wrong)

	same, sameErr := guess(7, false)
	_, otherErr := guess(8, false)
	s.NoError(errors.Join(sameErr, otherErr), "a change to the present value is not told apart")
	s.False(same.Checkable)

	s.items.Edit("a", title("hash-of-7"))
	_, wrong = guess(8, true)
	s.ErrorIs(wrong, waypoint.ErrStale)
	pinned, err := guess(7, true)
	s.NoError(err, "the version is now one that any proposer can read")
	s.True(pinned.Checkable)
}
