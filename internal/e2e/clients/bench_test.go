package clients

import (
	"net/http"
	"testing"
)

// BenchmarkProof shows what each proof adds to a durable call, from 16 clients for each core.
func BenchmarkProof(b *testing.B) {
	l := start(b)
	_, token := l.signIn()
	private, _ := l.trustKey("acme-1")
	for _, proof := range []struct {
		name    string
		headers func(body string) []string
	}{
		{"none", func(string) []string { return nil }},
		{"token", func(string) []string { return bearer(token) }},
		{"signature", func(body string) []string { return signLine("acme-1", private, body) }},
	} {
		b.Run(proof.name, func(b *testing.B) {
			b.SetParallelism(16)
			b.RunParallel(func(calls *testing.PB) {
				for calls.Next() {
					body := rpc("tools/call", message)
					if response, err := l.Try("POST", mcpPath, body, proof.headers(body)...); err != nil || response.Status != http.StatusOK {
						b.Errorf("%v %s", err, response.Body)
						return
					}
				}
			})
		})
	}
}
