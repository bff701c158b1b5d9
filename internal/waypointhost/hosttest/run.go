package hosttest

import (
	"strconv"

	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// ForStep returns the client with the headers that a runner sends with a step.
func (c Client) ForStep(record waypoint.PlanRecord, position int) Client {
	c = c.With("Waypoint-Step", record.ID+"."+strconv.Itoa(position))
	if record.Recovery != nil {
		c = c.With("Waypoint-Execution", record.Recovery.ExecutionID, "Waypoint-Fence", "1")
	}
	for name, value := range record.Plan.Final.Steps[position].Request.Headers {
		c = c.With(name, value)
	}
	return c
}

// Send sends a frozen request.
func (c Client) Send(request *waypoint.CanonicalRequest) Answer {
	c.T.Helper()
	return c.Do(request.Method, request.Path, request.Body)
}

// Step sends one step of a running plan.
func (c Client) Step(record waypoint.PlanRecord, position int) Answer {
	c.T.Helper()
	return c.ForStep(record, position).Send(record.Plan.Final.Steps[position].Request)
}

// Accept confirms a plan and returns it running.
func (c Client) Accept(record waypoint.PlanRecord) waypoint.PlanRecord {
	c.T.Helper()
	c.Confirm(record, "confirm").OK()
	return c.Plan(record.ID)
}

// Finish sends every step of a running plan and returns it afterwards.
func (c Client) Finish(record waypoint.PlanRecord) waypoint.PlanRecord {
	c.T.Helper()
	for position := range record.Plan.Final.Steps {
		c.Step(record, position).OK()
	}
	return c.Plan(record.ID)
}

// Intend sends the intent that a client looking at record would.
func (c Client) Intend(record waypoint.PlanRecord, kind recovery.Kind) Answer {
	c.T.Helper()
	return c.Post("/plans/"+record.ID+"/safety-control", record.Recovery.Intent(record.ID, kind, recovery.CauseUser, "abc"))
}
