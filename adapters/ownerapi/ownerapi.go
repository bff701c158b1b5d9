// Package ownerapi serves the owner's side of a line as JSON under /api/owner:
// tasks, messages, meetings, settings, upgrade codes and the receipt chain.
// Start with [New]. Each route is also a method of [agentline.Line].
package ownerapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/ownerhttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Config sets up the owner's API.
type Config struct {
	Line   *agentline.Line
	Chain  *receipts.Chain
	Owner  adapters.Owner // nil admits nobody
	Logger *slog.Logger   // nil discards
}

// New returns the handler for the line's routes under /api/owner.
func New(config Config) (adapters.Handler, error) {
	line := config.Line
	if line == nil || config.Chain == nil {
		return nil, errors.New("ownerapi: a Line and a Chain are required")
	}
	api := ownerhttp.New(config.Owner, ownerhttp.Statuses{
		agentline.ErrInvalidRequest:  http.StatusBadRequest,
		agentline.ErrUnknownSkill:    http.StatusBadRequest,
		agentline.ErrTaskNotFound:    http.StatusNotFound,
		agentline.ErrMeetingNotFound: http.StatusNotFound,
		agentline.ErrAlreadyDecided:  http.StatusConflict,
	}, config.Logger)

	ownerhttp.List(api, "/tasks", "tasks", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[agentline.Task], error) {
		return line.Tasks(r.Context(), agentline.State(r.URL.Query().Get("state")), page)
	})
	ownerhttp.Route(api, http.MethodGet, "/tasks/{id}", http.StatusOK, func(r ownerhttp.Request) (agentline.Task, error) {
		return line.Task(r.Context(), r.PathValue("id"))
	})
	ownerhttp.Route(api, http.MethodPost, "/tasks/{id}/approve", http.StatusOK, deciding(line.Approve))
	ownerhttp.Route(api, http.MethodPost, "/tasks/{id}/deny", http.StatusOK, deciding(line.Deny))

	ownerhttp.List(api, "/messages", "messages", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[agentline.Message], error) {
		return line.Messages(r.Context(), page)
	})
	ownerhttp.List(api, "/meetings", "meetings", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[agentline.Meeting], error) {
		return line.Meetings(r.Context(), page)
	})
	ownerhttp.Route(api, http.MethodDelete, "/meetings/{id}", http.StatusOK, func(r ownerhttp.Request) (struct{}, error) {
		return struct{}{}, line.CancelMeeting(r.Context(), r.Owner, r.PathValue("id"))
	})

	setting(api, line, "/mandate", line.SetMandate, func(s agentline.Settings) agentline.Mandate { return s.Mandate })
	setting(api, line, "/presence", line.SetPresence, func(s agentline.Settings) agentline.Presence { return s.Presence })
	setting(api, line, "/hours", settingHours(line), func(s agentline.Settings) agentline.WorkingHours { return s.Hours })
	setting(api, line, "/retention", line.SetRetention, func(s agentline.Settings) agentline.Retention { return s.Retention })

	ownerhttp.Route(api, http.MethodPost, "/upgrade-codes", http.StatusOK, func(r ownerhttp.Request) (agentline.UpgradeCode, error) {
		body, err := ownerhttp.Body[struct {
			CallID string `json:"callId"`
		}](r)
		if err != nil {
			return agentline.UpgradeCode{}, err
		}
		return line.IssueUpgradeCode(r.Context(), r.Owner, body.CallID)
	})
	api.Stream(http.MethodGet, "/receipts", exporting(config.Chain))
	return api, nil
}

func deciding(decide func(ctx context.Context, owner, id, reason string) (agentline.Task, error)) func(ownerhttp.Request) (agentline.Task, error) {
	return func(r ownerhttp.Request) (agentline.Task, error) {
		body, err := ownerhttp.Body[struct {
			Reason string `json:"reason"`
		}](r)
		if err != nil {
			return agentline.Task{}, err
		}
		return decide(r.Context(), r.Owner, r.PathValue("id"), body.Reason)
	}
}

// settingHours refuses hours that leave out their days, which would offer no slot at all.
func settingHours(line *agentline.Line) func(context.Context, string, agentline.WorkingHours) error {
	return func(ctx context.Context, owner string, hours agentline.WorkingHours) error {
		if hours.Days == nil {
			return ownerhttp.BadRequest("days is missing; Monday to Friday is [1,2,3,4,5], and [] takes no meetings")
		}
		return line.SetWorkingHours(ctx, owner, hours)
	}
}

// setting adds a GET and a PUT, both of which answer with the setting as it stands.
func setting[T any](api *ownerhttp.API, line *agentline.Line, path string, set func(context.Context, string, T) error, pick func(agentline.Settings) T) {
	get := func(r ownerhttp.Request) (T, error) {
		settings, err := line.Settings(r.Context())
		return pick(settings), err
	}
	ownerhttp.Route(api, http.MethodGet, path, http.StatusOK, get)
	ownerhttp.Route(api, http.MethodPut, path, http.StatusOK, func(r ownerhttp.Request) (none T, err error) {
		value, err := ownerhttp.Body[*T](r)
		if err != nil {
			return none, err
		}
		if value == nil {
			return none, ownerhttp.BadRequest("the body must be a JSON object")
		}
		if err := set(r.Context(), r.Owner, *value); err != nil {
			return none, err
		}
		changed, err := get(r)
		if err != nil { // a 503 would say that nothing was done
			return none, errors.Join(storage.ErrInDoubt, err)
		}
		return changed, nil
	})
}
