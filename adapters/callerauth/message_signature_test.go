package callerauth_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/agentline/signed"
)

const authority = `"@authority": line.example`

func sequence(bytes []byte) string { return ":" + base64.StdEncoding.EncodeToString(bytes) + ":" }

func digestOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return sequence(sum[:])
}

func (f *fixture) parameters() string {
	return fmt.Sprintf(`;created=%d;keyid=%q;tag="web-bot-auth"`, f.now, f.key.Thumbprint)
}

// sign adds a signature to header, over a base that is written out line by line.
func (f *fixture) sign(header http.Header, parameters string, lines ...string) http.Header {
	var components []string
	for _, line := range lines {
		identifier, _, _ := strings.Cut(line, ": ")
		components = append(components, identifier)
	}
	input := "(" + strings.Join(components, " ") + ")" + parameters
	base := strings.Join(append(lines, `"@signature-params": `+input), "\n")
	label := fmt.Sprintf("sig%d=", len(header["Signature"]))
	header.Add("Signature-Input", label+input)
	header.Add("Signature", label+sequence(ed25519.Sign(f.private, []byte(base))))
	return header
}

func TestMessageSignatures(t *testing.T) {
	f := newFixture(t, signed.Key{}, nil)
	usual, right, wrong := f.parameters(), "sha-256="+digestOf(body), "sha-256="+digestOf("another")
	covered := `"content-digest": ` + right
	for _, c := range []struct {
		want, digest, parameters string
		lines                    []string
	}{
		{"acme-1", right, usual, []string{authority, covered}},
		{"acme-1", right, usual + `;alg="ed25519";nonce="n"`, []string{`"@target-uri": ` + endpoint, covered, `"@method": POST`, `"@path": /agentline/mcp`,
			`"@query": ?`, `"@scheme": https`, `"@request-target": /agentline/mcp`, `"signature-agent";key="sig0": "https://acme.example"`}},
		{"acme-1", right, usual, []string{authority, `"content-digest";key="sha-256": ` + digestOf(body)}},
		{anonymous, right, usual, []string{authority}},
		{anonymous, "md5=:AA==:", usual, []string{authority, `"content-digest": md5=:AA==:`}},
		{anonymous, "md5=:AA==:, " + right, usual, []string{authority, `"content-digest";key="md5": :AA==:`}},
		{anonymous, right, strings.Replace(usual, f.key.Thumbprint, "stranger", 1), []string{covered}},
		{"already used", right, usual, []string{authority, covered}},
		{"does not match the body", wrong, usual, []string{authority, `"content-digest": ` + wrong}},
		{"does not match the request", right, usual, []string{`"@authority": behind-a-proxy`, covered}},
		{"does not match the request", right, usual, []string{`"@authority": other.example`}},
		{"@authority or @target-uri", right, usual, []string{covered}},
		{"twice", right, usual, []string{authority, authority}},
		{"does not have", right, usual, []string{authority, `"@status": 200`}},
		{"does not support", right, usual, []string{authority, `"content-digest";bs: x`}},
		{"tag=", right, strings.TrimSuffix(usual, `;tag="web-bot-auth"`), []string{authority, covered}},
		{"alg", right, usual + `;alg="hmac-sha256"`, []string{authority, covered}},
		{"expired", right, fmt.Sprintf("%s;expires=%d", usual, f.now-1), []string{authority, covered}},
		{"created", right, strings.Replace(usual, "created", "made", 1), []string{authority, covered}},
		{"300 seconds", right, strings.Replace(usual, fmt.Sprint(f.now), fmt.Sprint(f.now-301), 1), []string{authority, covered}},
		{"structured dictionary", right, ";;", nil},
	} {
		header := http.Header{"Content-Digest": {c.digest}, "Signature-Agent": {`sig0="https://acme.example"`}}
		assert.Contains(t, f.outcome(t, f.sign(header, c.parameters, c.lines...)), c.want, c.lines)
	}
}

func TestTheOwnerMayAllowAnUnsignedBody(t *testing.T) {
	f := newFixture(t, signed.Key{AllowUnsignedBody: true}, nil)
	assert.Equal(t, "acme-1", f.outcome(t, f.sign(http.Header{}, f.parameters(), authority)))
}

func TestEverySignatureOnARequestIsSpent(t *testing.T) {
	f := newFixture(t, signed.Key{AllowUnsignedBody: true}, nil)
	header := f.sign(http.Header{}, `;keyid="a-proxy"`, authority)
	f.sign(header, f.parameters()+`;nonce="1"`, authority)
	f.sign(header, f.parameters()+`;nonce="2"`, authority)
	assert.Equal(t, "acme-1", f.outcome(t, header))
	header["Signature-Input"] = header["Signature-Input"][2:]
	assert.Contains(t, f.outcome(t, header), "already used")
}

func TestLimitsOfMessageSignatures(t *testing.T) {
	f := newFixture(t, signed.Key{AllowUnsignedBody: true}, nil)
	covering := func(headers, size int) http.Header {
		header, lines := http.Header{}, []string{authority}
		for i := range headers {
			name, value := fmt.Sprint("x-", i), strings.Repeat("v", size)
			header.Set(name, value)
			lines = append(lines, fmt.Sprintf("%q: %s", name, value))
		}
		return f.sign(header, f.parameters(), lines...)
	}
	signedTimes := func(n int) http.Header {
		header := http.Header{}
		for i := range n {
			f.sign(header, fmt.Sprintf(`%s;nonce="%d"`, f.parameters(), i), authority)
		}
		return header
	}
	for cause, c := range map[string]struct{ at, past http.Header }{
		"more than 4 signatures":  {signedTimes(4), signedTimes(5)},
		"more than 32 components": {covering(31, 1), covering(32, 1)},
		"over 8192 bytes":         {covering(1, 8<<10), covering(1, 8<<10+1)},
	} {
		assert.Contains(t, f.outcome(t, c.past), cause)
		assert.Equal(t, "acme-1", f.outcome(t, c.at))
	}
}

// No header but the one that was signed verifies, and none is taken for a fault of the line.
func FuzzSignatureHeaders(f *testing.F) {
	line := newFixture(f, signed.Key{}, nil)
	seed := line.sign(http.Header{}, line.parameters(), authority, `"content-digest";key="sha-256": `+digestOf("another"))
	f.Add(seed.Get("Signature-Input"), seed.Get("Signature"), "sha-256="+digestOf("another"))
	f.Add(`a=("x";key="y");created=@1;expires=%"a"`, "a=?1", "x=(1 2)")
	f.Fuzz(func(t *testing.T, input, signature, digest string) {
		assert.NotEqual(t, "acme-1", line.outcome(t, http.Header{"Signature-Input": {input}, "Signature": {signature}, "Content-Digest": {digest}}))
	})
}
