package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/frontdesktest"
	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/storage/postgres"
)

func TestRotateKeyUnderARunningLineOnPostgreSQL(t *testing.T) {
	dsn, dir := pgtest.DSN(t), t.TempDir()
	t.Setenv("FRONTDESK_DATA", dir)
	store, err := postgres.Open(t.Context(), dsn)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	key, err := keyfile.LoadOrCreate(dir)
	require.NoError(t, err)
	line := frontdesktest.New(t, frontdesk.Config{Store: store, Key: key, Builtins: &agentline.Builtins{}})
	caller := line.Declared("acme")
	message := map[string]string{"text": "hi"}
	first := caller.Call("leave_message", message)

	expectRun(t, 0, "from receipt 2", "rotate-key", "--db", dsn)
	line.Advance(time.Minute)
	caller.Call("leave_message", message)
	expectRun(t, 0, "signed by "+key.String(), "verify", first.Receipts[0].URL)

	var export strings.Builder
	require.NoError(t, line.Desk.Receipts.Export(t.Context(), &export))
	path := filepath.Join(dir, "export.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(export.String()), 0o600))
	expectRun(t, 0, "Intact: 3 receipts", "verify", path)
}
