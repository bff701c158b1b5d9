package feedback_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/sizetest"
	"github.com/frontdesk/frontdesk/storage"
)

const day = 24 * time.Hour

func (r rig) requireFiled(body string, id int64, created bool) feedback.Submitted {
	r.t.Helper()
	got := r.submit(body)
	require.Equal(r.t, fmt.Sprint(id, created), fmt.Sprint(got.Submission.ID, got.Created), body)
	return got
}

func TestKeyedReplay(t *testing.T) {
	r := newRig(t)
	r.requireFiled(`{"key":"k","summary":"s","context":{"try":"1"}}`, 1, true)
	r.requireFiled(`{"key":"other","summary":"s"}`, 2, true)
	r.requireFiled(`{"key":"k","summary":"s","kind":"other"}`, 3, true)
	r.mark(1, `{}`)
	r.clock.Advance(400 * day)
	replay := r.requireFiled(`{"key":" k ","summary":"s","context":{"try":"2"}}`, 1, false)
	assert.JSONEq(t, `{"try":"1"}`, string(replay.Submission.Context))
	assert.NotEmpty(t, replay.Warnings)

	tombstone := r.redact(1)
	assert.Equal(t, `{"kind":"unknown","schema_version":1,"key":"k","payload":{"redacted":true}}`, envelopeOf(tombstone))
	assert.NotNil(t, tombstone.ProcessedAt)
	r.clock.Advance(day)
	assert.Equal(t, tombstone, r.redact(1))
	assert.Equal(t, tombstone, r.submit(`{"key":"k","summary":"s"}`).Submission)

	_, err := r.Submit(t.Context(), []byte(`{"key":"k","summary":"changed"}`))
	require.ErrorIs(t, err, feedback.ReplayMismatch)
	assert.Equal(t, "key_reused /key", fault(err))
	assert.Contains(t, asJSON(t, err), `"existing_id":1`)
}

func TestKeylessDuplicatesWithinTheTimeLimit(t *testing.T) {
	const report = `{"summary":"s"}`
	r := newRig(t)
	r.requireFiled(`{"summary":"s","key":"k"}`, 1, true)
	r.clock.Advance(day)
	r.requireFiled(report, 1, false)
	r.clock.Advance(time.Microsecond)
	r.requireFiled(report, 2, true)
	r.mark(2, `{}`)
	r.requireFiled(report, 3, true)
	r.mark(2, `{"processed":false}`)
	r.requireFiled(report, 3, false)
	r.mark(3, `{}`)
	r.redact(2)
	assert.NotNil(t, r.requireFiled(report, 2, false).Submission.RedactedAt)
	r.requireFiled(`{"n":1}`, 4, true)
	r.requireFiled(`{"n":1.0}`, 5, true)
}

func TestMarks(t *testing.T) {
	r := newRig(t)
	r.submit(`{"n":1}`)
	r.submit(`{"n":2}`)
	first := r.mark(1, `{"verdict":" Wont Fix ","resolution":" r ","ref":"x","processed_by":"me"}`)
	r.clock.Advance(time.Hour)
	second := r.mark(1, `{"ref":" ","resolution":"later"}`)
	assert.Equal(t, []string{"wont-fix", "later", "", "me"}, []string{second.Verdict, second.Resolution, second.Ref, second.ProcessedBy})
	assert.Equal(t, first.ProcessedAt, second.ProcessedAt)

	for _, step := range [][2]string{
		{`{"ids":[9,2,1,2],"verdict":"WONT FIX","ref":""}`, `{"processed":true,"verdict":"wont-fix","updated":[2],"unchanged":[1],"not_found":[9]}`},
		{`{"ids":[1],"verdict":" "}`, `{"processed":true,"verdict":"","updated":[1],"unchanged":[],"not_found":[]}`},
		{`{"ids":[1],"processed":false}`, `{"processed":false,"updated":[1],"unchanged":[],"not_found":[]}`},
		{`{"ids":[1],"processed":false}`, `{"processed":false,"updated":[],"unchanged":[1],"not_found":[]}`},
	} {
		ids, mark, err := feedback.ParseBatchMark([]byte(step[0]))
		require.NoError(t, err)
		marked, err := r.MarkAll(t.Context(), ids, mark)
		require.NoError(t, err)
		assert.Equal(t, step[1], asJSON(t, marked))
	}
	assert.Empty(t, r.mark(1, `{}`).Resolution, "reopening cleared it")
	_, err := r.Mark(t.Context(), 1, feedback.Mark{Reopen: true, Ref: new("")})
	assert.Equal(t, "invalid_value /ref", fault(err))
}

