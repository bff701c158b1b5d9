package feedback_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/frontdesk/frontdesk/feedback"
)

func framed(records ...string) string {
	lines := strings.Join(append(records, ""), "\n")
	return fmt.Sprintf("{\"export_format\":2}\n%s{\"export_complete\":true,\"count\":%d,\"sha256\":\"%x\"}", lines, len(records), sha256.Sum256([]byte(lines)))
}

// recordOf is the line that a fresh inbox would export for a body.
func recordOf(t testing.TB, body string) string {
	return string(newRig(t).submit(body).Submission.AppendJSON(nil))
}

func (r rig) importAll(export string) feedback.Imported {
	r.t.Helper()
	result, err := r.Import(r.t.Context(), []byte(export))
	require.NoError(r.t, err)
	return result
}

func TestExportFraming(t *testing.T) {
	r := filled(t)
	const now = `"exported_at":"2027-03-10T08:00:00.000000Z"}` + "\n"
	assert.Equal(t, `{"export_format":2,"kind":"none","since":null,"after_id":null,`+now+
		fmt.Sprintf(`{"export_complete":true,"count":0,"first_id":null,"last_id":null,"sha256":"%x"}`, sha256.Sum256(nil))+"\n", r.export(feedback.ExportQuery{Kind: " None"}))

	since := time.Date(2027, time.March, 7, 9, 0, 0, 0, time.FixedZone("", 3600))
	lines := strings.SplitAfter(r.export(feedback.ExportQuery{Since: &since, AfterID: new(int64(0)), Limit: 2}), "\n")
	assert.Equal(t, `{"export_format":2,"kind":null,"since":"2027-03-07T08:00:00.000000Z","after_id":0,`+now, lines[0])
	assert.Equal(t, fmt.Sprintf(`{"export_complete":true,"count":2,"first_id":2,"last_id":3,"sha256":"%x"}`, sha256.Sum256([]byte(lines[1]+lines[2])))+"\n", lines[3])
}

func TestAFailedImportNamesItsLineAndWritesNothing(t *testing.T) {
	good, victim := recordOf(t, `{"n":1}`), recordOf(t, `{"kind":"k","summary":"s"}`)
	whole := framed(good, victim)
	edited := func(old, replacement string) string {
		return framed(good, strings.Replace(victim, old, replacement, 1))
	}
	with := func(members string) string { return edited(`{`, `{`+members+`,`) }
	const at = `"2027-01-01T00:00:00Z"`
	for _, c := range [][3]string{
		{"", "invalid_format ", "an export has"},
		{`{"export_format":2}`, "invalid_format ", "an export has"},
		{strings.Replace(whole, "\n", "\n\n", 1), "invalid_format ", "line 2: "},
		{strings.Replace(whole, ":2}", ":2.0}", 1), "invalid_format /export_format", "line 1: "},
		{strings.Replace(whole, ":2}", `:2,"a":1,"a":1}`, 1), "invalid_format ", "line 1: "},
		{whole[:strings.LastIndex(whole, "\n")], "invalid_format /export_complete", "line 3: the export is cut short"},
		{whole[:len(whole)-9], "invalid_format ", "line 4: the export is cut short"},
		{strings.Replace(whole, `"count":2`, `"count":3`, 1), "invalid_value /count", "line 4: "},
		{strings.Replace(whole, `"n":1`, `"n":x`, 1), "invalid_value /sha256", "line 4: "},
		{framed(good, "[]"), "invalid_format ", "line 3: "},
		{with(`"kind":"k"`), "duplicate_key /kind", "line 3: "},
		{with(`"extra":1`), "unknown_field /extra", "line 3: "},
		{edited(`"payload":{},`, ""), "required /payload", "line 3: "},
		{edited(`"id":1`, `"id":1.0`), "type_mismatch /id", "line 3: "},
		{with(`"occurred_at":null`), "type_mismatch /occurred_at", "line 3: "},
		{edited(`"uid":"`, `"uid":"urn:uuid:`), "invalid_format /uid", "line 3: "},
		{framed(good, victim[:29]+"0"+victim[30:]), "invalid_format /uid", "line 3: "},
		{edited(`"content_hash":"`, `"content_hash":"0`), "invalid_format /content_hash", "line 3: "},
		{with(`"processed_at":"soon"`), "invalid_format /processed_at", "line 3: "},
		{with(`"ref":""`), "invalid_value /ref", "line 3: "},
		{with(`"redacted_at":` + at), "invalid_value /payload", "line 3: "},
		{edited(`"payload":{}`, `"payload":{ "redacted": true },"redacted_at":`+at), "invalid_value /summary", "line 3: "},
		{edited(`"summary":"s"`, `"summary":"t"`), "invalid_value /content_hash", "line 3: "},
	} {
		r := newRig(t)
		_, err := r.Import(t.Context(), []byte(c[0]))
		require.Equal(t, c[1], fault(err), c[0])
		assert.True(t, strings.HasPrefix(err.Error(), c[2]), err)
		assert.Empty(t, r.ids(feedback.Filter{}))
		assert.Equal(t, err, errorOf(feedback.VerifyExport(strings.NewReader(c[0]), feedback.MaxImportBytes)))
	}
}

