package agentline

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// SkillOption changes a default of [NewSkill].
type SkillOption func(*Skill)

// Title names the skill for people.
func Title(title string) SkillOption { return func(s *Skill) { s.info.Title = title } }

// OpenToAnonymous sets the default decision for callers who have proven nothing.
func OpenToAnonymous(decision Decision) SkillOption { return func(s *Skill) { s.declared = decision } }

// AlwaysAsk holds every request for the owner, even one that the mandate allows.
func AlwaysAsk() SkillOption { return func(s *Skill) { s.floor = StepUp } }

// Timeout replaces [DefaultTimeout].
func Timeout(limit time.Duration) SkillOption { return func(s *Skill) { s.timeout = limit } }

// Idempotent says that running the skill twice for one [Call.TaskID] is
// harmless, so it runs again after a crash instead of failing.
func Idempotent() SkillOption { return func(s *Skill) { s.info.Idempotent = true } }

// ReadOnly tells agents that the skill changes nothing. It implies [Idempotent].
func ReadOnly() SkillOption {
	return func(s *Skill) { s.info.ReadOnly, s.info.Idempotent = true, true }
}

// PublicArgs puts the arguments themselves in receipts, for ever, instead of
// their salted digest.
func PublicArgs() SkillOption { return func(s *Skill) { s.publicArgs = true } }

// RefineSchema edits the schema that was derived for the arguments, to add
// limits, patterns or enumerations. It is checked as JSON Schema draft 7, and
// may refer to no other document.
func RefineSchema(edit func(*jsonschema.Schema)) SkillOption {
	return func(s *Skill) { edit(s.input) }
}

// Preview is what a request would change, shown to the owner while it waits.
// The caller never sees it.
type Preview struct {
	Changes []Change `json:"changes,omitzero"`
	Ref     string   `json:"ref,omitzero"` // the skill's own handle on what it prepared
}

// Change is one value before and after.
type Change struct {
	Subject string         `json:"subject"` // such as "products/42"
	Field   string         `json:"field"`
	Before  jsontext.Value `json:"before"`
	After   jsontext.Value `json:"after"`
}

// Previewed has preview describe each request that is about to wait for the
// owner. If it fails with a [PublicError], the request is rejected for that
// reason. withdrawn, which may be nil, hears of a previewed request that will
// never run, unless a crash comes first.
func Previewed[Args any](preview func(context.Context, Call, Args) (Preview, error), withdrawn func(context.Context, Call) error) SkillOption {
	return func(s *Skill) {
		s.withdrawn = withdrawn
		s.preview = func(ctx context.Context, call Call) (Preview, error) {
			args, err := decodeArgs[Args](call.Args)
			if err != nil {
				return Preview{}, err
			}
			return preview(ctx, call, args)
		}
	}
}
