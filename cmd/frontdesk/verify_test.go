package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/frontdesktest"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// expectRun runs the command, and checks its status and some of the words it prints.
func expectRun(t *testing.T, status int, words string, args ...string) (stdout string) {
	t.Helper()
	var out, notes strings.Builder
	got := run(t.Context(), args, streams{strings.NewReader(""), &out, &notes})
	assert.Equal(t, status, got, "%s%s", &out, &notes)
	assert.Contains(t, out.String()+notes.String(), words)
	return out.String()
}

func saveTemp(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestVerifySaysWhatItCanConclude(t *testing.T) {
	t.Chdir("../../receipts/testdata/vectors")
	t.Setenv("FRONTDESK_DATA", t.TempDir())
	for _, c := range []struct {
		status      int
		args, words string
	}{
		{0, "--jwks keys.json chain.jsonl", "Completeness was not checked"},
		{0, "--jwks keys.json chain.jsonl", "Rotation at receipt 4"},
		{0, "--jwks keys.json --checkpoint checkpoint-7.txt chain.jsonl", "Complete as of"},
		{0, "--jwks keys.json --checkpoint checkpoint-3.txt chain.jsonl", "not checked after that"},
		{1, "--jwks keys.json --checkpoint checkpoint-7.txt cut.jsonl", "cut short"},
		{1, "--jwks keys.json --checkpoint checkpoint-7.txt forked.jsonl", "forked"},
		{1, "--jwks keys.json edited.jsonl", `not intact: receipt 2 ("rcpt_`},
		{1, "--jwks keys-lost.json lost-key.jsonl", "BREAK at receipt 4"},
		{1, "chain.jsonl", "nothing was verified"},
		{1, "--jwks consistency.json chain.jsonl", "holds no keys"},
		{1, "--jwks keys.json --checkpoint keys.json chain.jsonl", "a checkpoint is"},
		{1, "--jwks keys.json keys.json", "one whole receipt on each line"},
		{1, "--jwks checkpoint-7.txt chain.jsonl", "is not a key set"},
		{1, "--jwks keys.json repeated-id.jsonl", "the same id"},
		{1, "--jwks keys.json -", "no receipts"},
	} {
		expectRun(t, c.status, c.words, strings.Fields("verify "+c.args)...)
	}
	expectRun(t, 1, "is empty", "verify", "--jwks", "keys.json", "--checkpoint", saveTemp(t, ""), "cut.jsonl")
}

func TestTheLimitOnAKeySetOrCheckpoint(t *testing.T) {
	t.Chdir("../../receipts/testdata/vectors")
	for flag, name := range map[string]string{"--jwks": "keys.json", "--checkpoint": "checkpoint-7.txt"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for over, words := range []string{"Intact", "larger than 4 MiB"} {
			expectRun(t, over, words, "verify", "--jwks", "keys.json", flag, saveTemp(t, string(text)+strings.Repeat(" ", 4<<20+over-len(text))), "chain.jsonl")
		}
	}
}

func TestVerifyAgainstARunningLine(t *testing.T) {
	dir, store := t.TempDir(), memory.New()
	key, err := keyfile.LoadOrCreate(dir)
	require.NoError(t, err)
	line := frontdesktest.New(t, frontdesk.Config{Store: store, Key: key, Builtins: &agentline.Builtins{}})
	caller := line.Declared("acme")
	receipt := caller.Call("leave_message", map[string]string{"text": "hi"}).Receipts[0].URL
	published, err := json.Marshal(caller.Client.Keys())
	require.NoError(t, err)
	keys, checkpoint := saveTemp(t, "\ufeff"+string(published)), saveTemp(t, caller.Client.Pin().Checkpoint)
	export := func() string {
		var text strings.Builder
		require.NoError(t, line.Desk.Receipts.Export(t.Context(), &text))
		return saveTemp(t, text.String())
	}

	expectRun(t, 0, "Intact: 1 receipt,", "verify", "--data", dir, export())
	expectRun(t, 1, "nothing was verified", "verify", "--data", dir, "../../receipts/testdata/vectors/chain.jsonl")
	expectRun(t, 0, "came from "+line.URL+" itself", "verify", receipt)
	expectRun(t, 1, "no such receipt", "verify", line.URL+"/receipts/rcpt_AAAAAAAAAAAA")
	expectRun(t, 1, "never handed over", "verify", "--jwks", "../../receipts/testdata/vectors/keys.json", receipt)

	_, err = keyfile.Rotate(t.Context(), dir, store)
	require.NoError(t, err)
	expectRun(t, 0, "Intact: 2 receipts", "verify", "--jwks", line.URL, export())
	expectRun(t, 0, "has only grown", "verify", "--jwks", keys, "--checkpoint", checkpoint, receipt)

	require.NoError(t, os.RemoveAll(dir))
	lost, err := keyfile.ReplaceLost(t.Context(), dir, store)
	require.NoError(t, err)
	for _, args := range [][]string{{receipt}, {"--jwks", keys, receipt}, {"--jwks", line.URL, export()}} {
		expectRun(t, 1, "has a break", append([]string{"verify"}, args...)...)
		expectRun(t, 0, "BREAK at receipt 3", append([]string{"verify", "--accept-break", lost.To.KeyID}, args...)...)
	}
}

func TestRotateKeyMakesNoLineByMistake(t *testing.T) {
	dir := t.TempDir()
	expectRun(t, 1, "there is no line in", "rotate-key", "--data", dir, "--lost")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
