package waypoint_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/waypoint"
)

// anyRow is a business API that has every row, at a version as long as a row's id says.
func anyRow(_ context.Context, _, _ string, ids []string) (waypoint.Rows, error) {
	rows := waypoint.Rows{Values: map[string]waypoint.Values{}, Versions: map[string]string{}}
	for _, id := range ids {
		length := 1
		_, _ = fmt.Sscanf(id, "version%d", &length)
		rows.Values[id], rows.Versions[id] = waypoint.Values{}, strings.Repeat("v", min(max(length, 0), 1000))
	}
	return rows, nil
}

// user is ann in a conversation, on a host that has every row and permits everything.
type user struct {
	waypoint.Session
	host *waypoint.Host
	chat string
}

func newUser(t testing.TB, configure func(*waypoint.Config)) user {
	config := validConfig()
	config.Rows, config.Permit = anyRow, func(context.Context, string, string) (bool, error) { return true, nil }
	config.Send = func(context.Context, string, waypoint.Request) (waypoint.Response, error) {
		return waypoint.Response{Status: 200}, nil
	}
	if configure != nil {
		configure(&config)
	}
	host, err := waypoint.New(config)
	require.NoError(t, err)
	chat, _, err := host.Session("ann").Create(t.Context(), waypoint.CreateConversation{Title: "T"})
	require.NoError(t, err)
	return user{host.Session("ann"), host, chat.ID}
}

// ask returns the conversation once a new host's assistant has answered in the given way.
func ask(t *testing.T, configure func(*waypoint.Config), reply waypoint.AssistantFunc) waypoint.Conversation {
	ann := newUser(t, func(c *waypoint.Config) {
		if c.Assistant = reply; configure != nil {
			configure(c)
		}
	})
	_, err := ann.Post(t.Context(), ann.chat, waypoint.ReplyMessage{ClientMessageID: "m", Content: "go"})
	require.NoError(t, err)
	require.NoError(t, ann.host.Sweep(t.Context()))
	conversation, err := ann.Conversation(t.Context(), ann.chat)
	require.NoError(t, err)
	return conversation
}

func retitle(title string, rows ...string) (proposal waypoint.Proposal) {
	for _, row := range rows {
		change := waypoint.Change{Operation: "items.update", Rows: []string{row}, Values: waypoint.Values{"title": waypoint.Value(title)}}
		proposal.Changes = append(proposal.Changes, change)
	}
	return proposal
}

func numbered(n int) (rows []string) {
	for i := range n {
		rows = append(rows, fmt.Sprint(i))
	}
	return rows
}

func TestDefaultLimitsOnWhatAUserHolds(t *testing.T) {
	ctx := t.Context()
	for cause, c := range map[string]struct {
		room int
		add  func(ann user, i int) error
	}{
		"may keep 10000 conversations": {10_000 - 1, func(ann user, _ int) error {
			_, _, err := ann.Create(ctx, waypoint.CreateConversation{Title: "T"})
			return err
		}},
		"holds 10000 messages": {10_000, func(ann user, i int) error {
			_, err := ann.Post(ctx, ann.chat, waypoint.ReplyMessage{ClientMessageID: fmt.Sprint(i), Content: "x"})
			return err
		}},
		"holds 1000 plans": {1000, func(ann user, _ int) error {
			_, err := ann.Propose(ctx, ann.chat, retitle("x", "a"))
			return err
		}},
		"32 streams": {32, func(ann user, _ int) error {
			_, err := ann.Stream(ctx, ann.chat)
			return err
		}},
		"1000 agreements": {1000, func(ann user, _ int) error {
			_, err := ann.host.Negotiate(ctx, "ann", waypoint.Negotiation{Supported: []string{"1.1"}, Offer: &waypoint.Offer{Capabilities: []waypoint.Capability{}}})
			return err
		}},
	} {
		ann := newUser(t, nil)
		for i := range c.room {
			require.NoError(t, c.add(ann, i), cause)
		}
		assert.ErrorContains(t, c.add(ann, c.room), cause)
		assert.NoError(t, ann.Delete(ctx, ann.chat))
	}
}

func TestAListPastTheLimitOfOneReadIsWholeAndNewestFirst(t *testing.T) {
	clock := clocktest.New()
	ann := newUser(t, func(c *waypoint.Config) { c.Now = clock.Now })
	for _, title := range numbered(1000) {
		clock.Advance(time.Second)
		_, _, err := ann.Create(t.Context(), waypoint.CreateConversation{Title: title})
		require.NoError(t, err)
	}
	listed, err := ann.Conversations(t.Context(), "")
	require.NoError(t, err)
	require.Len(t, listed, 1001)
	for i, summary := range listed[:1000] {
		require.Equal(t, fmt.Sprint(999-i), summary.Title)
	}
}

