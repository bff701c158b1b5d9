package feedbackclient

import (
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/feedback"
)

type parameters map[string][]string

// set leaves out a zero value.
func set[T comparable](p parameters, name string, value T) {
	var unset T
	if value != unset {
		setOptional(p, name, &value)
	}
}

func setOptional[T any](p parameters, name string, value *T) {
	if value != nil {
		p[name] = []string{fmt.Sprint(*value)}
	}
}

func setTime(p parameters, name string, at *time.Time) {
	if at != nil {
		set(p, name, at.UTC().Format(time.RFC3339Nano))
	}
}

func listParameters(query feedback.Query) parameters {
	p := exportParameters(feedback.ExportQuery{Kind: query.Kind, Since: query.Since, AfterID: query.AfterID, Limit: query.Limit})
	for name, text := range map[string]string{
		"key": query.Key, "machine": query.Machine, "model": query.Model, "project": query.Project, "harness": query.Harness,
		"category": query.Category, "fix_status": query.FixStatus, "origin": query.Origin, "verdict": query.Verdict,
		"content_hash": query.ContentHash, "q": query.Search,
	} {
		set(p, name, text)
	}
	p["exclude_kind"] = query.ExcludeKinds
	set(p, "schema_version", query.SchemaVersion)
	set(p, "before_id", query.BeforeID)
	setOptional(p, "processed", query.Processed)
	setOptional(p, "redacted", query.Redacted)
	setTime(p, "until", query.Until)
	if query.OnOccurredAt {
		set(p, "on", "occurred_at")
	}
	if query.WithPayload {
		set(p, "include", "payload")
	}
	return p
}

func exportParameters(query feedback.ExportQuery) parameters {
	p := parameters{}
	set(p, "kind", query.Kind)
	setTime(p, "since", query.Since)
	setOptional(p, "after_id", query.AfterID)
	set(p, "limit", query.Limit)
	return p
}
