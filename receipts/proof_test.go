package receipts_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// plainRoot builds the tree the way tlog's own documentation does, with no tiles.
func plainRoot(t *testing.T, lines []string) tlog.Hash {
	var stored []tlog.Hash
	read := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for n, text := range lines {
		hashes, err := tlog.StoredHashes(int64(n), []byte(strings.TrimSuffix(text, "\n")), read)
		require.NoError(t, err)
		stored = append(stored, hashes...)
	}
	root, err := tlog.TreeHash(int64(len(lines)), read)
	require.NoError(t, err)
	return root
}

func TestProofsCoverEveryReceiptAtEverySize(t *testing.T) {
	l := newLine(t, 0)
	var earlier []receipts.Checkpoint
	for step, size := range []int{0, 1, 2, 3, 63, 64, 65, 127, 128, 129, 200, 4095, 4096, 4097, 4300, 8500} {
		l.add(size - len(l.ids))
		if step%2 == 0 {
			require.NoError(t, l.Sweep(t.Context()))
		}
		latest, err := receipts.VerifyCheckpoint(l.checkpoint().Note, l.keys())
		require.NoError(t, err)
		require.Equal(t, l.checkpoint(), latest)
		require.EqualValues(t, size, latest.Size)
		require.Equal(t, plainRoot(t, l.export()), latest.Root, "size %d", size)

		for position := size - 1; position >= 0; position -= 1 + size/9 {
			id := l.ids[position]
			proof := l.prove(id)
			_, under, err := receipts.VerifyInclusion(l.get(id), proof, l.keys())
			require.NoError(t, err, "%d of %d", position, size)
			require.Equal(t, latest, under)
			require.EqualValues(t, position, proof.Position)
		}
		earlier = append(earlier, latest)
	}
	for i, older := range earlier {
		for _, newer := range earlier[i:] {
			proof, err := l.ProveConsistency(t.Context(), older.Size, newer.Size)
			require.NoError(t, err)
			require.NoError(t, receipts.VerifyConsistency(older, newer, proof), "%d to %d", older.Size, newer.Size)
		}
	}
	for _, sizes := range [][2]int64{{-1, 1}, {2, 1}, {1, 8501}} {
		_, err := l.ProveConsistency(t.Context(), sizes[0], sizes[1])
		assert.ErrorIs(t, err, receipts.ErrOutOfRange)
	}
}

func TestTransparencyLogToolsReadACheckpoint(t *testing.T) {
	l := newLine(t, 5)
	encoded, err := l.Key().Public().NoteKey(receipts.LogName(origin))
	require.NoError(t, err)
	verifier, err := note.NewVerifier(encoded)
	require.NoError(t, err)
	opened, err := note.Open([]byte(l.checkpoint().Note), note.VerifierList(verifier))
	require.NoError(t, err)
	assert.Equal(t, "shop.example/receipts\n5\n"+plainRoot(t, l.export()).String()+"\n", opened.Text)

	witnessKey, _, err := note.GenerateKey(nil, "witness.example")
	require.NoError(t, err)
	witness, err := note.NewSigner(witnessKey)
	require.NoError(t, err)
	cosigned, err := note.Sign(opened, witness)
	require.NoError(t, err)
	for _, text := range []string{string(cosigned), strings.ReplaceAll(string(cosigned), "\n", "\r\n") + "\r\n", strings.TrimSpace(string(cosigned))} {
		checkpoint, err := receipts.VerifyCheckpoint(text, l.keys())
		require.NoError(t, err)
		assert.EqualValues(t, 5, checkpoint.Size)
	}
	_, err = receipts.VerifyCheckpoint(strings.Replace(l.checkpoint().Note, "\n5\n", "\n4\n", 1), l.keys())
	assert.ErrorIs(t, err, receipts.ErrBadSignature)
}

