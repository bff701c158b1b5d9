package waypointhttp

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/waypoint"
)

// Limits on a request's body.
const (
	MaxBodySize  = 1 << 20
	MaxBodyDepth = 64
)

var errSignIn = &waypoint.Problem{Code: waypoint.CodeSignIn, ID: "sign-in"}

func refuse(status int, id string, cause error) *waypoint.Problem {
	problem := &waypoint.Problem{Code: waypoint.CodeRefused, ID: id, Status: status}
	if cause != nil {
		problem.Detail = cause.Error()
	}
	return problem
}

// call is a request that has passed the checks common to every route.
type call struct {
	*http.Request
	w         http.ResponseWriter
	principal string
	session   waypoint.Session
	body      []byte
}

func (c *call) id() string { return c.PathValue("id") }

// begin checks who is asking and reads the body.
func (h *Handler) begin(w http.ResponseWriter, r *http.Request, limit int64) (*call, error) {
	principal, ok := h.config.User(r)
	if !ok || principal == "" {
		return nil, errSignIn
	}
	c := &call{Request: r, w: w, principal: principal, session: h.config.Host.Session(principal)}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return c, nil
	}
	if h.origins.Check(r) != nil || h.config.CSRF != nil && !h.config.CSRF(r) {
		return nil, refuse(http.StatusForbidden, "csrf", nil)
	}
	var err error
	if c.body, err = httpx.ReadBody(w, r, limit); errors.Is(err, httpx.ErrTooLarge) {
		return nil, refuse(http.StatusRequestEntityTooLarge, "body-too-large", fmt.Errorf("the body is larger than %d bytes", limit))
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "invalid-json", errors.New("the body was cut short"))
	}
	return c, nil
}

func (c *call) checkJSON() error {
	if len(c.body) == 0 {
		c.body = []byte("{}")
	} else if err := strictjson.Check(c.body, MaxBodyDepth); err != nil {
		return refuse(http.StatusBadRequest, "invalid-json", err)
	}
	return nil
}

// checkAgreement puts the session under the agreement that was presented, if any.
// A stream may name it in the query, since an EventSource sets no header.
func (c *call) checkAgreement(inQuery bool) (err error) {
	presented := slices.Clone(c.Header.Values("Waypoint-Agreement"))
	if inQuery {
		presented = append(presented, c.URL.Query()["waypointAgreement"]...)
	}
	switch presented = slices.Compact(presented); len(presented) {
	case 0:
	case 1:
		c.session, err = c.session.Under(c.Context(), presented[0])
	default:
		err = refuse(http.StatusBadRequest, "agreement", nil)
	}
	return err
}

// checkProtocol refuses a body that names a version which the host does not speak.
func (c *call) checkProtocol() error {
	var head struct {
		Protocol jsontext.Value `json:"protocol"`
	}
	var version string
	if json.Unmarshal(c.body, &head) != nil || head.Protocol.Kind() != '"' || json.Unmarshal(head.Protocol, &version) != nil {
		return nil // the route judges the shape
	}
	return waypoint.CheckProtocol(version)
}

// decode reads the body into a T. If it does not fit, an error from object comes
// first, since the protocol checks existence and permission before shape.
func decode[T any](c *call, object func(*call) error) (value T, err error) {
	if err = strictjson.Unmarshal(c.body, &value); err == nil && jsontext.Value(c.body).Kind() != '{' {
		err = errors.New("the body must be an object")
	}
	if err != nil {
		err = c.misshapen(object, refuse(http.StatusBadRequest, "invalid-request", err))
	}
	return value, err
}

func (c *call) misshapen(object func(*call) error, problem error) error {
	if object != nil {
		if err := object(c); err != nil {
			return err
		}
	}
	return problem
}

func aConversation(c *call) error {
	_, err := c.session.Summary(c.Context(), c.id())
	return err
}

func aPlan(c *call) error { return c.session.CheckPlan(c.Context(), c.id()) }

func aFlow(c *call) error {
	_, err := c.session.Flow(c.id())
	return err
}

// answer sends value unless there is an error, which it passes on.
func answer[T any](c *call, value T, err error) error {
	if err == nil {
		httpx.WriteJSON(c.w, http.StatusOK, value)
	}
	return err
}
