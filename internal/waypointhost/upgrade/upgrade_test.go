package upgrade

import (
	"archive/zip"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// Each archive holds the database of an earlier version. Never change one; TestKeep makes another.
func TestEarlierConversationsAndPlansCarryOn(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			files, err := zip.OpenReader(archive)
			require.NoError(t, err)
			defer files.Close()
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, files))
			carryOn(t, dir)
		})
	}
}

func carryOn(t *testing.T, dir string) {
	text, err := os.ReadFile(filepath.Join(dir, notesFile))
	require.NoError(t, err)
	var kept notes
	require.NoError(t, json.Unmarshal(text, &kept))
	s := open(t, dir)
	s.Client = s.With("Waypoint-Agreement", kept.Agreement)
	for _, row := range kept.Changed {
		s.items.Edit(row, after)
	}
	for path, then := range kept.Answers {
		require.JSONEq(t, string(then), s.Get(path).OK().Body, path)
	}
	s.carryOnChats(kept.Paths)
	s.carryOnPlans(kept.Paths)

	for _, conversation := range hosttest.As[[]map[string]string](s.Get("/conversations")) {
		require.NoError(t, s.host.DeleteConversation(t.Context(), "ann", conversation["id"]))
	}
	require.Equal(t, "[]", s.Get("/conversations").Body)
}

func (s site) carryOnChats(paths map[string]string) {
	s.askOnce(paths["answered"])
	s.sweep()
	require.Len(s.T, s.Messages(paths["answered"]), 3, "a repeated reply is still a repeat")

	chat := paths["chat"]
	s.Say(chat, "card").OK()
	s.Reply(chat, "action", "pick", object{"blockId": "card", "actionId": "yes"}).OK()
	s.sweep()
	require.Len(s.T, s.Messages(chat), 5, "a repeated message is still a repeat")
	require.Equal(s.T, "picked yes", s.Last(chat).Content)
	s.Post(chat+"/messages/"+s.Messages(chat)[0].ID+"/select", object{"clientReplyId": "select", "index": 1}).OK()
	require.Equal(s.T, "re: hello", s.Last(chat).Content)
	require.Equal(s.T, "re: What about After?", s.Last(paths["asked"]).Content)
}

func (s site) carryOnPlans(paths map[string]string) {
	id := func(name string) string { return path.Base(paths[name]) }
	// follow runs the plan that a command answers with or, on a legacy plan, names.
	follow := func(name, command, member string) string {
		return hosttest.As[object](s.Post(paths[name]+"/"+command, "{}"))[member].(string)
	}
	listed, err := s.host.NeedingAttention(s.T.Context(), storage.PageRequest{})
	require.NoError(s.T, err)
	require.Len(s.T, listed.Items, 1)
	require.Equal(s.T, id("stopped"), listed.Items[0].ID)

	require.Equal(s.T, waypoint.Completed, s.Finish(s.Plan(id("running"))).State)
	require.Len(s.T, s.items.Applied(), 1, "the first step's answer was stored")
	s.Finish(s.Accept(s.Plan(id("waiting"))))
	s.Finish(s.Accept(s.Plan(follow("done", "undo", "id"))))
	s.Finish(s.Plan(follow("legacy", "stop", "undoPlanId")))
	s.Finish(s.Accept(s.Plan(follow("stopped", "continue", "id"))))
	require.Contains(s.T, s.Intend(s.Plan(id("stopped")), recovery.Keep).Body, "already-kept")

	lasting := []string{"waiting", "stopped1", "stopped2", "flow1", "flow2"}
	require.ElementsMatch(s.T, append(lasting, "inForce"), s.retitled())
	s.clock.Advance(time.Hour)
	s.sweep()
	require.ElementsMatch(s.T, append(lasting, "later"), s.retitled())
	s.clock.Advance(time.Hour)
	s.sweep()
	require.ElementsMatch(s.T, lasting, s.retitled())
}
