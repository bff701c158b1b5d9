package agentline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	settingsKey = "agentline/settings"
	revisionKey = "agentline/settings-revision" // apart, so that checking it costs no parsing
)

// settings is what the owner has changed. Defaults stay in code, so that a
// redeploy changes them.
type settings struct {
	Revision  string        `json:"revision"` // the number of changes so far
	Overrides Mandate       `json:"overrides"`
	Presence  Presence      `json:"presence"`
	Hours     *WorkingHours `json:"hours,omitzero"`
	Retention Retention     `json:"retention"`
}

// Settings is everything that the owner can change, as it now applies.
type Settings struct {
	Revision   string   // differs after every change
	Mandate    Mandate  // for every skill
	Overridden []string // the skills whose authority the owner has set
	Presence   Presence
	Hours      WorkingHours
	Retention  Retention
}

// Settings reads the owner's settings.
func (l *Line) Settings(ctx context.Context) (Settings, error) {
	s, err := l.refresh(ctx)
	if err != nil {
		return Settings{}, err
	}
	current := Settings{Revision: s.Revision, Mandate: Mandate{}, Presence: s.Presence, Hours: l.hours(s), Retention: s.Retention}
	current.Hours.Days = slices.Clone(current.Hours.Days)
	for _, skill := range l.listed {
		current.Mandate[skill.ID] = s.authority(l.skills[skill.ID]).atLeast(Allow) // a copy
		if _, set := s.Overrides[skill.ID]; set {
			current.Overridden = append(current.Overridden, skill.ID)
		}
	}
	return current, nil
}

// KnownRevision is the revision of the settings that this replica last read or
// wrote. It costs nothing, and may be behind another replica's change.
func (l *Line) KnownRevision() string { return l.known.Load().Revision }

func (l *Line) refresh(ctx context.Context) (*settings, error) {
	s, err := storage.Read(ctx, l.config.Store, loadSettings)
	if err == nil {
		l.known.Store(s)
	}
	return s, err
}

func loadSettings(r storage.Reader) (*settings, error) {
	s, _, err := storage.Load[settings](r, settingsKey)
	return &s, err
}

func (s *settings) authority(skill *offered) Authority {
	authority, set := s.Overrides[skill.info.ID]
	if !set {
		authority = byTier(skill.declared, skill.verified)
	}
	if skill.floor == Allow {
		return authority
	}
	return authority.atLeast(skill.floor)
}

// SetMandate replaces the authority of the skills that changes names.
func (l *Line) SetMandate(ctx context.Context, owner string, changes Mandate) error {
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		if l.skills[id] == nil {
			return fmt.Errorf("%w: %.80q", ErrUnknownSkill, id)
		}
		if err := changes[id].validate(); err != nil {
			return invalidf("%s: %v", id, err)
		}
	}
	return changeSettings(ctx, l, owner, "mandate.set", changes, func(s *settings) {
		if s.Overrides == nil {
			s.Overrides = Mandate{}
		}
		maps.Copy(s.Overrides, changes)
	})
}

// ResetMandate gives a skill its default authority again.
func (l *Line) ResetMandate(ctx context.Context, owner, skill string) error {
	if l.skills[skill] == nil {
		return fmt.Errorf("%w: %.80q", ErrUnknownSkill, skill)
	}
	return changeSettings(ctx, l, owner, "mandate.reset", skill, func(s *settings) { delete(s.Overrides, skill) })
}

// SetPresence replaces the owner's presence and quiet hours.
func (l *Line) SetPresence(ctx context.Context, owner string, presence Presence) error {
	if err := presence.Quiet.validate(); err != nil {
		return err
	}
	return changeSettings(ctx, l, owner, "presence.set", presence, func(s *settings) { s.Presence = presence })
}

// SetWorkingHours replaces the hours in which meetings are offered.
func (l *Line) SetWorkingHours(ctx context.Context, owner string, hours WorkingHours) error {
	if err := hours.validate(); err != nil {
		return err
	}
	return changeSettings(ctx, l, owner, "hours.set", hours, func(s *settings) { s.Hours = &hours })
}

// SetRetention replaces how long things are kept.
func (l *Line) SetRetention(ctx context.Context, owner string, retention Retention) error {
	if err := retention.validate(); err != nil {
		return err
	}
	return changeSettings(ctx, l, owner, "retention.set", retention, func(s *settings) { s.Retention = retention })
}

func changeSettings[T any](ctx context.Context, l *Line, owner, action string, value T, edit func(*settings)) error {
	changed, err := write(ctx, l, func(tx storage.Tx) (*settings, error) {
		s, err := loadSettings(tx)
		if err != nil {
			return nil, err
		}
		edit(s)
		changes, _ := strconv.Atoi(s.Revision) // empty before the first
		s.Revision = strconv.Itoa(changes + 1)
		tx.Put(revisionKey, []byte(s.Revision))
		if err := storage.Save(tx, settingsKey, s); err != nil {
			return nil, err
		}
		if err := attestChange(ctx, l, tx, owner, action, map[string]T{"value": value}); err != nil {
			return nil, err
		}
		return loadSettings(tx) // a copy that shares nothing with the caller's value
	})
	if err == nil {
		l.known.Store(changed)
	}
	return err
}
