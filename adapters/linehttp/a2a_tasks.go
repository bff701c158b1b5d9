package linehttp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/storage"
)

const maxListedPerPage = 100

// withTask serves a method that names a task and answers with it.
func (h *handler) withTask(x exchange, act func(context.Context, agentline.Caller, string) (agentline.Task, error)) (any, *jsonrpc.Error) {
	params, failure := jsonrpc.Params[struct {
		ID string `json:"id"`
	}](x.request)
	if failure != nil || params.ID == "" {
		return nil, cmp.Or(failure, invalidParams("id is missing"))
	}
	task, err := act(x.r.Context(), x.caller, params.ID)
	if err != nil {
		return nil, h.failure(x, err)
	}
	return new(dialectOf(x).render(task)), nil
}

type listParams struct {
	ContextID    string    `json:"contextId"`
	Status       string    `json:"status"`
	ChangedSince time.Time `json:"statusTimestampAfter"`
	PageSize     int       `json:"pageSize"`
	PageToken    string    `json:"pageToken"`
	Artifacts    bool      `json:"includeArtifacts"`
}

type taskList struct {
	Tasks     []a2aTask `json:"tasks"`
	NextToken string    `json:"nextPageToken"`
	PageSize  int       `json:"pageSize"`
	Total     int       `json:"totalSize"`
}

func (h *handler) listTasks(x exchange, d dialect) (any, *jsonrpc.Error) {
	params, failure := jsonrpc.Params[listParams](x.request)
	if failure != nil {
		return nil, failure
	}
	if params.PageSize < 0 || params.PageSize > maxListedPerPage {
		return nil, invalidParams("pageSize must be from 1 to 100")
	}
	request := storage.PageRequest{Limit: params.PageSize, Cursor: params.PageToken}
	filter := agentline.TaskFilter{ContextID: params.ContextID, UpdatedSince: params.ChangedSince}
	switch params.Status {
	case "", "TASK_STATE_UNSPECIFIED":
	case "TASK_STATE_SUBMITTED", "TASK_STATE_AUTH_REQUIRED": // A2A's, but no task here is ever in them
		return &taskList{PageSize: request.Size()}, nil
	default:
		i := slices.IndexFunc(stateNames, func(names stateName) bool { return slices.Contains(names.in[:], params.Status) })
		if i < 0 {
			return nil, invalidParams("status is not the state of a task")
		}
		filter.State = stateNames[i].state
	}

	page, total, err := h.Line.TasksFor(x.r.Context(), x.caller, filter, request)
	if err != nil {
		return nil, h.failure(x, err)
	}
	list := &taskList{NextToken: page.Next, PageSize: request.Size(), Total: total}
	for _, task := range page.Items {
		rendered := d.render(task)
		if !params.Artifacts {
			rendered.Artifacts = nil
		}
		list.Tasks = append(list.Tasks, rendered)
	}
	return list, nil
}
