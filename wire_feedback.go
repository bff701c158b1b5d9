package frontdesk

import (
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/adapters/feedbackowner"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
)

// FeedbackConfig adds the AgentFeedback inbox to a desk, whose Store must then be
// a [storage.FeedbackStore].
type FeedbackConfig struct {
	AdminKey     string          // empty admits only the keys that the owner makes
	Kinds        []feedback.Kind // the host's own, beside friction and review
	Prefix       string          // before /api/v1, /mcp and /skill; empty is the root
	Instructions string          // the operator's own words for MCP clients
}

func (d *Desk) wireFeedback() (err error) {
	c := d.config
	if c.Feedback == nil {
		return nil
	}
	store, ok := c.Store.(storage.FeedbackStore)
	if !ok {
		return fmt.Errorf("frontdesk: the store, a %T, has no feedback table", c.Store)
	}
	d.Feedback, err = feedback.New(feedback.Config{
		Store: store, AdminKey: c.Feedback.AdminKey, Kinds: c.Feedback.Kinds, Chain: d.Receipts, Now: c.Now, Rand: c.Rand,
		RetentionDays: d.retention(func(r agentline.Retention) int { return r.FeedbackDays }),
	})
	if err != nil {
		return err
	}
	d.every(time.Hour, "deleting old feedback", d.Feedback.Sweep)
	d.FeedbackAPI, err = feedbackhttp.New(feedbackhttp.Config{
		Inbox: d.Feedback, Prefix: c.Feedback.Prefix, Origin: c.Origin, Instructions: c.Feedback.Instructions, Logger: c.Logger,
	})
	if err := d.serve(d.FeedbackAPI, err); err != nil || c.Owner == nil {
		return err
	}
	return d.serve(feedbackowner.New(feedbackowner.Config{Inbox: d.Feedback, Owner: c.Owner, Logger: c.Logger}))
}
