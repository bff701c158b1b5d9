package dmi

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// Signature is a detached signature over a document without its signatures.
type Signature struct {
	KeyID            string `json:"keyId"`
	Algorithm        string `json:"alg"`
	Canonicalization string `json:"canonicalization"`
	Protected        string `json:"protected,omitzero"` // a JWS header, on an agent card
	Signature        string `json:"signature"`
}

func (p *Publisher) sign(ctx context.Context, message []byte) (Signature, error) {
	signature, err := p.config.Chain.Key().Sign(ctx, message)
	return Signature{KeyID: p.key().KeyID, Algorithm: "EdDSA", Canonicalization: "JCS", Signature: signature}, err
}

// signedCard signs three times, because readers disagree about what a signature
// covers: the contract wants the bare document, the JavaScript and Python SDKs a
// JWS of the 1.0 core without its empty values, and the Go SDK a JWS of it all.
func (p *Publisher) signedCard(ctx context.Context) (Document, error) {
	union := p.card(true)
	whole, wholeErr := canonical.Marshal(union)
	reduced, reducedErr := reduce(p.card(false))
	header, headerErr := canonical.Marshal(map[string]string{"alg": "EdDSA", "kid": p.key().KeyID, "typ": "JOSE", "jku": p.url(KeysPath)})
	if err := errors.Join(wholeErr, reducedErr, headerErr); err != nil {
		return Document{}, err
	}
	encode := base64.RawURLEncoding.EncodeToString
	protected := encode(header)
	for _, message := range []string{string(whole), protected + "." + encode(reduced), protected + "." + encode(whole)} {
		signature, err := p.sign(ctx, []byte(message))
		if err != nil {
			return Document{}, err
		}
		signature.Protected = protected // even on the first: some verifiers give up at an entry without one
		union.Signatures = append(union.Signatures, signature)
	}
	return document(union)
}

func reduce(core card) ([]byte, error) {
	encoded, err := json.Marshal(core)
	if err != nil {
		return nil, err
	}
	var tree any
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return nil, err
	}
	return canonical.Marshal(withoutEmpties(tree))
}

// withoutEmpties drops empty strings, lists and objects at any depth, and
// returns nil for a value that is itself empty.
func withoutEmpties(value any) any {
	switch typed := value.(type) {
	case map[string]any:
		for name, member := range typed {
			typed[name] = withoutEmpties(member)
		}
		if maps.DeleteFunc(typed, func(_ string, member any) bool { return member == nil }); len(typed) == 0 {
			return nil
		}
	case []any:
		for i, item := range typed {
			typed[i] = withoutEmpties(item)
		}
		if typed = slices.DeleteFunc(typed, func(item any) bool { return item == nil }); len(typed) == 0 {
			return nil
		}
		return typed
	case string:
		if typed == "" {
			return nil
		}
	}
	return value
}
