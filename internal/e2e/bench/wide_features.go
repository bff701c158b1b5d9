package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/waypoint"
)

// one is a single unit of work.
func one[T any](_ T, err error) (float64, error) { return 1, err }

// thousands counts an answer's lines.
func thousands(answer []byte, err error) (float64, error) {
	return float64(bytes.Count(answer, []byte("\n"))) / 1000, err
}

func rpc(method, params string) []byte {
	return []byte(`{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`)
}

func (s *site) features() []feature {
	const mcp, a2a, delivered = "/agentline/mcp", "/agentline/a2a", `"delivered":true`
	message := agentline.Request{Skill: agentline.LeaveMessage, Args: []byte(`{"text":"Hello"}`)}
	task, _ := s.Line.Call(s.ctx, message) // the first feature reports a failure
	bearer, prose := []string{"Authorization", "Bearer " + s.token}, strings.Join(s.text.words[:6000], " ")
	export := filepath.Join(s.dir, "export.jsonl")
	var exported float64

	return []feature{
		{"Go: a call", func() (float64, error) { return one(s.Line.Call(s.ctx, message)) }},
		{"MCP: a call", func() (float64, error) { return one(s.send(delivered, "POST", mcp, s.text.call(s.next()))) }},
		{"MCP: with a token", func() (float64, error) { return one(s.send(delivered, "POST", mcp, s.text.call(s.next()), bearer...)) }},
		{"MCP: signed", func() (float64, error) { return one(s.signedCall(delivered, mcp)) }},
		{"MCP: a host's skill, 40 KB of arguments", func() (float64, error) {
			return one(s.send(`"completed"`, "POST", mcp, rpc("tools/call", fmt.Sprintf(`{"name":"echo","arguments":{"text":%.40000q}}`, prose)), bearer...))
		}},
		{"A2A: a message", func() (float64, error) {
			return one(s.send(delivered, "POST", a2a, rpc("SendMessage", fmt.Sprintf(`{"message":{"messageId":"%d","role":"ROLE_USER","parts":[{"text":"Hello"}]}}`, s.next()))))
		}},
		{"A2A: get a task", func() (float64, error) {
			return one(s.send(delivered, "POST", a2a, rpc("tasks/get", `{"id":"`+task.ID+`"}`)))
		}},
		{"REST: hold, approve and run a skill", func() (float64, error) {
			held, err := s.Line.Call(s.ctx, agentline.Request{Skill: "echo", Args: message.Args})
			_, approveErr := s.send(`"completed"`, "POST", "/api/owner/tasks/"+held.ID+"/approve", nil)
			return 1, errors.Join(err, approveErr)
		}},
		{"REST: list 50 tasks", func() (float64, error) { return one(s.send("nextCursor", "GET", "/api/owner/tasks", nil)) }},
		{"REST: an inclusion proof", func() (float64, error) { return one(s.send("", "GET", "/receipts/"+task.Receipts[0]+"/proof", nil)) }},
		{"REST: export, per 1,000 receipts", func() (float64, error) {
			chain, err := s.send(task.Receipts[0], "GET", "/api/owner/receipts", nil)
			exported, err = thousands(chain, errors.Join(err, os.WriteFile(export, chain, 0o600)))
			return exported, err
		}},
		{"Command: `verify`, per 1,000 receipts", func() (float64, error) { return exported, s.run("verify", "--jwks", s.config.Origin, export) }},
		{"Command: `call`", func() (float64, error) {
			return 1, s.run("call", s.config.Origin, agentline.LeaveMessage, string(message.Args))
		}},

		{"Go: a report", func() (float64, error) { return one(s.Feedback.Submit(s.ctx, s.text.submission(s.next()))) }},
		{"REST: a report", func() (float64, error) {
			return one(s.send(`"uid"`, "POST", "/api/v1/submissions", s.text.submission(s.next())))
		}},
		{"REST: a report of 40 KB", func() (float64, error) {
			return one(s.send(`"uid"`, "POST", "/api/v1/submissions", fmt.Appendf(nil, `{"summary":"%d","details":%.40000q}`, s.next(), prose)))
		}},
		{"MCP: a report", func() (float64, error) {
			return one(s.send(`"isError":false`, "POST", "/mcp", rpc("tools/call", `{"name":"submit_feedback","arguments":`+string(s.text.submission(s.next()))+`}`)))
		}},
		{"REST: import 100 reports", func() (float64, error) {
			first := int(s.serial.Add(100)) + roundStride
			return one(s.send(`"imported":100`, "POST", "/api/v1/import", s.text.export(first-99, first, 2*roundStride)))
		}},
		{"REST: export, per 1,000 reports", func() (float64, error) { return thousands(s.send("export_complete", "GET", "/api/v1/export", nil)) }},
		{"Console: activity", func() (float64, error) { return one(s.send("/console/tasks/task_", "GET", "/console/tasks", nil)) }},
		{"Console: feedback", func() (float64, error) { return one(s.send("reports", "GET", "/console/feedback", nil)) }},

		{"Go: a plan of 3 steps, per step", func() (float64, error) { return 3, s.runPlan(3) }},
		{"Go: a plan of 100 steps, per step", func() (float64, error) { return 100, s.runPlan(100) }},
		{"Go: propose a plan and cancel it", func() (float64, error) {
			plan, err := s.propose(3)
			_, cancelErr := s.Waypoint.Cancel(s.ctx, "owner", plan.ID)
			return 1, errors.Join(err, cancelErr)
		}},
		{"Go: open the store and start a desk", func() (float64, error) { return 1, s.startAnother() }},
	}
}

func (s *site) signedCall(want, path string) ([]byte, error) {
	body, created := s.text.call(s.next()), fmt.Sprint(time.Now().Unix())
	signature := base64.RawURLEncoding.EncodeToString(ed25519.Sign(s.operator, []byte(created+"."+string(body))))
	return s.send(want, "POST", path, body, "Signature-Agent", "operator", "Signature-Created", created, "Signature", signature)
}

func (s *site) run(args ...string) error {
	command := exec.Command(s.command, args...)
	command.Env = append(os.Environ(), "FRONTDESK_DATA="+s.dir)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (s *site) propose(steps int) (waypoint.Report, error) {
	var proposal waypoint.Proposal
	for row := range steps {
		proposal.Changes = append(proposal.Changes, waypoint.Change{Operation: "reprice", Rows: []string{fmt.Sprint(row)}, Values: waypoint.Values{"price": []byte("2")}})
	}
	return s.Waypoint.Propose(s.ctx, "user", fmt.Sprint(s.next()), proposal)
}

func (s *site) runPlan(steps int) error {
	plan, proposeErr := s.propose(steps)
	_, confirmErr := s.Waypoint.Confirm(s.ctx, "owner", plan.ID, plan.Digest)
	sweepErr := s.Waypoint.Sweep(s.ctx)
	plan, err := s.Waypoint.Report(s.ctx, plan.ID)
	if err == nil && plan.State != waypoint.Completed {
		err = fmt.Errorf("the plan is %s", plan.State)
	}
	return errors.Join(proposeErr, confirmErr, sweepErr, err)
}

func (s *site) startAnother() error {
	store, shut, err := s.open()
	if err != nil {
		return err
	}
	config := s.config
	config.Store = store
	_, err = frontdesk.New(config)
	return errors.Join(err, shut())
}
