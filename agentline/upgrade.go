package agentline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/frontdesk/frontdesk/internal/ratelimit"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	upgradePrefix   = "agentline/upgrade/" // digest of a code: upgrade
	upgradeLifetime = 5 * time.Minute

	// Wrong codes allowed each minute. A tier can try 360 of the million while one lasts.
	guessesPerCaller = 5
	guessesPerTier   = 60
)

var errWrongCode = invalidf("the upgrade code is wrong, used or expired")

// UpgradeCode is read out to an agent on a voice call. The agent sends it with
// one request, which binds the task and its receipts to that call.
type UpgradeCode struct {
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expiresAt"`
}

type upgrade struct {
	CallID    string    `json:"callId"`
	ExpiresAt time.Time `json:"expiresAt"`
}

type guessLimits struct{ caller, tier *ratelimit.Limiter }

func newGuessLimits(now func() time.Time) guessLimits {
	return guessLimits{ratelimit.New(guessesPerCaller, time.Minute, now), ratelimit.New(guessesPerTier, time.Minute, now)}
}

// IssueUpgradeCode makes a six-digit code for a call. It lasts five minutes,
// works once, and raises no caller's tier.
func (l *Line) IssueUpgradeCode(ctx context.Context, owner, callID string) (UpgradeCode, error) {
	if callID == "" {
		return UpgradeCode{}, invalidf("callId is missing")
	}
	if err := checkTexts(text{"callId", callID, 200}); err != nil {
		return UpgradeCode{}, err
	}
	return write(ctx, l, func(tx storage.Tx) (UpgradeCode, error) {
		code, err := l.unusedCode(tx)
		if err != nil {
			return UpgradeCode{}, err
		}
		issued := upgrade{CallID: callID, ExpiresAt: l.now().Add(upgradeLifetime)}
		if err := storage.SaveUntil(tx, upgradeKey(code), issued, issued.ExpiresAt); err != nil {
			return UpgradeCode{}, err
		}
		return UpgradeCode{code, issued.ExpiresAt}, attestChange(ctx, l, tx, owner, "upgrade.issue", issued)
	})
}

func upgradeKey(code string) string { return upgradePrefix + storage.Digest(code) }

func (l *Line) unusedCode(r storage.Reader) (string, error) {
	for {
		n, err := rand.Int(cmp.Or(l.config.Rand, rand.Reader), big.NewInt(1_000_000))
		if err != nil {
			return "", err
		}
		code := fmt.Sprintf("%06d", n)
		if _, taken, err := r.Get(upgradeKey(code)); !taken || err != nil {
			return code, err
		}
	}
}

// presentUpgradeCode returns the call that a code, if there is one, was issued
// for. It spends nothing but a wrong guess.
func (l *Line) presentUpgradeCode(ctx context.Context, caller Caller, code string) (callID string, err error) {
	if code == "" {
		return "", nil
	}
	quota, tier := caller.quota(), string(caller.Tier())
	if _, ok := l.guesses.caller.Allow(quota); !ok {
		return "", ErrTooManyGuesses
	}
	if _, ok := l.guesses.tier.Allow(tier); !ok {
		l.guesses.caller.Refund(quota)
		return "", ErrTooManyGuesses
	}
	callID, err = storage.Read(ctx, l.config.Store, func(r storage.Reader) (string, error) { return l.callOf(r, code) })
	if !errors.Is(err, errWrongCode) {
		l.guesses.caller.Refund(quota)
		l.guesses.tier.Refund(tier)
	}
	return callID, err
}

func (l *Line) callOf(r storage.Reader, code string) (string, error) {
	issued, found, err := storage.Load[upgrade](r, upgradeKey(code))
	if err == nil && (!found || !l.now().Before(issued.ExpiresAt)) {
		err = errWrongCode
	}
	return issued.CallID, err
}

func (l *Line) spendUpgradeCode(tx storage.Tx, code string) error {
	if code == "" {
		return nil
	}
	_, err := l.callOf(tx, code)
	tx.Delete(upgradeKey(code))
	return err
}
