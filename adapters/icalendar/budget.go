package icalendar

import (
	"errors"
	"fmt"
)

// A step is a day that a rule searches, counted once for every value in the rule.
const (
	questionSteps = 20_000_000
	zoneSteps     = 100_000_000 // once for each read; a zone with daylight saving takes 700,000
	maxRepeats    = 1_000_000   // instances that rules give, near the span or on the way there
)

// budget keeps a few lines of calendar from costing minutes.
type budget struct{ repeats, steps, maxSteps int64 }

func (b *budget) err() error {
	switch {
	case b.repeats > maxRepeats:
		return errors.New("its events repeat more than a million times")
	case b.steps > b.maxSteps:
		return fmt.Errorf("its recurrence rules and exceptions take more than %d million steps to follow", b.maxSteps/1e6)
	}
	return nil
}
