package feedback_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
)

// inferred is a body's members, the stored members after schema_version, and the
// warnings other than those that nearly every small body earns.
type inferred struct{ sent, stored, warnings string }

func (c inferred) check(t *testing.T, r rig) {
	got := r.submit("{" + c.sent + "}")
	_, stored, _ := strings.Cut(envelopeOf(got.Submission), `"schema_version":1,`)
	assert.Equal(t, c.stored+"}", stored, c.sent)
	usual := []string{"missing_kind /kind", "payload_inferred /payload", "missing_recommended /summary", "missing_recommended /machine", "missing_recommended /model"}
	warnings := slices.DeleteFunc(located(got.Warnings), func(warning string) bool { return slices.Contains(usual, warning) })
	assert.ElementsMatch(t, strings.FieldsFunc(c.warnings, func(c rune) bool { return c == ';' }), warnings, c.sent)
}

func checkAll(t *testing.T, cases []inferred) {
	for _, c := range cases {
		c.check(t, newRig(t))
	}
}

func TestOnlyFourThingsAreRejected(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for body, cause := range map[string]string{
		"": "empty", " \n": "empty", "\uFEFF{}": "byte-order mark", "{} x": "nothing more", "{}{}": "nothing more", "{}\x00": "nothing more",
		"{\"a\":\"\n\"}": "escape", `{"a":"\x"}`: "escape", `{"a":"\u12g4"}`: "escape", `{"a":"\u+123"}`: "escape", `{"a":"`: "the end", `{"a":"\`: "the end",
		`{"a":01}`: "comma", `{"a":1.}`: "digit", `{"a":1e+}`: "digit", `{"a":-}`: "value", `{"a":NaN}`: "value", `{"a":tru}`: "value",
		`{"a":1,}`: "name", `{"a":[1,]}`: "value", `{"a" 1}`: "colon", `{a:1}`: "name", `{"a":[}`: "value",
		"[]": "an array", "null": "null", `"x"`: "a string", "1": "a number", nested(513): "512 levels",
	} {
		_, err := newRig(t).Submit(t.Context(), []byte(body))
		assert.Equal(t, "bad_request", fault(err), body)
		assert.ErrorContains(t, err, cause, body)
	}
	newRig(t).submit(nested(512))
	newRig(t).submit("{}" + strings.Repeat(" ", feedback.MaxBodyBytes-2))
	_, err := newRig(t).Submit(t.Context(), make([]byte, feedback.MaxBodyBytes+1))
	assert.Equal(t, "request_too_large", fault(err), "size is judged before syntax")
}

func TestRepairsAndRepeats(t *testing.T) {
	bad := func(bytes string, marks int) inferred {
		return inferred{`"payload":{"s":"` + bytes + `"}`, `"payload":{"s":"` + strings.Repeat("\uFFFD", marks) + `"}`, "invalid_utf8 /payload/s"}
	}
	checkAll(t, []inferred{
		bad("\xf1\x80\x80", 1), bad("\xf0\x9f", 1), bad("\xc0\x80", 2), bad("\xed\xa0\x80", 3), bad("\xf8\x88\x80\x80\x80", 5),
		bad("\xe0\x80", 2), bad("\xf4\x90\x80", 3), bad(`\ud800`, 1), bad(`\udc00\ud800`, 2), bad("\\ud800\xff", 2),
		{`"payload":{"s":"\ud800\ud83d\ude00\ud800\u0041"}`, "\"payload\":{\"s\":\"\uFFFD😀\uFFFDA\"}", "invalid_utf8 /payload/s"},
		{"\"payload\":{\"s\":\"\uFFFD\\ufffd\"}", "\"payload\":{\"s\":\"\uFFFD\uFFFD\"}", ""},
		{"\"payload\":{\"\xff\":[0,\"\xff\"],\"~/\xff\":\"\xff\"}", "\"payload\":{\"~/\uFFFD\":\"\uFFFD\",\"\uFFFD\":[0,\"\uFFFD\"]}",
			"invalid_utf8 /payload/\uFFFD;invalid_utf8 /payload/\uFFFD/1;invalid_utf8 /payload/~0~1\uFFFD;invalid_utf8 /payload/~0~1\uFFFD"},
		{"\"payload\":{\"a\":\"\xff\",\"\\u0061\":{\"b\":1,\"b\":2},\"a\":3}", `"payload":{"a":3}`, "duplicate_key /payload/a"},
		{"\"payload\":{\"\xfe\":1,\"\uFFFD\":2}", "\"payload\":{\"\uFFFD\":2}", "duplicate_key /payload/\uFFFD"},
	})
}

func TestCanonicalForm(t *testing.T) {
	checkAll(t, []inferred{
		{`"payload": {"😀":1, "ﬁ":2, "a":[1.0, 1E2, -0, 0.10, 1e400], "":null}`, `"payload":{"":null,"a":[1.0,1E2,-0,0.10,1e400],"ﬁ":2,"😀":1}`, ""},
		{`"payload":{"s":"\b\f\u001F\n\r\t\"\\\/<>&\u007f\u2028\u0000"}`, `"payload":{"s":"\u0008\u000c\u001f\n\r\t\"\\/<>&` + "\x7f\u2028" + `\u0000"}`, ""},
	})
	got := newRig(t).submit(`{"project":"p","harness":"h","summary":"s","model":"o","machine":"m","kind":"k","schema_version":2,"n":1.50,
		"key":"x","context":{"a":"b"},"occurred_at":"2027-01-01T00:00:00Z"}`).Submission
	content := `{"harness":"h","kind":"k","machine":"m","model":"o","payload":{"n":1.50},"project":"p","schema_version":2,"summary":"s"}`
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(content))), got.ContentHash)
	assert.Regexp(t, `^01a4[0-9a-f]{4}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, got.UID, "a UUIDv7 from the inbox's clock")
	assert.Equal(t, `{"id":1,"uid":"`+got.UID+`","kind":"k","schema_version":2,"key":"x","summary":"s","machine":"m","model":"o","harness":"h","project":"p",`+
		`"occurred_at":"2027-01-01T00:00:00.000000Z","context":{"a":"b"},"payload":{"n":1.50},"content_hash":"`+got.ContentHash+`","created_at":"2027-03-01T08:00:00.000000Z"}`,
		string(got.AppendJSON(nil)))
}

func TestPlacing(t *testing.T) {
	checkAll(t, []inferred{
		{`"id":1,"x":null`, `"payload":{"id":1,"x":null}`, "moved_to_payload /payload/id;moved_to_payload /payload/x"},
		{"\"payload\":1,\"payload\":[\"\xff\"]", "\"payload\":{\"value\":[\"\uFFFD\"]}", "payload_wrapped /payload;duplicate_key /payload/value;invalid_utf8 /payload/value/0"},
		{`"payload":"a","value":2`, `"payload":{"moved":{"value":2},"value":"a"}`, "payload_wrapped /payload;moved_to_payload /payload/moved/value"},
		{`"payload":{"a":1,"moved":7},"a":2`, `"payload":{"a":1,"moved":{"a":2,"value":7}}`, "payload_wrapped /payload/moved;moved_to_payload /payload/moved/a"},
		{`"payload":{"z":1},"moved":7,"z":2`, `"payload":{"moved":{"value":7,"z":2},"z":1}`,
			"payload_wrapped /payload/moved;moved_to_payload /payload/moved/value;moved_to_payload /payload/moved/z"},
		{`"payload":{"a":1},"a":2,"moved":3`, `"payload":{"a":1,"moved":{"a":2,"moved":3}}`, "moved_to_payload /payload/moved/a;moved_to_payload /payload/moved/moved"},
		{"\"payload\":{\"a\":1,\"moved\":{\"a\":\"\xff\"}},\"a\":0,\"a\":2", `"payload":{"a":1,"moved":{"a":2}}`,
			"duplicate_key /payload/moved/a;duplicate_key /payload/moved/a;moved_to_payload /payload/moved/a"},
		{`"context":[1],"z":1`, `"payload":{"context_raw":[1],"z":1}`, "moved_to_payload /payload/context_raw;moved_to_payload /payload/z"},
		{`"context":"a","context_raw":1`, `"payload":{"context_raw":1,"moved":{"context_raw":"a"}}`, "moved_to_payload /payload/context_raw;moved_to_payload /payload/moved/context_raw"},
	})
	warnings := newRig(t).submit(`{"Summary":"s"}`).Warnings
	assert.Contains(t, warnings[slices.Index(located(warnings), "moved_to_payload /payload/Summary")].Message, `did you mean "summary"`)
}

func TestNullsKindAndVersion(t *testing.T) {
	got := newRig(t).submit(`{"kind":null,"payload":null,"context":null,"summary":null,"schema_version":null,"occurred_at":null}`)
	assert.ElementsMatch(t, []string{
		"coerced /kind", "coerced /payload", "coerced /context", "coerced /summary", "coerced /schema_version", "coerced /occurred_at", "missing_kind /kind",
		"payload_inferred /payload", "missing_recommended /summary", "missing_recommended /machine", "missing_recommended /model",
	}, located(got.Warnings))

	for sent, want := range map[string]string{
		`"kind":" My \u00a0\t KIND_İΣ\u212a "`: "my-kind_iσk 1 [no_schema /kind]", `"kind":"\ufeff"`: "\ufeff 1 [no_schema /kind]",
		`"kind":"unknown"`: "unknown 1 [no_schema /kind]", `"kind":"envelope"`: "envelope 1 [no_schema /kind]",
		`"kind":"\u3000"`: "unknown 1 [missing_kind /kind]", `"kind":{"a":1,"a":2}`: "unknown 1 [missing_kind /kind duplicate_key /kind/a]",
		`"kind":"review","schema_version":9007199254740991`: "review 9007199254740991 [unknown_schema_version /schema_version]",
	} {
		got := newRig(t).submit(`{"summary":"s","machine":"m","model":"m","payload":{},` + sent + "}")
		assert.Equal(t, want, fmt.Sprint(got.Submission.Kind, " ", got.Submission.SchemaVersion, " ", located(got.Warnings)))
	}
	for _, version := range []string{"1.0", "1e0", `"2"`, "0", "-0", "-1", "true", "9007199254740992", strings.Repeat("9", 30)} {
		checkAll(t, []inferred{{`"schema_version":` + version, `"payload":{}`, "schema_version_defaulted /schema_version"}})
	}
}

func TestTextMembers(t *testing.T) {
	a := func(n int) string { return strings.Repeat("a", n) }
	checkAll(t, []inferred{
		{`"summary":" a\r\nb\rc\n\nd\te\u0085","harness":" Claude  Code ","key":" "`, `"summary":"a b c  d\te","harness":"claude-code","payload":{}`, ""},
		{"\"key\":1.0,\"model\":{\"b\":\"\xff\",\"a\":[\"\xff\"]}", "\"key\":\"1.0\",\"model\":\"{\\\"a\\\":[\\\"\uFFFD\\\"],\\\"b\\\":\\\"\uFFFD\\\"}\",\"payload\":{}",
			"coerced /key;coerced /model;invalid_utf8 /model;invalid_utf8 /model"},
		{`"machine":"` + a(199) + `é","model":" ` + a(200) + ` "`, `"machine":"` + a(199) + `","model":"` + a(200) + `","payload":{}`, "truncated /machine"},
		{`"project":"` + a(199) + ` b","harness":"` + a(199) + ` b"`, `"harness":"` + a(199) + `-","project":"` + a(199) + `","payload":{}`, "truncated /project;truncated /harness"},
		{`"summary":"` + a(2001) + `","key":"` + a(3000) + `"`, `"key":"` + a(3000) + `","summary":"` + a(2000) + `","payload":{}`, "truncated /summary"},
	})
}

func TestContextAndOccurredAt(t *testing.T) {
	var entries []string
	for i := range feedback.MaxContextEntries {
		entries = append(entries, fmt.Sprintf(`"a%02d":""`, i))
	}
	full, long := strings.Join(entries, ","), strings.Repeat("é", 1000)
	checkAll(t, []inferred{
		{`"context":{}`, `"payload":{}`, ""},
		{`"context":{"":" A ","n":null,"o":{"b":1,"b":2}}`, `"context":{"":" A ","n":"null","o":"{\"b\":2}"},"payload":{}`, "coerced /context/n;coerced /context/o;duplicate_key /context/o"},
		{`"context":{"a":"` + long + `x"}`, `"context":{"a":"` + long + `"},"payload":{}`, "truncated /context/a"},
		{`"occurred_at":""`, `"context":{"occurred_at_raw":""},"payload":{}`, "invalid_format /context/occurred_at_raw"},
		{`"occurred_at":5,"context":null`, `"context":{"occurred_at_raw":"5"},"payload":{}`, "coerced /context;coerced /context/occurred_at_raw;invalid_format /context/occurred_at_raw"},
		{"\"occurred_at\":\"soon\",\"context\":{\"occurred_at_raw\":\"\xff\"}", `"context":{"occurred_at_raw":"soon"},"payload":{}`,
			"duplicate_key /context/occurred_at_raw;invalid_format /context/occurred_at_raw"},
		{`"context":{` + full + `}`, `"context":{` + full + `},"payload":{}`, ""},
		{`"occurred_at":1,"context":{"z":[1],"y":"` + long + `x",` + full + `}`, `"context":{` + full + `},"payload":{"context_overflow":{"occurred_at_raw":"1","y":"` + long + `x","z":[1]}}`,
			"truncated /payload/context_overflow;coerced /payload/context_overflow/occurred_at_raw;invalid_format /payload/context_overflow/occurred_at_raw"},
		{`"occurred_at":"0001-01-01T00:00:00Z"`, `"occurred_at":"0001-01-01T00:00:00.000000Z","payload":{}`, ""},
	})
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2028-02-29t23:59:59.9999999z": "2028-02-29 23:59:59.999999", "2027-01-01T00:00:00.5+23:59": "2026-12-31 00:01:00.5",
		"2027-01-01T00:00:00-00:00": "2027-01-01 00:00:00", "9999-12-31T23:59:59Z": "9999-12-31 23:59:59",
	} {
		got, ok := feedback.ParseTime(text)
		require.True(t, ok, text)
		assert.Equal(t, want+" +0000 UTC", got.String())
	}
	for _, text := range []string{
		"2027-02-29T00:00:00Z", "2027-01-01T24:00:00Z", "2027-01-01T23:59:60Z", "2027-01-01 00:00:00Z", "2027-01-01T0:00:00Z", "2027-01-01T00:00:00",
		"2027-01-01T00:00:00.Z", "2027-01-01T00:00:00,5Z", "2027-01-01T00:00:00+24:00", "2027-01-01T00:00:00+00:60", "2027-01-01T00:00:00+0100",
		" 2027-01-01T00:00:00Z", "2027-01-01T00:00:00Z\n", "0000-12-31T23:59:59-01:00", "0001-01-01T00:00:00+00:01", "9999-12-31T23:59:59-00:01", "２027-01-01T00:00:00Z",
	} {
		_, ok := feedback.ParseTime(text)
		assert.False(t, ok, text)
	}
}
