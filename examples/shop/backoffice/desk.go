package backoffice

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/callerauth"
	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

func (s *shop) newDesk(store storage.Store, key *receipts.Key, api http.Handler) (*frontdesk.Desk, error) {
	flows, err := flow.Load(files, nil)
	if err != nil {
		return nil, err
	}
	return frontdesk.New(frontdesk.Config{
		Store: store, Key: key, Origin: s.origin, Handle: "shop", Name: "Kiln & Kettle",
		Owner: s.signIn.user, Identify: s.identifyAgent,
		Recheck: func(context.Context, string) (bool, error) { return true, nil }, // the one agent key is never revoked
		Waypoint: &frontdesk.WaypointConfig{
			HTTP:     waypointhttp.Config{User: s.signIn.user},
			BridgeAs: owner,
			Host: waypoint.Config{
				Assistant: s.newAssistant(flows), Flows: flows, Manifest: manifest(),
				Permit:       func(_ context.Context, principal, _ string) (bool, error) { return principal == owner, nil },
				VerifyStepUp: s.signIn.checkCode,
				Rows:         s.rows,
				// With more than one user, this would put the principal into the request's context.
				Send:        waypointhttp.InProcess(api, func(r *http.Request, _ string) *http.Request { return r }),
				ReadBack:    s.readBack,
				Feedback:    logRating,
				StepTimeout: s.stepDelay + 5*time.Second,
			},
		},
	})
}

// manifest is all that an assistant or an agent may read or propose. A product's
// notes are in no entry, so they are for people only.
func manifest() []waypoint.Operation {
	const low, product = waypoint.Low, "/api/products/{id}"
	editable := map[string]waypoint.Tier{"name": low, "description": low, "price": low, "stock": low}
	operations := []waypoint.Operation{{
		ID: "products.list", Title: "List products", Kind: waypoint.KindRead, Method: "GET", Path: "/api/products",
		Fields:  map[string]waypoint.Tier{"id": low, "name": low, "description": low, "price": low, "stock": low, "archived": low, "etag": low},
		Returns: []string{"id", "name", "description", "price", "stock", "archived", "etag"},
	}, {
		ID: "products.update", Title: "Update", Kind: waypoint.KindUpdate, Method: "PATCH", Path: product,
		Fields: editable, Undo: waypoint.UndoCompareAndSet, RowLabel: "name",
	}, {
		ID: "products.set-cost", Title: "Update cost", Kind: waypoint.KindUpdate, Method: "PATCH", Path: product,
		Fields: map[string]waypoint.Tier{"cost": waypoint.Sensitive}, Undo: waypoint.UndoCompareAndSet, StepUp: true,
	}, {
		ID: "products.create", Title: "Add a product", Kind: waypoint.KindCreate, Method: "POST", Path: "/api/products",
		Fields: editable, Undo: waypoint.UndoArchiveCreated, Archive: "products.archive",
	}, {
		ID: "products.archive", Title: "Archive product", Kind: waypoint.KindAction, Method: "POST", Path: product + "/archive",
		Undo: waypoint.UndoInverse("products.restore"),
	}, {
		ID: "products.restore", Title: "Restore product", Kind: waypoint.KindAction, Method: "POST", Path: product + "/restore",
		Undo: waypoint.UndoInverse("products.archive"),
	}}
	for i := range operations {
		operations[i].Resource, operations[i].Permission = "products", "manage-products"
		operations[i].Labels = map[string]string{"price": "price (€)", "cost": "cost (€)"}
	}
	return operations
}

// rows gives the host the values and versions that a plan starts from.
func (s *shop) rows(ctx context.Context, _, _ string, ids []string) (waypoint.Rows, error) {
	rows := waypoint.Rows{Values: map[string]waypoint.Values{}, Versions: map[string]string{}}
	for _, id := range ids {
		product, err := s.products.Get(ctx, id)
		if errors.Is(err, catalog.ErrNotFound) {
			continue
		}
		var values waypoint.Values
		if err == nil {
			err = json.Unmarshal(waypoint.Value(product), &values)
		}
		if err != nil {
			return waypoint.Rows{}, err
		}
		rows.Values[id], rows.Versions[id] = values, product.ETag
	}
	return rows, nil
}

// readBack says what became of a step whose answer was lost in a crash.
func (s *shop) readBack(ctx context.Context, _ string, step waypoint.Request) (waypoint.Proof, error) {
	id, etag, err := s.products.Settle(ctx, step.Headers[waypoint.HeaderIdempotencyKey])
	return waypoint.Proof{Applied: id != "", NoEffect: id == "", Row: id, Version: etag}, err
}

func (s *shop) identifyAgent(r *http.Request, _ []byte) (callerauth.Subject, error) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.agentKey)) != 1 {
		return callerauth.Subject{}, nil
	}
	return callerauth.Subject{ID: "agent-key", Name: "Your agent"}, nil
}

func logRating(ctx context.Context, rating waypoint.Rating) error {
	slog.InfoContext(ctx, "a reply was rated", "message", rating.Message.ID, "helpful", rating.Positive)
	return nil
}

// slowSteps is for show. It logs each step of a plan, and delays it before and after its effect.
func slowSteps(api http.Handler, delay time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if step := r.Header.Get(waypoint.HeaderIdempotencyKey); step != "" {
			slog.Info("a step arrived", "step", step, "path", r.URL.Path)
			time.Sleep(delay / 2)
			defer time.Sleep(delay / 2)
		}
		api.ServeHTTP(w, r)
	})
}
