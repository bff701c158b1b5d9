package receipts_test

import (
	"crypto"
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/postgres"
)

func jsonValues(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.String().AsAny(), rapid.Float64().AsAny(), rapid.Int32().AsAny(), rapid.Bool().AsAny()}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(jsonValues(depth-1), 0, 3).AsAny(), jsonObjects(depth-1).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func jsonObjects(depth int) *rapid.Generator[map[string]any] {
	// U+FB33 and the emoji sort one way by code point and the other way in UTF-16.
	names := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"prev", "\ufb33", "😀", ""}))
	return rapid.MapOfN(names, jsonValues(depth), 0, 4)
}

func TestEveryReceiptIsWhatAnotherCanonicaliserGives(t *testing.T) {
	l := newLine(t, 0)
	texts := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{awkward, `,"prev":null`}))
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		subject, err := json.Marshal(jsonObjects(2).Draw(t, "subject"))
		require.NoError(t, err)
		want := receipts.Entry{
			Actor: receipts.ByOwner(texts.Draw(t, "owner")), Action: texts.Draw(t, "action"), Decision: receipts.Deny,
			Counterparty: receipts.Counterparty{ID: texts.Draw(t, "caller"), Kind: "agent", Tier: receipts.Verified},
			Subject:      subject, Reasons: rapid.SliceOfN(texts, 1, 3).Draw(t, "reasons"),
		}
		id, err := l.record(t.Context(), want)
		require.NoError(t, err)

		stored := l.get(id)
		again, err := jcs.Transform(stored)
		require.NoError(t, err)
		require.Equal(t, string(again), string(stored))
		signed, err := receipts.Verify(stored, l.keys())
		require.NoError(t, err)
		want.Subject, err = jcs.Transform(subject)
		require.NoError(t, err)
		require.Equal(t, want, signed.Payload.Entry)
	})
}

func TestTheCanonicalisersAgreeOnEveryCharacterAndAtTheEdgesOfNumbers(t *testing.T) {
	l := newLine(t, 0)
	agree := func(subject []byte, reason string) {
		id, err := l.record(t.Context(), receipts.Entry{Subject: subject, Reasons: []string{reason}})
		require.NoError(t, err)
		signed, err := receipts.Verify(l.get(id), l.keys())
		require.NoError(t, err)
		signed.Payload.Subject = subject
		want, err := json.Marshal(signed.Receipt)
		require.NoError(t, err)
		want, err = jcs.Transform(want)
		require.NoError(t, err)
		require.Equal(t, string(want), string(l.get(id)))
	}
	agree([]byte(`{"n":[-0,-0.0,0e9,1e21,1e20,999999999999999900000,1e-6,1e-7,0.0000009999999999999997,5e-324,2.2250738585072014e-308,
		1.7976931348623157E+308,9007199254740992,-9007199254740992,1e23,1.50,333333333.3333333],"\u0000\/":"\u00E9\uD83D\uDE00\b\u000c","":{}}`), "")
	const plane = 1 << 16
	for start := rune(0); start < unicode.MaxRune; start += plane {
		characters := make([]rune, plane)
		for i := range characters {
			characters[i] = start + rune(i)
		}
		text := string(characters)
		subject, err := json.Marshal(map[string]string{"text": text})
		require.NoError(t, err)
		agree(subject, text)
	}
}

func TestPrepareRefusesWhatCouldNotBeVerified(t *testing.T) {
	l := newLine(t, 0)
	for cause, bad := range map[string]receipts.Entry{
		"reserved":       {Action: "receipts.rotate_key"},
		"JSON object":    {Subject: []byte(`[1]`)},
		"duplicate":      {Subject: []byte(`{"a":1,"a":2}`)},
		"signed exactly": {Subject: []byte(`{"a":9007199254740993}`)},
		`"/huge"`:        {Subject: []byte(`{"huge":1e999}`)},
		"surrogate":      {Subject: []byte(`{"a":"\ud800 "}`)},
		"invalid UTF-8":  {Reasons: []string{"\xff"}},
	} {
		_, err := l.Prepare(bad)
		assert.ErrorContains(t, err, cause)
	}
}

func TestReplicasKeepOneChainThroughRotationsAndProofs(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		store := memory.New()
		keepOneChain(t, store, store)
	})
	t.Run("postgres", func(t *testing.T) {
		dsn := pgtest.DSN(t)
		open := func() storage.Store {
			store, err := postgres.Open(t.Context(), dsn)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, store.Close()) })
			return store
		}
		keepOneChain(t, open(), open())
	})
}