func asJSON[T any](t *testing.T, value T) string {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

func TestAMarksFirstFaultIsReported(t *testing.T) {
	for body, want := range map[string]string{
		``: "bad_request", `[]`: "bad_request", `{} {}`: "bad_request", `{}`: "required /ids",
		`{"z/":1,"a":1}`: "unknown_field /z~1", `{"ref":"","ref":""}`: "duplicate_key /ref", `{"ref":1,"ref":""}`: "type_mismatch /ref",
		`{"processed":null}`: "type_mismatch /processed", `{"verdict":null}`: "type_mismatch /verdict", `{"ids":null}`: "type_mismatch /ids",
		`{"resolution":" "}`: "out_of_range /resolution", `{"verdict":"` + strings.Repeat("v", 65) + `"}`: "too_long /verdict",
		`{"ids":[1],"verdict":" ` + strings.Repeat("v", 64) + ` "}`: "", `{"ref":"","verdict":"v","processed":false}`: "invalid_value /ref",
		`{"ids":[]}`: "out_of_range /ids", `{"ids":[1` + strings.Repeat(",1", 500) + `]}`: "out_of_range /ids",
		`{"ids":[1,1.0]}`: "out_of_range /ids/1", `{"ids":["1"]}`: "out_of_range /ids/0", `{"ids":[0]}`: "out_of_range /ids/0",
	} {
		_, _, err := feedback.ParseBatchMark([]byte(body))
		assert.Equal(t, want, fault(err), body)
	}
	_, err := feedback.ParseMark([]byte(`{"ids":[1]}`))
	assert.Equal(t, "unknown_field /ids", fault(err))
}

// filled holds five reports, filed on Saturday 6 March and the four days after.
func filled(t *testing.T) rig {
	r := newRig(t)
	r.clock.Advance(4 * day)
	for _, body := range []string{
		`{"kind":"friction","summary":"Disk FULL","project":"P","harness":"a b","category":"Dev Tools","fix_status":"Applied","context":{"origin":"Agent","note":"hidden"}}`,
		`{"kind":"friction","schema_version":10,"project":"P","category":true,"fix_status":"applied","occurred_at":"2020-01-01T00:00:00Z"}`,
		`{"kind":"review","key":"K","machine":"M","model":"O","category":"dev-tools","deep":[{"name":"ÉCOLE\u0000100%"},"ab","cd",77]}`,
		`{"kind":"friction","summary":"Disk FULL","project":"P","harness":"a b","category":"Dev Tools","fix_status":"Applied"}`,
		`{"kind":"friction","summary":"secret","category":"dev-tools","context":{"origin":"Agent"}}`,
	} {
		r.clock.Advance(day)
		r.submit(body)
	}
	r.mark(1, `{"verdict":"fixed"}`)
	r.redact(5)
	return r
}

func TestFilters(t *testing.T) {
	r := filled(t)
	third, err := r.Get(t.Context(), 3)
	require.NoError(t, err)
	type filter = feedback.Filter
	for want, filters := range map[string][]filter{
		"[1]":   {{Origin: "Agent"}, {Verdict: " FIXED"}, {Processed: new(true)}},
		"[2]":   {{SchemaVersion: 10}, {Category: "1"}, {FixStatus: "Applied"}, {Until: &third.CreatedAt, OnOccurredAt: true}},
		"[3]":   {{Kind: " Review"}, {ExcludeKinds: []string{"FRICTION", "x"}}, {Key: "K"}, {Machine: "M"}, {Model: "O"}, {ContentHash: third.ContentHash}},
		"[1 4]": {{Category: "dev tools"}, {Harness: "A  B"}, {Search: "k fu"}, {Project: "P", SchemaVersion: 1}},
		"[5]":   {{Redacted: new(true)}},
		"[]":    {{Project: "p"}, {Key: " K"}, {Origin: "agent"}},
	} {
		for _, f := range filters {
			assert.Equal(t, want, fmt.Sprint(r.ids(f)), "%+v", f)
		}
	}
	assert.Equal(t, []int64{3}, r.ids(filter{Since: &third.CreatedAt, Until: &third.CreatedAt}))
	for _, found := range []string{"école", "E\x001", "0%", "AB"} {
		assert.Equal(t, []int64{3}, r.ids(filter{Search: found}), found)
	}
	for _, missed := range []string{"name", "77", "true", "hidden", "secret", "bc", "bSc", "eN1", "d_sk", " disk", "redacted"} {
		assert.Empty(t, r.ids(filter{Search: missed}), missed)
	}
}

func TestPaging(t *testing.T) {
	r := filled(t)
	for want, query := range map[string]feedback.Query{
		`[5 4] true,"next_before_id":4,"next_after_id":null}`:     {Limit: 2},
		`[2 1] false,"next_before_id":null,"next_after_id":null}`: {Limit: 2, BeforeID: 3},
		`[1 2] true,"next_before_id":null,"next_after_id":2}`:     {Limit: 2, AfterID: new(int64(0)), WithPayload: true},
	} {
		page, err := r.List(t.Context(), query)
		require.NoError(t, err)
		_, tail, _ := strings.Cut(asJSON(t, page), `"limit":2,"total":5,"has_more":`)
		assert.Equal(t, want, fmt.Sprint([]int64{page.Submissions[0].ID, page.Submissions[1].ID}, " ", tail))
		assert.Equal(t, query.WithPayload, page.Submissions[0].Payload != nil)
	}
}

func TestAPageEndsEarlyAtItsSizeLimit(t *testing.T) {
	sizetest.Large(t)
	r := newRig(t)
	overhead := newRig(t).submit(`{"n":1}`).Submission.Size()
	for i, size := range []int{8<<20 + 1, 8 << 20, 8 << 20, 8 << 20, 8 << 20} {
		r.submit(fmt.Sprintf(`{"n":%d%s}`, i+1, strings.Repeat("0", size-overhead)))
	}
	for before, want := range map[int64]string{0: "4 true 2", 5: "3 true 2"} {
		page, err := r.List(t.Context(), feedback.Query{WithPayload: true, BeforeID: before})
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(len(page.Submissions), page.HasMore, *page.NextBeforeID))
	}
}

