package strictjson

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// refuseCaseVariants reads one value, following it as far as the Go type describes it.
func refuseCaseVariants(decoder *jsontext.Decoder, goType reflect.Type) error {
	for goType != nil && goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	kind := decoder.PeekKind()
	described := goType != nil && goType != reflect.TypeFor[jsontext.Value]() &&
		(kind == '{' && goType.Kind() == reflect.Struct || kind == '[' && goType.Kind() == reflect.Slice)
	if !described {
		return decoder.SkipValue()
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		inner, err := nextType(decoder, goType)
		if err == nil {
			err = refuseCaseVariants(decoder, inner)
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// nextType returns the type of a container's next item, or nil if it has none.
func nextType(decoder *jsontext.Decoder, container reflect.Type) (reflect.Type, error) {
	if container.Kind() == reflect.Slice {
		return container.Elem(), nil
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	name, known := token.String(), membersOf(container)
	if member, exact := known[name]; exact {
		return member, nil
	}
	for exact := range known {
		if strings.EqualFold(name, exact) {
			return nil, fmt.Errorf("member %q must be spelled %q: names are case-sensitive", name, exact)
		}
	}
	return nil, nil
}

var members sync.Map // a struct type to its JSON names and their types

func membersOf(structType reflect.Type) map[string]reflect.Type {
	if cached, ok := members.Load(structType); ok {
		return cached.(map[string]reflect.Type)
	}
	names := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(structType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names[name] = field.Type
		}
	}
	members.Store(structType, names)
	return names
}
