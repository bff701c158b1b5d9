package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/internal/safetext"
	"github.com/frontdesk/frontdesk/receipts"
)

func (c *verifyCmd) verifyReceipt(ctx context.Context, std streams, keys receipts.JWKS, checkpoint string) error {
	address, err := url.Parse(c.Source)
	if err != nil {
		return err
	}
	id, found := strings.CutPrefix(strings.TrimSuffix(address.Path, "/"), "/receipts/")
	if !found || strings.Contains(id, "/") {
		return errors.New("a receipt's URL looks like https://shop.example/receipts/rcpt_…; to check an export, save it to a file first")
	}
	pin := lineclient.Pin{Checkpoint: checkpoint}
	if len(keys.Keys) > 0 {
		if pin.KeyID = keys.Keys[0].KeyID; pin.KeyID == "" {
			return errors.New("--jwks: its first key has no kid")
		}
	}
	line, err := lineclient.Dial(ctx, c.Source, lineclient.Config{Pin: pin})
	for _, pin.KeyID = range c.AcceptBreak {
		if errors.Is(err, receipts.ErrBreak) {
			line, err = lineclient.Dial(ctx, c.Source, lineclient.Config{Pin: pin})
		}
	}
	if err != nil {
		return err
	}
	receipt, err := line.Receipt(ctx, id)
	if err != nil {
		return err
	}
	breaks, err := line.Keys().Breaks()
	if err != nil {
		return err
	}

	verdict := "Intact"
	if slices.ContainsFunc(breaks, func(h receipts.Handover) bool { return !slices.Contains(c.AcceptBreak, h.To.KeyID) }) {
		verdict, err = "Not intact, because of a break. Otherwise", receipts.ErrBreak
	}
	p := receipt.Payload
	fmt.Fprintln(std.out, safetext.Line(fmt.Sprintf("%s: %s for %s at %s, signed by %s.", verdict, p.Decision, p.Action, p.At, receipt.KeyID)))
	for _, handover := range breaks {
		reportHandover(std.out, handover)
	}
	switch {
	case receipt.Proof == nil:
		fmt.Fprintln(std.out, "Completeness was not checked: the line publishes no checkpoints.")
	case checkpoint == "":
		fmt.Fprintf(std.out, "It is receipt %d of the line's log. Completeness was not checked: without --checkpoint, a fork would go unnoticed.\n", receipt.Proof.Position+1)
	default:
		fmt.Fprintf(std.out, "It is receipt %d of the line's log, which has only grown since the checkpoint.\n", receipt.Proof.Position+1)
	}
	if c.JWKS == "" {
		fmt.Fprintf(std.out, "The keys came from %s itself; pass --jwks to hold it to keys that you saved.\n", line.Origin())
	}
	return err
}
