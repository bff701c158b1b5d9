package linehttp_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/frontdesk/frontdesk/dmi"
)

// BenchmarkToolsCall times a signed call without a network or a disk.
func BenchmarkToolsCall(b *testing.B) {
	f := newFixture(b)
	body := []byte(rpc("tools/call", `{"name":"leave_message","arguments":{"text":"Please call about order 1042.","from":"Accounts"},"_meta":{"agent":{"vendor":"acme","name":"bot"}}}`))
	r := httptest.NewRequest(http.MethodPost, dmi.MCPPath, bytes.NewReader(body))
	b.ReportAllocs()
	for b.Loop() {
		w := httptest.NewRecorder()
		r.Body = io.NopCloser(bytes.NewReader(body))
		if f.mux.ServeHTTP(w, r); !bytes.Contains(w.Body.Bytes(), []byte(`"state":"completed"`)) {
			b.Fatal(w.Body)
		}
	}
}
