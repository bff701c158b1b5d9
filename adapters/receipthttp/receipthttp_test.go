package receipthttp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/receipthttp"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const origin = "https://shop.example"

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

type line struct {
	chain   *receipts.Chain
	handler http.Handler
	ids     []string
}

func newLine(store storage.Store, size int) line {
	ctx := context.Background()
	l := line{chain: must(receipts.Open(ctx, receipts.Config{Store: store, Key: must(receipts.GenerateKey(nil))}))}
	l.handler = receipthttp.New(receipthttp.Config{Chain: l.chain, Origin: origin})
	for len(l.ids) < size {
		l.ids = append(l.ids, must(storage.Write(ctx, store, []string{receipts.Lock}, func(tx storage.Tx) (ids []string, err error) {
			for range min(size-len(l.ids), 5000) {
				ids = append(ids, must(l.chain.Record(ctx, tx, receipts.Entry{
					Actor: receipts.ByLine(), Action: "agentline.leave_message", Decision: receipts.Allow, Reasons: []string{"the mandate's default"},
					Counterparty: receipts.Counterparty{ID: "acme/assistant", Kind: "agent", Tier: receipts.Declared},
					Subject:      []byte(`{"taskId":"task_000000000000","args":{"text":"private <&> words"}}`),
				})))
			}
			return ids, nil
		}))...)
	}
	return l
}

func (l line) get(path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	l.handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "https://forged.example"+path, nil))
	return answer
}

func Example() {
	checkpoint := newLine(memory.New(), 0).get("/receipts/checkpoint").Body.String()
	text, _, _ := strings.Cut(checkpoint, "\n\n")
	fmt.Println(text)
	// Output:
	// shop.example/receipts
	// 0
	// 47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=
}

func TestAReceiptIsServedAsTheContractSays(t *testing.T) {
	store := memory.New()
	l := newLine(store, 1)
	stored, firstKey := must(l.chain.Get(t.Context(), l.ids[0])), l.chain.Key().Public().KeyID
	rotation := must(l.chain.Rotate(t.Context(), must(receipts.GenerateKey(nil))))
	body := l.get("/receipts/" + l.ids[0]).Body
	assert.JSONEq(t, fmt.Sprintf(`{"receipt":%s,"hash":%q,"verified":true,"keyId":%q,"jwks":"%s/.well-known/playbakk/receipt-key.json","line":%[4]q}`,
		stored, canonical.Hash(stored), firstKey, origin), body.String())
	contracttest.CheckLine(t, "/components/schemas/ReceiptVerification", body.Bytes())
	contracttest.CheckLine(t, "/components/schemas/ReceiptVerification", l.get("/receipts/"+rotation.Receipt.Payload.ID).Body.Bytes())

	require.NoError(t, store.Update(t.Context(), nil, func(tx storage.Tx) error {
		tx.Put("receipts/chain/"+storage.Ordinal(0), []byte(strings.Replace(string(stored), "ALLOW", "DENY", 1)))
		return nil
	}))
	assert.Contains(t, l.get("/receipts/"+l.ids[0]).Body.String(), `"verified":false`)
}

func TestProofsRevealNoOtherReceipt(t *testing.T) {
	l := newLine(memory.New(), 9)
	proof := l.get("/receipts/" + l.ids[4] + "/proof").Body
	var inclusion receipts.InclusionProof
	require.NoError(t, json.Unmarshal(proof.Bytes(), &inclusion, json.RejectUnknownMembers(true)))
	_, checkpoint, err := receipts.VerifyInclusion(must(l.chain.Get(t.Context(), l.ids[4])), inclusion, must(l.chain.JWKS(t.Context())))
	require.NoError(t, err)
	assert.Equal(t, checkpoint.Note, l.get("/receipts/checkpoint").Body.String())

	consistency := l.get("/receipts/consistency?from=4&to=9").Body
	assert.True(t, jsontext.Value(consistency.Bytes()).IsValid())
	assert.NotRegexp(t, "rcpt_|private", proof.String()+consistency.String())
}

type unavailable struct {
	storage.Store
	down bool
}

func (u *unavailable) View(ctx context.Context, fn func(storage.Reader) error) error {
	if u.down {
		return storage.ErrUnavailable
	}
	return u.Store.View(ctx, fn)
}

func TestNoAnswerIsCachedOrIndexed(t *testing.T) {
	store := &unavailable{Store: memory.New()}
	l := newLine(store, 2)
	for path, status := range map[string]int{
		l.ids[0]: 200, l.ids[0] + "/proof": 200, "checkpoint": 200, "consistency?from=0&to=2": 200,
		"rcpt_AAAAAAAAAAAA": 404, "rcpt_AAAAAAAAAAAA/proof": 404, "%00%ff": 404,
		"consistency": 400, "consistency?from=1&to=3": 400, "consistency?from=x&to=1": 400, "consistency?from=-1&to=1": 400,
	} {
		answer := l.get("/receipts/" + path)
		assert.Equal(t, status, answer.Code, path)
		assert.Equal(t, "no-store", answer.Header().Get("Cache-Control"), path)
		assert.Contains(t, answer.Header().Get("X-Robots-Tag"), "noindex", path)
		if status == 404 {
			assert.JSONEq(t, `{"error":"no such receipt"}`, answer.Body.String())
		}
	}
	store.down = true
	assert.Equal(t, http.StatusServiceUnavailable, l.get("/receipts/"+l.ids[0]).Code)
}
