package signin

import (
	"crypto/sha256"
	"crypto/subtle"
	"sync"
	"time"

	"github.com/frontdesk/frontdesk/internal/ratelimit"
)

const (
	guessesPerMinute = 20

	// unguessableLength is from where a token is beyond guessing at any rate, so
	// that refusing the right one would only let a neighbour lock the owner out.
	unguessableLength = 32
)

// ownerToken checks guesses at the owner's token, and limits the wrong ones.
type ownerToken struct {
	digest [sha256.Size]byte
	length int

	mu    sync.Mutex // so that right guesses never hold the budget between them
	wrong *ratelimit.Limiter
}

func newOwnerToken(token string, now func() time.Time) *ownerToken {
	return &ownerToken{digest: sha256.Sum256([]byte(token)), length: len(token), wrong: ratelimit.New(guessesPerMinute, time.Minute, now)}
}

// try reports whether guess is the token. If address has guessed too often, it
// says how long to wait instead.
func (t *ownerToken) try(address, guess string) (right bool, wait time.Duration) {
	digest := sha256.Sum256([]byte(guess))
	right = subtle.ConstantTimeCompare(digest[:], t.digest[:]) == 1 && t.length > 0
	if right && t.length >= unguessableLength {
		return true, 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	wait, allowed := t.wrong.Allow(address)
	if !allowed {
		return false, max(wait, time.Second)
	}
	if right {
		t.wrong.Refund(address)
	}
	return right, 0
}
