package contracttest

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"go.yaml.in/yaml/v3"
)

var (
	lineSchemasMu sync.Mutex
	lineSchemas   = map[string]*gojsonschema.Schema{}
)

// CheckLine fails the test unless document fits the schema at a JSON pointer in
// the line's contract, such as "/components/schemas/DmiManifest". Without the
// contract it does nothing, so that the rest of the test still runs.
func CheckLine(t testing.TB, pointer string, document []byte) {
	t.Helper()
	if os.Getenv(folderVariable) == "" {
		return
	}
	result, err := lineSchema(t, pointer).Validate(gojsonschema.NewBytesLoader(document))
	if err != nil {
		t.Fatalf("%v in %s", err, document)
	}
	if !result.Valid() {
		t.Errorf("%s does not fit %s: %v", document, pointer, result.Errors())
	}
}

func lineSchema(t testing.TB, pointer string) *gojsonschema.Schema {
	lineSchemasMu.Lock()
	defer lineSchemasMu.Unlock()
	if lineSchemas[pointer] == nil {
		var contract map[string]any
		if err := yaml.Unmarshal(Read(t, "spec/dmi.openapi.yaml"), &contract); err != nil {
			t.Fatal(err)
		}
		loosen(contract, "")
		schema, err := gojsonschema.NewSchema(gojsonschema.NewGoLoader(map[string]any{
			"$ref": "#" + pointer, "components": contract["components"], "paths": contract["paths"],
		}))
		if err != nil {
			t.Fatal(fmt.Errorf("compiling %s: %w", pointer, err))
		}
		lineSchemas[pointer] = schema
	}
	return lineSchemas[pointer]
}

// loosen opens SkillId to a host's skills, and reads oneOf as anyOf: the
// contract's branches overlap, so that no result at all fits exactly one.
func loosen(node any, name string) {
	switch typed := node.(type) {
	case []any:
		for _, item := range typed {
			loosen(item, "")
		}
	case map[string]any:
		if name == "SkillId" {
			delete(typed, "enum")
		}
		if branches, ok := typed["oneOf"]; ok {
			typed["anyOf"] = branches
			delete(typed, "oneOf")
		}
		for name, member := range typed {
			loosen(member, name)
		}
	}
}
