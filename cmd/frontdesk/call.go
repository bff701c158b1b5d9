package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/safetext"
	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/receipts"
)

type callCmd struct {
	Line  string `arg:"" name:"line-url" help:"The line, such as https://shop.example."`
	Skill string `arg:"" help:"A skill from its manifest, such as leave_message."`
	Args  string `arg:"" name:"json" optional:"" default:"{}" help:"The skill's arguments (- is standard input)."`

	NoWait bool   `help:"Do not wait for the owner's decision."`
	Task   string `env:"-" placeholder:"ID" help:"Take up the task that this same call began earlier, instead of sending it again."`

	AgentVendor string `placeholder:"TEXT" help:"The vendor to declare."`
	AgentName   string `placeholder:"TEXT" default:"frontdesk call" help:"The name to declare."`
	OnBehalfOf  string `placeholder:"TEXT" help:"Whom the call is for."`
	UpgradeCode string `env:"-" placeholder:"CODE" help:"Bind the task to a voice call."`

	SignIn     bool   `env:"-" xor:"identity" help:"Ask the line's owner for an OAuth grant, and keep it for later calls."`
	SigningKey string `xor:"identity" placeholder:"FILE" help:"Sign with this Ed25519 key in PEM, which the line's owner trusts."`
	Pin        string `placeholder:"KEY-ID" help:"Hold the line to this key, instead of the key and checkpoint remembered from earlier calls."`
	dataFlag   `embed:""`
}

func (c *callCmd) Run(ctx context.Context, std streams) (err error) {
	args := jsontext.Value(c.Args)
	if c.Args == "-" {
		if args, err = readSmall(std.in, "standard input"); err != nil {
			return err
		}
	}
	if err := strictjson.Check(args, agentline.MaxArgsDepth); err != nil {
		return fmt.Errorf("the arguments: %w", err)
	}
	dir, err := c.dir()
	if err != nil {
		return err
	}
	known, err := knownLineAt(dir, c.Line)
	if err != nil {
		return err
	}
	line, err := c.dial(ctx, known, std.err)
	if err != nil {
		return err
	}

	task, err := c.call(ctx, line, args, std.err)
	if errors.Is(err, lineclient.ErrSignedOut) {
		err = fmt.Errorf("%w\nUse --sign-in again, or delete %s to call anonymously", err, known.sessionPath)
	}
	if err != nil && task.ID != "" {
		err = fmt.Errorf("%w\nThe line took the request. To follow it without sending it twice, add --task %.40q", err, task.ID)
	}
	if err == nil {
		err = c.report(std, task)
	}
	if saveErr := known.savePin(ctx, line); errors.Is(saveErr, receipts.ErrFork) {
		err = errors.Join(err, saveErr)
	} else if saveErr != nil { // the call was made, so this must not look like its failure
		fmt.Fprintln(std.err, "The line's latest checkpoint was not kept:", saveErr)
	}
	return err
}

func (c *callCmd) dial(ctx context.Context, known *knownLine, notes io.Writer) (*lineclient.Client, error) {
	config, err := known.config()
	if err != nil {
		return nil, err
	}
	config.Agent = agentline.Claims{Vendor: c.AgentVendor, Name: c.AgentName, OnBehalfOf: c.OnBehalfOf}
	if c.Pin != "" {
		config.Pin = lineclient.Pin{KeyID: c.Pin}
	}
	if c.SigningKey != "" {
		key, err := keyfile.LoadFile(c.SigningKey)
		if err != nil {
			return nil, err
		}
		config.Signer, config.Session = &lineclient.Signer{Key: key}, lineclient.Session{}
	}

	line, err := lineclient.Dial(ctx, c.Line, config)
	for _, changed := range []error{receipts.ErrUnknownKey, receipts.ErrBreak, receipts.ErrShortened, receipts.ErrFork} {
		if errors.Is(err, changed) && c.Pin == "" {
			return nil, fmt.Errorf("%w\nNothing was sent: this is not the line that %s remembers. If you know why, pass its current key's id as --pin", err, known.pinPath)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := known.savePin(ctx, line); err != nil {
		return nil, err
	}
	if config.Pin.KeyID == "" {
		fmt.Fprintf(notes, "First call to %s: pinned its key %s.\n", line.Origin(), line.Pin().KeyID)
	}
	breaks, err := line.Keys().Breaks()
	for _, handover := range breaks {
		reportHandover(notes, handover)
	}
	if err == nil && c.SignIn {
		err = signIn(ctx, line, notes)
	}
	return line, err
}

func (c *callCmd) call(ctx context.Context, line *lineclient.Client, args jsontext.Value, notes io.Writer) (task lineclient.Task, err error) {
	if c.Task != "" {
		if task, err = line.Refresh(ctx, lineclient.Task{ID: c.Task, Skill: c.Skill, Args: args}); err != nil {
			return lineclient.Task{}, err
		}
	} else if task, err = line.Send(ctx, lineclient.Request{Skill: c.Skill, Args: args, UpgradeCode: c.UpgradeCode}); err != nil {
		return task, err
	}
	if c.SigningKey != "" && task.Tier != agentline.Verified {
		fmt.Fprintln(notes, "The line's owner does not trust the signing key, so the call counted as anonymous.")
	}
	if task.Ended() || c.NoWait {
		return task, nil
	}
	awaited := "the skill to finish"
	if task.State == agentline.Waiting {
		awaited = "the owner to decide"
	}
	fmt.Fprintf(notes, "Waiting for %s on %s…\n", awaited, safetext.Line(task.ID))
	return line.Wait(ctx, task)
}

// report prints the task, and fails unless it completed or is still open.
func (c *callCmd) report(std streams, task lineclient.Task) error {
	printed := struct {
		ID       string             `json:"taskId"`
		State    agentline.State    `json:"state"`
		Decision agentline.Decision `json:"decision"`
		Tier     agentline.Tier     `json:"tier"`
		Result   jsontext.Value     `json:"result,omitzero"`
		Reason   string             `json:"reason,omitzero"`
		ArgsSalt string             `json:"argsSalt,omitzero"`
		Receipts []string           `json:"receipts"`
	}{task.ID, task.State, task.Decision, task.Tier, task.Result, task.Reason, task.ArgsSalt, nil}
	for _, receipt := range task.Receipts {
		printed.Receipts = append(printed.Receipts, receipt.Payload.ID)
		checked := "signed, in the line's log, and about this call"
		if receipt.Proof == nil {
			checked = "signed and about this call; the line publishes no log"
		}
		fmt.Fprintf(std.err, "Verified %s: %s.\n", receipt.URL, checked)
	}
	encoded, err := json.Marshal(printed, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	text := string(encoded)
	if isTerminal(std.out) {
		text = safetext.Visible(text)
	}
	if _, err := fmt.Fprintln(std.out, text); err != nil {
		return err
	}
	if task.Ended() && task.State != agentline.Completed {
		return fmt.Errorf("%s: %s", task.State, task.Reason)
	}
	return nil
}
