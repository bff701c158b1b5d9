package line

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

var methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}

// described is a running line whose every exchange is held to docs/openapi.yaml.
type described struct {
	*harness.Server
	t        *testing.T
	document map[string]any
	schemas  *jsonschema.Compiler

	operations http.ServeMux   // finds the documented operation of a request
	succeeded  map[string]bool // by operation, such as "GET /receipts/{id}"
}

func startDescribed(t *testing.T) *described {
	d := &described{Server: harness.Start(t, harness.Options{}), t: t, schemas: jsonschema.NewCompiler(), succeeded: map[string]bool{}}
	source, err := os.ReadFile("../../../docs/openapi.yaml")
	require.NoError(t, err)
	require.NotContains(t, string(source), "<<:", "YAML 1.2, which OpenAPI is written in, has no merge keys")
	require.NoError(t, yaml.Unmarshal(source, &d.document))
	d.schemas.AssertFormat()
	require.NoError(t, d.schemas.AddResource("urn:line", d.document))
	for path := range d.at("/paths") {
		for _, method := range methods {
			if d.at(pointerTo(method, path)) != nil {
				d.operations.Handle(method+" "+path, http.NotFoundHandler())
				d.succeeded[method+" "+path] = false
			}
		}
	}
	return d
}

func escape(name string) string { return strings.ReplaceAll(name, "/", "~1") }

func pointerTo(method, path string) string {
	return "/paths/" + escape(path) + "/" + strings.ToLower(method)
}

// at returns the object at a JSON pointer, or nil.
func (d *described) at(pointer string) map[string]any {
	node := d.document
	for _, name := range strings.Split(pointer, "/")[1:] {
		node, _ = node[strings.ReplaceAll(name, "~1", "/")].(map[string]any)
	}
	return node
}

// expect sends a request with the headers, which are the owner's if there are none.
func (d *described) expect(status int, method, target, body string, headers ...string) harness.Response {
	d.t.Helper()
	if headers == nil && strings.HasPrefix(target, "/api/owner/") {
		headers = []string{"Authorization", "Bearer " + d.OwnerToken}
	}
	response := d.Do(method, target, body, headers...)
	require.Equal(d.t, status, response.Status, "%s %s: %s", method, target, response.Body)

	request, err := http.NewRequest(method, target, nil)
	require.NoError(d.t, err)
	_, name := d.operations.Handler(request)
	require.NotEmpty(d.t, name, "%s %s is not documented", method, target)
	operation := pointerTo(method, strings.TrimPrefix(name, method+" "))
	if status < 400 {
		d.succeeded[name] = true
		if strings.HasPrefix(body, "{") {
			d.checkBody(operation+"/requestBody", "application/json", []byte(body))
		}
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	d.checkBody(d.responseOf(operation, status), mediaType, response.Body)
	return response
}

func (d *described) responseOf(operation string, status int) string {
	d.t.Helper()
	for _, code := range []string{strconv.Itoa(status), fmt.Sprintf("%dXX", status/100), "default"} {
		if pointer := operation + "/responses/" + code; d.at(pointer) != nil {
			shared, _ := d.at(pointer)["$ref"].(string)
			return cmp.Or(strings.TrimPrefix(shared, "#"), pointer)
		}
	}
	d.t.Fatalf("%s does not list the status %d", operation, status)
	return ""
}

func (d *described) checkBody(pointer, mediaType string, body []byte) {
	d.t.Helper()
	if d.at(pointer+"/content") == nil && mediaType != "application/json" {
		return
	}
	pointer += "/content/" + escape(mediaType) + "/schema"
	require.NotNil(d.t, d.at(pointer), "nothing is documented at %s", pointer)
	if mediaType != "application/json" {
		return
	}
	schema, err := d.schemas.Compile("urn:line#" + pointer)
	require.NoError(d.t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	require.NoError(d.t, err)
	assert.NoError(d.t, schema.Validate(value), "%s", body)
}
