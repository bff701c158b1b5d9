package feedback_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func errorOf[T any](_ T, err error) error { return err }

func TestEachScopeReachesOnlySoFar(t *testing.T) {
	ctx := t.Context()
	for rank, scope := range []feedback.Scope{"bogus", feedback.Submit, feedback.Triage, feedback.Admin} {
		all := filled(t)
		r := all.as(scope, "").as(feedback.Admin, "") // which must widen nothing
		_, _, keyErr := r.CreateKey(ctx, "owner", feedback.Access{Scope: feedback.Admin})
		for needed, attempts := range [][]error{
			1: {errorOf(r.Submit(ctx, []byte("{}")))},
			2: {
				errorOf(r.Get(ctx, 1)), errorOf(r.List(ctx, feedback.Query{})), errorOf(r.Stats(ctx, feedback.StatsQuery{})),
				errorOf(r.Mark(ctx, 1, feedback.Mark{})), errorOf(r.MarkAll(ctx, []int64{1}, feedback.Mark{})),
				errorOf(r.Clusters(ctx, storage.PageRequest{})), errorOf(r.ClustersOf(ctx, nil)), errorOf(r.MarkCluster(ctx, 1, feedback.Mark{})),
			},
			3: {
				errorOf(r.Redact(ctx, 1)), r.Export(ctx, io.Discard, feedback.ExportQuery{}), errorOf(r.Import(ctx, []byte(all.export(feedback.ExportQuery{})))),
				keyErr, errorOf(r.Keys(ctx, storage.PageRequest{})), errorOf(r.RevokeKey(ctx, "owner", "fbk_1")), r.Sweep(ctx),
			},
		} {
			for i, err := range attempts {
				if rank >= needed {
					assert.NoError(t, err, "%s, attempt %d.%d", scope, needed, i)
				} else {
					assert.ErrorIs(t, err, feedback.Unauthorized, "%s, attempt %d.%d", scope, needed, i)
				}
			}
		}
	}
}

func TestAProjectsKeySeesNoOther(t *testing.T) {
	all, ctx := filled(t), t.Context()
	r := all.as(feedback.Admin, "P")
	assert.Equal(t, []int64{1, 2, 4}, r.ids(feedback.Filter{}))
	assert.NotContains(t, r.export(feedback.ExportQuery{}), "review")
	stats, err := r.Stats(ctx, feedback.StatsQuery{})
	require.NoError(t, err)
	assert.EqualValues(t, 3, stats.Total)
	marked, err := r.MarkAll(ctx, []int64{2, 3}, feedback.Mark{})
	require.NoError(t, err)
	assert.Equal(t, []int64{3}, marked.NotFound)
	for _, err := range []error{errorOf(r.Get(ctx, 3)), errorOf(r.Mark(ctx, 3, feedback.Mark{})), errorOf(r.Redact(ctx, 3))} {
		assert.ErrorIs(t, err, feedback.NotFound)
	}
	for _, err := range []error{
		errorOf(r.Submit(ctx, []byte(`{"project":"Q"}`))), errorOf(r.SubmitTo(ctx, "Q", []byte(`{}`))),
		errorOf(r.List(ctx, feedback.Query{Filter: feedback.Filter{Project: "Q"}})), errorOf(r.Import(ctx, []byte(all.export(feedback.ExportQuery{})))),
		errorOf(r.Clusters(ctx, storage.PageRequest{})), errorOf(r.Keys(ctx, storage.PageRequest{})),
		errorOf(r.as(feedback.Admin, "Q").Get(ctx, 1)), errorOf(all.as(feedback.Admin, " ").Get(ctx, 1)),
	} {
		assert.ErrorIs(t, err, feedback.Unauthorized)
	}
	assert.Equal(t, r.submit(`{"n":1}`).Submission, all.submit(`{"n":1,"project":"P"}`).Submission, "the project is filled in before hashing")
	_, err = r.Submit(ctx, []byte(`{"kind":"review","key":"K"}`))
	assert.Equal(t, "key_reused /key", fault(err))
	assert.NotContains(t, asJSON(t, err), "existing_id")
}

