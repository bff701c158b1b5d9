package ownerhttp

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	maxBody  = 256 << 10
	maxDepth = 64
)

// Request is a request that the owner is known to have sent.
type Request struct {
	*http.Request
	Owner string // the identity, for receipts

	w http.ResponseWriter
}

type badRequest struct{ error }

// BadRequest returns an error that is answered with 400 and its text.
func BadRequest(format string, args ...any) error {
	return badRequest{fmt.Errorf(format, args...)}
}

// Body decodes the request's JSON and refuses unknown members. An empty body
// gives the zero value.
func Body[T any](r Request) (value T, err error) {
	body, err := httpx.ReadBody(r.w, r.Request, maxBody)
	if err == nil && len(bytes.TrimSpace(body)) > 0 {
		if err = strictjson.Check(body, maxDepth); err == nil {
			err = strictjson.Unmarshal(body, &value, json.RejectUnknownMembers(true))
		}
	}
	if err != nil {
		return value, badRequest{err}
	}
	return value, nil
}

// List adds a GET route that takes limit and cursor, and answers
// {"<name>": […]} with "nextCursor" if another page follows.
func List[T any](a *API, path, name string, list func(Request, storage.PageRequest) (storage.Page[T], error)) {
	Route(a, http.MethodGet, path, http.StatusOK, func(r Request) (map[string]any, error) {
		query := r.URL.Query()
		request := storage.PageRequest{Cursor: query.Get("cursor")}
		if query.Has("limit") {
			limit, err := strconv.Atoi(query.Get("limit"))
			if err != nil || limit < 1 || limit > storage.MaxPageSize {
				return nil, BadRequest("limit must be a number from 1 to %d", storage.MaxPageSize)
			}
			request.Limit = limit
		}
		page, err := list(r, request)
		answer := map[string]any{name: page.Items}
		if page.Next != "" {
			answer["nextCursor"] = page.Next
		}
		return answer, err
	})
}
