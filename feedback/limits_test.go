package feedback_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/sizetest"
)

// repeated fills a text to exactly size bytes, with spaces at the end for what is left over.
func repeated(before, unit, after string, size int) []byte {
	text := before + strings.Repeat(unit, (size-len(before)-len(after))/len(unit)) + after
	return []byte(text + strings.Repeat(" ", size-len(text)))
}

func TestLimitsThatRefuse(t *testing.T) {
	sizetest.Large(t)
	r, ctx := newRig(t), t.Context()
	text := func(n int) string { return strings.Repeat("a", n) }
	mark := func(name string) func(int) error {
		return func(n int) error { return errorOf(feedback.ParseMark(fmt.Appendf(nil, `{%q:" %s "}`, name, text(n)))) }
	}
	for _, c := range []struct {
		limit int
		cause string
		try   func(n int) error
	}{
		{10 << 20, "request_too_large", func(n int) error { return errorOf(r.Submit(ctx, repeated("{", " ", "}", n))) }},
		{512, "bad_request", func(n int) error {
			return errorOf(r.Submit(ctx, []byte(`{"a":`+strings.Repeat("[", n-1)+strings.Repeat("]", n-1)+"}")))
		}},
		{64, "too_long /verdict", mark("verdict")},
		{2000, "too_long /resolution", mark("resolution")},
		{200, "too_long /ref", mark("ref")},
		{200, "too_long /processed_by", mark("processed_by")},
		{500, "out_of_range /ids", func(n int) error {
			return errorOf(r.MarkAll(ctx, slices.Repeat([]int64{1}, n), feedback.Mark{}))
		}},
		{500, "out_of_range ?limit", func(n int) error { return errorOf(r.List(ctx, feedback.Query{Limit: n})) }},
		{100, "out_of_range ?limit", func(n int) error { return errorOf(r.List(ctx, feedback.Query{Limit: n, WithPayload: true})) }},
		{500, "out_of_range ?limit", func(n int) error { return r.CheckExport(feedback.ExportQuery{Limit: n}) }},
		{200, "too_long ?q", func(n int) error {
			return errorOf(r.List(ctx, feedback.Query{Filter: feedback.Filter{Search: text(n)}}))
		}},
		{50, "out_of_range ?top", func(n int) error { return errorOf(r.Stats(ctx, feedback.StatsQuery{Top: n})) }},
		{3, "out_of_range ?by", func(n int) error {
			return errorOf(r.Stats(ctx, feedback.StatsQuery{By: []string{"kind", "model", "machine", "origin"}[:n]}))
		}},
		{200, "too_long /project", func(n int) error {
			_, _, err := r.CreateKey(ctx, "owner", feedback.Access{Scope: feedback.Submit, Project: text(n)})
			return err
		}},
		{32 << 20, "request_too_large", func(n int) error { return errorOf(r.Import(ctx, repeated(framed(), " ", "", n))) }},
		{36 << 20, "request_too_large", func(n int) error {
			return errorOf(r.Import(ctx, repeated(framed(recordWith(`{}`)), " ", "", n)))
		}},
		{36 << 20, "request_too_large", func(n int) error {
			return errorOf(feedback.CountExport(strings.NewReader(framed() + "\n" + strings.Repeat(" ", n) + "\r\n")))
		}},
		{514, "invalid_format ", func(n int) error {
			return errorOf(r.Import(ctx, []byte(framed(recordWith(`{"a":`+strings.Repeat("[", n-2)+strings.Repeat("]", n-2)+"}")))))
		}},
	} {
		assert.NoError(t, c.try(c.limit), c.cause)
		runtime.GC()
		assert.Equal(t, c.cause, fault(c.try(c.limit+1)))
		runtime.GC()
	}
}

// recordWith is a record made by hand, around a canonical payload.
func recordWith(payload string) string {
	hash := sha256.Sum256([]byte(`{"kind":"k","payload":` + payload + `,"schema_version":1}`))
	return fmt.Sprintf(`{"id":1,"uid":"%x-0000-7000-8000-000000000000","kind":"k","schema_version":1,"created_at":"2027-01-01T00:00:00Z","content_hash":"%x","payload":%s}`, hash[:4], hash, payload)
}