func TestImportSkipsWhatIsThere(t *testing.T) {
	r := newRig(t)
	r.submit(`{"key":"k","n":1}`)
	const complete = `{"kind":"friction","summary":"s","machine":"m","model":"m","category":"c","details":""`
	twin, conflict := recordOf(t, complete+`}`), recordOf(t, `{"key":"k","n":2}`)
	marked := strings.Replace(recordOf(t, complete+`}`), `{`, `{"processed_at":"2027-01-01t01:00:00+01:00","verdict":" As Given ",`, 1)
	result := r.importAll(framed(twin, strings.Replace(twin, twin[15:51], strings.ToUpper(twin[15:51]), 1), recordOf(t, `{"key":"k","n":1}`), conflict,
		marked, recordOf(t, complete+`,"extra":1}`), recordOf(t, `{"summary":"s","machine":"m","model":"m","redacted":true}`)))
	assert.Equal(t, []string{"unknown_field /payload/extra", "missing_kind /kind"}, located(result.Warnings))
	assert.Equal(t, []int{7, 8}, []int{result.Warnings[0].Line, result.Warnings[1].Line})
	result.Warnings = nil
	assert.Equal(t, feedback.Imported{
		Imported: 4, Skipped: 3, FirstID: 2, LastID: 5, Conflicts: []feedback.Conflict{{Line: 5, UID: conflict[15:51], ExistingID: 1, Reason: "key_mismatch"}},
	}, result)
	third, err := r.Get(t.Context(), 3)
	require.NoError(t, err)
	assert.Contains(t, asJSON(t, third), `"processed_at":"2027-01-01T00:00:00.000000Z","verdict":" As Given "`)
	assert.Empty(t, r.ids(feedback.Filter{Redacted: new(true)}), "only redacted_at makes a tombstone")
	assert.Equal(t, `{"imported":0,"skipped":0,"conflicts":[],"warnings":[]}`, asJSON(t, r.importAll(framed())))
}

func TestImportWarningsShareOneLimit(t *testing.T) {
	var records []string
	for n := range 30 {
		records = append(records, recordOf(t, fmt.Sprintf(`{"n":%d}`, n))) // four warnings each
	}
	warnings := newRig(t).importAll(framed(records...)).Warnings
	require.Len(t, warnings, feedback.MaxWarnings)
	assert.Equal(t, feedback.Warning{Line: 26, Code: "warnings_truncated", Message: "21 more warnings were withheld"}, warnings[99])

	warnings = newRig(t).importAll(framed(recordOf(t, `{"kind":"friction","evidence":[0`+strings.Repeat(",0", 200)+`]}`), records[0])).Warnings
	assert.Equal(t, feedback.Warning{Line: 2, Code: "warnings_truncated", Message: "111 more warnings were withheld"}, warnings[99])
}

