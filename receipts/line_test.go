package receipts_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const (
	origin  = "https://shop.example"
	awkward = "<&> \u2028\u2029 Zoë 😀 \"\\ \x00\x1f\x7f"
)

// line is a chain and what is needed to reopen it.
type line struct {
	*receipts.Chain
	t      testing.TB
	config receipts.Config
	clock  *clocktest.Clock
	ids    []string
}

func keyFrom(t testing.TB, seed byte) *receipts.Key {
	key, err := receipts.NewKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	require.NoError(t, err)
	return key
}

func newLine(t testing.TB, size int) *line {
	return openLine(t, receipts.Config{Store: memory.New(), Key: keyFrom(t, 1)}).add(size)
}

func openLine(t testing.TB, config receipts.Config) *line {
	clock := clocktest.New()
	config.Now = clock.Now
	chain, err := receipts.Open(t.Context(), config)
	require.NoError(t, err)
	return &line{Chain: chain, t: t, config: config, clock: clock}
}

func entry(n int) receipts.Entry {
	text, _ := jsontext.AppendQuote(nil, awkward)
	return receipts.Entry{
		Actor:        receipts.ByLine(),
		Counterparty: receipts.Counterparty{ID: "acme/assistant", Kind: "agent", Tier: receipts.Declared},
		Action:       "agentline.leave_message",
		Decision:     receipts.Allow,
		Subject:      fmt.Appendf(nil, `{"taskId":"task_%012d","args":{"text":%s,"from":"Ada"}}`, n, text),
		Reasons:      []string{"the mandate's default"},
	}
}

func (l *line) record(ctx context.Context, entry receipts.Entry) (string, error) {
	return storage.Write(ctx, l.config.Store, []string{receipts.Lock}, func(tx storage.Tx) (string, error) {
		return l.Record(ctx, tx, entry)
	})
}

func (l *line) add(count int) *line {
	require.NoError(l.t, l.config.Store.Update(l.t.Context(), []string{receipts.Lock}, func(tx storage.Tx) error {
		for range count {
			id, err := l.Record(l.t.Context(), tx, entry(len(l.ids)))
			if err != nil {
				return err
			}
			l.ids = append(l.ids, id)
		}
		return nil
	}))
	return l
}

func (l *line) rotate(seed byte) *line {
	_, err := l.Rotate(l.t.Context(), keyFrom(l.t, seed))
	require.NoError(l.t, err)
	return l
}

// lose carries the line on with a key that the last one did not hand over to.
func (l *line) lose(seed byte) *line {
	config := l.config
	config.Key = keyFrom(l.t, seed)
	_, err := receipts.ReplaceLostKey(l.t.Context(), config)
	require.NoError(l.t, err)
	next := openLine(l.t, config)
	next.ids = l.ids
	return next
}

// fork is a second line with the same history and key.
func (l *line) fork() *line {
	config := l.config
	config.Store, config.Key = memory.New(), l.Key()
	records, err := storage.Read(l.t.Context(), l.config.Store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
	require.NoError(l.t, err)
	require.NoError(l.t, config.Store.Update(l.t.Context(), nil, func(tx storage.Tx) error {
		for _, record := range records {
			tx.Put(record.Key, record.Value)
		}
		return nil
	}))
	twin := openLine(l.t, config)
	twin.ids = slices.Clone(l.ids)
	return twin
}

func (l *line) keys() receipts.JWKS {
	keys, err := l.JWKS(l.t.Context())
	require.NoError(l.t, err)
	return keys
}

func (l *line) checkpoint() receipts.Checkpoint {
	checkpoint, err := l.Checkpoint(l.t.Context(), origin)
	require.NoError(l.t, err)
	return checkpoint
}

func (l *line) get(id string) []byte {
	signed, err := l.Get(l.t.Context(), id)
	require.NoError(l.t, err)
	return signed
}

func (l *line) prove(id string) receipts.InclusionProof {
	proof, err := l.ProveInclusion(l.t.Context(), origin, id)
	require.NoError(l.t, err)
	return proof
}

func (l *line) export() []string {
	var out strings.Builder
	require.NoError(l.t, l.Export(l.t.Context(), &out))
	return slices.Collect(strings.Lines(out.String()))
}

// forge signs a receipt to follow previous, as a line that ignores its own rules would.
func forge(t testing.TB, key *receipts.Key, previous string, change func(*receipts.Payload)) string {
	prev := canonical.Hash([]byte(strings.TrimSpace(previous)))
	payload := receipts.Payload{Version: "playbakk.receipt/0.1", ID: "rcpt_forgedforged", At: "2027-03-01T08:00:00.000Z", Prev: &prev, Entry: entry(0)}
	if change != nil {
		change(&payload)
	}
	message, err := canonical.Marshal(payload)
	require.NoError(t, err)
	signature, err := key.Sign(t.Context(), message)
	require.NoError(t, err)
	signed, err := canonical.Marshal(receipts.Receipt{Payload: payload, Signature: signature, KeyID: key.Public().KeyID})
	require.NoError(t, err)
	return string(signed) + "\n"
}

func verifyLines(t testing.TB, lines []string, check receipts.ExportCheck) (receipts.Report, error) {
	return receipts.VerifyExport(t.Context(), strings.NewReader(strings.Join(lines, "")), check)
}
