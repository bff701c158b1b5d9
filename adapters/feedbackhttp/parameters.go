package feedbackhttp

import (
	"slices"

	"github.com/frontdesk/frontdesk/feedback"
)

// parameter is a query parameter or a tool's argument. It is also the JSON Schema
// that the OpenAPI document and the tools describe it with.
type parameter struct {
	Name        string     `json:"-"`
	Type        string     `json:"type"`
	Description string     `json:"description,omitzero"`
	Format      string     `json:"format,omitzero"`
	Pattern     string     `json:"pattern,omitzero"`
	Enum        []string   `json:"enum,omitzero"`
	Minimum     *int64     `json:"minimum,omitzero"`
	Maximum     int64      `json:"maximum,omitzero"`
	Items       *parameter `json:"items,omitzero"`

	restPath bool // a tool's argument that REST has in its path, where an error about zero points
}

func (p parameter) inPath() parameter {
	p.restPath = true
	return p
}

func text(name, description string) parameter {
	return parameter{Name: name, Type: "string", Description: description}
}

func choice(name, description string, options ...string) parameter {
	return parameter{Name: name, Type: "string", Description: description, Enum: options}
}

func moment(name, description string) parameter {
	return parameter{Name: name, Type: "string", Description: description, Format: "date-time"}
}

func flag(name, description string) parameter {
	return parameter{Name: name, Type: "boolean", Description: description}
}

// integer has no maximum if most is zero.
func integer(name, description string, least, most int64) parameter {
	return parameter{Name: name, Type: "integer", Description: description, Minimum: &least, Maximum: most}
}

func list(name, description string, item parameter) parameter {
	return parameter{Name: name, Type: "array", Description: description, Items: &item}
}

var (
	kindParameter  = text("kind", `Only this kind; "unknown" finds those sent without one.`)
	afterParameter = integer("after_id", "Only higher ids, oldest first.", 0, 0)

	filterParameters = []parameter{
		kindParameter,
		integer("schema_version", "Only this version of the kind's schema.", 1, 0),
		text("key", "Only this key, exactly."),
		text("machine", "Only this machine, exactly."),
		text("model", "Only this model, exactly."),
		text("project", "Only this project, exactly."),
		text("harness", "Only this harness."),
		text("category", "Only friction reports of this category."),
		text("origin", "Only this context.origin, exactly."),
		text("fix_status", "Only friction reports with this fix_status."),
		list("exclude_kind", "Kinds to leave out.", text("", "")),
		text("verdict", "Only those marked with this verdict."),
		flag("processed", "False gives the open queue."),
		flag("redacted", "True gives only tombstones, false none."),
		{Name: "content_hash", Type: "string", Description: "Only this content.", Pattern: "^[0-9a-f]{64}$"},
		moment("since", "Only those at or after this time."),
		moment("until", "Only those at or before this time."),
		choice("on", "The time that since, until and bucket apply to; created_at unless set.", "created_at", "occurred_at"),
		text("q", "Text to find, in any case, in the summary or a string of the payload. At most 200 bytes; no wildcards."),
	}

	listParameters = slices.Concat(filterParameters, []parameter{
		integer("before_id", "Only lower ids, newest first. Not with after_id.", 1, 0),
		afterParameter,
		integer("limit", "The size of the page: 50 unless set, and at most 100 with payloads.", 1, feedback.MaxPage),
		choice("include", "Give each submission's payload too.", "payload"),
	})

	statsParameters = slices.Concat(filterParameters, []parameter{
		text("by", "Up to three keys to group by, with commas between: kind, project, category, fix_status, machine, model, harness, verdict, schema_version, origin."),
		integer("top", "How many recurring hashes to list; 10 unless set.", 0, feedback.MaxTop),
		choice("bucket", "Add a time series in these steps, in UTC.", string(feedback.Daily), string(feedback.Weekly)),
	})

	exportParameters = []parameter{
		kindParameter,
		moment("since", "Only those created at or after this time."),
		afterParameter,
		integer("limit", "At most this many; all unless set.", 1, feedback.MaxPage),
	}

	skillParameters = []parameter{choice("format", "Where the text is to go; skill-md unless set.", "skill-md", "agents-md", "prompt")}
)

func (a arguments) filter() feedback.Filter {
	return feedback.Filter{
		Kind: a.text("kind"), ExcludeKinds: a["exclude_kind"], SchemaVersion: a.integer("schema_version"), Key: a.text("key"),
		Machine: a.text("machine"), Model: a.text("model"), Project: a.text("project"), Harness: a.text("harness"),
		Category: a.text("category"), FixStatus: a.text("fix_status"), Origin: a.text("origin"), Verdict: a.text("verdict"),
		Processed: a.flag("processed"), Redacted: a.flag("redacted"), ContentHash: a.text("content_hash"),
		Since: a.moment("since"), Until: a.moment("until"), OnOccurredAt: a.text("on") == "occurred_at", Search: a.text("q"),
	}
}