func TestStats(t *testing.T) {
	r := filled(t)
	stats, err := r.Stats(t.Context(), feedback.StatsQuery{By: []string{"schema_version", "category"}, Top: 10, Bucket: feedback.Weekly})
	require.NoError(t, err)
	assert.Equal(t, `{"total":5,"open":4,"processed":1,"redacted":1,"groups":[`+
		`{"keys":{"schema_version":1,"category":"dev-tools"},"total":2,"open":1,"processed":1},{"keys":{"schema_version":10,"category":"1"},"total":1,"open":1,"processed":0}],`+
		`"recurring":[{"content_hash":"`+stats.Recurring[0].ContentHash+`","count":2,"first_id":1,"last_id":4,"summary":"Disk FULL","kind":"friction","project":"P"}],`+
		`"series":[{"bucket":"2027-03-01","total":2,"open":1},{"bucket":"2027-03-08","total":3,"open":3}]}`, asJSON(t, stats))

	for want, query := range map[string]feedback.StatsQuery{
		`"recurring":[]}`:                         {},
		`"groups":[],"recurring":[],"series":[]}`: {Filter: feedback.Filter{Kind: "none"}, By: []string{"kind"}, Bucket: feedback.Daily},
		`"recurring":[],"series":[{"bucket":"2020-01-01","total":1,"open":1}]}`: {Filter: feedback.Filter{OnOccurredAt: true}, Bucket: feedback.Daily},
	} {
		stats, err := r.Stats(t.Context(), query)
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(asJSON(t, stats), fmt.Sprintf(`"redacted":%d,%s`, stats.Redacted, want)), asJSON(t, stats))
	}
}