func TestARepeatShowsAReporterNothingNew(t *testing.T) {
	all := newRig(t)
	all.submit(`{"summary":"s","key":"private","context":{"cwd":"private"}}`)
	all.submit(`{"summary":"t","key":"k"}`)
	all.mark(2, `{"resolution":"private"}`)
	reporter := all.as(feedback.Submit, "")
	assert.NotContains(t, asJSON(t, reporter.requireFiled(`{"summary":"s"}`, 1, false)), "private")
	assert.NotContains(t, asJSON(t, reporter.requireFiled(`{"summary":"t","key":"k"}`, 2, false)), "private")
}

func TestKeys(t *testing.T) {
	store, ctx := memory.New(), t.Context()
	r, replica := rigWith(t, feedback.Config{Store: store, AdminKey: "root"}), rigWith(t, feedback.Config{Store: store})
	submitKey, submitSecret, err := r.CreateKey(ctx, "owner", feedback.Access{Scope: feedback.Submit, Project: " P "})
	require.NoError(t, err)
	triageKey, triageSecret, err := r.CreateKey(ctx, "owner", feedback.Access{Scope: feedback.Triage})
	require.NoError(t, err)
	keys, err := r.Keys(ctx, storage.PageRequest{})
	require.NoError(t, err)
	assert.Equal(t, []feedback.Key{triageKey, submitKey}, keys.Items)
	assert.Equal(t, "P", submitKey.Project)
	require.NoError(t, store.View(ctx, func(reader storage.Reader) error {
		records, err := reader.Scan(storage.Range{})
		for _, record := range records {
			assert.NotContains(t, string(record.Value), submitSecret[len(submitKey.ID):])
		}
		return err
	}))

	reach := func(r rig, secrets ...string) (widest feedback.Scope) {
		inbox, err := r.Authenticate(ctx, secrets...)
		for _, scope := range []feedback.Scope{feedback.Submit, feedback.Triage, feedback.Admin} {
			if err == nil && inbox.Require(scope) == nil {
				widest = scope
			}
		}
		return widest
	}
	assert.Equal(t, feedback.Admin, reach(r, "wrong", submitSecret, "root"))
	assert.Equal(t, feedback.Triage, reach(replica, submitSecret, triageSecret))
	assert.Empty(t, reach(replica, "", "root", triageKey.ID, triageKey.ID+submitSecret[len(submitKey.ID):], "fbk_9.x"))
	require.NoError(t, errorOf(r.RevokeKey(ctx, "owner", triageKey.ID)))
	assert.Equal(t, feedback.Submit, reach(replica, submitSecret, triageSecret))
	assert.ErrorIs(t, errorOf(r.RevokeKey(ctx, "owner", triageKey.ID)), feedback.NotFound)
	assert.ErrorIs(t, errorOf(r.RevokeKey(ctx, "owner", "1")), feedback.NotFound)

	for want, access := range map[string]feedback.Access{"out_of_range /scope": {}, "empty /project": {Scope: feedback.Admin, Project: " "}} {
		_, _, err := r.CreateKey(ctx, "owner", access)
		assert.Equal(t, want, fault(err))
	}
}

func TestAnotherProjectsRowsShowOnlyAsATakenKey(t *testing.T) {
	all, ctx := newRig(t), t.Context()
	r, other := all.as(feedback.Admin, "P"), all.as(feedback.Triage, "Q")
	secret := other.submit(`{"key":"k","n":1}`).Submission.ContentHash
	// A tombstone's hash cannot be checked, so it may be a guess at another project's.
	tombstone := func(key, hash string) string {
		return framed(fmt.Sprintf(`{"id":1,"uid":"%s-0000-7000-8000-000000000000","kind":"unknown","schema_version":1,"project":"P",%s"payload":{"redacted":true},`+
			`"content_hash":"%s","created_at":"2030-01-01T00:00:00Z","redacted_at":"2030-01-01T00:00:00Z"}`, hash[:8], key, hash))
	}
	for _, guess := range []string{secret, strings.Repeat("0", 64)} {
		assert.Regexp(t, `^{"imported":0,"skipped":1,"conflicts":\[{"line":2,"uid":"[^"]*","reason":"key_mismatch"}\]`, asJSON(t, r.importAll(tombstone(`"key":"k",`, guess))))
	}
	assert.EqualValues(t, 1, all.importAll(framed(recordOf(t, `{"key":"k"}`))).Conflicts[0].ExistingID)

	coming, err := newRig(t).SubmitTo(ctx, "Q", []byte(`{"n":2}`))
	require.NoError(t, err)
	r.importAll(tombstone("", coming.Submission.ContentHash))
	other.requireFiled(`{"n":2}`, 3, true)
}
