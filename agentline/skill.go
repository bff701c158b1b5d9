package agentline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/storage"
)

// DefaultTimeout is how long a skill may run unless it has a [Timeout].
const DefaultTimeout = 30 * time.Second

// Skill is something that an agent can ask for. Make one with [NewSkill].
type Skill struct {
	info               SkillInfo
	declared, verified Decision
	floor              Decision
	timeout            time.Duration
	publicArgs         bool
	input, output      *jsonschema.Schema
	fault              error // in the definition; New reports it

	bind      func(args []byte) (work, error)
	preview   func(context.Context, Call) (Preview, error)
	withdrawn func(context.Context, Call) error
}

// SkillInfo describes a skill to agents.
type SkillInfo struct {
	ID           string
	Title        string
	Description  string
	InputSchema  jsontext.Value
	OutputSchema jsontext.Value // nil unless the result is an object
	ReadOnly     bool
	Idempotent   bool
	Builtin      bool
}

// Call is one request for a skill.
type Call struct {
	// TaskID stays the same if the skill runs again: use it as an idempotency key.
	TaskID string
	Skill  string
	Caller Caller
	Args   jsontext.Value // canonical, and valid by the skill's schema

	CallID     string  // the voice call that an upgrade code bound the task to
	ApprovedBy string  // the owner's identity, if the task had to wait
	Preview    Preview // what the owner was shown; see [Previewed]
}

// work is a skill bound to its arguments. It has either run or apply.
type work struct {
	// moot refuses a new request that time has overtaken. One that waited fails instead.
	moot error

	// run acts outside the store, between two transactions.
	run func(context.Context, Call) (jsontext.Value, error)

	// A built-in skill that acts only on the store commits with the decision's own
	// receipt. Its first two steps may be nil, and only they can fail the task.
	gather func(context.Context) error // reads outside the store, before the transaction
	check  func(storage.Reader) error
	apply  func(storage.Tx, *record) (jsontext.Value, error)
}

// NewSkill makes a skill of a function. Its schemas come from Args, a struct, and
// Result: a field is required unless it is omitzero or omitempty, and its
// jsonschema tag describes it. If Args has a method Validate() error, that runs
// before anything is decided, and the caller sees its error.
//
// verified is the default decision for verified callers. Anonymous ones are
// denied, unless the skill is [OpenToAnonymous]. The owner can change both.
//
// run gets a context of its own, which carries no request's values. If it fails
// or panics the task fails, and the caller learns why only from a [PublicError].
func NewSkill[Args, Result any](id, description string, verified Decision,
	run func(context.Context, Call, Args) (Result, error), options ...SkillOption,
) Skill {
	skill := define[Args, Result](id, description, verified, options, func(args Args) (work, error) {
		return work{run: func(ctx context.Context, call Call) (jsontext.Value, error) {
			result, err := run(ctx, call, args)
			if err != nil {
				return nil, err
			}
			return encodeResult(result)
		}}, nil
	})
	if run == nil {
		skill.fault = errors.New("its function is nil")
	}
	return skill
}

func define[Args, Result any](id, description string, verified Decision, options []SkillOption, bind func(Args) (work, error)) Skill {
	skill := Skill{
		info:     SkillInfo{ID: id, Title: id, Description: description},
		declared: Deny,
		verified: verified,
		floor:    Allow,
		timeout:  DefaultTimeout,
		bind: func(raw []byte) (work, error) {
			args, err := decodeArgs[Args](raw)
			if err != nil {
				return work{}, err
			}
			return bind(args)
		},
	}
	if skill.input, skill.fault = schemaFor[Args](); skill.fault != nil {
		return skill
	}
	skill.output, _ = schemaFor[Result]() // a result may have a shape that no schema is derived for
	for _, option := range options {
		option(&skill)
	}
	return skill
}

func decodeArgs[Args any](raw []byte) (args Args, err error) {
	if err := strictjson.Unmarshal(raw, &args); err != nil {
		return args, err
	}
	if checked, ok := any(&args).(interface{ Validate() error }); ok {
		err = checked.Validate()
	}
	return args, err
}

// encodeResult gives the object that both protocols need, wrapping any other value.
func encodeResult[Result any](result Result) (jsontext.Value, error) {
	encoded, err := json.Marshal(&result, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", &PublicError{Message: "the skill ran, but its result could not be encoded"}, err)
	}
	if jsontext.Value(encoded).Kind() != '{' {
		encoded = fmt.Appendf(nil, `{"value":%s}`, encoded)
	}
	return encoded, nil
}
