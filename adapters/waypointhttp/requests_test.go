package waypointhttp_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *hostSuite) TestCapabilitiesNeedWhatTheyDependOn() {
	negotiate := func(supported string, offer ...string) hosttest.Answer {
		return s.Post("/negotiate", object{"protocol": "1.0", "supported": strings.Fields(supported), "offer": object{"capabilities": offer}})
	}
	s.Contains(negotiate("1.0", "plan-keep", "plan-leave", "form-fill", "plans", "x").Body, `{"protocol":"1.0","capabilities":["plans"],"agreementId":`)
	s.Contains(negotiate("1.0 1.1", "plan-keep", "plan-leave", "form-fill", "plans", "x", "plan-recovery").Body,
		`{"protocol":"1.1","capabilities":["plans","form-fill","plan-recovery","plan-leave","plan-keep"],`)
	negotiate("2.0", "plans").Refused(409, "update-required/version")
	s.Post("/negotiate", `{}`).Refused(400, "refused/invalid-request")

	s.restart(func(c *waypoint.Config) {
		c.Flows, c.Send, c.Disable = nil, nil, []waypoint.Capability{waypoint.CapPlanLeave}
	})
	s.Contains(negotiate("1.1", "flows", "scheduled", "plan-recovery", "plan-leave").Body, `"capabilities":["plan-recovery"]`)
	s.Contains(s.Intend(s.live(), recovery.Leave).Body, "capabilityMissing")
}

func (s *hostSuite) TestABadAgreementIsRefusedButNeverBlocksAStop() {
	s.With("Waypoint-Agreement", "has space").Get(s.chat).Refused(400, "refused/agreement")
	s.With("Waypoint-Agreement", "").Get(s.chat).Refused(400, "refused/agreement")
	one, other := s.Agree(), s.Agree().Header["Waypoint-Agreement"]
	one.Get(s.chat+"/stream?waypointAgreement="+other).Refused(400, "refused/agreement")
	s.Contains(s.Get(s.chat+"/stream?waypointAgreement="+other).Body, `"protocol":"1.1"`)
	one.With("User", "bob").Get("/conversations").Refused(409, "agreement-expired/agreement")

	s.Contains(s.With("Waypoint-Agreement", "unknown").Intend(s.live(), recovery.Stop).Body, `"result":"applied"`)
}

func (s *limitSuite) TestAgreementsLapseUnlessUsedAndAreLimited() {
	s.restart(func(c *waypoint.Config) { c.Limits.Agreements = 2 })
	used, idle := s.Agree(), s.Agree()
	offer := object{"supported": []string{"1.0"}, "offer": object{"capabilities": []string{}}}
	refusal := s.Post("/negotiate", offer)
	s.Equal(24*60*60+1, refusal.Refused(429, "rate-limited/agreements").RetryAfter)
	s.Equal("86401", refusal.Header.Get("Retry-After"))
	s.With("User", "bob").Agree()

	s.clock.Advance(23 * time.Hour)
	used.Get(s.chat).OK()
	s.clock.Advance(time.Hour)
	used.Get(s.chat).OK()
	idle.Get(s.chat).Refused(409, "agreement-expired/agreement")
	s.Agree()
	s.Post("/negotiate", offer).Refused(429, "rate-limited/agreements")
}

