package strictjson_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/strictjson"
)

var refused = map[string]string{
	" \n":           "empty",
	"\uFEFF{}":      "byte-order mark",
	`{} {}`:         "more text",
	`{"a":1,"a":2}`: `duplicate member name at "/a"`,
	`{"a":`:         "invalid JSON at byte 5",
	"\"\xff\"":      "invalid UTF-8",
	`"\ud800"`:      "surrogate",
	`[[[[]]]]`:      "more than 3 levels",
}

func TestCheckNamesTheCause(t *testing.T) {
	for text, cause := range refused {
		assert.ErrorContains(t, strictjson.Check([]byte(text), 3), cause, text)
	}
	assert.NoError(t, strictjson.Check([]byte("[[[]]]\r\n"), 3))
}

type order struct {
	Lines []*struct {
		Count int `json:"count"`
	} `json:"lines"`
	Notes jsontext.Value `json:"notes"`
}

func TestUnmarshalSpeaksOfJSONAndNotOfGo(t *testing.T) {
	for text, want := range map[string]string{
		`{"lines":[{"Count":1}]}`:   `member "Count" must be spelled "count": names are case-sensitive`,
		`{"lineſ":[]}`:              `member "lineſ" must be spelled "lines": names are case-sensitive`,
		`{"lines":[{"count":"1"}]}`: `lines/0/count must not be a string`,
		`[]`:                        `the value must not be an array`,
	} {
		assert.EqualError(t, strictjson.Unmarshal([]byte(text), &order{}), want)
	}
	assert.NoError(t, strictjson.Unmarshal([]byte(`{"notes":{"Lines":1},"other":1}`), &order{}))
	assert.EqualError(t, strictjson.Unmarshal([]byte(`{"other":1}`), &order{}, json.RejectUnknownMembers(true)), `unknown member "other"`)
}

func FuzzCheck(f *testing.F) {
	for text := range refused {
		f.Add(text)
	}
	f.Add(`{"lines":[{"count":1}],"notes":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		depth := strings.Count(text, "[") + strings.Count(text, "{")
		err := strictjson.Check([]byte(text), depth)
		assert.Equal(t, jsontext.Value(text).IsValid(), err == nil, "%v", err)
		if err == nil {
			err = strictjson.Unmarshal([]byte(text), &order{})
		}
		assert.True(t, err == nil || utf8.ValidString(err.Error()), "an answer could not carry %q", err)
	})
}
