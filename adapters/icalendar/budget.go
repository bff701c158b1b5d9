package icalendar

import "errors"

// The most work that one question, or the time zones of one source, may take.
const (
	maxRepeats = 1_000_000  // instances that rules give, near the span or on the way there
	maxSteps   = 20_000_000 // days that rules search, each counted once for every value in its rule
)

// budget keeps a few lines of calendar from costing minutes.
type budget struct{ repeats, steps int64 }

func (b *budget) err() error {
	switch {
	case b.repeats > maxRepeats:
		return errors.New("its events repeat more than a million times")
	case b.steps > maxSteps:
		return errors.New("its recurrence rules and exceptions take more than 20 million steps to follow")
	}
	return nil
}
