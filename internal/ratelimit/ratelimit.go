// Package ratelimit counts events per key, in bounded memory.
package ratelimit

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// maxKeys bounds memory. The key that was idle longest is forgotten first.
const maxKeys = 50_000

// Limiter allows each key a burst of events, and then as many per period. A nil
// Limiter allows everything.
type Limiter struct {
	refill rate.Limit
	burst  int
	now    func() time.Time

	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

// New allows events per period for each key, or any number if events is not
// positive. A nil now is time.Now.
func New(events int, period time.Duration, now func() time.Time) *Limiter {
	if events <= 0 {
		return nil
	}
	if now == nil {
		now = time.Now
	}
	buckets, _ := simplelru.NewLRU[string, *rate.Limiter](maxKeys, nil) // fails only for a size below one
	return &Limiter{refill: rate.Limit(float64(events) / period.Seconds()), burst: events, now: now, buckets: buckets}
}

// Allow counts one event for key, or says how long until one will be allowed.
func (l *Limiter) Allow(key string) (wait time.Duration, ok bool) {
	if l == nil {
		return 0, true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, now := l.bucket(key), l.now()
	if bucket.AllowN(now, 1) {
		return 0, true
	}
	missing := 1 - bucket.TokensAt(now)
	return time.Duration(missing / float64(l.refill) * float64(time.Second)), false
}

// Refund takes back an event that Allow counted, for limits on failures: the
// attempt is counted first, so that a crowd of them cannot slip through at once.
func (l *Limiter) Refund(key string) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bucket(key).AllowN(l.now(), -1)
}

func (l *Limiter) bucket(key string) *rate.Limiter {
	bucket, found := l.buckets.Get(key)
	if !found {
		bucket = rate.NewLimiter(l.refill, l.burst)
		l.buckets.Add(key, bucket)
	}
	return bucket
}
