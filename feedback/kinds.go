package feedback

import (
	"cmp"
	_ "embed" // for the schemas
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is a version of a kind of submission, with the schema that guides its
// payload. A schema only ever warns; it rejects nothing.
type Kind struct {
	Name    string // a token, such as "deploy-failure"
	Version int64  // zero is 1
	// Schema is a JSON Schema with the keywords type, properties, items, enum,
	// minimum, maximum, minLength, minItems, maxItems, maxProperties and format
	// (date-time), the contract's x-recommended, x-max-bytes, x-on-violation,
	// x-trim, x-normalize and x-unique-by, and annotations. Any other is refused.
	Schema jsontext.Value
}

// KindVersions names a kind and the versions that have a schema.
type KindVersions struct {
	Kind     string  `json:"kind"`
	Versions []int64 `json:"versions"`
}

// EnvelopeKind is the name under which [Inbox.Schema] gives the envelope's schema.
const EnvelopeKind = "envelope"

const frictionKind = "friction"

var (
	//go:embed schemas/envelope.json
	envelopeSchema []byte
	//go:embed schemas/friction.json
	frictionSchema []byte
	//go:embed schemas/review.json
	reviewSchema []byte
)

type knownKind struct {
	source jsontext.Value
	guide  *guide
	hosts  bool
}

func (k *knownKind) isHosts() bool { return k != nil && k.hosts }

// kindSet holds kinds by name and version.
type kindSet map[string]map[int64]*knownKind

func newKindSet(hosts []Kind) (kindSet, error) {
	kinds := kindSet{}
	builtIn := []Kind{{Name: frictionKind, Schema: frictionSchema}, {Name: "review", Schema: reviewSchema}}
	for i, kind := range slices.Concat(builtIn, hosts) {
		kind.Version = cmp.Or(kind.Version, 1)
		if err := kinds.add(kind, i >= len(builtIn)); err != nil {
			return nil, fmt.Errorf("feedback: kind %q, version %d: %w", kind.Name, kind.Version, err)
		}
	}
	return kinds, nil
}

func (kinds kindSet) add(kind Kind, hosts bool) error {
	switch {
	case kind.Name == "" || kind.Name != token(kind.Name):
		return errors.New("the name must be in lower case, without spaces")
	case kind.Name == unknownKind || kind.Name == EnvelopeKind:
		return errors.New("the name is reserved")
	case kind.Version < 1 || kind.Version > maxSchemaVersion:
		return errors.New("the version is out of range")
	case kinds[kind.Name][kind.Version] != nil:
		return errors.New("it is already registered")
	}
	guide, err := compileGuide(kind.Schema)
	if err != nil {
		return err
	}
	if kinds[kind.Name] == nil {
		kinds[kind.Name] = map[int64]*knownKind{}
	}
	kinds[kind.Name][kind.Version] = &knownKind{source: kind.Schema.Clone(), guide: guide, hosts: hosts}
	return nil
}

// Kinds lists the kinds that have a schema, by name.
func (in *Inbox) Kinds() (list []KindVersions) {
	for _, name := range slices.Sorted(maps.Keys(in.kinds)) {
		list = append(list, KindVersions{Kind: name, Versions: slices.Sorted(maps.Keys(in.kinds[name]))})
	}
	return list
}

// Schema returns the JSON Schema of a kind, or of [EnvelopeKind].
func (in *Inbox) Schema(kind string, version int64) (jsontext.Value, error) {
	if kind == EnvelopeKind && version == 1 {
		return slices.Clone(envelopeSchema), nil
	}
	if known := in.kinds[kind][version]; known != nil {
		return known.source.Clone(), nil
	}
	return nil, Errorf(NotFound, "there is no schema for kind %s, version %d", quoted(kind), version)
}
