package feedbackhttp

import (
	"cmp"
	_ "embed" // for the document
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/frontdesk/frontdesk/feedback"
)

//go:embed openapi.yaml
var openAPISource []byte

// object is part of the OpenAPI document that is passed on unread.
type object = map[string]any

type queryParameter struct {
	Name        string    `json:"name"`
	In          string    `json:"in"`
	Description string    `json:"description"`
	Schema      parameter `json:"schema"`
}

// describe completes openapi.yaml with what the code already says: the query
// parameters, the kinds' schemas and the prefix.
func (h *Handler) describe() ([]byte, error) {
	var document struct {
		OpenAPI    string                       `json:"openapi"`
		Info       object                       `json:"info"`
		Servers    []object                     `json:"servers"`
		Security   []object                     `json:"security"`
		Paths      map[string]map[string]object `json:"paths"`
		Components map[string]object            `json:"components"`
	}
	if err := yaml.Unmarshal(openAPISource, &document); err != nil {
		return nil, fmt.Errorf("feedbackhttp: openapi.yaml: %w", err)
	}
	document.Servers = []object{{"url": cmp.Or(h.config.Origin+h.config.Prefix, "/")}}
	for _, op := range h.operations {
		if len(op.query) == 0 {
			continue
		}
		var parameters []queryParameter
		for _, p := range op.query {
			description := p.Description
			p.Description = ""
			parameters = append(parameters, queryParameter{Name: p.Name, In: "query", Description: description, Schema: p})
		}
		for _, method := range []string{strings.ToLower(op.method), "head"} {
			if described := document.Paths[op.path][method]; described != nil {
				described["parameters"] = parameters
			}
		}
	}
	for component, kind := range map[string]string{"Envelope": feedback.EnvelopeKind, "FrictionPayload": "friction", "ReviewPayload": "review"} {
		schema, err := h.config.Inbox.Schema(kind, 1)
		if err != nil {
			return nil, err
		}
		document.Components["schemas"][component] = schema
	}
	return encode(document, nil)
}
