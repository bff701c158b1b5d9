package clients

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yaronf/httpsign"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

func (l line) trustKey(id string) (private ed25519.PrivateKey, thumbprint string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(l.t, err)
	key := fmt.Sprintf(`{"id":%q,"vendor":"acme","jwk":{"kty":"OKP","crv":"Ed25519","x":%q}}`, id, base64.RawURLEncoding.EncodeToString(public))
	return private, harness.Decode[struct{ Thumbprint string }](l.t, l.Owner("POST", "/keys", key)).Thumbprint
}

func signLine(keyID string, private ed25519.PrivateKey, body string) (headers []string) {
	created := fmt.Sprint(time.Now().Unix())
	signature := base64.RawURLEncoding.EncodeToString(ed25519.Sign(private, []byte(created+"."+body)))
	return []string{"Signature-Agent", keyID, "Signature-Created", created, "Signature", signature}
}

func TestALineSignatureIsAcceptedOnceAcrossACrash(t *testing.T) {
	t.Parallel()
	l := start(t)
	private, _ := l.trustKey("acme/1")
	body := rpc("tools/call", message)
	headers := signLine("acme/1", private, body)
	assert.Equal(t, "verified acme/1", l.caller(l.outcome(l.Do("POST", mcpPath, body, headers...)).Receipts[0]))
	l.Kill()
	l.Restart()
	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", mcpPath, body, headers...).Status)

	require.Equal(t, http.StatusOK, l.Owner("DELETE", "/keys/acme%2F1", "").Status)
	body = rpc("tools/call", message)
	assert.Equal(t, "declared anonymous", l.caller(l.outcome(l.Do("POST", mcpPath, body, signLine("acme/1", private, body)...)).Receipts[0]))
}

func TestWebBotAuthSignaturesFromHTTPSign(t *testing.T) {
	t.Parallel()
	l := start(t)
	private, thumbprint := l.trustKey("acme-1")
	body := rpc("tools/call", message)
	sign := func(fields *httpsign.Fields, algorithm string) []string {
		request, err := http.NewRequest("POST", l.URL+mcpPath, strings.NewReader(body))
		require.NoError(t, err)
		digest, err := httpsign.GenerateContentDigestHeader(&request.Body, []string{algorithm})
		require.NoError(t, err)
		const agent = `sig1="https://acme.example"`
		request.Header.Set("Content-Digest", digest)
		request.Header.Set("Signature-Agent", agent)
		config := httpsign.NewSignConfig().SetKeyID(thumbprint).SetTag("web-bot-auth").SetNonce(rand.Text()).SetExpiresAfter(60)
		signer, err := httpsign.NewEd25519Signer(private, config, *fields.AddDictHeader("signature-agent", "sig1"))
		require.NoError(t, err)
		input, signature, err := httpsign.SignRequest("sig1", *signer, request)
		require.NoError(t, err)
		return []string{"Content-Digest", digest, "Signature-Agent", agent, "Signature-Input", input, "Signature", signature}
	}
	caller := func(headers []string) string {
		return l.caller(l.outcome(l.Do("POST", mcpPath, body, headers...)).Receipts[0])
	}

	whole := sign(httpsign.NewFields().AddHeaders("@authority", "@method", "@path", "content-digest"), httpsign.DigestSha256)
	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", mcpPath, body+" ", whole...).Status, "another body")
	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", a2aPath, body, whole...).Status, "another path")
	assert.Equal(t, "verified acme-1", caller(whole))
	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", mcpPath, body, whole...).Status, "a replay")

	assert.Equal(t, "verified acme-1", caller(sign(httpsign.NewFields().AddHeaders("@target-uri", "content-digest"), httpsign.DigestSha512)))
	assert.Equal(t, "declared anonymous", caller(sign(httpsign.NewFields().AddHeaders("@authority"), httpsign.DigestSha256)))
}