func (s *hostSuite) TestCommonChecksComeInOrder() {
	foreign := s.With("User", "bob").Start()
	client := s.With("User", "", "Sec-Fetch-Site", "cross-site", "Waypoint-Agreement", "unknown")
	post := func(body string) hosttest.Answer { return client.Post(foreign+"/messages", body) }
	huge := "{" + strings.Repeat(" ", waypointhttp.MaxBodySize)

	post("{").Refused(401, "sign-in/sign-in")
	client = client.With("User", "ann")
	post("{").Refused(403, "refused/csrf")
	client = client.With("Sec-Fetch-Site", "same-origin")
	post(huge).Refused(413, "refused/body-too-large")
	for _, body := range []string{"{", `{"a":1,"a":2}`, "\"\xff\"", strings.Repeat("[", 65) + strings.Repeat("]", 65)} {
		post(body).Refused(400, "refused/invalid-json")
	}
	post(`[]`).Refused(409, "agreement-expired/agreement")
	client = s.Client
	post(`{"protocol":"2.0"}`).Refused(409, "update-required/version")
	post(`[]`).Refused(404, "unavailable/not-found")
	client = s.With("User", "bob")
	for _, body := range []string{``, `[]`, `null`, `{"clientMessageId":1,"content":"x"}`, `{"clientMessageId":"m","Content":"x"}`} {
		post(body).Refused(400, "refused/invalid-request")
	}
	s.Do(http.MethodPut, s.chat, nil).Refused(404, "unavailable/not-found")
}

func (s *hostSuite) TestNobodyReachesAnotherUsersConversation() {
	s.Say(s.chat, "private").OK()
	bob := s.With("User", "bob")
	s.Equal("[]", bob.Get("/conversations").Body)
	for _, answer := range []hosttest.Answer{
		bob.Do(http.MethodDelete, s.chat, nil), bob.Get(s.chat), bob.Get(s.chat + "/stream"), bob.Say(s.chat, "hello"),
		bob.Reply(s.chat, "stop", "r", object{"messageId": "m"}), bob.Reply(s.chat, "nonsense", "r", nil),
		bob.Post(s.chat+"/messages/"+s.Last(s.chat).ID+"/edit", object{"clientReplyId": "r", "content": "x"}),
		s.Get("/conversations/" + strings.Repeat("x", 2000)), s.Get("/plans/a%00b"),
	} {
		answer.Refused(404, "unavailable/not-found")
	}
}

func (s *hostSuite) TestAPrefixTrustedOriginsAndAFurtherCSRFCheck() {
	handler, err := waypointhttp.New(waypointhttp.Config{
		Host: s.host, User: user, Prefix: "/chat/", TrustedOrigins: []string{"https://admin.example"},
		CSRF: func(r *http.Request) bool { return r.Header.Get("Token") == "t" },
	})
	s.NoError(err)
	mux := http.NewServeMux()
	s.NoError(adapters.Mount(mux, handler))
	client := s.With("Origin", "https://admin.example")
	client.URL = s.serve(mux).URL + "/chat"
	client.Get(s.chat).OK()
	client.Say(s.chat, "m").Refused(403, "refused/csrf")
	client.With("Token", "t", "Origin", "https://other.example").Say(s.chat, "m").Refused(403, "refused/csrf")
	client.With("Token", "t").Say(s.chat, "m").OK()
}

// faultyStore fails the transactions that fault picks, before or after they commit.
type faultyStore struct {
	storage.Store
	fault func() error
}

func (f faultyStore) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	fault := f.fault()
	if errors.Is(fault, storage.ErrUnavailable) {
		return fault
	}
	if err := f.Store.Update(ctx, locks, fn); err != nil {
		return err
	}
	return fault
}

func (s *hostSuite) TestOnlyAFaultBeforeTheCommitSaysThatNothingWasStored() {
	faults := make(chan error, 2)
	faults <- storage.ErrUnavailable
	faults <- storage.ErrInDoubt
	close(faults)
	s.restart(func(c *waypoint.Config) {
		c.Store = faultyStore{c.Store, func() error { return <-faults }}
		c.Screen = func(_ context.Context, message waypoint.Incoming) error {
			if message.Content == "screened" {
				return errors.New("the filter is down")
			}
			return nil
		}
	})
	s.NotContains(s.Say(s.chat, "screened").Refused(503, "unavailable/unavailable").Detail, "filter")
	s.Say(s.chat, "m").Refused(503, "unavailable/unavailable")
	s.Empty(s.Messages(s.chat))
	s.Say(s.chat, "m").Refused(500, "in-doubt/in-doubt")
	s.Say(s.chat, "m").OK()
	s.Len(s.Messages(s.chat), 1)
}
