package dmi

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
)

// ErrBadSignature means that a document is not signed by the key that it was checked with.
var ErrBadSignature = errors.New("the document is not signed by the line's key")

// VerifyManifest checks that key signed a manifest, and parses it. Whether its
// Resource.Line is the origin that was asked is for the caller to check.
func VerifyManifest(data []byte, key receipts.JWK) (Manifest, error) {
	var manifest Manifest
	err := verify(data, key)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err == nil && manifest.Version != manifestVersion {
		err = fmt.Errorf("its version is %q, not %q", manifest.Version, manifestVersion)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("dmi: the manifest: %w", err)
	}
	return manifest, nil
}

// VerifyCard checks that key signed an agent card, in the contract's way.
func VerifyCard(data []byte, key receipts.JWK) error {
	if err := verify(data, key); err != nil {
		return fmt.Errorf("dmi: the agent card: %w", err)
	}
	return nil
}

func verify(data []byte, key receipts.JWK) error {
	var signed struct {
		Signatures []Signature               `json:"signatures"`
		Rest       map[string]jsontext.Value `json:",embed"`
	}
	if err := json.Unmarshal(data, &signed); err != nil {
		return err
	}
	message, err := canonical.Marshal(signed.Rest)
	if err != nil {
		return err
	}
	for _, signature := range signed.Signatures {
		if signature.KeyID == key.KeyID && key.Verify(message, signature.Signature) {
			return nil
		}
	}
	return ErrBadSignature
}
