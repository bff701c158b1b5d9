package flow_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/frontdesk/frontdesk/waypoint/flow"
)

const rename = `---
format: "1.0"
id: items/rename
title: Rename an item
kind: structured
tags: [items, 2027-01-02]
parameters:
  - {name: title, type: string, label: Title, required: true}
  - name: stock
    type: number
    label: Stock
    required: false
steps:
  - operation: items.update
    arguments:
      title: "{{title}}"
      stock: "{{stock}}"
---
Gives a café item
a new title.
`

const greet = `{
  "format": "1.0", "id": "greet", "title": "Greet", "kind": "prompt", "tags": [],
  "parameters": [
    {"name": "who", "type": "string", "label": "Who", "required": false},
    {"name": "times", "type": "number", "label": "Times", "required": true,
     "default": 2}
  ],
  "body": "Greet {{who}} {{times}} times, {{literally}}."
}`

func updatesOnly(operation string) bool { return operation == "items.update" }

func parse(t *testing.T, text string) flow.Flow {
	t.Helper()
	parsed, err := flow.Parse("f.md", []byte(text), updatesOnly)
	require.NoError(t, err)
	return parsed
}

func bind(t *testing.T, f flow.Flow, values string) (flow.Flow, error) {
	t.Helper()
	var given map[string]jsontext.Value
	require.NoError(t, json.Unmarshal([]byte(values), &given))
	return f.Bind(given)
}

func TestATextDocumentAndItsJSONAreOneFlow(t *testing.T) {
	parsed := parse(t, rename)
	assert.Equal(t, "Gives a café item\na new title.\n", parsed.Body)
	assert.Equal(t, []string{"items", "2027-01-02"}, parsed.Tags)
	asJSON, err := json.Marshal(parsed, jsontext.WithIndent("  "))
	require.NoError(t, err)
	assert.Equal(t, parsed, parse(t, string(asJSON)))
}

func TestTheRestOfTheFileIsTheBodyEvenIfEmpty(t *testing.T) {
	head, _, _ := strings.Cut(rename, "\n---\n")
	assert.Empty(t, parse(t, head+"\nbody: overridden\n---").Body)
	assert.Equal(t, "a\n---\nb", parse(t, head+"\n---\na\n---\nb").Body)
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, clean := range []string{rename, greet} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		for _, saved := range []string{crlf, "\ufeff" + clean, "\ufeff" + crlf, utf16, "\n" + clean, strings.ReplaceAll(clean, "---\n", "--- \n")} {
			assert.Equal(t, parse(t, clean), parse(t, saved))
		}
	}
}

