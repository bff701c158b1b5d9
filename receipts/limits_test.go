package receipts_test

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/sizetest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func TestTheLimitOnAReceiptThatIsWritten(t *testing.T) {
	sizetest.Large(t)
	l := newLine(t, 1)
	sized := func(n int) error {
		_, err := l.record(t.Context(), receipts.Entry{Reasons: []string{strings.Repeat("x", n)}})
		return err
	}
	assert.ErrorIs(t, sized(receipts.MaxSize-600), receipts.ErrTooLarge)
	require.NoError(t, sized(receipts.MaxSize-700))
	_, err := verifyLines(t, l.add(1).export(), receipts.ExportCheck{Keys: l.keys()})
	assert.NoError(t, err, "the largest receipt that is written can be read")
}

func TestTheLimitOnAReceiptThatIsRead(t *testing.T) {
	sizetest.Large(t)
	l := newLine(t, 1)
	first := l.export()[0]
	padded := func(n int) string {
		return forge(t, l.Key(), first, func(p *receipts.Payload) { p.Reasons = []string{strings.Repeat("x", n)} })
	}
	room := receipts.MaxSize - len(strings.TrimSpace(padded(0)))
	for over, want := range []error{nil, receipts.ErrTooLarge} {
		text := strings.TrimSpace(padded(room + over))
		_, err := receipts.Verify([]byte(text), l.keys())
		assert.ErrorIs(t, err, want)
		_, err = verifyLines(t, []string{first, text, "\r\n"}, receipts.ExportCheck{Keys: l.keys()})
		assert.ErrorIs(t, err, want)
	}
}

func TestTheLimitOnARemoteSigner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signAfter := func(wait time.Duration) error {
			key, err := receipts.NewKey(kms{ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), func(signature []byte) ([]byte, error) {
				time.Sleep(wait)
				return signature, nil
			}})
			require.NoError(t, err)
			_, err = openLine(t, receipts.Config{Store: memory.New(), Key: key}).record(t.Context(), entry(0))
			return err
		}
		assert.ErrorContains(t, signAfter(5*time.Second+1), "did not answer")
		assert.NoError(t, signAfter(5*time.Second-1))
	})
}

func TestTheLimitOnClockSkewPastARetirement(t *testing.T) {
	l := newLine(t, 1).rotate(2)
	for skew, want := range map[time.Duration]error{5 * time.Minute: nil, 5*time.Minute + time.Second: receipts.ErrRetiredKey} {
		late := forge(t, keyFrom(t, 1), "", func(p *receipts.Payload) { p.At = l.clock.Now().Add(skew).Format(time.RFC3339) })
		_, err := receipts.Verify([]byte(late), l.keys())
		assert.ErrorIs(t, err, want)
	}
}