func TestSweepDeletesOnlyWhatIsPastTheRetentionLimit(t *testing.T) {
	days := 0
	r := rigWith(t, feedback.Config{RetentionDays: func(context.Context) (int, error) { return days, nil }})
	const filed = feedback.MaxMarkIDs + 20
	for n := range int64(filed) {
		if r.submit(fmt.Sprintf(`{"n":%d}`, n)); n >= 2 {
			r.mark(n+1, `{}`)
		}
	}
	r.clock.Advance(31 * day)
	r.mark(2, `{}`)
	for _, days = range []int{0, 31, 200_000_000, math.MaxInt32, math.MaxInt} {
		require.NoError(t, r.Sweep(t.Context()))
		assert.Len(t, r.ids(feedback.Filter{}), feedback.MaxPage, days)
	}
	days = 30
	require.NoError(t, r.Sweep(t.Context()))
	assert.Equal(t, []int64{1, 2}, r.ids(feedback.Filter{}))
	r.requireFiled(`{"new":1}`, filed+1, true)
}

func TestClustersIgnoreNumbersPathsAndIDs(t *testing.T) {
	r := newRig(t)
	seen := map[feedback.ClusterID]string{}
	for _, alike := range [][]string{
		{"Timed out after 500ms on /srv/a/b.go:12", `timed out  after 1.5s on C:\src\c.go:7.`},
		{"Job 0192f0a2-8c3e-7a4b-9d1e-2f3a4b5c6d7e failed (commit deadbeef, pid=4)", "job req_9x failed (commit 1a2b3c4, pid=4711)"},
		{"Job 1 passed (commit 1, pid=1)"}, {"S3 upload failed"}, {"EC2 upload failed"}, {"文件12不存在", "文件7不存在"}, {"连接3超时"},
	} {
		cluster := r.submit(`{"summary":` + asJSON(t, alike[0]) + `}`).Submission.Cluster
		assert.Empty(t, seen[cluster], alike[0])
		seen[cluster] = alike[0]
		assert.Equal(t, cluster, r.submit(`{"summary":`+asJSON(t, alike[len(alike)-1])+`}`).Submission.Cluster, alike)
	}
	assert.Empty(t, seen[r.submit(`{"summary":"S3 upload failed","project":"other"}`).Submission.Cluster])
	assert.Equal(t, r.submit(`{"details":"row 1 is bad"}`).Submission.Cluster, r.submit(`{"details":"row 2 is bad"}`).Submission.Cluster)
	assert.Zero(t, r.submit(`{"n":1}`).Submission.Cluster)
	assert.Zero(t, r.redact(1).Cluster)
}

func TestAClusterThatReturnsIsFlagged(t *testing.T) {
	r := newRig(t)
	r.submit(`{"summary":"something else"}`)
	r.submit(`{"summary":"port 1 is taken"}`)
	id := r.submit(`{"summary":"port 2 is taken"}`).Submission.Cluster
	r.clock.Advance(time.Hour)
	r.mark(2, `{"verdict":"fixed"}`)
	first, err := r.Clusters(t.Context(), storage.PageRequest{Limit: 1})
	require.NoError(t, err)
	assert.False(t, first.Items[0].Returned, "the open one came before the fix")
	second, err := r.Clusters(t.Context(), storage.PageRequest{Limit: 1, Cursor: first.Next})
	require.NoError(t, err)
	assert.Equal(t, "something else", second.Items[0].Latest.Summary+second.Next)

	r.clock.Advance(time.Hour)
	latest := r.submit(`{"summary":"port 3 is taken"}`).Submission
	clusters, err := r.ClustersOf(t.Context(), []feedback.Submission{latest})
	require.NoError(t, err)
	assert.Equal(t, map[feedback.ClusterID]feedback.Cluster{id: {ID: id, Counts: feedback.Counts{Total: 3, Open: 2, Processed: 1}, Returned: true}}, clusters)

	marked, err := r.MarkCluster(t.Context(), id, feedback.Mark{Verdict: new("fixed")})
	require.NoError(t, err)
	assert.Equal(t, 2, marked)
	assert.Equal(t, []int64{1}, r.ids(feedback.Filter{Processed: new(false)}))
}
