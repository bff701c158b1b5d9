package catalog

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxBody = 16 << 10

// A refusal is an answer of 4xx, after which nothing has changed.
type refusal struct {
	status int
	Detail string `json:"detail"`
}

func (r *refusal) Error() string { return r.Detail }

// ErrNotFound says that there is no product with that id.
var ErrNotFound error = &refusal{http.StatusNotFound, "There is no such product."}

var (
	errChanged = &refusal{http.StatusPreconditionFailed, "Somebody else has changed this product."}
	errKeyUsed = &refusal{http.StatusConflict, "This request was already settled."}
)

func invalid(cause error) error {
	if field, ok := errors.AsType[*json.SemanticError](cause); ok {
		cause = fmt.Errorf("%q is not a field, or cannot take that value", field.JSONPointer.LastToken())
		if errors.Is(field, errAmount) {
			cause = errAmount
		}
	}
	return &refusal{http.StatusUnprocessableEntity, "Not saved: " + cause.Error() + "."}
}

// Handler serves /api/products. A change to a product needs its ETag in If-Match.
func (c *Catalog) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/products", func(w http.ResponseWriter, r *http.Request) {
		products, err := c.List(r.Context())
		answer(w, products, err)
	})
	mux.HandleFunc("GET /api/products/{id}", func(w http.ResponseWriter, r *http.Request) {
		product, err := c.Get(r.Context(), r.PathValue("id"))
		answerProduct(w, product, err)
	})
	mux.HandleFunc("POST /api/products", c.save)
	mux.HandleFunc("PATCH /api/products/{id}", c.save)
	mux.HandleFunc("POST /api/products/{id}/archive", c.setArchived(true))
	mux.HandleFunc("POST /api/products/{id}/restore", c.setArchived(false))
	return mux
}

func (c *Catalog) save(w http.ResponseWriter, r *http.Request) {
	var fields map[string]*jsontext.Value
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil || json.Unmarshal(body, &fields) != nil || fields == nil {
		answerProduct(w, Product{}, invalid(errors.New("the body must be a JSON object of at most 16 KiB")))
		return
	}
	c.change(w, r, func(p *Product) error {
		for name, value := range fields {
			if value == nil { // it would be read as zero
				return fmt.Errorf("%q cannot be null", name)
			}
		}
		return json.Unmarshal(body, &p.Details, json.RejectUnknownMembers(true))
	})
}

func (c *Catalog) setArchived(archived bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c.change(w, r, func(p *Product) error {
			if p.Archived == archived { // or undoing this would do harm
				return errors.New("that would change nothing")
			}
			p.Archived = archived
			return nil
		})
	}
}

func (c *Catalog) change(w http.ResponseWriter, r *http.Request, edit func(*Product) error) {
	product, err := c.apply(r.Context(), write{r.PathValue("id"), r.Header.Get("If-Match"), r.Header.Get("Idempotency-Key"), edit})
	answerProduct(w, product, err)
}

func answerProduct(w http.ResponseWriter, product Product, err error) {
	if err == nil {
		w.Header().Set("ETag", product.ETag)
	}
	answer(w, product, err)
}

func answer[T any](w http.ResponseWriter, value T, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if err == nil {
		_ = json.MarshalWrite(w, value)
		return
	}
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		slog.Error("the catalog failed", "error", err)
		refused = &refusal{http.StatusInternalServerError, "The catalog failed."}
	}
	w.WriteHeader(refused.status)
	_ = json.MarshalWrite(w, refused)
}
