package console

import (
	"net/http"

	"github.com/frontdesk/frontdesk/adapters/icalendar"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

func (c *console) addInbox() {
	addSection(c, section{Title: "Inbox", Path: "/inbox"}, "inbox", func(r *request) (listing[agentline.Message], error) {
		return list(r, "cursor", c.Line.Messages)
	})
}

func (c *console) addMeetings() {
	addSection(c, section{Title: "Meetings", Path: "/meetings"}, "meetings", func(r *request) (listing[agentline.Meeting], error) {
		return list(r, "cursor", c.Line.Meetings)
	})
	c.handle("GET /meetings/{id}/meeting.ics", func(r *request) error {
		meeting, err := c.Line.Meeting(r.Context(), r.PathValue("id"))
		if err == nil {
			r.attach("meeting.ics")
			httpx.Write(r.w, http.StatusOK, icalendar.ContentType, icalendar.Encode(meeting))
		}
		return err
	})
	c.handle("POST /meetings/{id}/cancel", func(r *request) error {
		return r.done(c.Line.CancelMeeting(r.Context(), r.owner, r.PathValue("id")), "/meetings", "The meeting is cancelled, and its time is free again.")
	})
}