func TestABrokenDocumentNamesFileAndLine(t *testing.T) {
	for _, c := range []struct{ document, old, replacement, want string }{
		{rename, `"1.0"`, `1.0`, `f.md:2: format: must be a string; put it in quotes`},
		{rename, `"1.0"`, `"2.0"`, `f.md:2: format: must be the quoted string "1.0"`},
		{rename, "title: Rename an item", "id: again", `f.md:4: the key "id" is repeated`},
		{rename, "Rename an", "&a Rename an", `f.md:4: anchors, aliases and merges are not allowed`},
		{rename, "Rename an", "!!js/function Rename an", `f.md:4: the tag !!js/function is not allowed`},
		{rename, "Rename an", "Rename: an", `f.md:4: mapping values are not allowed in this context`},
		{rename, "kind: structured", "kind: prompt", `f.md:13: steps: a prompt flow has no steps`},
		{rename, "tags:", "labels:", `f.md:2: tags: is missing; write [] if there are none`},
		{rename, "name: stock", "name: title", `f.md:9: parameters/1/name: "title" is declared twice`},
		{rename, "type: number", "type: integer", `f.md:10: parameters/1/type: must be string, number or boolean`},
		{rename, "required: false", "required: no", `f.md:12: parameters/1/required: must be true or false`},
		{rename, "required: false", "default: 1", `f.md:9: parameters/1/required: must be true or false`},
		{rename, "required: true", "required: true, default: null", `f.md:8: parameters/0/default: must be a string`},
		{rename, "items.update", "items.delete", `f.md:14: steps/0/operation: "items.delete" is not an operation that flows may use`},
		{rename, "{{stock}}", "about {{ stock }}", `f.md:17: steps/0/arguments/stock: {{ stock }} names no parameter`},
		{rename, `stock: "`, `"{{key}}": "`, `f.md:17: steps/0/arguments/{{key}}: {{key}} names no parameter`},
		{rename, `"{{stock}}"`, `{{stock}}`, `f.md:17: a key must be text; write a placeholder in quotes, as "{{name}}"`},
		{rename, `"{{stock}}"`, `010`, `f.md:17: 010 is ambiguous; write it as JSON would, or in quotes`},
		{rename, `"{{stock}}"`, `.inf`, `f.md:17: .inf is ambiguous; write it as JSON would, or in quotes`},
		{rename, "é", "\xe9", `f.md:19: not UTF-8; save the file in that encoding`},
		{rename, "\n---\n", "\n", `f.md:1: no second "---" line ends the front matter`},
		{rename, "---\n", "", `f.md:1: a flow starts with a "---" line, or is a JSON object`},
		{greet, `"default": 2`, `"default": "2"`, `f.md:6: parameters/1/default: must be a number`},
		{greet, `"label": "Times",`, ``, `f.md:5: parameters/1/label: is missing or empty`},
		{greet, `"body"`, `"id"`, `f.md:8: duplicate object member name`},
		{greet, `"body"`, `"steps": [], "body"`, `f.md:8: steps: a prompt flow has no steps`},
	} {
		broken := strings.Replace(c.document, c.old, c.replacement, 1)
		for _, saved := range []string{broken, "\ufeff" + strings.ReplaceAll(broken, "\n", "\r\n")} {
			_, err := flow.Parse("f.md", []byte(saved), updatesOnly)
			assert.EqualError(t, err, c.want)
		}
	}
}

func TestBindingAStructuredFlow(t *testing.T) {
	f := parse(t, rename)
	f.Steps[0].Arguments = jsontext.Value(`{"title":"{{title}}","stock":"{{stock}}","deep":[{"n":"{{stock}}"},"{{stock}}"],"{{title}}":"a {{title}}","id":9007199254740993}`)
	for values, want := range map[string]string{
		`{"title":"{{stock}}","stock":1.50,"other":1}`: `{"title":"{{stock}}","stock":1.50,"deep":[{"n":1.50},1.50],"{{title}}":"a {{title}}","id":9007199254740993}`,
		`{"title":"\"New\"","stock":null}`:             `{"title":"\"New\"","deep":[{},null],"{{title}}":"a {{title}}","id":9007199254740993}`,
	} {
		bound, err := bind(t, f, values)
		require.NoError(t, err)
		assert.Equal(t, want, string(bound.Steps[0].Arguments))
	}
	_, err := bind(t, f, `{}`)
	assert.EqualError(t, err, `"title" is required`)
	_, err = bind(t, f, `{"title":"New","stock":"3"}`)
	assert.EqualError(t, err, `"stock" must be a number`)
}

func TestBindingAPromptFlow(t *testing.T) {
	for values, want := range map[string]string{
		`{"who":"{{times}}","times":3}`: "Greet {{times}} 3 times, {{literally}}.",
		`{"times":null}`:                "Greet  2 times, {{literally}}.",
	} {
		bound, err := bind(t, parse(t, greet), values)
		require.NoError(t, err)
		assert.Equal(t, want, bound.Body)
	}
}

