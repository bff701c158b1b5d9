package upgrade

import (
	"archive/zip"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

var keep = flag.String("keep", "", "write this version's database to a new archive, such as testdata/v1.zip")

// What this version stores opens too, so the test is ready for the next archive.
func TestKeep(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, notesFile), waypoint.Value(s.fill()), 0o600))
	require.NoError(t, s.store.Close())

	if *keep != "" {
		file, err := os.OpenFile(*keep, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		require.NoError(t, err)
		archive := zip.NewWriter(file)
		require.NoError(t, archive.AddFS(os.DirFS(dir)))
		require.NoError(t, archive.Close())
		require.NoError(t, file.Close())
	}
	carryOn(t, dir)
}

func (s site) fill() notes {
	legacy := s.Client
	s.Client = s.Agree("plans", "flows", "scheduled", "plan-recovery", "plan-leave", "plan-keep")
	chat, plans, answered := s.Start(), s.Start(), s.Start()
	paths := map[string]string{"chat": chat, "answered": answered, "plans": plans, "conversations": "/conversations", "flows": "/flows?tab=presets"}

	s.Say(chat, "hello").OK()
	s.sweep()
	s.Post(chat+"/messages/"+s.Messages(chat)[0].ID+"/edit", object{"clientReplyId": "edit", "content": "héllo"}).OK()
	s.sweep()
	s.Say(chat, "card").OK()
	s.sweep()

	s.Say(answered, "card").OK()
	s.sweep()
	s.askOnce(answered)
	s.sweep()

	propose := func(client hosttest.Client, name string, proposal waypoint.Proposal, rows ...string) string {
		for _, row := range rows {
			proposal.Changes = append(proposal.Changes, waypoint.Change{Operation: "items.update", Rows: []string{row}, Values: after})
		}
		client.Post(plans+"/messages", object{"clientMessageId": name, "content": name, "extensions": proposal}).OK()
		s.sweep()
		id := s.Last(plans).Blocks[0].Body.(waypoint.PlanLink).PlanID
		paths[name] = "/plans/" + id
		return id
	}
	now, atOnce := s.clock.Now(), waypoint.Proposal{}
	s.Finish(s.Accept(s.Plan(propose(s.Client, "done", atOnce, "done"))))
	s.Finish(s.Accept(s.Plan(propose(legacy, "legacy", atOnce, "legacy"))))
	propose(s.Client, "waiting", atOnce, "waiting")
	stopped := s.Accept(s.Plan(propose(s.Client, "stopped", atOnce, "stopped1", "stopped2")))
	s.Step(stopped, 0).OK()
	s.Intend(s.Plan(stopped.ID), recovery.Stop).OK()
	s.Accept(s.Plan(propose(s.Client, "later", waypoint.Proposal{Start: now.Add(time.Hour), End: now.Add(2 * time.Hour)}, "later")))
	s.Accept(s.Plan(propose(s.Client, "inForce", waypoint.Proposal{End: now.Add(time.Hour)}, "inForce")))
	s.sweep()

	// One flow is left between its two steps, and the other before its reply.
	type run struct {
		ConversationID string `json:"conversationId"`
		Plan           struct {
			ID string `json:"id"`
		} `json:"plan"`
	}
	values := object{"title": "After"}
	running := s.Accept(s.Plan(hosttest.As[run](s.Post("/flows/rename/run", object{"flowId": "rename", "values": values})).Plan.ID))
	s.Step(running, 0).OK()
	paths["running"] = "/plans/" + running.ID
	paths["asked"] = "/conversations/" + hosttest.As[run](s.Post("/flows/ask/run", object{"flowId": "ask", "values": values})).ConversationID
	s.Do("PATCH", "/flows/ask", object{"flowId": "ask", "favourite": true, "title": "Mine"}).OK()

	kept := notes{Agreement: s.Header["Waypoint-Agreement"], Paths: paths, Answers: map[string]jsontext.Value{}, Changed: s.retitled()}
	for _, path := range paths {
		kept.Answers[path] = jsontext.Value(s.Get(path).OK().Body)
	}
	return kept
}
