package feedback_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// kept is a payload, in canonical form, that its kind stores unchanged.
func kept(kind, payload, warnings string) inferred {
	return inferred{`"kind":"` + kind + `","payload":` + payload, `"payload":` + payload, strings.ReplaceAll(warnings, " /", " /payload/")}
}

func TestFrictionGuide(t *testing.T) {
	checkAll(t, []inferred{
		kept("friction", `{}`, "missing_recommended /category;missing_recommended /details"),
		kept("friction", `{"category":null,"details":1,"fix_status":"Applied","severity":2}`, "type_mismatch /category;type_mismatch /details;out_of_range /fix_status;type_mismatch /severity"),
		kept("friction", `{"category":"c","details":"","evidence":[1,{"count":2,"x":{"y":1}}],"fix_ref":"`+strings.Repeat("é", 101)+`","moved":{},"value":1}`,
			"type_mismatch /evidence/0;type_mismatch /evidence/1/count;unknown_field /evidence/1/x;too_long /fix_ref;unknown_field /moved;unknown_field /value"),
		{`"kind":"friction","payload":{"category":" ","details":""}`, `"payload":{"category":"","details":""}`, "out_of_range /payload/category"},
		{`"kind":"friction","category":" Dev Tools ","details":1,"x":1`, `"payload":{"category":"dev-tools","details":1,"x":1}`,
			"moved_to_payload /payload/category;moved_to_payload /payload/details;type_mismatch /payload/details;moved_to_payload /payload/x"},
		{`"kind":"friction","payload":{"category":"c","details":""},"category":" X"`, `"payload":{"category":"c","details":"","moved":{"category":" X"}}`, "moved_to_payload /payload/moved/category"},
		{`"kind":"friction","payload":1`, `"payload":{"value":1}`, "payload_wrapped /payload;missing_recommended /payload/category;missing_recommended /payload/details"},
	})
	r := newRig(t)
	assert.Equal(t, r.submit(`{"kind":"friction","category":"A b"}`).Submission.ContentHash, r.submit(`{"kind":"friction","payload":{"category":"a-b"}}`).Submission.ContentHash,
		"a flat body hashes like a nested one")
	assert.JSONEq(t, `{"category":"A b"}`, string(r.submit(`{"kind":"friction","schema_version":2,"category":"A b"}`).Submission.Payload))
}

func TestReviewGuideComparesNumbersExactly(t *testing.T) {
	huge := strings.Repeat("9", 1000)
	for member, warning := range map[string]string{
		`"valid":2.0`: "", `"valid":1e2`: "", `"valid":1e400`: "", `"valid":-0`: "", `"valid":10e-1`: "", `"valid":0e-` + huge: "", `"valid":1e` + huge: "",
		`"valid":1.5`: "type_mismatch", `"valid":-1.5`: "type_mismatch", `"valid":1e-` + huge: "type_mismatch", `"valid":-1`: "out_of_range",
		`"score":5.000`: "", `"score":0.1e1`: "", `"score":0.05E+2`: "", `"score":5.0000000000000000001`: "out_of_range",
		`"score":0.99999999999999999999`: "out_of_range", `"score":1e` + huge: "out_of_range", `"duration_s":-1e-` + huge: "out_of_range",
	} {
		got := newRig(t).submit(`{"kind":"review","summary":"s","machine":"m","model":"m","payload":{"skill":"","reviewers":[{"slot":"","model":"","status":"",` + member + `}]}}`)
		code, _, _ := strings.Cut(strings.Join(located(got.Warnings), ""), " ")
		assert.Equal(t, warning, code, "%.40s", member)
	}
	slot := func(value string) string { return `{"model":"","slot":` + value + `,"status":""}` }
	checkAll(t, []inferred{
		kept("review", `{"reviewers":[],"skill":""}`, "out_of_range /reviewers"),
		kept("review", `{"reviewers":[`+strings.Join([]string{slot(`"1"`), slot("1"), slot("1"), slot(`"1"`)}, ",")+`],"skill":""}`,
			"type_mismatch /reviewers/1/slot;type_mismatch /reviewers/2/slot;duplicate_slot /reviewers/3"),
	})
}

func TestAHostRegistersKinds(t *testing.T) {
	schema := `{"type":"object","maxProperties":3,"properties":{
		"at":{"format":"date-time"},"list":{"maxItems":1,"items":{"type":"boolean"}},"name":{"minLength":2},
		"note":{"x-trim":true,"x-max-bytes":3,"x-on-violation":"truncate"}}}`
	r := rigWith(t, feedback.Config{Kinds: []feedback.Kind{{Name: "deploy", Schema: []byte(schema)}, {Name: "friction", Version: 2, Schema: []byte("{}")}}})
	inferred{
		`"kind":"deploy","payload":{"at":"now","list":[true,0],"name":"é","note":" ab cd"}`, `"payload":{"at":"now","list":[true,0],"name":"é","note":"ab"}`,
		"out_of_range /payload;invalid_format /payload/at;out_of_range /payload/list;type_mismatch /payload/list/1;out_of_range /payload/name",
	}.check(t, r)
	assert.Equal(t, "[{deploy [1]} {friction [1 2]} {review [1]}]", fmt.Sprint(r.Kinds()))
	served, err := r.Schema("deploy", 1)
	require.NoError(t, err)
	assert.Equal(t, schema, string(served))

	for cause, kind := range map[string]feedback.Kind{
		"/required": {Name: "a", Schema: []byte(`{"required":["x"]}`)}, "not JSON": {Name: "a"}, "must be an object": {Name: "a", Schema: []byte(`{"properties":{"x":null}}`)},
		"x-unique-by": {Name: "a", Schema: []byte(`{"x-unique-by":"key"}`)}, "numbers": {Name: "a", Schema: []byte(`{"minimum":"e"}`)},
		"lower case": {Name: "My Kind"}, "reserved": {Name: "envelope"}, "already": {Name: "review"},
	} {
		_, err := feedback.New(feedback.Config{Store: memory.New(), Kinds: []feedback.Kind{kind}})
		assert.ErrorContains(t, err, cause)
	}
}
