package agentline_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

func (f *fixture) issueCode() string {
	issued, err := f.IssueUpgradeCode(f.t.Context(), owner, "call-7")
	require.NoError(f.t, err)
	require.Regexp(f.t, `^[0-9]{6}$`, issued.Code)
	return issued.Code
}

func messageWith(caller agentline.Caller, code string) agentline.Request {
	request := ask(caller, agentline.LeaveMessage, `{"text":"hi"}`)
	request.UpgradeCode = code
	return request
}

func TestAnUpgradeCodeBindsACallAndRaisesNoTier(t *testing.T) {
	f := withSkills(t)
	request := messageWith(stranger, f.issueCode())
	request.MessageID = "m"
	task := f.call(request)
	assert.Equal(t, "call-7", task.CallID)
	assert.Contains(t, string(f.lastReceipt(task).Subject), `"callId":"call-7"`)
	assert.Equal(t, agentline.Declared, f.lastReceipt(task).Counterparty.Tier)
	assert.Equal(t, task.ID, f.call(request).ID, "a retry is not a second use")
}

func TestAnUpgradeCodeIsLimitedToOneUseAndFiveMinutes(t *testing.T) {
	f := withSkills(t)
	code := f.issueCode()
	f.clock.Advance(5*time.Minute - 1)
	var used atomic.Int32
	concurrently(16, func(i int) {
		if _, err := f.Call(t.Context(), messageWith(agentline.Caller{Address: fmt.Sprint(i)}, code)); err == nil {
			used.Add(1)
		} else {
			assert.ErrorIs(t, err, agentline.ErrInvalidRequest)
		}
	})
	assert.EqualValues(t, 1, used.Load())

	code = f.issueCode()
	f.clock.Advance(5 * time.Minute)
	_, err := f.Call(t.Context(), messageWith(stranger, code))
	assert.ErrorContains(t, err, "wrong, used or expired")
}

func TestGuessesAreLimitedPerAddressAndTier(t *testing.T) {
	f := withSkills(t)
	for range 10 {
		f.call(messageWith(stranger, f.issueCode())) // right codes cost nothing
	}
	code := f.issueCode()
	try := func(address int, code string) error {
		_, err := f.Call(t.Context(), messageWith(agentline.Caller{Address: fmt.Sprint(address)}, code))
		return err
	}
	for guess := range 60 {
		require.ErrorIs(t, try(guess/5, "wrong"), agentline.ErrInvalidRequest)
		if guess%5 == 4 {
			require.ErrorIs(t, try(guess/5, code), agentline.ErrTooManyGuesses)
		}
	}
	assert.ErrorIs(t, try(99, code), agentline.ErrTooManyGuesses)
	assert.Equal(t, "call-7", f.call(messageWith(partner, code)).CallID)
}

func TestAnOutageCostsNoGuess(t *testing.T) {
	f := withSkills(t)
	request := messageWith(stranger, f.issueCode())
	store := &blind{Store: f.config.Store, down: true}
	f.config.Store = store
	f = f.replica()
	for range 6 {
		_, err := f.Call(t.Context(), request)
		require.ErrorIs(t, err, storage.ErrUnavailable)
		store.views = 0
	}
	store.down = false
	assert.Equal(t, "call-7", f.call(request).CallID)
}

// blind is a store that, while it is down, fails each read after the first.
type blind struct {
	storage.Store
	down  bool
	views int
}

func (b *blind) View(ctx context.Context, fn func(storage.Reader) error) error {
	if b.views++; b.down && b.views > 1 {
		return storage.ErrUnavailable
	}
	return b.Store.View(ctx, fn)
}
