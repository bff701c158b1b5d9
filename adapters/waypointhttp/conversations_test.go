package waypointhttp_test

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
)

func (s *site) transcript() string {
	var texts []string
	for _, m := range s.Messages(s.chat) {
		texts = append(texts, m.Content)
	}
	return strings.Join(texts, " | ")
}

func (s *hostSuite) TestMessagesAreAnsweredInOrderEachWithItsOwnHistory() {
	remember := func(ctx context.Context, turn *waypoint.Turn) error {
		history, err := turn.History(ctx)
		for _, m := range history {
			err = errors.Join(err, turn.Say("("+m.Content+")"))
		}
		return errors.Join(err, turn.Say(turn.Text+string(turn.Extensions)))
	}
	s.assistant["1"], s.assistant["2"] = remember, remember
	s.Say(s.chat, "1").OK()
	s.Post(s.chat+"/messages", object{"clientMessageId": "2", "content": "2", "extensions": object{}}).OK()
	s.sweep()
	s.Equal("1 | 2 | 1 | (1)(1)2{}", s.transcript())
}

func (s *hostSuite) TestTwinMessagesStartOneReply() {
	var twins []<-chan hosttest.Answer
	for range 8 {
		twins = append(twins, inBackground(func() hosttest.Answer { return s.Say(s.chat, "twin") }))
	}
	first := (<-twins[0]).OK().Body
	for _, twin := range twins[1:] {
		s.Equal(first, (<-twin).Body)
	}
	s.sweep()
	s.Equal("twin | re: twin", s.transcript())
}

func (s *limitSuite) TestAFullConversationRefusesMessages() {
	s.restart(func(c *waypoint.Config) { c.Limits.Messages = 2 })
	s.Say(s.chat, "1").OK()
	s.Say(s.chat, "2").Refused(409, "full/messages")
	s.Say(s.chat, "1").OK()
}

func (s *hostSuite) TestAFailedReplyKeepsItsText() {
	stream := s.Follow(s.chat)
	last := s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) error {
		_ = turn.Say("So far \xff")
		panic("the model broke")
	})
	s.Equal("So far \uFFFD", last.Content)
	s.Equal(waypoint.StatusFailed, last.Status)

	down := &waypoint.Problem{Code: waypoint.CodeUnavailable, ID: "model"}
	s.Equal(waypoint.RoleUser, s.ask(s.Client, func(context.Context, *waypoint.Turn) error { return down }).Role)
	s.Equal(*down, stream.Await("problem").Problem)
	s.Contains(s.Get(s.chat).Body, `"replyStatus":"unavailable"`)
	s.Say(s.chat, "again").OK()
	s.NotContains(s.Get(s.chat).Body, "replyStatus")
}

