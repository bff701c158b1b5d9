package lineclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"

	"github.com/dunglas/httpsfv"

	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/receipts"
)

// Signer signs requests as Web Bot Auth does (RFC 9421), covering the host, the
// method, the path and the body. A line that does not know the key treats the
// caller as declared, which Task.Tier shows.
type Signer struct {
	Key *receipts.Key
	ID  string // what the owner registered the key as; empty is its thumbprint

	// LineScheme signs in the DMI line's own scheme, for a line that knows no
	// other. That leaves out the host, so the line could replay a request at any
	// other that trusts the key.
	LineScheme bool
}

// JWK is the public key for a line's owner to trust.
func (s *Signer) JWK() receipts.JWK {
	public := s.Key.Public()
	return receipts.JWK{KeyType: public.KeyType, Curve: public.Curve, X: public.X}
}

func (s *Signer) sign(ctx context.Context, w *wire, request *http.Request, body []byte) error {
	id, created := cmp.Or(s.ID, signed.Thumbprint(s.JWK())), w.now().Unix()
	if s.LineScheme {
		signature, err := s.Key.Sign(ctx, fmt.Appendf(nil, "%d.%s", created, body))
		request.Header.Set("Signature-Agent", id)
		request.Header.Set("Signature-Created", strconv.FormatInt(created, 10))
		request.Header.Set("Signature", signature)
		return err
	}

	sum := sha256.Sum256(body)
	digest := "sha-256=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
	input, base := httpsfv.InnerList{Params: httpsfv.NewParams()}, ""
	for _, component := range [][2]string{
		{"@authority", w.origin.Host}, {"@method", request.Method}, {"@path", request.URL.EscapedPath()}, {"content-digest", digest},
	} {
		input.Items = append(input.Items, httpsfv.NewItem(component[0]))
		base += `"` + component[0] + `": ` + component[1] + "\n"
	}
	input.Params.Add("created", created)
	input.Params.Add("expires", created+int64(signed.Window.Seconds()))
	input.Params.Add("keyid", id)
	input.Params.Add("nonce", rand.Text())
	input.Params.Add("tag", "web-bot-auth")
	parameters, err := httpsfv.Marshal(httpsfv.List{input})
	if err != nil {
		return fmt.Errorf("the signer's id must be printable ASCII: %w", err)
	}
	signature, err := s.Key.Sign(ctx, []byte(base+`"@signature-params": `+parameters))
	if err != nil {
		return err
	}
	raw, err := base64.RawURLEncoding.DecodeString(signature)
	request.Header.Set("Content-Digest", digest)
	request.Header.Set("Signature-Input", "sig1="+parameters)
	request.Header.Set("Signature", "sig1=:"+base64.StdEncoding.EncodeToString(raw)+":")
	return err
}
