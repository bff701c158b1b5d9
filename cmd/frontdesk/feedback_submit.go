package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/textfile"
)

type feedbackSubmitCmd struct {
	inboxFlags  `embed:""`
	reportFlags `embed:""`
	Stdin       bool `env:"-" help:"Read the whole report from standard input, as a JSON object."`
}

// reportFlags encode as a submission's body.
type reportFlags struct {
	Kind    string            `json:"kind,omitzero" arg:"" optional:"" help:"The kind of report (default: friction, or what --stdin gives)."`
	Summary prose             `json:"summary,omitzero" env:"-" help:"The problem in one line."`
	Payload frictionFlags     `json:"payload,omitzero" embed:""`
	Model   string            `json:"model,omitzero" help:"The model that reports."`
	Project string            `json:"project,omitzero" help:"What was being worked on."`
	Harness string            `json:"harness,omitzero" help:"The program that runs the model."`
	Machine string            `json:"machine,omitzero" help:"Where it ran (default: this host's name, or what --stdin gives)."`
	Key     string            `json:"key,omitzero" env:"-" help:"Any unique text; a report is stored once for each key."`
	Context map[string]string `json:"context,omitempty" env:"-" mapsep:"none" placeholder:"NAME=VALUE" help:"A circumstance, such as git_commit=1a2b3c4. Repeatable."`
}

type frictionFlags struct {
	Category     string `json:"category,omitzero" env:"-" help:"documentation, tooling, config, environment or process."`
	Details      prose  `json:"details,omitzero" env:"-" help:"What was expected and what happened."`
	SuggestedFix prose  `json:"suggested_fix,omitzero" env:"-" help:"What would spare the next agent."`
	FixStatus    string `json:"fix_status,omitzero" env:"-" help:"none, proposed or applied."`
	FixRef       string `json:"fix_ref,omitzero" env:"-" help:"Where the fix is."`
	Severity     string `json:"severity,omitzero" env:"-" help:"low, medium or high."`
}

// prose is a flag's text that may begin with a hyphen, as a list or a sentence
// about an option does. A lone word that does is still taken for the next flag.
type prose string

// Decode implements kong.MapperValue.
func (p *prose) Decode(line *kong.DecodeContext) error {
	if next := line.Scan.Peek(); next.IsEOL() || !strings.ContainsFunc(next.String(), unicode.IsSpace) {
		return line.Scan.PopValueInto("string", p)
	}
	*p = prose(line.Scan.Pop().String())
	return nil
}

// submitOutcome is the last line of output, for an agent to read.
type submitOutcome struct {
	Outcome string `json:"outcome"` // new, duplicate or failed
	ID      int64  `json:"id,omitzero"`
	UID     string `json:"uid,omitzero"`
	Message string `json:"message,omitzero"`
}

func (c *feedbackSubmitCmd) Run(ctx context.Context, std streams) error {
	submitted, err := c.submit(ctx, std.in)
	outcome := submitOutcome{Outcome: "duplicate", ID: submitted.Submission.ID, UID: submitted.Submission.UID}
	if err = harmless(err); err != nil {
		outcome = submitOutcome{Outcome: "failed", Message: err.Error()}
	} else if submitted.Created {
		outcome.Outcome = "new"
	}
	printWarnings(std.err, submitted.Warnings)
	return errors.Join(err, printJSONLine(std.out, outcome))
}

func (c *feedbackSubmitCmd) submit(ctx context.Context, in io.Reader) (feedback.Submitted, error) {
	report, err := c.report(in)
	if err != nil {
		return feedback.Submitted{}, err
	}
	client, err := c.client()
	if err != nil {
		return feedback.Submitted{}, err
	}
	return client.Submit(ctx, report)
}

func (c *feedbackSubmitCmd) report(in io.Reader) ([]byte, error) {
	flags := c.reportFlags
	if !c.Stdin {
		if flags.Summary == "" {
			return nil, errors.New("give a --summary, or the whole report as JSON with --stdin")
		}
		host, _ := os.Hostname() // the server warns of a missing machine
		flags.Kind, flags.Machine = cmp.Or(flags.Kind, "friction"), cmp.Or(flags.Machine, host)
		return json.Marshal(flags, jsontext.AllowInvalidUTF8(true))
	}
	if flags.Payload != (frictionFlags{}) || len(flags.Context) > 0 {
		return nil, errors.New("with --stdin, the payload and the context belong in the JSON")
	}
	report, err := io.ReadAll(io.LimitReader(textfile.UTF8(in), feedback.MaxBodyBytes+1))
	if err != nil {
		return nil, err
	}
	return withDefaults(report, flags)
}

// withDefaults adds the flags that the report has no member for, and leaves its
// own bytes alone. What is no object goes as it is, for the server to explain.
func withDefaults(report []byte, flags reportFlags) ([]byte, error) {
	var sent, defaults map[string]jsontext.Value
	if json.Unmarshal(report, &sent, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil || sent == nil {
		return report, nil
	}
	encoded, err := json.Marshal(flags, jsontext.AllowInvalidUTF8(true))
	if err = cmp.Or(err, json.Unmarshal(encoded, &defaults)); err != nil {
		return nil, err
	}
	merged := []byte("{")
	for name, value := range defaults {
		if sent[name] == nil {
			merged = fmt.Appendf(merged, "%q:%s,", name, value)
		}
	}
	if len(sent) == 0 {
		merged = bytes.TrimSuffix(merged, []byte(","))
	}
	_, members, _ := bytes.Cut(report, []byte("{"))
	return append(merged, members...), nil
}