// speak starts a reply that says whatever is sent to it, until that channel is closed.
func (s *site) speak() chan<- string {
	words := make(chan string)
	s.assistant["speak"] = func(ctx context.Context, turn *waypoint.Turn) error {
		for {
			select {
			case word, more := <-words:
				if err := turn.Say(word); err != nil || !more {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	s.Say(s.chat, "speak").OK()
	return words
}

// said returns once the reply has said every word.
func said(reply chan<- string, words ...string) {
	for _, word := range append(words, "") {
		reply <- word
	}
}

func (s *limitSuite) TestAReplyWhoseWriterIsGoneFails() {
	s.restart(func(c *waypoint.Config) { c.Now = clocktest.New().Now }) // so it never renews its lease
	reply := s.speak()
	go func(host *waypoint.Host, ctx context.Context) { _ = host.Sweep(ctx) }(s.host, s.ctx())
	said(reply, "Never finished")
	s.clock.Advance(45*time.Second - 2*time.Millisecond)
	for _, want := range []waypoint.Status{waypoint.StatusWriting, waypoint.StatusFailed} {
		s.clock.Advance(time.Millisecond)
		s.NoError(s.secondReplica(asItIs).host.Sweep(s.ctx()))
		s.Equal(want, s.Last(s.chat).Status)
	}
}

func (s *hostSuite) TestShutdownKeepsAReplysText() {
	reply := s.speak()
	stop := hosttest.Run(s.T(), s.host)
	said(reply, "Cut short")
	stop()
	s.Equal("Cut short", s.Last(s.chat).Content)
	s.Equal(waypoint.StatusUnavailable, s.Last(s.chat).Status)
}

func (s *hostSuite) TestAnAssistantsOutputIsChecked() {
	nested := func(depth int) waypoint.Block {
		block := waypoint.Block{Fallback: "f", Body: waypoint.Markdown{}}
		for range depth - 1 {
			block = waypoint.Block{Fallback: "f", Body: &waypoint.Card{Title: "t", Blocks: []waypoint.Block{block}}}
		}
		return block
	}
	var errs []error
	var late *waypoint.Turn
	last := s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) error {
		late, errs = turn, []error{
			turn.Show(nested(waypoint.MaxBlockDepth + 1)),
			turn.Show(waypoint.Block{Body: waypoint.Markdown{}}),
			turn.Show(waypoint.Block{Fallback: "f"}),
			turn.Show(waypoint.Block{Fallback: "f", Body: waypoint.Choice{Mode: "any"}}),
			turn.Show(waypoint.Block{Fallback: "f", Body: waypoint.Extension{Type: "plan"}}),
			turn.Show(waypoint.Block{Fallback: "f", Body: waypoint.FormFill{}}),
			turn.Cite(waypoint.Source{ID: "1"}),
		}
		same := waypoint.Block{ID: "same", Fallback: "f", Body: waypoint.List{}}
		return errors.Join(turn.Show(nested(waypoint.MaxBlockDepth)), turn.Show(same), turn.Show(same),
			turn.Cite(waypoint.Source{ID: "1", Title: "Manual", URL: "/manual"}))
	})
	for i, err := range append(errs, late.Say("too late")) {
		s.Error(err, i)
	}
	s.Equal(waypoint.StatusCompleted, last.Status)
	s.Len(last.Sources, 1)
	s.Len(last.Blocks, 3)
	s.Equal("same", last.Blocks[1].ID)
	s.NotEqual("same", last.Blocks[2].ID)
}

func (s *limitSuite) TestAReplyThatWasCutOffIsNeverCompleted() {
	last := s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) error {
		_ = turn.Say("Begun")
		_ = turn.Say(strings.Repeat("x", waypoint.MaxMessageSize))
		return nil
	})
	s.Equal("Begun", last.Content)
	s.Equal(waypoint.StatusFailed, last.Status)

	s.restart(func(c *waypoint.Config) { c.ReplyTimeout = time.Millisecond })
	s.ask(s.Client, func(ctx context.Context, _ *waypoint.Turn) error {
		<-ctx.Done()
		return nil
	})
	s.Contains(s.Get(s.chat).Body, `"replyStatus":"failed"`)
}

func (s *hostSuite) TestACardAcceptsOnlyWhatItOffers() {
	s.assistant[""] = func(_ context.Context, turn *waypoint.Turn) error {
		return turn.Say(string(waypoint.Value(turn.Answer.Values)))
	}
	for id, c := range map[string]struct {
		body waypoint.BlockBody
		bad  []object
		good object
	}{
		"form": {
			waypoint.Form{Fields: []waypoint.FormField{{Name: "n", Label: "N", Required: true}, {Name: "o", Label: "O"}}},
			[]object{{}, {"n": ""}, {"n": 1}, {"n": "x", "other": "x"}}, object{"n": "private"},
		},
		"single":    {waypoint.Choice{Mode: waypoint.ChooseOne, Options: []string{"x"}}, []object{{"answer": "y"}, {"answer": []string{"x"}}}, object{"answer": "x"}},
		"multi":     {waypoint.Choice{Mode: waypoint.ChooseMany, Options: []string{"x", "y"}}, []object{{"answer": "x"}, {"answer": []string{"z"}}}, object{"answer": []string{"y"}}},
		"text":      {waypoint.Choice{Mode: waypoint.ChooseText}, []object{{"answer": ""}}, object{"answer": "free"}},
		"extension": {waypoint.Extension{Type: "shop/map"}, nil, object{"anything": 1}},
	} {
		s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) error {
			return turn.Show(waypoint.Block{ID: id, Fallback: "Well?", Body: c.body})
		})
		for _, values := range c.bad {
			s.Reply(s.chat, "form", id, object{"blockId": id, "values": values}).Refused(409, "refused/answer")
		}
		s.Reply(s.chat, "form", id, object{"blockId": id, "values": c.good}).OK()
		s.Equal(&waypoint.CardAnswer{Kind: "form", ClientReplyID: id, BlockID: id}, s.Last(s.chat).Blocks[0].Answer)
		s.sweep()
		s.Equal(string(waypoint.Value(c.good)), s.Last(s.chat).Content)
	}
	s.Reply(s.chat, "action", "r", object{"blockId": "nowhere", "actionId": "x"}).Refused(409, "refused/block")

	asked := s.ask(s.Client, func(_ context.Context, turn *waypoint.Turn) error {
		return turn.Show(waypoint.Block{Fallback: "Well?", Body: waypoint.Buttons{Actions: []waypoint.Action{{ID: "x", Label: "X"}}}})
	})
	s.Reply(s.chat, "action", "r", object{"blockId": asked.Blocks[0].ID, "actionId": "y"}).Refused(409, "refused/answer")
	s.command(asked, "regenerate", "again", object{}).OK()
	s.Reply(s.chat, "action", "r", object{"blockId": asked.Blocks[0].ID, "actionId": "x"}).Refused(409, "refused/block")
	s.Reply(s.chat, "action", "r", object{"blockId": s.Last(s.chat).Blocks[0].ID, "actionId": "x"}).OK()
}

