package agentline

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/xeipuuv/gojsonschema"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/strictjson"
)

// The limits on a request's arguments.
const (
	MaxArgsSize  = 64 << 10
	MaxArgsDepth = 64
)

// maxSchemaFaults is how many of an argument's faults one error names.
const maxSchemaFaults = 5

const wantDateTime = "must be a date and time with an offset, such as 2030-01-15T14:00:00Z"

var skillID = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// offered is a skill whose definition has been checked.
type offered struct {
	Skill
	schema *gojsonschema.Schema
}

func schemaFor[T any]() (*jsonschema.Schema, error) {
	return jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value](): {},
		reflect.TypeFor[[]byte]():         {Type: "string", ContentEncoding: "base64"},
	}})
}

func offer(skill Skill) (*offered, error) {
	switch id := skill.info.ID; {
	case skill.fault != nil:
		return nil, skill.fault
	case !skillID.MatchString(id):
		return nil, errors.New("an id is 1 to 64 letters, digits, '_', '.' or '-'")
	case id == "get_task" || id == "voice_call":
		return nil, errors.New("the protocol reserves that id")
	case skill.input.Type != "object":
		return nil, errors.New("its arguments must be a struct")
	case skill.timeout <= 0:
		return nil, errors.New("its timeout must be positive")
	}
	err := byTier(skill.declared, skill.verified).validate()
	if err != nil {
		return nil, err
	}
	if skill.info.InputSchema, err = skill.input.MarshalJSON(); err != nil {
		return nil, err
	}
	if skill.output != nil && skill.output.Type == "object" {
		if skill.info.OutputSchema, err = skill.output.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	loader := gojsonschema.NewSchemaLoader()
	loader.Draft, loader.AutoDetect = gojsonschema.Draft7, false
	schema, err := loader.Compile(selfContained{gojsonschema.NewBytesLoader(skill.info.InputSchema)})
	return &offered{Skill: skill, schema: schema}, err
}

// selfContained is a schema that cannot load another, which gojsonschema would
// fetch from the network or the disk.
type selfContained struct{ gojsonschema.JSONLoader }

func (s selfContained) LoaderFactory() gojsonschema.JSONLoaderFactory { return s }
func (s selfContained) New(ref string) gojsonschema.JSONLoader        { return refusedRef{s, ref} }

type refusedRef struct {
	gojsonschema.JSONLoader
	ref string
}

func (r refusedRef) LoadJSON() (any, error) {
	return nil, fmt.Errorf("its schema refers to another document, %q", r.ref)
}

// parse checks a stranger's arguments and returns the one canonical form that
// the mandate, the owner, the skill and the receipt all see.
func (s *offered) parse(raw jsontext.Value) (jsontext.Value, error) {
	if len(raw) > MaxArgsSize {
		return nil, fmt.Errorf("they are over %d bytes", MaxArgsSize)
	}
	if err := strictjson.Check(raw, MaxArgsDepth); err != nil {
		return nil, err
	}
	if raw.Kind() != '{' {
		return nil, errors.New("they must be an object")
	}
	// Before the schema, which would work through a huge exponent digit by digit.
	args, err := canonical.Transform(raw)
	if err != nil {
		return nil, err
	}
	if len(args) > MaxArgsSize {
		return nil, fmt.Errorf("with their numbers spelled out, they are over %d bytes", MaxArgsSize)
	}
	result, err := s.schema.Validate(gojsonschema.NewBytesLoader(args))
	if err != nil || result.Valid() {
		return args, err
	}
	var faults []string
	for _, fault := range result.Errors() {
		faults = append(faults, describeFault(fault))
	}
	slices.Sort(faults)
	return nil, errors.New(strings.Join(faults[:min(len(faults), maxSchemaFaults)], "; "))
}

// describeFault is brief, since the library quotes a stranger's member names whole.
func describeFault(fault gojsonschema.ResultError) string {
	text := strings.TrimPrefix(fault.String(), "(root): ")
	if fault.Details()["format"] == "date-time" {
		text = fault.Field() + " " + wantDateTime
	}
	return fmt.Sprintf("%.300s", text)
}
