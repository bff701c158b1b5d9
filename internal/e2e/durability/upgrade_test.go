package durability

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/move"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/sqlite"
	"github.com/frontdesk/frontdesk/waypoint"
)

const (
	keptOrigin = "https://kept.example"
	notesFile  = "notes.json"
)

// notes lie beside a kept database, and say what must still be true of it.
type notes struct {
	MadeAt  time.Time
	Answers map[string]string // by the path that was read

	Grant                                grant
	WaitingTask, UpgradeCode, SubmitKey  string
	DonePlan, WaitingPlan, WaitingDigest string
}

// Each archive is the data folder of an earlier version. Never change one that
// was released; TestKeep makes another.
func TestEarlierDatabasesOpenWhole(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		t.Run(filepath.Base(archive)+" on SQLite", func(t *testing.T) {
			dir := unpack(t, archive)
			store, err := sqlite.Open(t.Context(), filepath.Join(dir, "frontdesk.db"))
			require.NoError(t, err)
			defer store.Close()
			checkKept(t, dir, store)
		})
		t.Run(filepath.Base(archive)+" moved to PostgreSQL", func(t *testing.T) {
			dir := unpack(t, archive)
			store, err := postgres.Open(t.Context(), pgtest.DSN(t))
			require.NoError(t, err)
			defer store.Close()
			_, err = move.ToPostgres(t.Context(), filepath.Join(dir, "frontdesk.db"), store)
			require.NoError(t, err)
			checkKept(t, dir, store)
		})
	}
}

func unpack(t *testing.T, archive string) (dir string) {
	files, err := zip.OpenReader(archive)
	require.NoError(t, err)
	defer files.Close()
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	for _, file := range files.File {
		require.NoError(t, os.Chmod(filepath.Join(dir, file.Name), 0o600))
	}
	return dir
}

// openDesk is what `frontdesk serve` wires, and a Waypoint host, on a stopped clock.
func openDesk(t *testing.T, dir string, store storage.Store, now time.Time) *frontdesk.Desk {
	key, err := keyfile.LoadOrCreate(dir)
	require.NoError(t, err)
	desk, err := frontdesk.New(frontdesk.Config{
		Store: store, Key: key, Origin: keptOrigin, Now: func() time.Time { return now },
		Owner:    func(*http.Request) (string, bool) { return "owner", true },
		Builtins: &agentline.Builtins{}, Feedback: &frontdesk.FeedbackConfig{AdminKey: feedbackKey},
		Waypoint: &frontdesk.WaypointConfig{Host: waypoint.Config{
			Manifest: []waypoint.Operation{{
				ID: "products.update", Title: "Update product", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/products/{id}",
				Resource: "products", Fields: map[string]waypoint.Tier{"price": waypoint.Low}, Permission: "write", Undo: waypoint.UndoCompareAndSet,
			}},
			Permit: func(context.Context, string, string) (bool, error) { return true, nil },
			Rows: func(context.Context, string, string, []string) (waypoint.Rows, error) {
				return waypoint.Rows{Values: map[string]waypoint.Values{"tea": {"price": waypoint.Value(4)}}, Versions: map[string]string{"tea": `"7"`}}, nil
			},
			Send: func(context.Context, string, waypoint.Request) (waypoint.Response, error) {
				return waypoint.Response{Status: http.StatusOK}, nil
			},
		}},
	})
	require.NoError(t, err)
	return desk
}

func runPlan(t *testing.T, host *waypoint.Host, id, digest string) {
	_, err := host.Confirm(t.Context(), "ann", id, digest)
	require.NoError(t, err)
	require.NoError(t, host.Sweep(t.Context()))
	requirePlanDone(t, host, id)
}

func requirePlanDone(t *testing.T, host *waypoint.Host, id string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	plan, err := host.Wait(ctx, id)
	require.NoError(t, err)
	require.Equal(t, "completed done", fmt.Sprintf("%s %s", plan.State, plan.Steps[0].Truth))
}

// checkKept sets the clock back to when the database was made, so that nothing in it has expired.
func checkKept(t *testing.T, dir string, store storage.Store) {
	text, err := os.ReadFile(filepath.Join(dir, notesFile))
	require.NoError(t, err)
	kept := decode[notes](t, text)
	desk, mux := openDesk(t, dir, store, kept.MadeAt), http.NewServeMux()
	require.NoError(t, desk.Mount(mux))
	do := func(method, path, body string, headers ...string) string {
		request, response := httptest.NewRequest(method, keptOrigin+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		for header := range slices.Chunk(headers, 2) {
			request.Header.Set(header[0], header[1])
		}
		mux.ServeHTTP(response, request)
		require.Less(t, response.Code, http.StatusMultipleChoices, "%s: %s", path, response.Body)
		return response.Body.String()
	}

	for path, then := range kept.Answers {
		assertIncludes(t, path, values(t, then), values(t, do("GET", path, "", asAdmin...)))
	}
	requirePlanDone(t, desk.Waypoint, kept.DonePlan)

	// What was under way goes on.
	assert.Contains(t, do("POST", mcpPath, checkAvailability, kept.Grant.bearer()...), `"completed"`)
	assert.Contains(t, do("POST", tokenPath, kept.Grant.refreshForm(), asForm...), "access_token")
	assert.Contains(t, do("POST", "/api/owner/tasks/"+kept.WaitingTask+"/approve", ""), `"completed"`)
	assert.Contains(t, do("POST", mcpPath, toolCall("leave_message", `{"text":"later"}`, `"upgradeCode":"`+kept.UpgradeCode+`"`)), `"completed"`)
	assert.Contains(t, do("POST", submissionsPath, report("kept-7"), asAdmin...), `"id":7,`, "a key is still a replay")
	assert.Contains(t, do("POST", submissionsPath, report("later"), "Authorization", "Bearer "+kept.SubmitKey), `"later"`)
	runPlan(t, desk.Waypoint, kept.WaitingPlan, kept.WaitingDigest)

	keys := decode[receipts.JWKS](t, []byte(do("GET", "/.well-known/playbakk/receipt-key.json", "")))
	_, err = receipts.VerifyExport(t.Context(), strings.NewReader(do("GET", "/api/owner/receipts", "")), receipts.ExportCheck{Keys: keys})
	assert.NoError(t, err)
}

// values parses an answer that has one JSON value on each line.
func values(t *testing.T, answer string) (all []any) {
	for text := range bytes.Lines([]byte(answer)) {
		all = append(all, decode[any](t, text))
	}
	return all
}

// assertIncludes lets a later version add members to an object, and change nothing else.
func assertIncludes(t *testing.T, where string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		members, _ := now.(map[string]any)
		for name, value := range then {
			assertIncludes(t, where+" "+name, value, members[name])
		}
	case []any:
		if items, _ := now.([]any); assert.Len(t, items, len(then), where) {
			for i := range then {
				assertIncludes(t, fmt.Sprint(where, " ", i), then[i], items[i])
			}
		}
	default:
		assert.Equal(t, then, now, where)
	}
}
