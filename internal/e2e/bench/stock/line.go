package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gowebpki/jcs"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type messageArgs struct {
	Text string `json:"text"`
	From string `json:"from,omitempty"`
}

type delivery struct {
	Delivered bool   `json:"delivered"`
	Ref       string `json:"ref"`
}

type outcome struct {
	TaskID   string   `json:"taskId"`
	State    string   `json:"state"`
	Decision string   `json:"decision"`
	Result   delivery `json:"result"`
	Receipts []string `json:"receipts"`
}

func (s server) line() http.Handler {
	_, key, _ := ed25519.GenerateKey(nil)
	tools := mcp.NewServer(&mcp.Implementation{Name: "stock", Version: "1"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "leave_message"}, func(_ context.Context, _ *mcp.CallToolRequest, args messageArgs) (*mcp.CallToolResult, outcome, error) {
		done := outcome{TaskID: newID("task_"), State: "completed", Decision: "ALLOW", Result: delivery{true, newID("msg_")}, Receipts: []string{newID("rcpt_")}}
		return nil, done, s.transact(func(tx *sql.Tx) error { return record(tx, key, args, done) })
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func record(tx *sql.Tx, key ed25519.PrivateKey, args messageArgs, done outcome) error {
	var prev *string
	if err := tx.QueryRow(`SELECT hash FROM receipts ORDER BY seq DESC LIMIT 1`).Scan(&prev); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	at, encode := now(), base64.RawURLEncoding.EncodeToString
	payload := must(jcs.Transform(must(json.Marshal(map[string]any{
		"v": "playbakk.receipt/0.1", "id": done.Receipts[0], "at": at, "prev": prev,
		"actor":        map[string]string{"kind": "agent", "id": "stock"},
		"counterparty": map[string]string{"id": "anonymous", "kind": "agent", "tier": "declared"},
		"action":       "agentline.leave_message", "decision": done.Decision, "reasons": []string{"the mandate's default"},
		"subject": map[string]any{"taskId": done.TaskID, "args": args},
	}))))
	// Already canonical: the members are in order, and so is the payload.
	signed := `{"keyId":"pbk-0123456789abcdef","payload":` + string(payload) + `,"signature":"` + encode(ed25519.Sign(key, payload)) + `"}`
	hash := sha256.Sum256([]byte(signed))

	_, receiptErr := tx.Exec(`INSERT INTO receipts (id, hash, body) VALUES (?, ?, ?)`, done.Receipts[0], encode(hash[:]), signed)
	_, taskErr := tx.Exec(`INSERT INTO tasks VALUES (?, 'leave_message', ?, 'anonymous', ?, ?, ?, ?)`,
		done.TaskID, done.State, string(must(json.Marshal(args))), string(must(json.Marshal(done.Result))), done.Receipts[0], at)
	_, messageErr := tx.Exec(`INSERT INTO messages (id, task, sender, text, created_at) VALUES (?, ?, ?, ?, ?)`, done.Result.Ref, done.TaskID, args.From, args.Text, at)
	return errors.Join(receiptErr, taskErr, messageErr)
}

func newID(prefix string) string { return prefix + rand.Text()[:12] }
