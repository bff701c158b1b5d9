package waypointhttp_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
)

func (s *hostSuite) TestAStreamJoinsAReplyMidwayOnEitherReplica() {
	reply, other := s.speak(), s.secondReplica(asItIs).client
	hosttest.Run(s.T(), s.host)
	said(reply, "Hel", "lo")
	s.Equal("Hello", other.Last(s.chat).Content)

	id := s.Last(s.chat).ID
	streams := []*hosttest.Stream{s.Agree().Follow(s.chat), other.Agree().Open(s.chat, "application/x-ndjson")}
	for _, stream := range streams {
		s.Equal(hosttest.Frame{Type: "stale", Protocol: "1.1", Reads: []string{"conversation"}}, stream.Frame())
		s.Equal(hosttest.Frame{Type: "message.start", Protocol: "1.1", MessageID: id, Role: "assistant"}, stream.Frame())
		s.Equal(hosttest.Frame{Type: "text.delta", Protocol: "1.1", MessageID: id, Text: "Hello"}, stream.Frame())
	}
	said(reply, ", wörld\n")
	for _, stream := range streams {
		s.Equal(hosttest.Frame{Type: "text.delta", Protocol: "1.1", MessageID: id, Text: ", wörld\n"}, stream.Frame())
	}
	close(reply)
	for _, stream := range streams {
		s.Equal(hosttest.Frame{Type: "message.end", Protocol: "1.1", MessageID: id, Status: waypoint.StatusCompleted}, stream.Frame())
	}
}

func (s *hostSuite) TestAStopOnOneReplicaEndsAReplyOnTheOther() {
	stopped := make(chan struct{})
	s.assistant["go"] = func(ctx context.Context, turn *waypoint.Turn) error {
		defer close(stopped)
		err := turn.Say("Only this")
		<-ctx.Done()
		return err
	}
	other := s.secondReplica(asItIs).client
	knowing, unknowing := other.Agree("reply-stop").Follow(s.chat), other.Agree().Follow(s.chat)
	hosttest.Run(s.T(), s.host)
	other.Say(s.chat, "go").OK()
	id := knowing.Await("text.delta").MessageID
	other.Reply(s.chat, "stop", "stop", object{"messageId": id}).OK()
	<-stopped
	s.Equal(waypoint.StatusStopped, knowing.Await("message.end").Status)
	s.Equal(waypoint.StatusFailed, unknowing.Await("message.end").Status)
	s.Equal("Only this", s.Last(s.chat).Content)
}

// A burst overruns the store's backlog, and a huge piece its message size.
func (s *hostSuite) TestABurstOfTextArrivesWithNoGapOrRepeat() {
	pieces := []string{strings.Repeat("é", 20_000)}
	for i := range 2000 {
		pieces = append(pieces, strconv.Itoa(i)+" ")
	}
	reply, stream := s.speak(), s.secondReplica(asItIs).client.Follow(s.chat)
	hosttest.Run(s.T(), s.host)
	said(reply, pieces...)
	var got strings.Builder
	want := strings.Join(pieces, "")
	for got.Len() < len(want) {
		got.WriteString(stream.Await("text.delta").Text)
	}
	s.Equal(want, got.String())
}

func (s *hostSuite) TestTextIsNotStoredTokenByToken() {
	var transactions atomic.Int64
	s.restart(func(c *waypoint.Config) {
		c.Store = faultyStore{c.Store, func() error { transactions.Add(1); return nil }}
	})
	last := s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) (err error) {
		for range 1000 {
			err = errors.Join(err, turn.Say("x"))
		}
		return err
	})
	s.Len(last.Content, 1000)
	s.Less(transactions.Load(), int64(20))
}

func (s *hostSuite) TestOnlyAClientThatPrefersAStreamGetsOne() {
	for _, accept := range []string{"*/*", "application/json, text/plain, */*", "text/event-stream;q=0"} {
		s.Contains(s.With("Accept", accept).Get(s.chat+"/stream").Body, `"type":"stale"`)
	}
}

func (s *limitSuite) TestStreamsAreLimitedAndEndWithTheirAgreement() {
	s.restart(func(c *waypoint.Config) { c.Limits.Streams = 2 })
	agreed, plain := s.Agree().Follow(s.chat), s.Follow(s.chat)
	s.Get(s.chat+"/stream").Refused(429, "rate-limited/streams")

	s.NoError(s.secondReplica(asItIs).host.RevokeAgreements(s.ctx(), "ann"))
	agreed.Ends()
	s.Get(s.chat + "/stream").OK()
	s.handler.CloseStreams()
	plain.Ends()
}