func TestLimitsOfAProposal(t *testing.T) {
	ann := newUser(t, nil)
	with := func(proposal waypoint.Proposal, change func(*waypoint.Proposal)) waypoint.Proposal {
		change(&proposal)
		return proposal
	}
	for cause, c := range map[string]struct {
		limit   int
		propose func(n int) waypoint.Proposal
	}{
		"1 to 256 steps":       {256, func(n int) waypoint.Proposal { return retitle("x", numbered(n)...) }},
		"at most 524288 bytes": {512 << 10, func(n int) waypoint.Proposal { return retitle(strings.Repeat("x", n-len(`title""`)), "a") }},
		"at most 512 bytes":    {512, func(n int) waypoint.Proposal { return retitle("x", strings.Repeat("r", n)) }},
		"If-Match can carry":   {512, func(n int) waypoint.Proposal { return retitle("x", fmt.Sprint("version", n)) }},
		"at most 1000 fields": {1000, func(n int) waypoint.Proposal {
			return with(retitle("x", "a"), func(p *waypoint.Proposal) { p.Changes[0].Operation, p.Changes[0].Rows = "items.bulk", numbered(n) })
		}},
		"1 to 128 letters": {128, func(n int) waypoint.Proposal {
			return with(retitle("x", "a"), func(p *waypoint.Proposal) { p.Changes[0].ID = strings.Repeat("s", n) })
		}},
		"beyond the year 9999": {9999, func(n int) waypoint.Proposal {
			return with(retitle("x", "a"), func(p *waypoint.Proposal) { p.End = time.Date(n, 1, 1, 0, 0, 0, 0, time.UTC) })
		}},
	} {
		_, err := ann.Propose(t.Context(), ann.chat, c.propose(c.limit))
		assert.NoError(t, err, cause)
		_, err = ann.Propose(t.Context(), ann.chat, c.propose(c.limit+1))
		assert.ErrorContains(t, err, cause)
	}
}

func TestLimitsOfAReply(t *testing.T) {
	for cause, c := range map[string]struct {
		limit int
		write func(turn *waypoint.Turn, n int) error
	}{
		"at most 1048576 bytes": {1 << 20, func(turn *waypoint.Turn, n int) error { return turn.Say(strings.Repeat("x", n)) }},
		"1 to 200 characters": {200, func(turn *waypoint.Turn, n int) error {
			return turn.Show(waypoint.Block{Fallback: "f", Body: waypoint.Details{Summary: strings.Repeat("é", n)}})
		}},
		"more than 8 deep": {8, func(turn *waypoint.Turn, n int) error {
			block := waypoint.Block{Fallback: "f", Body: waypoint.Markdown{}}
			for range n - 1 {
				block = waypoint.Block{Fallback: "f", Body: &waypoint.Card{Title: "t", Blocks: []waypoint.Block{block}}}
			}
			return turn.Show(block)
		}},
		"at most 50 sources": {50, func(turn *waypoint.Turn, n int) (err error) {
			for range n {
				err = turn.Cite(waypoint.Source{ID: "1", Title: "Manual", URL: "/manual"})
			}
			return err
		}},
	} {
		write := func(n int) (err error) {
			ask(t, nil, func(_ context.Context, turn *waypoint.Turn) error {
				err = c.write(turn, n)
				return nil
			})
			return err
		}
		assert.NoError(t, write(c.limit), cause)
		assert.ErrorContains(t, write(c.limit+1), cause)
	}
}

func TestDefaultLimitsOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		lasted := func() time.Duration {
			defer func() { began = time.Now() }()
			return time.Since(began)
		}

		failed := ask(t, nil, func(ctx context.Context, _ *waypoint.Turn) error {
			<-ctx.Done()
			return nil
		})
		assert.Equal(t, 10*time.Minute, lasted(), "a reply")
		assert.Equal(t, waypoint.StatusFailed, failed.ReplyStatus)

		ask(t, func(c *waypoint.Config) { c.Send = nil }, func(ctx context.Context, turn *waypoint.Turn) error {
			_, err := turn.Read(ctx, "items.read", nil)
			assert.ErrorContains(t, err, "did not make the read")
			return nil
		})
		assert.Equal(t, 30*time.Second, lasted(), "a tool call")

		ann := newUser(t, func(c *waypoint.Config) {
			c.Send = func(ctx context.Context, _ string, _ waypoint.Request) (waypoint.Response, error) {
				<-ctx.Done()
				return waypoint.Response{}, ctx.Err()
			}
		})
		assert.Equal(t, waypoint.NeedsAttention, ann.run(t, retitle("x", "a")).State)
		assert.Equal(t, 30*time.Second, lasted(), "a step")
	})
}

// run has the server carry out a proposal.
func (u user) run(t *testing.T, proposal waypoint.Proposal) waypoint.Report {
	plan, err := u.host.Propose(t.Context(), "ann", "key", proposal)
	require.NoError(t, err)
	_, err = u.host.Confirm(t.Context(), "ann", plan.ID, plan.Digest)
	require.NoError(t, err)
	require.NoError(t, u.host.Sweep(t.Context()))
	plan, err = u.host.Report(t.Context(), plan.ID)
	require.NoError(t, err)
	return plan
}
