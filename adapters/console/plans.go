package console

import (
	"context"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (c *console) addPlans() {
	count := func(ctx context.Context, request storage.PageRequest) (int, error) {
		plans, err := c.Waypoint.NeedingAttention(ctx, request)
		return len(plans.Items), err
	}
	addSection(c, section{Title: "Plans", Path: "/plans", count: count}, "plans", func(r *request) (listing[waypoint.Report], error) {
		return list(r, "cursor", c.Waypoint.NeedingAttention)
	})
	c.handle("POST /plans/{id}", func(r *request) error {
		revision, err := wholeNumber[int64](r.field("revision"))
		if err == nil {
			_, err = c.Waypoint.Decide(r.Context(), r.owner, r.PathValue("id"), revision, recovery.Kind(r.field("decision")))
		}
		return r.done(err, "/plans", "The plan is closed. Nothing more of it will run.")
	})
}