func TestAnExportSavedOnWindowsImportsLikeTheCleanOne(t *testing.T) {
	clean := filled(t).export(feedback.ExportQuery{})
	windows := strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n \r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, saved := range []string{windows, "\uFEFF" + windows, wide, strings.TrimSpace(clean)} {
		assert.Equal(t, newRig(t).importAll(clean), newRig(t).importAll(saved))
	}
}

func TestSplitExport(t *testing.T) {
	export, r, parts := filled(t).export(feedback.ExportQuery{}), newRig(t), 0
	require.NoError(t, feedback.SplitExport(strings.NewReader(export), 1000, func(part feedback.ExportPart) error {
		parts++
		assert.LessOrEqual(t, len(part.Body), 1000)
		assert.EqualValues(t, part.Offset+1, r.importAll(string(part.Body)).FirstID)
		return nil
	}))
	assert.Greater(t, parts, 2)
	assert.Len(t, r.ids(feedback.Filter{}), 5)
	assert.ErrorIs(t, errorOf(feedback.VerifyExport(strings.NewReader(export), 400)), feedback.TooLarge)
}

func TestVerifyExportHashesAsAnImportDoes(t *testing.T) {
	const content = `{"kind":"friction","payload":{"category":"%s"},"schema_version":1}`
	normal, raw := fmt.Appendf(nil, content, "docs"), fmt.Appendf(nil, content, "Docs")
	hashedAsNormal := strings.Replace(recordOf(t, string(normal)), "docs", "Docs", 1)
	hashedAsRaw := strings.Replace(hashedAsNormal, fmt.Sprintf("%x", sha256.Sum256(normal)), fmt.Sprintf("%x", sha256.Sum256(raw)), 1)
	for record, want := range map[string]error{hashedAsNormal: nil, hashedAsRaw: feedback.Invalid} {
		assert.ErrorIs(t, errorOf(newRig(t).Import(t.Context(), []byte(framed(record)))), want)
		assert.ErrorIs(t, errorOf(feedback.VerifyExport(strings.NewReader(framed(record)), feedback.MaxImportBytes)), want)
	}
}

func TestARecordComesBackAfterTheHostGaveItsKindASchema(t *testing.T) {
	record := recordOf(t, `{"kind":"deploy","stage":" Canary "}`)
	r := rigWith(t, feedback.Config{Kinds: []feedback.Kind{{Name: "deploy", Schema: []byte(`{"properties":{"stage":{"x-normalize":"token"}}}`)}}})
	r.importAll(framed(record))
	assert.Contains(t, r.export(feedback.ExportQuery{}), record)
	_, err := r.Import(t.Context(), []byte(framed(strings.Replace(record, "Canary", "Build", 1))))
	assert.Equal(t, "invalid_value /content_hash", fault(err))
}

// FuzzExportFraming holds the reader of streams and that of bytes to one verdict.
func FuzzExportFraming(f *testing.F) {
	whole := framed(recordOf(f, `{"a":1}`))
	for _, seed := range []string{whole, framed(), "\uFEFF" + strings.ReplaceAll(whole, "\n", "\r\n") + "\n \n", "\xff\xfe{\x00\n\x00", "\n" + whole} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, export string) {
		records, verdict := feedback.VerifyExport(strings.NewReader(export), feedback.MaxImportBytes)
		result, err := newRig(t).Import(t.Context(), []byte(export))
		require.Equal(t, verdict, err)
		if err == nil {
			require.Equal(t, records, result.Imported+result.Skipped)
		}
	})
}

func FuzzImport(f *testing.F) {
	f.Add(recordOf(f, `{"kind":"friction","key":"k","summary":"s","category":"c","context":{"a":"b"}}`))
	f.Fuzz(func(t *testing.T, record string) {
		r := newRig(t)
		if _, err := r.Import(t.Context(), []byte(framed(record))); err != nil {
			require.ErrorIs(t, err, feedback.Invalid)
			return
		}
		require.Equal(t, 1, newRig(t).importAll(r.export(feedback.ExportQuery{})).Imported)
	})
}
