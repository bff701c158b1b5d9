package feedback_test

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"2027-02-28t23:59:59.1234567z", "0001-01-01T00:00:00+00:01", "9999-12-31T23:59:59-00:00", "2027-02-29T00:00:60+24:00"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$`)
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := feedback.ParseTime(text)
		want, err := time.Parse(time.RFC3339, strings.ToUpper(text))
		require.Equal(t, grammar.MatchString(text) && err == nil && want.Year() > 0 && want.UTC().Year() > 0 && want.UTC().Year() <= 9999, ok)
		require.True(t, !ok || got.Equal(want.Truncate(time.Microsecond)))
	})
}

// FuzzDecimal compares numbers with a schema's as exact fractions do.
func FuzzDecimal(f *testing.F) {
	f.Add("1.50e1", "15")
	f.Add("-0.0", "1e-3")
	f.Add("-12.5E+2", "-1249.99")
	number := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,3})?$`)
	f.Fuzz(func(t *testing.T, value, minimum string) {
		if !number.MatchString(value) || !number.MatchString(minimum) {
			t.Skip()
		}
		schema := `{"properties":{"n":{"minimum":` + minimum + `},"i":{"type":"integer"}}}`
		r := rigWith(t, feedback.Config{Kinds: []feedback.Kind{{Name: "k", Schema: []byte(schema)}}})
		warnings := located(r.submit(`{"kind":"k","n":` + value + `,"i":` + value + `}`).Warnings)
		exact, _ := new(big.Rat).SetString(value)
		least, _ := new(big.Rat).SetString(minimum)
		require.Equal(t, exact.Cmp(least) < 0, slices.Contains(warnings, "out_of_range /payload/n"))
		require.Equal(t, !exact.IsInt(), slices.Contains(warnings, "type_mismatch /payload/i"))
	})
}

func FuzzMark(f *testing.F) {
	f.Add(`{"ids":[1,22],"verdict":" Wont Fix","resolution":"r\u00e9","ref":""}`)
	f.Add(`{"processed":false,"ids":[9223372036854775807]}`)
	f.Fuzz(func(t *testing.T, body string) {
		ids, mark, err := feedback.ParseBatchMark([]byte(body))
		if err != nil {
			require.NotEmpty(t, fault(err))
			return
		}
		var want struct {
			IDs       []int64 `json:"ids"`
			Processed *bool   `json:"processed"`
		}
		require.NoError(t, json.Unmarshal([]byte(body), &want, jsontext.AllowInvalidUTF8(true)))
		require.Equal(t, want.IDs, ids)
		require.Equal(t, want.Processed != nil && !*want.Processed, mark.Reopen)
		require.NoError(t, errorOf(newRig(t).MarkAll(t.Context(), ids, mark)))
	})
}

// FuzzKindSchema applies any schema that can be registered to any payload.
func FuzzKindSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"x-trim":true,"x-normalize":"token","x-max-bytes":3,"x-on-violation":"truncate"}}}`, `{"a":" Ⱥ b "}`)
	f.Add(`{"type":"object","properties":{"a":{"x-unique-by":"b","maxItems":1,"items":{"enum":["x"],"format":"date-time"}}}}`, `{"a":[{"b":""},{"b":""},"x"]}`)
	f.Fuzz(func(t *testing.T, schema, payload string) {
		config := feedback.Config{Store: memory.New(), Kinds: []feedback.Kind{{Name: "k", Schema: []byte(schema)}}}
		if errorOf(feedback.New(config)) != nil {
			t.Skip()
		}
		r, body := rigWith(t, config), []byte(`{"kind":"k","payload":`+payload+`}`)
		_, err := r.Submit(t.Context(), body)
		require.Equal(t, errorOf(newRig(t).Submit(t.Context(), body)), err, "a schema rejects nothing")
		r.importAll(r.export(feedback.ExportQuery{}))
	})
}
