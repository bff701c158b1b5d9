package agentline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	defaultDays = 7
	slotStep    = 30 * time.Minute // slots begin this far apart, from the start of the working day
)

// Interval is a stretch of time that includes its start and not its end.
type Interval struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

func (i Interval) overlaps(other Interval) bool {
	return i.Start.Before(other.End) && other.Start.Before(i.End)
}

// Calendar knows the owner's commitments outside the line.
type Calendar interface {
	// Busy lists the busy times that overlap span, in any order. span is in the
	// owner's time zone. When Busy cannot tell, it must fail: an empty list means free.
	Busy(ctx context.Context, span Interval) ([]Interval, error)
}

type availabilityArgs struct {
	Minutes int `json:"durationMin" jsonschema:"The length of the meeting, in minutes."`
	Days    int `json:"days,omitzero" jsonschema:"How many days ahead to look."`
}

type availability struct {
	Slots      []Interval `json:"slots"`
	TimeZone   string     `json:"tz"`
	Disclosure string     `json:"disclosure"`
}

func (l *Line) checkAvailability(args availabilityArgs) (work, error) {
	span := Interval{Start: l.now()}
	span.End = span.Start.AddDate(0, 0, cmp.Or(args.Days, defaultDays))
	var busy []Interval
	return work{
		gather: func(ctx context.Context) (err error) {
			busy, err = l.busyElsewhere(ctx, span)
			return err
		},
		apply: func(tx storage.Tx, _ *record) (jsontext.Value, error) {
			s, err := loadSettings(tx)
			if err != nil {
				return nil, err
			}
			periods, err := l.hours(s).periods(span)
			if err != nil {
				return nil, err
			}
			booked, err := bookedWithin(tx, span)
			if err != nil {
				return nil, err
			}
			slots := freeSlots(periods, slices.Concat(busy, booked), span, time.Duration(args.Minutes)*time.Minute)
			return encodeResult(availability{Slots: slots, TimeZone: "UTC", Disclosure: "free/busy only"})
		},
	}, nil
}

func (l *Line) busyElsewhere(ctx context.Context, span Interval) ([]Interval, error) {
	calendar := l.config.Builtins.Calendar
	if calendar == nil {
		return nil, nil
	}
	s, err := l.refresh(ctx)
	if err != nil {
		return nil, err
	}
	zone, err := loadZone(l.hours(s).TimeZone)
	if err != nil {
		return nil, err
	}
	busy, err := calendar.Busy(ctx, Interval{Start: span.Start.In(zone), End: span.End.In(zone)})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", Publicf("the owner's calendar could not be read; try again later"), err)
	}
	return busy, nil
}

// freeSlots lists the slots inside both span and a working period that touch no busy time.
func freeSlots(periods, busy []Interval, span Interval, length time.Duration) (slots []Interval) {
	for _, period := range periods {
		for start := period.Start.UTC(); !start.Add(length).After(period.End); start = start.Add(slotStep) {
			slot := Interval{Start: start, End: start.Add(length)}
			if !slot.Start.Before(span.Start) && !slot.End.After(span.End) && !slices.ContainsFunc(busy, slot.overlaps) {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}