func TestLoad(t *testing.T) {
	files := fstest.MapFS{
		"greet.JSON": {Data: []byte(greet)}, "items/rename.md": {Data: []byte(rename)},
		"README.md": {}, "._greet.json": {}, ".git/x.md": {}, "notes.txt": {},
	}
	flows, err := flow.Load(files, nil)
	require.NoError(t, err)
	assert.Equal(t, []flow.Flow{parse(t, greet), parse(t, rename)}, flows)

	files["items/second.md"], files["z.md"] = files["items/rename.md"], &fstest.MapFile{}
	_, err = flow.Load(files, nil)
	assert.EqualError(t, err, `items/second.md: id: "items/rename" is also the id of items/rename.md`+"\n"+
		`z.md:1: a flow starts with a "---" line, or is a JSON object`)
}

func TestLimitOfADocument(t *testing.T) {
	step := "  - {operation: items.update, arguments: {title: '{{title}}'}}\n"
	largest := strings.Replace(rename, "steps:\n", "steps:\n"+strings.Repeat(step, 4000), 1)
	largest += strings.Repeat("x", 256<<10-len(largest))
	flows, err := flow.Load(fstest.MapFS{"f.md": {Data: []byte(largest)}}, nil)
	require.NoError(t, err)
	assert.Len(t, flows[0].Steps, 4001)
	_, err = flow.Load(fstest.MapFS{"f.md": {Data: []byte(largest + "x")}}, nil)
	assert.EqualError(t, err, "f.md: larger than 256 KiB")
}

func TestLimitOnWhatValuesAdd(t *testing.T) {
	const uses = 16 << 10
	prompt, structured := parse(t, greet), parse(t, rename)
	prompt.Body = strings.Repeat("{{who}}", uses)
	structured.Steps[0].Arguments = jsontext.Value(`{"a":[` + strings.Repeat(`"{{title}\u007d",`, uses) + `0]}`)
	for _, f := range []flow.Flow{prompt, structured} {
		with := func(size int) error {
			_, err := bind(t, f, fmt.Sprintf(`{"who":"%s","title":"%[1]s"}`, strings.Repeat("x", size-len(`""`))))
			return err
		}
		assert.NoError(t, with(1<<20/uses))
		assert.ErrorContains(t, with(1<<20/uses+1), "more than 1024 KiB")
		assert.ErrorContains(t, with(1<<20), "more than 1024 KiB")
	}
}

// A value arrives whole, as text, and is never searched for placeholders.
func FuzzBind(f *testing.F) {
	for _, seed := range []string{"tea", "{{times}}", `","stock":1,"x":"`, "$1\u2028"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := json.Marshal(text)
		if err != nil {
			return
		}
		values := map[string]jsontext.Value{"title": value, "who": value}
		prompt, err := parse(t, greet).Bind(values)
		require.NoError(t, err)
		require.Equal(t, "Greet "+text+" 2 times, {{literally}}.", prompt.Body)
		structured, err := parse(t, rename).Bind(values)
		require.NoError(t, err)
		require.JSONEq(t, `{"title":`+string(value)+`}`, string(structured.Steps[0].Arguments))
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(rename))
	f.Add([]byte(greet))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := flow.Parse("f.md", data, nil)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f.md"))
			return
		}
		asJSON, err := json.Marshal(parsed)
		require.NoError(t, err)
		_, err = flow.Parse("f.json", asJSON, nil)
		require.NoError(t, err)
		if bound, err := parsed.Bind(map[string]jsontext.Value{"title": jsontext.Value(`"x"`)}); err == nil {
			for _, step := range bound.Steps {
				require.True(t, step.Arguments.IsValid())
			}
		}
	})
}

func Example() {
	files := fstest.MapFS{"restock.md": {Data: []byte(`---
format: "1.0"
id: restock
title: Restock the mugs
kind: structured
tags: []
parameters:
  - {name: count, type: number, label: How many, required: true}
steps:
  - operation: products.update
    arguments: {id: mug, stock: "{{count}}"}
---
`)}}
	flows, err := flow.Load(files, nil)
	if err != nil {
		panic(err)
	}
	bound, _ := flows[0].Bind(map[string]jsontext.Value{"count": jsontext.Value("40")})
	fmt.Println(bound.Steps[0].Operation, bound.Steps[0].Arguments)
	// Output: products.update {"id":"mug","stock":40}
}
