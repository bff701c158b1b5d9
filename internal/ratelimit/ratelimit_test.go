package ratelimit

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/clocktest"
)

// drain counts the events that key is still allowed.
func drain(l *Limiter, key string) (allowed int, wait time.Duration) {
	for ; ; allowed++ {
		if wait, ok := l.Allow(key); !ok {
			return allowed, wait
		}
	}
}

func TestEachKeyIsLimitedToABurstThatRefills(t *testing.T) {
	clock := clocktest.New()
	l := New(6, time.Minute, clock.Now)
	for _, step := range []struct {
		after   time.Duration
		key     string
		allowed int
		wait    time.Duration
	}{
		{0, "a", 6, 10 * time.Second},
		{0, "b", 6, 10 * time.Second},
		{25 * time.Second, "a", 2, 5 * time.Second},
		{time.Hour, "a", 6, 10 * time.Second},
	} {
		clock.Advance(step.after)
		allowed, wait := drain(l, step.key)
		assert.Equal(t, step.allowed, allowed, step)
		assert.InDelta(t, step.wait, wait, float64(time.Millisecond), step)
	}
}

func TestARefundNeverRaisesTheBurst(t *testing.T) {
	l := New(2, time.Minute, clocktest.New().Now)
	l.Allow("a")
	l.Refund("a")
	l.Refund("a")
	allowed, _ := drain(l, "a")
	assert.Equal(t, 2, allowed)
}

func TestMemoryIsLimitedAndABusyKeyIsRemembered(t *testing.T) {
	l := New(1, time.Minute, clocktest.New().Now)
	total := 0
	for i := range maxKeys + 100 {
		l.Allow(strconv.Itoa(i))
		allowed, _ := drain(l, "busy")
		total += allowed
	}
	assert.Equal(t, 1, total)
	assert.Equal(t, maxKeys, l.buckets.Len())
}
