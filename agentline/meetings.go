package agentline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	meetingPrefix = "agentline/meeting/" // the task's position: Meeting
	bookedPrefix  = "agentline/booked/"  // start: Interval

	minMeeting, maxMeeting = 5, 240 // minutes
	lastBookableYear       = 9998   // RFC 3339 can still write the meeting's end, in any zone
)

// Meeting is a confirmed booking.
type Meeting struct {
	ID string `json:"id"`
	Interval
	Minutes    int       `json:"durationMin"`
	Topic      string    `json:"topic"`
	OnBehalfOf string    `json:"onBehalfOf,omitzero"`
	Caller     Caller    `json:"caller"`
	TaskID     string    `json:"taskId"`
	BookedAt   time.Time `json:"bookedAt"`
}

// Meetings lists the meetings, the last one booked first.
func (l *Line) Meetings(ctx context.Context, request storage.PageRequest) (storage.Page[Meeting], error) {
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) (storage.Page[Meeting], error) {
		return storage.LoadPage[Meeting](r, meetingPrefix, request)
	})
}

// Meeting returns one meeting.
func (l *Line) Meeting(ctx context.Context, id string) (Meeting, error) {
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) (Meeting, error) { return loadMeeting(r, id) })
}

// CancelMeeting removes a meeting and frees its time. Nobody is told.
func (l *Line) CancelMeeting(ctx context.Context, owner, id string) error {
	return l.update(ctx, func(tx storage.Tx) error {
		meeting, err := loadMeeting(tx, id)
		if err != nil {
			return err
		}
		tx.Delete(meetingKey(id))
		tx.Delete(bookedKey(meeting.Start))
		return attestChange(ctx, l, tx, owner, "meeting.cancel", taskSubject{TaskID: meeting.TaskID})
	})
}

func meetingKey(id string) string { return meetingPrefix + strings.TrimPrefix(id, "mtg_") }

func bookedKey(start time.Time) string { return bookedPrefix + storage.Ordinal(start.UnixMilli()) }

func loadMeeting(r storage.Reader, id string) (Meeting, error) {
	meeting, found, err := storage.Load[Meeting](r, meetingKey(id))
	if err == nil && !found {
		err = ErrMeetingNotFound
	}
	return meeting, err
}

// bookedWithin lists the times of the meetings that overlap span.
func bookedWithin(r storage.Reader, span Interval) ([]Interval, error) {
	earliest := span.Start.Add(-maxMeeting*time.Minute - time.Second)
	// Meetings never overlap, so no more than this many can start before the span ends.
	most := int(span.End.Sub(earliest)/(minMeeting*time.Minute)) + 1
	booked, err := storage.LoadRange[Interval](r, storage.Range{Prefix: bookedPrefix, After: bookedKey(earliest), Limit: most})
	return slices.DeleteFunc(booked, func(meeting Interval) bool { return !meeting.overlaps(span) }), err
}

type meetingArgs struct {
	Start      string `json:"start" jsonschema:"When it begins, in RFC 3339 with an offset."`
	Minutes    int    `json:"durationMin" jsonschema:"Its length, in minutes."`
	Topic      string `json:"topic" jsonschema:"What it is about."`
	OnBehalfOf string `json:"onBehalfOf,omitzero" jsonschema:"The person you act for."`
}

type confirmation struct {
	Confirmed bool   `json:"confirmed"`
	Start     string `json:"start"`
	Minutes   int    `json:"durationMin"`
}

func (l *Line) proposeMeeting(args meetingArgs) (work, error) {
	start, err := time.Parse(time.RFC3339, args.Start)
	if err != nil {
		return work{}, errors.New("start " + wantDateTime)
	}
	if start.Year() > lastBookableYear {
		return work{}, fmt.Errorf("start is after the year %d", lastBookableYear)
	}
	slot := Interval{Start: start.UTC(), End: start.UTC().Add(time.Duration(args.Minutes) * time.Minute)}
	var busy []Interval
	booking := work{
		gather: func(ctx context.Context) (err error) {
			busy, err = l.busyElsewhere(ctx, slot)
			return err
		},
		check: func(r storage.Reader) error { return l.checkFree(r, slot, busy) },
		apply: func(tx storage.Tx, task *record) (jsontext.Value, error) {
			meeting := Meeting{
				ID: "mtg_" + task.ordinal(), Interval: slot, Minutes: args.Minutes, Topic: args.Topic,
				OnBehalfOf: cmp.Or(args.OnBehalfOf, task.Caller.Claims.OnBehalfOf), Caller: task.Caller, TaskID: task.ID, BookedAt: l.now(),
			}
			if err := errors.Join(storage.Save(tx, bookedKey(slot.Start), slot), storage.Save(tx, meetingKey(meeting.ID), meeting)); err != nil {
				return nil, err
			}
			return encodeResult(confirmation{Confirmed: true, Start: args.Start, Minutes: args.Minutes})
		},
	}
	if start.Before(l.now()) {
		booking.moot = fmt.Errorf("%w: start is in the past", ErrInvalidArgs)
	}
	return booking, nil
}

func (l *Line) checkFree(r storage.Reader, slot Interval, busyElsewhere []Interval) error {
	if slot.Start.Before(l.now()) {
		return Publicf("that time has passed")
	}
	booked, err := bookedWithin(r, slot)
	if len(booked) > 0 || slices.ContainsFunc(busyElsewhere, slot.overlaps) {
		return Publicf("the owner is not free at that time")
	}
	return err
}