func keepOneChain(t *testing.T, one, other storage.Store) {
	var vault sync.Map
	key := keyFrom(t, 1).WithSuccessors(func(id string) (*receipts.Key, error) {
		key, _ := vault.Load(id)
		return key.(*receipts.Key), nil
	})
	replicas := []*line{openLine(t, receipts.Config{Store: one, Key: key}), openLine(t, receipts.Config{Store: other, Key: key})}
	var callers sync.WaitGroup
	for i := range 64 {
		callers.Go(func() {
			l := replicas[i%2]
			if i%16 == 5 {
				next := keyFrom(t, byte(i))
				vault.Store(next.Public().KeyID, next)
				l.rotate(byte(i))
			}
			for range 4 {
				id, err := l.record(t.Context(), entry(i))
				assert.NoError(t, err)
				replicas[1-i%2].prove(id)
			}
		})
	}
	callers.Wait()

	report, err := verifyLines(t, replicas[0].export(), receipts.ExportCheck{Keys: replicas[1].keys(), Checkpoint: replicas[0].checkpoint().Note})
	require.NoError(t, err)
	assert.EqualValues(t, 64*4+4, report.Size)
	assert.Len(t, report.Handovers, 4)
	for _, l := range replicas {
		assert.Equal(t, report.KeyID, l.Key().Public().KeyID)
	}

	before, l := replicas[0].checkpoint(), replicas[1].lose(99).add(1)
	growth, err := l.ProveConsistency(t.Context(), before.Size, before.Size+2)
	require.NoError(t, err)
	_, after, err := receipts.VerifyInclusion(l.get(l.ids[0]), l.prove(l.ids[0]), l.keys())
	require.NoError(t, err)
	assert.NoError(t, receipts.VerifyConsistency(before, after, growth))
	_, err = verifyLines(t, l.export(), receipts.ExportCheck{Keys: l.keys(), Checkpoint: after.Note})
	assert.ErrorIs(t, err, receipts.ErrBreak)
}

func TestAnotherKeyCannotOpenOrAppend(t *testing.T) {
	l := newLine(t, 1)
	_, err := receipts.Open(t.Context(), receipts.Config{Store: l.config.Store, Key: keyFrom(t, 2)})
	require.ErrorIs(t, err, receipts.ErrWrongKey)
	assert.ErrorContains(t, err, l.Key().Public().KeyID)

	stale := openLine(t, l.config)
	l.rotate(2)
	_, err = stale.record(t.Context(), entry(0))
	assert.ErrorIs(t, err, receipts.ErrWrongKey)
	_, err = stale.Checkpoint(t.Context(), origin)
	assert.ErrorIs(t, err, receipts.ErrWrongKey)
	assert.Len(t, l.export(), 2)
}

func TestAKeyIsNeverUsedTwice(t *testing.T) {
	l := newLine(t, 0).rotate(2).rotate(3)
	for seed := range byte(3) {
		_, err := l.Rotate(t.Context(), keyFrom(t, seed+1))
		assert.ErrorContains(t, err, "already used")
		_, err = receipts.ReplaceLostKey(t.Context(), receipts.Config{Store: l.config.Store, Key: keyFrom(t, seed+1)})
		assert.ErrorContains(t, err, "already used")
	}
	assert.Equal(t, []receipts.JWK{keyFrom(t, 3).Public(), keyFrom(t, 2).Public(), keyFrom(t, 1).Public()}, l.keys().Keys)
}

func TestListAndStatus(t *testing.T) {
	l := newLine(t, 3)
	first, err := l.List(t.Context(), storage.PageRequest{Limit: 2})
	require.NoError(t, err)
	second, err := l.List(t.Context(), storage.PageRequest{Limit: 2, Cursor: first.Next})
	require.NoError(t, err)
	var ids []string
	for _, receipt := range append(first.Items, second.Items...) {
		ids = append(ids, receipt.Payload.ID)
	}
	assert.Equal(t, []string{l.ids[2], l.ids[1], l.ids[0]}, ids)
	assert.Empty(t, second.Next)

	l = l.lose(2).add(1)
	status, err := l.Status(t.Context())
	require.NoError(t, err)
	report, _ := verifyLines(t, l.export(), receipts.ExportCheck{Keys: l.keys()})
	assert.Equal(t, receipts.Status{Size: 5, Hash: report.Hash, KeyID: keyFrom(t, 2).Public().KeyID, Handovers: report.Handovers}, status)
	assert.True(t, status.Handovers[0].Lost)

	for _, id := range []string{"", "rcpt_AAAAAAAAAAAA", strings.Repeat("x", 1000)} {
		_, err = l.Get(t.Context(), id)
		assert.ErrorIs(t, err, receipts.ErrNotFound)
	}
}

type kms struct {
	ed25519.PrivateKey
	answer func(signature []byte) ([]byte, error)
}

func (k kms) Sign(_ io.Reader, message []byte, _ crypto.SignerOpts) ([]byte, error) {
	return k.answer(ed25519.Sign(k.PrivateKey, message))
}

func TestARemoteSignerIsChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := &kms{PrivateKey: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
		key, err := receipts.NewKey(remote)
		require.NoError(t, err)
		l := openLine(t, receipts.Config{Store: memory.New(), Key: key})

		for cause, answer := range map[string]func([]byte) ([]byte, error){
			"does not match": func(signature []byte) ([]byte, error) { return append(signature[1:], 0), nil },
			"quota":          func([]byte) ([]byte, error) { return nil, errors.New("quota") },
			"panic: oops":    func([]byte) ([]byte, error) { panic("oops") },
		} {
			synctest.Wait()
			remote.answer = answer
			_, err = l.record(t.Context(), entry(0))
			assert.ErrorContains(t, err, cause)
		}
		assert.Empty(t, l.export())

		calls := 0
		synctest.Wait()
		remote.answer = func(signature []byte) ([]byte, error) { calls++; return signature, nil }
		_, _, err = receipts.VerifyInclusion(l.add(1).get(l.ids[0]), l.prove(l.ids[0]), l.keys())
		assert.NoError(t, err)
		l.checkpoint()
		assert.Equal(t, 2, calls, "one receipt, and one checkpoint for any number of readers")
	})
}

func TestPrintingAKeyShowsOnlyItsID(t *testing.T) {
	key := keyFrom(t, 1)
	assert.Equal(t, key.Public().KeyID, fmt.Sprintf("%+v", key))
}
