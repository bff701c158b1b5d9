package hosttest

import (
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/contracttest"
)

// shapes says which of the schema's definitions each successful answer has.
var shapes = map[string]*regexp.Regexp{
	"Negotiated":      regexp.MustCompile(`^POST /negotiate$`),
	"Conversation":    regexp.MustCompile(`^POST /conversations$|^GET /conversations/[^/]+$`),
	"Message":         regexp.MustCompile(`^POST /conversations/[^/]+/messages$`),
	"Frame":           regexp.MustCompile(`^GET /conversations/[^/]+/stream`),
	"PlanRecord":      regexp.MustCompile(`^GET /plans/[^/]+$|^POST /plans/[^/]+/(stop|resume|retry-undo|undo|continue)$`),
	"PlanIntentReply": regexp.MustCompile(`^POST /plans/[^/]+/safety-control$`),
	"Flow":            regexp.MustCompile(`^GET /flows/[^/]+$`),
}

func checkAnswer(t testing.TB, method, path string, status int, body []byte) {
	t.Helper()
	if status >= 400 {
		check(t, "Problem", body)
		return
	}
	for definition, route := range shapes {
		if route.MatchString(method + " " + path) {
			check(t, definition, body)
		}
	}
}

var (
	schemasMu sync.Mutex
	schemas   = map[string]*jsonschema.Resolved{}
)

// check holds data to a definition of the protocol's schema, where that is at hand.
func check(t testing.TB, definition string, data []byte) {
	t.Helper()
	if os.Getenv("FRONTDESK_CONTRACTS") == "" {
		return
	}
	var value any
	require.NoError(t, json.Unmarshal(data, &value))
	require.NoError(t, resolve(t, definition).Validate(value), "%s", data)
}

func resolve(t testing.TB, definition string) *jsonschema.Resolved {
	schemasMu.Lock()
	defer schemasMu.Unlock()
	if schemas[definition] == nil {
		var schema jsonschema.Schema
		require.NoError(t, schema.UnmarshalJSON(contracttest.Read(t, "spec/waypoint.schema.json")))
		schema.OneOf, schema.Ref = nil, "#/$defs/"+definition
		resolved, err := schema.Resolve(nil)
		require.NoError(t, err)
		schemas[definition] = resolved
	}
	return schemas[definition]
}
