package waypointhttp

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (h *Handler) addRoutes() {
	// A lapsed agreement must not stand in the way of a new one, or of a Stop.
	h.handle("POST /negotiate", MaxBodySize, h.negotiate)
	h.handle("POST /plans/{id}/safety-control", recovery.MaxIntentBytes, safetyControl)
	h.handle("GET /conversations/{id}/stream", 0, h.stream)

	agreed := func(pattern string, serve func(*call) error) {
		h.handle(pattern, MaxBodySize, func(c *call) error {
			if err := c.checkAgreement(false); err != nil {
				return err
			}
			if err := c.checkProtocol(); err != nil {
				return err
			}
			return serve(c)
		})
	}
	agreed("POST /conversations", createConversation)
	agreed("GET /conversations", listConversations)
	agreed("GET /conversations/{id}", byID(waypoint.Session.Conversation))
	agreed("DELETE /conversations/{id}", func(c *call) error {
		return answer(c, struct{}{}, c.session.Delete(c.Context(), c.id()))
	})
	agreed("POST /conversations/{id}/messages", withBody(aConversation, waypoint.Session.Post))
	agreed("POST /conversations/{id}/replies", func(c *call) error {
		accepted, err := c.session.Reply(c.Context(), c.id(), c.body)
		return answer(c, accepted, err)
	})
	agreed("POST /conversations/{id}/messages/{message}/edit", onMessage(waypoint.Session.Edit))
	agreed("POST /conversations/{id}/messages/{message}/regenerate", onMessage(waypoint.Session.Regenerate))
	agreed("POST /conversations/{id}/messages/{message}/select", onMessage(waypoint.Session.Select))
	agreed("POST /conversations/{id}/messages/{message}/feedback", onMessage(waypoint.Session.Rate))

	agreed("GET /plans/{id}", byID(waypoint.Session.Plan))
	agreed("POST /plans/{id}/heartbeat", heartbeat)
	agreed("POST /plans/{id}/stop", onPlan(waypoint.Session.Stop))
	agreed("POST /plans/{id}/resume", onPlan(waypoint.Session.Resume))
	agreed("POST /plans/{id}/retry-undo", onPlan(waypoint.Session.RetryUndo))
	agreed("POST /plans/{id}/undo", onPlan(waypoint.Session.Undo))
	agreed("POST /plans/{id}/continue", onPlan(waypoint.Session.Continue))

	agreed("GET /flows", func(c *call) error {
		summaries, err := c.session.Flows(c.Context(), c.URL.Query().Get("tab"))
		return answer(c, summaries, err)
	})
	agreed("GET /flows/{id}", func(c *call) error {
		document, err := c.session.Flow(c.id())
		return answer(c, document, err)
	})
	agreed("PATCH /flows/{id}", withBody(aFlow, waypoint.Session.PatchFlow))
	agreed("POST /flows/{id}/run", withBody(aFlow, waypoint.Session.RunFlow))
}

// handle registers a route under the prefix, behind the checks that every route has.
func (h *Handler) handle(pattern string, limit int64, serve func(*call) error) {
	h.router.HandleFunc(strings.Replace(pattern, " ", " "+h.config.Prefix, 1), func(w http.ResponseWriter, r *http.Request) {
		c, err := h.begin(w, r, limit)
		if err == nil {
			err = c.checkJSON()
		}
		if err == nil {
			err = serve(c)
		}
		if err != nil {
			h.fail(w, r, err)
		}
	})
}

func byID[Out any](do func(waypoint.Session, context.Context, string) (Out, error)) func(*call) error {
	return func(c *call) error {
		result, err := do(c.session, c.Context(), c.id())
		return answer(c, result, err)
	}
}

func withBody[In, Out any](object func(*call) error, do func(waypoint.Session, context.Context, string, In) (Out, error)) func(*call) error {
	return func(c *call) error {
		request, err := decode[In](c, object)
		if err != nil {
			return err
		}
		result, err := do(c.session, c.Context(), c.id(), request)
		return answer(c, result, err)
	}
}

// onPlan serves a command whose body is any object: the route alone names the plan.
func onPlan(do func(waypoint.Session, context.Context, string) (waypoint.PlanRecord, error)) func(*call) error {
	return withBody(aPlan, func(s waypoint.Session, ctx context.Context, id string, _ struct{}) (waypoint.PlanRecord, error) {
		return do(s, ctx, id)
	})
}

func onMessage(do func(waypoint.Session, context.Context, string, string, waypoint.MessageCommand) (waypoint.Accepted, error)) func(*call) error {
	return func(c *call) error {
		command, err := decode[waypoint.MessageCommand](c, aConversation)
		if err != nil {
			return err
		}
		accepted, err := do(c.session, c.Context(), c.id(), c.PathValue("message"), command)
		return answer(c, accepted, err)
	}
}

func (h *Handler) negotiate(c *call) error {
	request, err := decode[waypoint.Negotiation](c, nil)
	if err != nil {
		return err
	}
	negotiated, err := h.config.Host.Negotiate(c.Context(), c.principal, request)
	return answer(c, negotiated, err)
}

func createConversation(c *call) error {
	request, err := decode[waypoint.CreateConversation](c, nil)
	if err != nil {
		return err
	}
	conversation, created, err := c.session.Create(c.Context(), request)
	if !created {
		return answer(c, conversation, err)
	}
	httpx.WriteJSON(c.w, http.StatusCreated, conversation)
	return nil
}

// listConversations encodes as it sends, since the protocol has no pages and a list can be long.
func listConversations(c *call) error {
	summaries, err := c.session.Conversations(c.Context(), c.URL.Query().Get("subject"))
	if err == nil {
		httpx.SetContentType(c.w, "application/json")
		_ = json.MarshalWrite(c.w, summaries) // what was stored encodes, so only a client that has gone can fail it
	}
	return err
}

func heartbeat(c *call) error {
	if _, err := decode[struct{}](c, aPlan); err != nil {
		return err
	}
	var permit recovery.ExecutionAcceptance
	if json.Unmarshal(c.body, &permit) != nil {
		permit = recovery.ExecutionAcceptance{} // a legacy plan takes any object
	}
	return answer(c, struct{}{}, c.session.Heartbeat(c.Context(), c.id(), permit))
}

func safetyControl(c *call) error {
	request, err := recovery.ParseIntent(c.body)
	if errors.Is(err, recovery.ErrInvalidIntent) {
		return c.misshapen(aPlan, refuse(http.StatusBadRequest, "intent-invalid", nil))
	}
	reply, err := c.session.Intend(c.Context(), c.id(), request)
	return answer(c, reply, err)
}
