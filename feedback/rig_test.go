package feedback_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/storage/memory"
)

type rig struct {
	*feedback.Inbox
	t     testing.TB
	clock *clocktest.Clock
}

func newRig(t testing.TB) rig { return rigWith(t, feedback.Config{}) }

func rigWith(t testing.TB, config feedback.Config) rig {
	clock := clocktest.New()
	if config.Now = clock.Now; config.Store == nil {
		config.Store = memory.New()
	}
	inbox, err := feedback.New(config)
	require.NoError(t, err)
	return rig{inbox, t, clock}
}

func (r rig) as(scope feedback.Scope, project string) rig {
	r.Inbox = r.As(feedback.Access{Scope: scope, Project: project})
	return r
}

func (r rig) submit(body string) feedback.Submitted {
	r.t.Helper()
	submitted, err := r.Submit(r.t.Context(), []byte(body))
	require.NoError(r.t, err)
	return submitted
}

func (r rig) mark(id int64, body string) feedback.Submission {
	r.t.Helper()
	mark, err := feedback.ParseMark([]byte(body))
	require.NoError(r.t, err)
	submission, err := r.Mark(r.t.Context(), id, mark)
	require.NoError(r.t, err)
	return submission
}

func (r rig) redact(id int64) feedback.Submission {
	r.t.Helper()
	submission, err := r.Redact(r.t.Context(), id)
	require.NoError(r.t, err)
	return submission
}

// ids lists what matches, oldest first.
func (r rig) ids(filter feedback.Filter) (ids []int64) {
	r.t.Helper()
	page, err := r.List(r.t.Context(), feedback.Query{Filter: filter, AfterID: new(int64(0)), Limit: feedback.MaxPage})
	require.NoError(r.t, err)
	for _, submission := range page.Submissions {
		ids = append(ids, submission.ID)
	}
	return ids
}

func (r rig) export(query feedback.ExportQuery) string {
	r.t.Helper()
	var export strings.Builder
	require.NoError(r.t, r.Export(r.t.Context(), &export, query))
	return export.String()
}

// located gives each warning as "code pointer".
func located(warnings []feedback.Warning) (list []string) {
	for _, warning := range warnings {
		list = append(list, warning.Code+" "+warning.Pointer)
	}
	return list
}

// fault gives an error's detail as "code pointer", or else its code.
func fault(err error) string {
	failure, ok := errors.AsType[*feedback.Error](err)
	switch {
	case !ok:
		return ""
	case failure.Details == nil:
		return string(failure.Code)
	default:
		return strings.Join(located(failure.Details), ", ")
	}
}

// envelopeOf returns a record without the members that the server adds.
func envelopeOf(submission feedback.Submission) string {
	record := string(submission.AppendJSON(nil))
	return "{" + record[strings.Index(record, `"kind":`):strings.LastIndex(record, `,"content_hash":`)] + "}"
}
