package feedbackhttp_test

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/frontdesk/frontdesk/internal/contracttest"
)

type describedParameter struct {
	Ref      string `yaml:"$ref"`
	Name, In string
	Schema   struct{ Type string }
}

// outline lists each operation's id, parameters and statuses, and whether it is public.
func outline(t *testing.T, source []byte) map[string][]string {
	var document struct {
		Paths      map[string]map[string]yaml.Node
		Components struct{ Parameters map[string]describedParameter }
	}
	require.NoError(t, yaml.Unmarshal(source, &document))
	operations := map[string][]string{}
	for route, item := range document.Paths {
		var shared []describedParameter
		if node, found := item["parameters"]; found {
			require.NoError(t, node.Decode(&shared))
			delete(item, "parameters")
		}
		for method, node := range item {
			var operation struct {
				ID         string `yaml:"operationId"`
				Security   *[]struct{}
				Parameters []describedParameter
				Responses  map[string]struct{}
			}
			require.NoError(t, node.Decode(&operation))
			facts := slices.AppendSeq([]string{operation.ID}, maps.Keys(operation.Responses))
			for _, p := range slices.Concat(shared, operation.Parameters) {
				p = cmp.Or(document.Components.Parameters[path.Base(p.Ref)], p)
				facts = append(facts, p.In+" "+p.Name+" "+p.Schema.Type)
			}
			if operation.Security != nil {
				facts = append(facts, "public")
			}
			operations[method+" "+route] = slices.Sorted(slices.Values(facts))
		}
	}
	return operations
}

func TestTheDocumentHasTheContractsOperations(t *testing.T) {
	ours := outline(t, newRig(t).do("GET /api/v1/openapi.json", "").Body.Bytes())
	assert.Len(t, ours, 21)
	assert.Equal(t, outline(t, contracttest.Read(t, "spec/agentfeedback.openapi.yaml")), ours)
}
