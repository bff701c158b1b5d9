package console

import (
	"context"
	"errors"
	"slices"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/storage"
)

const recentTasks = 5

type waitingView struct {
	Verified []agentline.Task // come first, whatever the number of strangers
	Tasks    listing[agentline.Task]
	Consents listing[oauth.Consent]
	Recent   []agentline.Task
	DoorURL  string
}

func (c *console) addWaiting() {
	addSection(c, section{Title: "Waiting", count: c.countWaiting}, "waiting", c.waiting)
	c.handle("POST /tasks/{id}/approve", c.approve)
	c.handle("POST /tasks/{id}/deny", c.deny)
}

func (c *console) consents(ctx context.Context, request storage.PageRequest) (storage.Page[oauth.Consent], error) {
	if c.OAuth == nil {
		return storage.Page[oauth.Consent]{}, nil
	}
	return c.OAuth.Consents(ctx, request)
}

func (c *console) countWaiting(ctx context.Context, request storage.PageRequest) (int, error) {
	tasks, tasksErr := c.Line.Tasks(ctx, agentline.Waiting, request)
	consents, err := c.consents(ctx, request)
	return len(tasks.Items) + len(consents.Items), errors.Join(tasksErr, err)
}

func (c *console) tasks(r *request, state agentline.State) (listing[agentline.Task], error) {
	return list(r, "cursor", func(ctx context.Context, request storage.PageRequest) (storage.Page[agentline.Task], error) {
		return c.Line.Tasks(ctx, state, request)
	})
}

func (c *console) waiting(r *request) (view waitingView, err error) {
	view.DoorURL = c.DoorURL
	if view.Tasks, err = c.tasks(r, agentline.Waiting); err != nil {
		return view, err
	}
	if view.Tasks.Newest == "" { // the first page
		verified, err := c.Line.VerifiedWaiting(r.Context(), storage.PageRequest{})
		if err != nil {
			return view, err
		}
		view.Verified = verified.Items
		view.Tasks.Items = slices.DeleteFunc(view.Tasks.Items, func(task agentline.Task) bool {
			return slices.ContainsFunc(view.Verified, func(shown agentline.Task) bool { return shown.ID == task.ID })
		})
	}
	// New ones arrive at the end, where they move no button.
	slices.Reverse(view.Verified)
	slices.Reverse(view.Tasks.Items)
	if view.Consents, err = list(r, "consents", c.consents); err != nil {
		return view, err
	}
	latest, err := c.Line.Tasks(r.Context(), "", storage.PageRequest{Limit: 4 * recentTasks})
	ended := slices.DeleteFunc(latest.Items, func(task agentline.Task) bool { return task.State == agentline.Waiting })
	view.Recent = ended[:min(len(ended), recentTasks)]
	return view, err
}

func (c *console) approve(r *request) error {
	task, err := c.Line.Approve(r.Context(), r.owner, r.PathValue("id"), "")
	switch title := c.skillTitle(task.Skill); {
	case err != nil:
		return err
	case task.State == agentline.Rejected:
		return r.report("", bad, "“%s” could not be approved: %s.", title, task.Reason)
	case task.State == agentline.Failed:
		return r.report("", bad, "You approved “%s”, but it failed: %s.", title, task.Reason)
	case task.State == agentline.Running:
		return r.report("", good, "You approved “%s”, and it is running.", title)
	default:
		return r.report("", good, "You approved “%s”, and it is done.", title)
	}
}

func (c *console) deny(r *request) error {
	task, err := c.Line.Deny(r.Context(), r.owner, r.PathValue("id"), r.field("reason"))
	return r.done(err, "", "You denied “%s”.", c.skillTitle(task.Skill))
}

type activityView struct {
	listing[agentline.Task]
	State  agentline.State
	States []agentline.State
}

func (c *console) addActivity() {
	addSection(c, section{Title: "Activity", Path: "/tasks"}, "activity", func(r *request) (view activityView, err error) {
		view.State = agentline.State(r.field("state"))
		view.States = []agentline.State{agentline.Completed, agentline.Rejected, agentline.Failed, agentline.Running}
		view.listing, err = c.tasks(r, view.State)
		return view, err
	})
	newScreen[agentline.Task](c, "task", "Activity").serve(c, "/tasks/{id}", func(r *request) (agentline.Task, error) {
		return c.Line.Task(r.Context(), r.PathValue("id"))
	})
}
