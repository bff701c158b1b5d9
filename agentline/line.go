package agentline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Config sets up a [Line].
type Config struct {
	Store storage.Store
	Chain *receipts.Chain // on the same Store

	Skills   []Skill
	Builtins *Builtins // nil leaves out the five built-in skills

	// Policy has the last word on each request, and again on its approval. It can
	// tighten the mandate's decision and never loosen it. After an error nothing
	// is stored. Nil leaves the mandate alone.
	Policy func(context.Context, Call) (Decision, error)

	// Credentials are asked, on approval, whether a verified caller still is one.
	// An identity with a Credential that none of them vouches for is refused.
	Credentials []Credentials

	// Recheck is asked, on approval, whether the host still vouches for the caller
	// "host:<subject>". After an error the task goes on waiting. Nil suits only a
	// host that has no such callers, or never closes their accounts.
	Recheck func(ctx context.Context, subject string) (bool, error)

	// OnAlert runs in the transaction that stores a waiting task or a message, to
	// queue word of it for the owner. Nil queues nothing.
	OnAlert func(storage.Tx, Alert) error

	Now    func() time.Time // nil is time.Now
	Rand   io.Reader        // nil is crypto/rand
	Logger *slog.Logger     // nil discards
}

// Line takes agents' requests on an owner's behalf. It is safe for concurrent
// use, and any number of replicas may share its store.
type Line struct {
	config  Config
	skills  map[string]*offered
	listed  []SkillInfo
	guesses guessLimits

	// known is the newest settings seen. A transaction that relies on them checks
	// their revision, so a stale copy costs a retry and never a wrong decision.
	known atomic.Pointer[settings]

	unsavedMu sync.Mutex
	unsaved   []outcome // that the store refused; Sweep offers them again
}

// New checks the skills and returns a line. It does not touch the store.
func New(config Config) (*Line, error) {
	if config.Store == nil || config.Chain == nil {
		return nil, errors.New("agentline: a Store and a Chain are required")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	l := &Line{config: config, skills: map[string]*offered{}, guesses: newGuessLimits(config.Now)}
	l.known.Store(&settings{})

	skills := config.Skills
	if config.Builtins != nil {
		if err := l.hours(&settings{}).validate(); err != nil {
			return nil, fmt.Errorf("agentline: %w", err)
		}
		skills = slices.Concat(l.builtins(), skills)
	}
	for _, skill := range skills {
		id := skill.info.ID
		checked, err := offer(skill)
		if err != nil {
			return nil, fmt.Errorf("agentline: skill %q: %w", id, err)
		}
		if l.skills[id] != nil {
			return nil, fmt.Errorf("agentline: two skills have the id %q", id)
		}
		l.skills[id] = checked
		l.listed = append(l.listed, checked.info)
	}
	return l, nil
}

// Skills describes the line's skills, the built-in ones first.
func (l *Line) Skills() []SkillInfo { return slices.Clone(l.listed) }

func (l *Line) now() time.Time { return l.config.Now().UTC() }
