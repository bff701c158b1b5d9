package durability

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
	"github.com/frontdesk/frontdesk/storage/sqlite"
	"github.com/frontdesk/frontdesk/waypoint"
)

var keep = flag.String("keep", "", "write testdata/NAME.zip, a data folder that later versions must open")

// TestKeep fills a line through the built command, and archives its data folder:
//
//	go test ./durability -run TestKeep -args -keep NAME
//
// The keys and tokens in the archive belong to nothing else.
func TestKeep(t *testing.T) {
	if *keep == "" {
		t.Skip("makes test data, when given -keep")
	}
	dir, kept := t.TempDir(), notes{Answers: map[string]string{}}
	kept.addPlans(t, dir)
	output, err := command(t, "rotate-key", "--data", dir)
	require.NoError(t, err, output)

	l := start(t, dir, "--origin", keptOrigin)
	kept.addLine(l)
	kept.addFeedback(l)
	kept.noteAnswers(l)
	kept.MadeAt = time.Now()
	l.Stop()

	text, err := json.Marshal(kept, json.Deterministic(true))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, notesFile), text, 0o600))
	file, err := os.Create(filepath.Join("testdata", *keep+".zip"))
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
}

// addPlans uses the library, since the command has no Waypoint host.
func (n *notes) addPlans(t *testing.T, dir string) {
	store, err := sqlite.Open(t.Context(), filepath.Join(dir, "frontdesk.db"))
	require.NoError(t, err)
	defer store.Close()
	host := openDesk(t, dir, store, time.Now()).Waypoint
	propose := func(key string) (id, digest string) {
		plan, err := host.Propose(t.Context(), "ann", key, waypoint.Proposal{Changes: []waypoint.Change{
			{Operation: "products.update", Rows: []string{"tea"}, Values: waypoint.Values{"price": waypoint.Value(5)}},
		}})
		require.NoError(t, err)
		return plan.ID, plan.Digest
	}
	id, digest := propose("done")
	runPlan(t, host, id, digest)
	n.DonePlan = id
	n.WaitingPlan, n.WaitingDigest = propose("waiting")
}

func (l line) must(response harness.Response) harness.Response {
	require.Less(l.t, response.Status, http.StatusMultipleChoices, "%s", response.Body)
	return response
}

func (n *notes) addLine(l line) {
	n.Grant = l.authorize().redeem(l)
	l.call(leaveMessage("Grüße"))
	l.call(toolCall("request_callback", `{"reason":"An order","callback":"+1 555 0100"}`, `"agent":{"vendor":"acme","name":"Scout"}`))
	l.call(checkAvailability, n.Grant.bearer()...)
	l.call(toolCall("urgent_patch_through", `{"reason":"Denied by the mandate"}`, ""))
	propose := func(day int) string {
		start := time.Now().AddDate(0, 0, day).UTC().Format(time.RFC3339)
		return l.call(toolCall("propose_meeting", fmt.Sprintf(`{"start":%q,"durationMin":30,"topic":"Plans"}`, start), "")).TaskID
	}
	l.must(l.Owner("POST", "/tasks/"+propose(1)+"/approve", ""))
	l.must(l.Owner("POST", "/tasks/"+propose(2)+"/deny", `{"reason":"Away"}`))
	n.WaitingTask = propose(3)
	n.UpgradeCode = harness.Decode[struct{ Code string }](l.t, l.Owner("POST", "/upgrade-codes", `{"callId":"call-1"}`)).Code

	l.must(l.Owner("PUT", "/mandate", `{"request_callback":{"default":"STEP_UP","rules":[{"effect":"ALLOW","when":{"tiers":["verified"]}}]}}`))
	l.must(l.Owner("PUT", "/hours", `{"days":[1,2,3],"start":"08:30","end":"16:00","timeZone":"Europe/Oslo"}`))
	l.must(l.Owner("PUT", "/presence", `{"published":true,"reachable":true}`))
	l.must(l.Owner("PUT", "/retention", `{"taskDays":3650}`))
	l.must(l.Owner("POST", "/keys", `{"id":"acme-1","vendor":"acme","jwk":{"kty":"OKP","crv":"Ed25519","x":"`+
		harness.Decode[struct{ Keys []struct{ X string } }](l.t, l.Do("GET", "/.well-known/playbakk/receipt-key.json", "")).Keys[1].X+`"}}`))
}

// addFeedback writes enough rows to fill the columns, and enough text to be indexed.
func (n *notes) addFeedback(l line) {
	submit := func(body string) { l.must(l.Do("POST", submissionsPath, body, asAdmin...)) }
	for id := 1; id <= 260; id++ {
		submit(report(fmt.Sprint("kept-", id)))
	}
	for _, key := range []string{"twin-1", "twin-2"} {
		submit(`{"kind":"review","key":"` + key + `","summary":"NUL \u0000 and é","machine":"m","model":"o","harness":"h",
			"occurred_at":"2026-12-31T23:59:59.123456Z","context":{"origin":"ci"},"payload":{"n":1.50}}`)
	}
	submit(`{"kind":"note","payload":{"text":"` + strings.Repeat("long ", 450_000) + `"}}`)
	submit(report("not-yet-indexed"))
	l.must(l.Do("PATCH", submissionsPath+"/3", `{"verdict":"fixed","resolution":"Done","ref":"r1","processed_by":"ann"}`, asAdmin...))
	l.must(l.Do("DELETE", submissionsPath+"/4", "", asAdmin...))
	n.SubmitKey = harness.Decode[struct{ Key string }](l.t, l.Owner("POST", "/feedback-keys", `{"scope":"submit","project":"shop"}`)).Key
}

func (n *notes) noteAnswers(l line) {
	for _, route := range strings.Fields("tasks messages meetings mandate presence hours retention grants keys feedback-keys receipts") {
		n.Answers["/api/owner/"+route] = string(l.must(l.Owner("GET", "/"+route, "")).Body)
	}
	for _, path := range []string{
		"/receipts/" + l.chain()[0].ID + "/proof",
		submissionsPath + "?limit=6", submissionsPath + "?q=kept-25", submissionsPath + "?verdict=fixed", submissionsPath + "?redacted=true",
		submissionsPath + "/3", submissionsPath + "/4", submissionsPath + "/261",
		"/api/v1/stats?by=kind,project,category&bucket=day", "/api/v1/stats?q=long+long&by=kind",
	} {
		n.Answers[path] = string(l.must(l.Do("GET", path, "", asAdmin...)).Body)
	}
}
