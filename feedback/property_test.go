package feedback_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
)

// bodies makes JSON objects that often hit the rules of inference.
type bodies struct{ *rand.Rand }

func seededBodies() bodies { return bodies{rand.New(rand.NewPCG(1, 2027))} }

func (b bodies) pick(options ...string) string { return options[b.IntN(len(options))] }

func (b bodies) object(depth int) string {
	members := make([]string, b.IntN(9-2*depth))
	for i := range members {
		members[i] = `"` + b.pick("kind", "kind", "schema_version", "key", "summary", "machine", "model", "harness", "project", "occurred_at", "context",
			"payload", "moved", "value", "context_raw", "occurred_at_raw", "category", "origin", "a", "~/", "\xff", "") + `":` + b.value(depth+1)
	}
	if b.IntN(20) == 0 {
		for i := range 40 {
			members = append(members, fmt.Sprintf(`"n%d":%d`, i, i))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (b bodies) value(depth int) string {
	switch roll := b.IntN(8); {
	case roll == 0 && depth < 4:
		return "[" + b.value(depth+1) + "," + b.value(depth+1) + "]"
	case roll < 3 && depth < 4:
		return b.object(depth)
	case roll < 5:
		return b.pick("null", "true", "2", "1.0", "-0", "1e400", `"friction"`, `"Review"`, `"2027-01-01t00:00:00.1234567+02:00"`, `""`)
	default:
		piece := func() string {
			return b.pick(" ", `\r\n`, `\b`, `\u0000`, `\ud800`, "\xe2\x82", "É", "Ⱥ", "\u2028", "a b", `\"`)
		}
		return `"` + strings.Repeat(piece()+piece()+piece(), 1+b.IntN(2)*b.IntN(500)) + `"`
	}
}

func requireStable(t *testing.T, first feedback.Submission) {
	again, err := newRig(t).Submit(t.Context(), []byte(envelopeOf(first)))
	require.NoError(t, err)
	require.Equal(t, envelopeOf(first), envelopeOf(again.Submission))
	require.Equal(t, first.ContentHash, again.Submission.ContentHash)
}

func TestDecodingAStoredEnvelopeChangesNothing(t *testing.T) {
	random := seededBodies()
	for range 600 {
		requireStable(t, newRig(t).submit(random.object(0)).Submission)
	}
}

func TestExportThenImportKeepsEveryRecord(t *testing.T) {
	from, to, random := newRig(t), newRig(t), seededBodies()
	from.submit(`{"moved":` + strings.Repeat("[", 511) + strings.Repeat("]", 511) + `,"z":1,"payload":{"z":2}}`) // two levels deeper once stored
	for range 400 {
		from.clock.Advance(1234567)
		got, err := from.Submit(t.Context(), []byte(random.object(0)))
		if err != nil {
			require.ErrorIs(t, err, feedback.ReplayMismatch)
			continue
		}
		if random.IntN(3) == 0 {
			from.mark(got.Submission.ID, `{"verdict":"fixed","resolution":"a\b\u0000","ref":"r","processed_by":"é"}`)
		}
		if random.IntN(9) == 0 {
			from.redact(got.Submission.ID)
		}
	}
	export := from.export(feedback.ExportQuery{})
	_, err := to.Import(t.Context(), []byte(export))
	require.NoError(t, err)
	exportedAt := regexp.MustCompile(`"exported_at":"[^"]*"`)
	assert.Equal(t, exportedAt.ReplaceAllString(export, ""), exportedAt.ReplaceAllString(to.export(feedback.ExportQuery{}), ""))
	assert.Equal(t, from.ids(feedback.Filter{Search: "é"}), to.ids(feedback.Filter{Search: "é"}))
}

func FuzzSubmit(f *testing.F) {
	random := seededBodies()
	for range 20 {
		f.Add([]byte(random.object(2)))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) > feedback.MaxDepth-2 {
			t.Skip("the library has another limit on depth")
		}
		got, err := newRig(t).Submit(t.Context(), body)
		value := jsontext.Value(body)
		require.Equal(t, value.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) && value.Kind() == '{', err == nil, "%v", err)
		if err == nil {
			require.True(t, jsontext.Value(got.Submission.AppendJSON(nil)).IsValid())
			requireStable(t, got.Submission)
		}
	})
}

