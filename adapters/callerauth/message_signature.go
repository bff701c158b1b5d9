package callerauth

import (
	"cmp"
	"net/http"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
)

const (
	webBotAuth = "web-bot-auth"

	maxSignatures = 4
	maxFieldSize  = 8 << 10 // of a header that is parsed or signed
)

// byMessageSignatures checks RFC 9421 signatures as Web Bot Auth profiles them.
// Each one by a trusted key must hold and is spent, or a request with two could
// be replayed with the first taken off.
func (a *Authenticator) byMessageSignatures(r *http.Request, body []byte) (identity agentline.Identity, err error) {
	var none agentline.Identity
	inputs, err := dictionary(r.Header, "Signature-Input")
	if err != nil {
		return none, err
	}
	if len(inputs.Names()) > maxSignatures {
		return none, refusef("the request has more than %d signatures", maxSignatures)
	}
	var tagged, untagged bool
	for _, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		input, ok := member.(httpsfv.InnerList)
		if !ok {
			return none, refusef("each member of Signature-Input must be a list of components")
		}
		keyID, _ := parameter[string](input.Params, "keyid")
		key, trusted, err := a.config.Keys.Find(r.Context(), keyID)
		if err != nil {
			return none, err
		}
		if tag, _ := parameter[string](input.Params, "tag"); !trusted || tag != webBotAuth {
			untagged = untagged || trusted
			continue
		}
		signature, err := a.readSignature(r, body, label, input)
		if err != nil {
			return none, err
		}
		proven, err := a.config.Keys.Verify(r.Context(), key, signature)
		if err != nil {
			return none, err
		}
		identity, tagged = cmp.Or(identity, proven), true
	}
	if untagged && !tagged {
		return none, refusef("the signature must have tag=%q", webBotAuth)
	}
	return identity, nil
}

func (a *Authenticator) readSignature(r *http.Request, body []byte, label string, input httpsfv.InnerList) (signature signed.Signature, err error) {
	if algorithm, named := input.Params.Get("alg"); named && algorithm != "ed25519" {
		return signature, refusef("the signature's alg must be ed25519")
	}
	created, ok := parameter[int64](input.Params, "created")
	if !ok {
		return signature, refusef("the signature needs a created parameter, in whole seconds")
	}
	signature.Created = time.Unix(created, 0)
	if _, named := input.Params.Get("expires"); named {
		expires, _ := parameter[int64](input.Params, "expires") // anything else has expired
		signature.Expires = time.Unix(max(expires, 0), 0)
	}
	values, err := dictionary(r.Header, "Signature")
	if err != nil {
		return signature, err
	}
	if signature.Value, ok = byteSequence(values, label); !ok {
		return signature, refusef("Signature has no byte sequence labelled %.40s", label)
	}
	if signature.Message, err = a.signatureBase(r, input); err != nil {
		return signature, err
	}
	signature.CoversBody, err = coversBody(r.Header, body, input)
	return signature, err
}

func parameter[T any](parameters *httpsfv.Params, name string) (T, bool) {
	value, _ := parameters.Get(name)
	typed, ok := value.(T)
	return typed, ok
}

func byteSequence(members *httpsfv.Dictionary, name string) ([]byte, bool) {
	member, _ := members.Get(name)
	item, _ := member.(httpsfv.Item)
	bytes, ok := item.Value.([]byte)
	return bytes, ok
}

func dictionary(header http.Header, name string) (*httpsfv.Dictionary, error) {
	value, err := field(header, name)
	if err != nil {
		return nil, err
	}
	members, err := httpsfv.UnmarshalDictionary([]string{value})
	if err != nil {
		return nil, refusef("%.40s is not a structured dictionary (RFC 9651): %v", name, err)
	}
	return members, nil
}
