package receipts_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

var addVectors = flag.Bool("add-vectors", false, "write the files of testdata/vectors that do not exist yet")

const vectorDir = "testdata/vectors"

type vector struct {
	Export     string `json:"export"`
	Keys       string `json:"keys"`
	Checkpoint string `json:"checkpoint,omitzero"`
	Result     string `json:"result"`
	Receipt    int64  `json:"receipt,omitzero"` // the first to fail, counted from one
}

var results = map[string]error{
	"intact": nil, "bad-signature": receipts.ErrBadSignature, "broken-link": receipts.ErrBrokenLink,
	"unknown-key": receipts.ErrUnknownKey, "retired-key": receipts.ErrRetiredKey,
	"shortened": receipts.ErrShortened, "fork": receipts.ErrFork, "break": receipts.ErrBreak, "repeated-id": receipts.ErrRepeatedID,
}

func readVector(t *testing.T, name string) string {
	if name == "" {
		return ""
	}
	data, err := os.ReadFile(filepath.Join(vectorDir, name))
	require.NoError(t, err)
	return string(data)
}

func decodeVector[T any](t *testing.T, name string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(readVector(t, name)), &value))
	return value
}

func TestVectors(t *testing.T) {
	for name, want := range makeVectors(t) {
		if _, err := os.Stat(filepath.Join(vectorDir, name)); err != nil && *addVectors {
			require.NoError(t, os.WriteFile(filepath.Join(vectorDir, name), []byte(want), 0o644))
		}
		assert.Equal(t, readVector(t, name), want, "%s: what a line writes must not change", name)
	}

	for name, v := range decodeVector[map[string]vector](t, "cases.json") {
		_, err := verifyLines(t, []string{readVector(t, v.Export)},
			receipts.ExportCheck{Keys: decodeVector[receipts.JWKS](t, v.Keys), Checkpoint: readVector(t, v.Checkpoint)})
		require.Contains(t, results, v.Result)
		assert.ErrorIs(t, err, results[v.Result], name)
		var at int64
		if failure, named := errors.AsType[*receipts.Failure](err); named {
			at = failure.Position + 1
		}
		assert.Equal(t, v.Receipt, at, name)
	}
}

// makeVectors plays an honest line, and one that holds the same keys and lies.
func makeVectors(t *testing.T) map[string]string {
	encode := func(value any) string {
		data, err := json.Marshal(value, jsontext.Multiline(true))
		require.NoError(t, err)
		return string(data) + "\n"
	}
	seeded := func(seed byte) *rand.ChaCha8 { return rand.NewChaCha8([32]byte{seed}) }
	forkOf := func(l *line, seed byte) *line {
		config := l.fork().config
		config.Rand = seeded(seed)
		return openLine(t, config)
	}

	l := openLine(t, receipts.Config{Store: memory.New(), Key: keyFrom(t, 1), Rand: seeded(0)}).add(2)
	numbers := entry(0)
	numbers.Subject = []byte(`{"args":{"\ufb33":1E21,"😀":[0.1,-0.0,1e-7,100.0],"prev":null}}`)
	_, err := l.record(t.Context(), numbers)
	require.NoError(t, err)
	early, firstKeys := l.checkpoint(), l.keys()
	stolen, lost := forkOf(l, 1).add(2), forkOf(l, 2).lose(3).add(1)
	fork := forkOf(l.rotate(2), 3).add(3)
	chain := l.add(3).export()
	consistency, err := l.ProveConsistency(t.Context(), early.Size, 7)
	require.NoError(t, err)

	join := func(lines ...[]string) string { return strings.Join(slices.Concat(lines...), "") }
	after := func(n int, key byte, change func(*receipts.Payload)) string {
		return join(chain[:n], []string{forge(t, keyFrom(t, key), chain[n-1], change)})
	}
	withStranger := l.keys()
	withStranger.Keys = append(withStranger.Keys, keyFrom(t, 9).Public())
	return map[string]string{
		"chain.jsonl":        join(chain),
		"keys.json":          encode(l.keys()),
		"keys-first.json":    encode(firstKeys),
		"keys-stranger.json": encode(withStranger),
		"keys-lost.json":     encode(lost.keys()),
		"checkpoint-3.txt":   early.Note,
		"checkpoint-7.txt":   l.checkpoint().Note,
		"inclusion-2.json":   encode(l.prove(l.ids[1])),
		"consistency.json":   encode(consistency),

		"edited.jsonl":      join(chain[:1], []string{strings.Replace(chain[1], "ALLOW", "DENY", 1)}, chain[2:]),
		"resigned.jsonl":    after(1, 1, nil) + join(chain[2:]),
		"deleted.jsonl":     join(chain[:1], chain[2:]),
		"headless.jsonl":    join(chain[1:]),
		"reordered.jsonl":   join(chain[:4], chain[5:6], chain[4:5], chain[6:]),
		"cut.jsonl":         join(chain[:6]),
		"forked.jsonl":      join(fork.export()),
		"swapped-key.jsonl": after(5, 9, nil),
		"retired-key.jsonl": after(5, 1, nil),
		"stolen-key.jsonl":  join(stolen.export()),
		"lost-key.jsonl":    join(lost.export()),
		"repeated-id.jsonl": after(5, 2, func(p *receipts.Payload) { p.ID, p.Decision = l.ids[1], receipts.Deny }),
		"self-appointed.jsonl": after(5, 9, func(p *receipts.Payload) {
			p.Action, p.Subject = "receipts.rotate_key", []byte(encode(receipts.Handover{From: l.Key().Public(), To: keyFrom(t, 9).Public(), Position: 5}))
		}),
	}
}