func (s *site) command(message waypoint.Message, verb, id string, members object) hosttest.Answer {
	members["clientReplyId"] = id
	answer := s.Post(s.chat+"/messages/"+message.ID+"/"+verb, members)
	s.sweep()
	return answer
}

func (s *hostSuite) TestEachVersionOwnsTheMessagesAfterIt() {
	for _, text := range []string{"one", "two"} {
		s.Say(s.chat, text).OK()
		s.sweep()
	}
	messages := s.Messages(s.chat)
	question, reply := messages[0], messages[1]

	s.command(question, "edit", "e", object{"content": "uno"}).OK()
	s.command(question, "edit", "e", object{"content": "uno"}).OK()
	s.Equal("uno | re: uno", s.transcript())
	s.command(reply, "regenerate", "hidden", object{}).Refused(409, "refused/message-version")

	s.command(question, "select", "s1", object{"index": 1}).OK()
	s.Equal("one | re: one | two | re: two", s.transcript())
	shown := s.Messages(s.chat)[0]
	s.Equal([]int{1, 2}, []int{shown.VersionIndex, shown.VersionCount})

	s.assistant["one"] = func(_ context.Context, turn *waypoint.Turn) error { return turn.Say("better") }
	stream := s.Follow(s.chat)
	s.command(reply, "regenerate", "r", object{}).OK()
	s.Equal(reply.ID, stream.Await("message.start").MessageID)
	s.Equal("one | better", s.transcript())

	s.command(question, "select", "s2", object{"index": 2}).OK()
	s.command(question, "select", "s3", object{"index": 1}).OK()
	s.Equal("one | better", s.transcript())
	s.command(reply, "select", "s4", object{"index": 1}).OK()
	s.Equal("one | re: one | two | re: two", s.transcript())

	s.command(question, "select", "bad", object{"index": 3}).Refused(409, "refused/message-version")
	s.command(question, "regenerate", "bad", object{}).Refused(409, "refused/message-version")
	s.command(reply, "edit", "bad", object{"content": "x"}).Refused(409, "refused/message-version")
	s.command(waypoint.Message{ID: "none"}, "select", "bad", object{"index": 1}).Refused(404, "unavailable/not-found")
}

func (s *hostSuite) TestRegeneratingStopsTheVersionBeingWritten() {
	reply := s.speak()
	hosttest.Run(s.T(), s.host)
	said(reply, "First try")
	stream, first := s.Follow(s.chat), s.Last(s.chat)
	s.Post(s.chat+"/messages/"+first.ID+"/regenerate", object{"clientReplyId": "r"}).OK()
	_, status := stream.Text()
	s.Equal(waypoint.StatusStopped, status)
	s.Equal(2, s.Last(s.chat).VersionIndex)
	s.Post(s.chat+"/messages/"+first.ID+"/select", object{"clientReplyId": "s", "index": 1}).OK()
	s.Equal("speak | First try", s.transcript())
}

