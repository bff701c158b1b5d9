package waypointhttp

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strconv"

	"github.com/frontdesk/frontdesk/waypoint"
)

// The headers that mark a request as a step of a plan.
const (
	headerStep      = "Waypoint-Step"
	headerExecution = "Waypoint-Execution"
	headerFence     = "Waypoint-Fence"
	headerStepUp    = "Waypoint-Step-Up"
)

// Guard wraps the business API. Ordinary requests pass untouched. One that claims to
// be a step reaches api only if it is exactly the next confirmed one, at most once,
// and its outcome is stored before its answer is sent.
//
// Guard must see the same paths as the manifest has, so put it outside any
// http.StripPrefix, and inside the middleware that Config.User relies on.
func (h *Handler) Guard(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header[headerStep] == nil && r.Header[headerExecution] == nil {
			api.ServeHTTP(w, r)
			return
		}
		response, err := h.runStep(w, r, api)
		if err != nil {
			h.fail(w, r, err)
			return
		}
		maps.Copy(w.Header(), response.Header)
		w.Header().Set("Content-Length", strconv.Itoa(len(response.Body)))
		w.WriteHeader(response.Status)
		_, _ = w.Write(response.Body) // a client that has gone can ask again
	})
}

func (h *Handler) runStep(w http.ResponseWriter, r *http.Request, api http.Handler) (waypoint.Response, error) {
	c, err := h.begin(w, r, MaxBodySize)
	if err == nil {
		err = c.checkAgreement(false)
	}
	if err != nil {
		return waypoint.Response{}, err
	}
	step := waypoint.StepRequest{
		Step: r.Header.Get(headerStep), Execution: r.Header.Get(headerExecution),
		Fence: r.Header.Get(headerFence), StepUp: r.Header.Get(headerStepUp),
		Method: r.Method, Path: r.URL.RequestURI(), Header: r.Header.Values, Body: c.body,
	}
	return c.session.RunStep(r.Context(), step, func(ctx context.Context, frozen waypoint.Request) (waypoint.Response, error) {
		inner := r.Clone(ctx)
		// The host reads the answer, so it must not be compressed.
		for _, name := range []string{headerStep, headerExecution, headerFence, headerStepUp, "Accept-Encoding"} {
			inner.Header.Del(name)
		}
		return serve(api, inner, frozen), nil
	})
}

// InProcess returns a waypoint.Config.Send that calls api directly. actAs marks each
// request as the user's, usually through its context; no credential is involved.
func InProcess(api http.Handler, actAs func(r *http.Request, principal string) *http.Request) func(context.Context, string, waypoint.Request) (waypoint.Response, error) {
	return func(ctx context.Context, principal string, request waypoint.Request) (waypoint.Response, error) {
		r, err := http.NewRequestWithContext(ctx, request.Method, request.Path, nil)
		if err != nil {
			return waypoint.Response{}, err
		}
		r.RequestURI = request.Path
		return serve(api, actAs(r, principal), request), nil
	}
}

// serve gives r the request's headers and body, and collects api's answer to it.
func serve(api http.Handler, r *http.Request, request waypoint.Request) waypoint.Response {
	for name, value := range request.Headers {
		r.Header.Set(name, value)
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(request.Body)), int64(len(request.Body))
	recorded := recorder{header: http.Header{}}
	api.ServeHTTP(&recorded, r)
	if recorded.status == 0 && r.Context().Err() != nil {
		return waypoint.Response{Status: http.StatusGatewayTimeout} // silence after a timeout is no success
	}
	return waypoint.Response{Status: cmp.Or(recorded.status, http.StatusOK), Header: recorded.header, Body: recorded.body.Bytes()}
}

type recorder struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	if r.status == 0 && status >= http.StatusOK {
		r.status = status
	}
}

func (r *recorder) Write(data []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.body.Write(data)
}