func TestLimitsThatCut(t *testing.T) {
	text := func(n int) string { return `"` + strings.Repeat("a", n) + `"` }
	member := func(name string) func(int) string {
		return func(n int) string { return `{"` + name + `":` + text(n) + `}` }
	}
	for _, c := range []struct {
		limit   int
		warning string
		body    func(n int) string
	}{
		{2000, "truncated /summary", member("summary")},
		{2000, "truncated /summary", func(n int) string { return `{"summary":"a` + strings.Repeat(`\r\n`, n-2) + `a"}` }},
		{200, "truncated /machine", member("machine")},
		{200, "truncated /model", member("model")},
		{200, "truncated /project", member("project")},
		{200, "truncated /harness", member("harness")},
		{200, "truncated /harness", func(n int) string {
			return `{"harness":"a` + strings.Repeat(" ", 900) + strings.Repeat("\u212a", n-2) + `"}`
		}},
		{2000, "truncated /context/a", func(n int) string { return `{"context":` + member("a")(n) + `}` }},
		{32, "truncated /payload/context_overflow", func(n int) string {
			entries := make([]string, n)
			for i := range entries {
				entries[i] = fmt.Sprintf(`"%d":""`, i)
			}
			return `{"context":{` + strings.Join(entries, ",") + `}}`
		}},
		{1<<53 - 1, "schema_version_defaulted /schema_version", func(n int) string { return fmt.Sprintf(`{"schema_version":%d}`, n) }},
	} {
		assert.NotContains(t, located(newRig(t).submit(c.body(c.limit)).Warnings), c.warning)
		assert.Contains(t, located(newRig(t).submit(c.body(c.limit+1)).Warnings), c.warning)
	}
}

func TestTheLimitOnGroups(t *testing.T) {
	r := newRig(t)
	for n := 1; n <= 101; n++ {
		r.submit(fmt.Sprintf(`{"kind":"k%d"}`, n))
		stats, err := r.Stats(t.Context(), feedback.StatsQuery{By: []string{"kind"}})
		require.NoError(t, err)
		require.Len(t, stats.Groups, min(n, 100))
	}
}

func TestTheLimitOnKeysInOneRequest(t *testing.T) {
	r := newRig(t)
	_, secret, err := r.CreateKey(t.Context(), "owner", feedback.Access{Scope: feedback.Submit})
	require.NoError(t, err)
	wrong := strings.Fields("fbk_1.a fbk_1.b fbk_1.c fbk_1.d fbk_1.e fbk_1.f fbk_1.g fbk_1.h")
	assert.ErrorIs(t, errorOf(r.Authenticate(t.Context(), append(wrong, secret)...)), feedback.Unauthorized)
	assert.NoError(t, errorOf(r.Authenticate(t.Context(), append(wrong[1:], secret)...)))
}

func TestWhatGrowsMostComesBackWithinTheRecordLimit(t *testing.T) {
	sizetest.Large(t)
	for _, shape := range [][3]string{{`{"key":["`, `\b`, `"]}`}, {`{"a":[`, "0,", "0]}"}} {
		from := newRig(t)
		require.NoError(t, errorOf(from.Submit(t.Context(), repeated(shape[0], shape[1], shape[2], feedback.MaxBodyBytes))))
		runtime.GC()
		from.mark(1, `{"resolution":"`+strings.Repeat(`\b`, 2000)+`"}`)
		runtime.GC()
		export := bytes.NewBuffer(make([]byte, 0, feedback.MaxRecordBytes))
		require.NoError(t, from.Export(t.Context(), export, feedback.ExportQuery{}))
		runtime.GC()
		imported, err := newRig(t).Import(t.Context(), export.Bytes())
		require.NoError(t, err)
		assert.Equal(t, 1, imported.Imported)
		runtime.GC()
	}
}

func TestARecordThatCouldNotComeBackIsOverTheLimit(t *testing.T) {
	sizetest.Large(t)
	const values = feedback.MaxRecordBytes / (len("0,") + 5)
	for cause, payload := range map[string]string{
		"over the limit of 37748736":  `{"a":[` + strings.Repeat("0,", values) + `0]}`,
		"once it is repaired":         `{"a":"` + strings.Repeat("\xff", feedback.MaxRecordBytes/3) + `"}`,
		"nested more than 514 levels": strings.Repeat("[", 513) + strings.Repeat("]", 513), // until it is wrapped
	} {
		_, err := newRig(t).Import(t.Context(), []byte(framed(recordWith(payload))))
		assert.ErrorContains(t, err, cause)
		runtime.GC()
	}
}
