package waypoint

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Tier is who may see a field. A field that is not listed is human-only.
type Tier string

// The tiers of a field.
const (
	Low       Tier = "low"        // the assistant may read it and propose changes
	Sensitive Tier = "sensitive"  // the assistant may propose a value, and never reads one
	HumanOnly Tier = "human-only" // in no read and no plan
)

// Kind is what an operation does, which fixes the request that the host builds for it.
type Kind string

// The kinds of operation.
const (
	KindRead         Kind = "read"          // GET Path, with filters in the query
	KindPlanningRead Kind = "planning-read" // GET Path, answering [Rows]; needed only without Config.Rows
	KindUpdate       Kind = "update"        // one row: the values as a JSON object, with If-Match
	KindAction       Kind = "action"        // like an update, but it may have no values
	KindCreate       Kind = "create"        // no row: the values as a JSON object; answers "id" or a Location
	KindBulk         Kind = "bulk"          // several rows: new values and present versions as [Rows]; answers "versions"
)

// How a step is reversed. See also [UndoInverse].
const (
	UndoCompareAndSet  = "compare-and-set" // write the earlier values back
	UndoArchiveCreated = "archive-created" // call the operation's Archive on the new row
	UndoNone           = "none"
)

const inversePrefix = "inverse:"

// UndoInverse reverses a step by calling another operation on the same rows.
func UndoInverse(operation string) string { return inversePrefix + operation }

// Operation is one thing that the business API does. As JSON it is the protocol's
// ManifestEntry, for the client's own copy of the manifest.
type Operation struct {
	ID         string          `json:"id"`
	Kind       Kind            `json:"kind"`
	Method     string          `json:"method"`
	Path       string          `json:"path"` // "{id}" stands for the row, or for the rows joined by commas
	Resource   string          `json:"resource"`
	Fields     map[string]Tier `json:"fields"`
	Returns    []string        `json:"returns"`
	Filterable []string        `json:"filterable"`
	Permission string          `json:"permission"`
	View       string          `json:"view"` // the page that shows the result; may hold "{id}"; empty is "/"
	Undo       string          `json:"undo"` // empty is UndoNone

	Title    string            `json:"-"` // plain words such as "Update product"; empty is the ID
	Labels   map[string]string `json:"-"` // plain words for fields; a missing one is the name
	RowLabel string            `json:"-"` // the low field that names a row in a confirmation; needs Config.Rows
	StepUp   bool              `json:"-"` // each step needs a fresh code, so the client runs the plan
	Archive  string            `json:"-"` // the operation that UndoArchiveCreated calls
}

var undoPattern = regexp.MustCompile(`^(compare-and-set|archive-created|inverse:[a-zA-Z0-9._-]+|none)$`)

// Writes reports whether a plan may use the operation.
func (o Operation) Writes() bool {
	return o.Kind == KindUpdate || o.Kind == KindAction || o.Kind == KindCreate || o.Kind == KindBulk
}

// reverse is the id of the operation that undoes o, or empty.
func (o Operation) reverse() string {
	switch o.Undo {
	case UndoNone:
		return ""
	case UndoCompareAndSet:
		return o.ID
	case UndoArchiveCreated:
		return o.Archive
	}
	return strings.TrimPrefix(o.Undo, inversePrefix)
}

func (o Operation) check(manifest map[string]Operation) error {
	methods := []string{"GET"}
	if o.Writes() {
		methods = []string{"POST", "PUT", "PATCH"}
	}
	problems := []error{
		need(filled(o.ID, o.Resource, o.Permission), "ID, Resource and Permission are required"),
		need(o.Writes() || o.Kind == KindRead || o.Kind == KindPlanningRead, "the Kind is unknown"),
		need(slices.Contains(methods, o.Method), "the Method must be one of "+strings.Join(methods, ", ")),
		need(safePath(strings.ReplaceAll(o.Path, rowPlaceholder, "id")), "the Path must be an escaped absolute path with no query and no placeholder but {id}"),
		need(o.Kind != KindRead && o.Kind != KindCreate || !strings.Contains(o.Path, rowPlaceholder), "the Path of this Kind cannot hold {id}"),
		need(o.Kind != KindUpdate && o.Kind != KindAction || strings.Contains(o.Path, rowPlaceholder), "the Path must hold {id}"),
		need(o.RowLabel == "" || o.Fields[o.RowLabel] == Low, "the RowLabel must be a low field"),
		need(undoPattern.MatchString(o.Undo), "the Undo is unknown"),
		need(o.Undo != UndoArchiveCreated || o.Kind == KindCreate && manifest[o.Archive].Kind == KindAction, "archiving undoes a create, through an action"),
		need(o.Undo != UndoCompareAndSet || o.Kind == KindUpdate || o.Kind == KindBulk, "only an update or a bulk has earlier values to write back"),
	}
	for name, tier := range o.Fields {
		problems = append(problems, need(name != "" && (tier == Low || tier == Sensitive || tier == HumanOnly), fmt.Sprintf("the field %q has no known tier", name)))
	}
	if o.Writes() && o.Undo != UndoNone {
		reverse := manifest[o.reverse()]
		problems = append(problems, need(reverse.Writes() && reverse.Kind != KindCreate && reverse.Resource == o.Resource && (o.Kind != KindBulk || reverse.Kind == KindBulk),
			fmt.Sprintf("the Undo needs %q to be an operation on the same rows", o.reverse())))
	}
	return errors.Join(problems...)
}

// checkSecrecy refuses a read that gives away a field which another operation calls sensitive.
func (o Operation) checkSecrecy(manifest []Operation) error {
	for _, field := range slices.Concat(o.Returns, o.Filterable) {
		for _, other := range manifest {
			if o.Kind == KindRead && o.Fields[field] == Low && other.Resource == o.Resource && other.Fields[field] == Sensitive {
				return fmt.Errorf("the field %q is low here and sensitive in %q", field, other.ID)
			}
		}
	}
	return nil
}

const rowPlaceholder = "{id}"

// withRows fills a path's placeholder.
func withRows(path string, rows []string) string {
	escaped := make([]string, len(rows))
	for i, row := range rows {
		escaped[i] = url.PathEscape(row)
	}
	return strings.ReplaceAll(path, rowPlaceholder, strings.Join(escaped, ","))
}

// safePath is the client's own test of a path. It also requires the spelling that
// a browser sends, since a step is compared byte for byte.
func safePath(path string) bool {
	parsed, err := url.ParseRequestURI(path)
	if err != nil || parsed.EscapedPath() != path || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return false
	}
	dots := func(segment string) bool { return segment == "." || segment == ".." }
	return !strings.Contains(parsed.Path, `\`) &&
		strings.Count(parsed.Path, "/") == strings.Count(path, "/") &&
		!slices.ContainsFunc(strings.Split(parsed.Path, "/"), dots)
}