func TestTheLimitsOfTheWarningList(t *testing.T) {
	const complete = `{"kind":"k","summary":"s","machine":"m","model":"m","payload":`
	repaired := func(name string, count int) (warnings, all []string) {
		got := newRig(t).submit(complete + `{"` + name + `":[` + strings.Repeat("\"\xff\",", count) + `0]}}`)
		all = []string{"no_schema /kind"}
		for i := range count {
			all = append(all, fmt.Sprintf("invalid_utf8 /payload/%s/%d", name, i))
		}
		slices.Sort(all[1:])
		if last := got.Warnings[len(got.Warnings)-1]; last.Code == "warnings_truncated" {
			assert.Contains(t, last.Message, fmt.Sprint(len(all)-len(got.Warnings)+1, " more"))
		}
		return located(got.Warnings), all
	}
	got, all := repaired("a", 99)
	assert.Equal(t, all, got, "a hundred are untouched")
	for _, c := range []struct{ nameBytes, count, kept int }{{1, 100, 99}, {1, 20_000, 99}, {10_000, 30, 7}, {70_000, 2, 1}, {65_499, 1, 2}, {65_500, 1, 1}, {65_481, 2, 2}, {65_482, 2, 1}} {
		got, all = repaired(strings.Repeat("a", c.nameBytes), c.count)
		want := all[:c.kept:c.kept]
		if c.kept < len(all) {
			want = append(want, "warnings_truncated ")
		}
		assert.True(t, slices.Equal(want, got), "%+v gave %d", c, len(got))
	}
}

// largeBodies are the shapes that cost a reader most, each of about size bytes.
func largeBodies(size int) map[string][]byte {
	fill := func(before, unit, after string) []byte {
		return []byte(before + strings.Repeat(unit, (size-len(before)-len(after))/len(unit)) + after)
	}
	members := []byte("{")
	for i := 0; len(members) < size-20; i++ {
		members = fmt.Appendf(members, `"%x":0,`, uint32(i)*2654435761>>8)
	}
	return map[string][]byte{
		"one string":       fill(`{"a":"`, "word ", `"}`),
		"invalid bytes":    fill(`{"kind":"friction","category":"Ⱥ`, "\xff", `"}`),
		"escapes in a key": fill(`{"key":["`, `\b`, `"]}`),
		"members":          append(members, `"":0}`...),
		"repeats":          fill(`{`, `"":0,`, `"":0}`),
		"items":            fill(`{"kind":"friction","evidence":[`, "0,", `0]}`),
		"items as text":    fill(`{"summary":[`, "0,", `0]}`),
		"reviewers":        fill(`{"kind":"review","reviewers":[`, "{},", `{}]}`),
		"nesting":          fill(`{"a":[`, strings.Repeat("[", 510)+strings.Repeat("]", 510)+",", `0]}`),
		"exponent":         fill(`{"kind":"review","reviewers":[{"score":1e`, "9", `}]}`),
		"long pointers":    fill(`{"`+strings.Repeat("~", 30_000)+`":[`, "\"\xff\",", `0]}`),
	}
}

func BenchmarkLargeBodies(b *testing.B) {
	for _, size := range []int{1 << 20, feedback.MaxBodyBytes} {
		for shape, body := range largeBodies(size) {
			b.Run(fmt.Sprintf("%s/%dMiB", shape, size>>20), func(b *testing.B) {
				r := newRig(b)
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := r.Submit(b.Context(), body)
					require.NoError(b, err)
				}
			})
		}
	}
}
