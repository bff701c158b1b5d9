package waypointhttp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/suite"

	"github.com/frontdesk/frontdesk/internal/sizetest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
)

// largestSuite uses the largest things that the limits allow, so that a run under a
// memory cap shows that they fit.
type largestSuite struct{ site }

func TestAtTheLimitsOfSize(t *testing.T) {
	sizetest.Large(t)
	t.Setenv("FRONTDESK_CONTRACTS", "") // the client's schema checks would need more than the host
	suite.Run(t, &largestSuite{site{fresh: hosttest.SQLite(t)}})
}

func (s *largestSuite) TestAConversationIsFullAt32MiB() {
	s.restart(func(c *waypoint.Config) { c.Assistant = nil })
	post := func(id, size int) hosttest.Answer {
		const besides = len(`"00"""[][]`) // its id, blocks and sources count too
		content := strings.Repeat("\x01", (size-besides)/len(`\u0001`)) + strings.Repeat("x", (size-besides)%len(`\u0001`))
		return s.Post(s.chat+"/messages", object{"clientMessageId": fmt.Sprintf("%02d", id), "content": content})
	}
	for id := range 63 {
		post(id, 512<<10).OK()
	}
	post(63, 512<<10-1).OK()
	post(64, 11).OK()
	s.Contains(post(65, 11).Refused(409, "full/messages").Detail, "33554432 bytes")

	s.Greater(len(s.Get(s.chat).OK().Body), 32<<20)
	s.Do(http.MethodDelete, s.chat, nil).OK()
}

func (s *largestSuite) TestAReplyOfAThousandBlocksAnd1MiB() {
	block := waypoint.Block{Fallback: "f", Body: waypoint.Markdown{Text: strings.Repeat("x", 900)}}
	var past error
	last := s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) error {
		err := turn.Say(strings.Repeat("x", 1<<20-1000*len(waypoint.Value(block))))
		for range 1000 {
			err = errors.Join(err, turn.Show(block))
		}
		past = turn.Say("x")
		return err
	})
	s.Len(last.Blocks, 1000)
	s.ErrorContains(past, "at most 1048576 bytes")
}

func (s *largestSuite) TestAPlanOf256StepsAnd512KiBIsRun() {
	s.restart(onServer)
	var proposal waypoint.Proposal
	for i := range 256 {
		row := fmt.Sprint(i)
		s.items.Reset(row)
		proposal.Changes = append(proposal.Changes, waypoint.Change{Operation: "items.update", Rows: []string{row}, Values: title(strings.Repeat("x", 2048-len(`title""`)))})
	}
	running := s.Accept(s.protected(proposal))
	s.sweep()
	s.Equal(waypoint.Completed, s.Plan(running.ID).State)
	s.Len(s.after(running, "undo").Plan.Final.Steps, 256)
	s.Do(http.MethodDelete, s.chat, nil).OK()
}

func (s *largestSuite) TestEarlierValuesComeBackHoweverLargeTheyAre() {
	long := title(strings.Repeat("x", waypoint.MaxPlanSize+1))
	s.items.Edit("a", long)
	s.items.Edit("b", long)
	s.Finish(s.Accept(s.after(s.Finish(s.Accept(s.protected(retitle("a")))), "undo")))
	s.Accept(s.sale("b"))
	s.pass(time.Hour)
	s.Equal(`"After"`, s.items.Field("b", "title"))
	s.pass(time.Hour)
	s.Len(s.items.Field("a", "title"), len(long["title"]))
	s.Len(s.items.Field("b", "title"), len(long["title"]))
}
