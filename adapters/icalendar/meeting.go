package icalendar

import (
	ics "github.com/arran4/golang-ical"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/safetext"
	"github.com/frontdesk/frontdesk/storage"
)

// ContentType is the media type of what [Encode] returns.
const ContentType = "text/calendar; charset=utf-8"

// Encode writes a meeting as an .ics file. Importing it twice adds one event.
func Encode(meeting agentline.Meeting) []byte {
	calendar := ics.NewCalendar()
	calendar.SetProductId("-//frontdesk//line//EN")
	calendar.SetMethod(ics.MethodPublish)
	event := calendar.AddEvent(storage.Digest(meeting.TaskID) + "@frontdesk") // the id itself is a capability
	event.SetDtStampTime(meeting.BookedAt)
	event.SetStartAt(meeting.Start)
	event.SetEndAt(meeting.End)
	event.SetStatus(ics.ObjectStatusConfirmed)
	event.SetSummary(safetext.Line(meeting.Topic))
	description := "Booked by " + safetext.Line(meeting.Caller.DisplayName()) + " (" + string(meeting.Caller.Tier()) + ")"
	if meeting.OnBehalfOf != "" {
		description += " on behalf of " + safetext.Line(meeting.OnBehalfOf)
	}
	event.SetDescription(safetext.NoMarkup(description))
	return []byte(calendar.Serialize(ics.WithNewLineWindows))
}