func (s *hostSuite) TestFeedbackReachesTheApplicationOnce() {
	ratings := make(chan waypoint.Rating, 2)
	s.restart(func(c *waypoint.Config) {
		c.Feedback = func(_ context.Context, rating waypoint.Rating) error { ratings <- rating; return nil }
	})
	question := hosttest.As[waypoint.Message](s.Say(s.chat, "hi"))
	s.command(question, "feedback", "f", object{"rating": "positive"}).Refused(409, "refused/message-version")
	reply := s.Last(s.chat)
	s.command(reply, "feedback", "f", object{"rating": "fine"}).Refused(400, "refused/invalid-request")
	s.command(reply, "feedback", "f", object{"rating": "positive"}).OK()
	s.command(reply, "feedback", "f", object{"rating": "positive"}).OK()
	s.Len(ratings, 1)
	rating := <-ratings
	s.True(rating.Positive)
	s.Equal("f", rating.ID)
	s.Equal("re: hi", rating.Message.Content)
}

func (s *hostSuite) TestOnlyAWholeFormFillIsDelivered() {
	subject := object{"key": "k", "resource": "items", "label": "", "route": "", "state": "pending"}
	create := object{"protocol": "1.0", "title": "Form", "mode": "form-fill", "subject": subject, "clientCreationId": "c"}
	s.Post("/conversations", create).Refused(400, "refused/invalid-request")
	create["protocol"] = "1.1"
	form := "/conversations/" + hosttest.As[waypoint.Conversation](s.Post("/conversations", create)).ID
	fill := func(drafts string) waypoint.Message {
		fields := []object{{"name": "title", "label": "Title", "tier": "low", "value": nil}}
		s.Reply(form, "form-fill", drafts, object{"request": object{"requestId": "r", "text": drafts, "references": []string{}, "attachments": []string{}, "fields": fields}}).OK()
		s.sweep()
		return s.Last(form)
	}
	for _, drafts := range []string{"price", "title price"} {
		s.Equal(waypoint.StatusFailed, fill(drafts).Status)
		s.Empty(s.Last(form).Blocks)
	}
	s.JSONEq(`{"title":{"label":"Title","value":null,"validation":{"status":"invalid","messages":["Too short."]}}}`,
		string(waypoint.Value(fill("title").Blocks[0].Body.(waypoint.FormFill).Values)))

	s.NoError(s.host.BindSubject(s.ctx(), "ann", "k", "a"))
	s.Contains(s.Get(form).Body, `"state":"bound","record":"a"`)
}

func (s *hostSuite) TestBlocksAreReadAnsweredAndKeptWhileTheirReplyIsWritten() {
	shown := func() (ids string) {
		for _, block := range s.Messages(s.chat)[1].Blocks {
			if ids += block.ID[:1]; block.Answer != nil {
				ids += "!"
			}
		}
		return ids
	}
	turns := make(chan *waypoint.Turn)
	s.assistant["go"] = func(ctx context.Context, turn *waypoint.Turn) error {
		turns <- turn
		<-ctx.Done()
		return nil
	}
	hosttest.Run(s.T(), s.host)
	s.Say(s.chat, "go").OK()
	turn := <-turns
	show := func(id string) error {
		return turn.Show(waypoint.Block{ID: id, Fallback: "f", Body: waypoint.Buttons{Actions: []waypoint.Action{{ID: "ok", Label: "OK"}}}})
	}

	s.NoError(errors.Join(show("1"), show("2")))
	s.Equal("12", shown())
	s.Reply(s.chat, "action", "r", object{"blockId": "2", "actionId": "ok"}).OK()
	s.NoError(show("3"))
	_, err := turn.Propose(s.ctx(), retitle("a"))
	s.NoError(errors.Join(err, show("4")))
	s.Equal("12!3b4", shown())
	s.Reply(s.chat, "stop", "stop", object{"messageId": s.Last(s.chat).ID}).OK()
	s.Error(show("5"))
	s.Equal("12!3b4", shown())
}