func TestProofsCatchALineThatLies(t *testing.T) {
	honest := newLine(t, 5)
	short, fork := honest.fork(), honest.fork().add(4)
	seen := honest.add(2).checkpoint()

	assert.ErrorIs(t, receipts.VerifyConsistency(seen, short.checkpoint(), receipts.ConsistencyProof{}), receipts.ErrShortened)
	proof, err := fork.ProveConsistency(t.Context(), 7, 9)
	require.NoError(t, err)
	assert.ErrorIs(t, receipts.VerifyConsistency(seen, fork.checkpoint(), proof), receipts.ErrFork)
	assert.ErrorIs(t, receipts.VerifyConsistency(seen, short.add(2).checkpoint(), receipts.ConsistencyProof{}), receipts.ErrFork)

	offTheBooks := fork.get(fork.ids[6])
	_, _, err = receipts.VerifyInclusion(offTheBooks, honest.prove(honest.ids[6]), honest.keys())
	assert.ErrorIs(t, err, receipts.ErrNotIncluded)
}

func TestARetiredKeyCannotVouchForLaterReceipts(t *testing.T) {
	l := newLine(t, 3)
	thief, backdater := l.fork(), l.fork().add(1)
	before, oldProof := l.checkpoint(), l.prove(l.ids[0])
	keys := l.rotate(2).add(1).keys()

	_, err := receipts.Verify(l.get(l.ids[0]), keys)
	assert.NoError(t, err)
	_, _, err = receipts.VerifyInclusion(l.get(l.ids[0]), l.prove(l.ids[0]), keys)
	assert.NoError(t, err)
	_, err = receipts.VerifyCheckpoint(before.Note, keys)
	assert.NoError(t, err)
	_, _, err = receipts.VerifyInclusion(l.get(l.ids[0]), oldProof, keys)
	assert.ErrorIs(t, err, receipts.ErrRetiredKey)

	thief.clock.Advance(time.Hour)
	_, err = receipts.Verify(thief.add(1).get(thief.ids[3]), keys)
	assert.ErrorIs(t, err, receipts.ErrRetiredKey)
	_, _, err = receipts.VerifyInclusion(backdater.get(backdater.ids[3]), backdater.prove(backdater.ids[3]), keys)
	assert.ErrorIs(t, err, receipts.ErrRetiredKey)
	_, err = receipts.VerifyCheckpoint(backdater.checkpoint().Note, keys)
	assert.ErrorIs(t, err, receipts.ErrRetiredKey)
}

func TestFollowingAPinnedKey(t *testing.T) {
	id := func(seed byte) string { return keyFrom(t, seed).Public().KeyID }
	l := newLine(t, 1).rotate(2).lose(3).rotate(4)
	keys := l.keys()
	for seed, want := range map[byte]error{1: receipts.ErrBreak, 2: receipts.ErrBreak, 3: nil, 4: nil, 9: receipts.ErrUnknownKey} {
		_, err := keys.Follow(id(seed))
		assert.ErrorIs(t, err, want, "pinned to key %d", seed)
	}

	intruder := keyFrom(t, 9).Public()
	linked, err := receipts.JWKS{Keys: append(l.keys().Keys, intruder), Handovers: keys.Handovers}.Follow(id(3))
	require.NoError(t, err)
	assert.Equal(t, keys, linked, "a key that is merely listed is dropped")

	_, err = receipts.JWKS{Keys: append([]receipts.JWK{intruder}, keys.Keys...), Handovers: keys.Handovers}.Follow(id(4))
	assert.ErrorIs(t, err, receipts.ErrUnknownKey)
	intruder.KeyID = id(4)
	_, err = receipts.JWKS{Keys: []receipts.JWK{intruder}}.Follow(id(4))
	assert.ErrorIs(t, err, receipts.ErrMalformed)
}

func TestNoCheckpointIsSignedOverAMissingReceipt(t *testing.T) {
	l := newLine(t, 10)
	require.NoError(t, l.config.Store.Update(t.Context(), nil, func(tx storage.Tx) error {
		tx.Delete("receipts/chain/" + storage.Ordinal(4))
		return nil
	}))
	_, err := l.Checkpoint(t.Context(), origin)
	assert.ErrorContains(t, err, "damaged")
}
