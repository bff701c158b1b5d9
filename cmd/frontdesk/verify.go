package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/internal/textfile"
	"github.com/frontdesk/frontdesk/receipts"
)

// maxSmallMiB bounds a key set, a checkpoint or a call's arguments.
const maxSmallMiB = 4

type verifyCmd struct {
	Source string `arg:"" name:"export-file|receipt-url" help:"An export from GET /api/owner/receipts (- is standard input), or a receipt's URL."`

	JWKS        string   `name:"jwks" placeholder:"FILE|URL" help:"The line's public keys (default: those in the data directory for an export, and the line's own for a URL)."`
	Checkpoint  string   `placeholder:"FILE" help:"A checkpoint saved from GET /receipts/checkpoint, to catch a shortened or forked chain."`
	AcceptBreak []string `placeholder:"KEY-ID" help:"A key that you know to have replaced a lost one."`
	dataFlag    `embed:""`
}

func (c *verifyCmd) Run(ctx context.Context, std streams) error {
	keys, err := c.givenKeys(ctx)
	if err != nil {
		return fmt.Errorf("--jwks: %w", err)
	}
	var checkpoint []byte
	if c.Checkpoint != "" {
		if checkpoint, err = readSmallFile(c.Checkpoint); err != nil {
			return fmt.Errorf("--checkpoint: %w", err)
		}
	}
	if isURL(c.Source) {
		err = c.verifyReceipt(ctx, std, keys, string(checkpoint))
	} else {
		err = c.verifyExport(ctx, std, keys, string(checkpoint))
	}
	if errors.Is(err, receipts.ErrBreak) {
		err = fmt.Errorf("%w\nIf the line's owner confirms the new key's id, pass it as --accept-break", err)
	}
	return err
}

func isURL(text string) bool {
	text = strings.ToLower(text)
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// givenKeys is empty without --jwks.
func (c *verifyCmd) givenKeys(ctx context.Context) (keys receipts.JWKS, err error) {
	switch {
	case c.JWKS == "":
		return keys, nil
	case isURL(c.JWKS):
		keys, err = lineclient.FetchKeys(ctx, c.JWKS, lineclient.Config{})
	default:
		var text []byte
		if text, err = readSmallFile(c.JWKS); err != nil {
			return keys, err
		}
		if err := json.Unmarshal(text, &keys); err != nil {
			return keys, fmt.Errorf("%s is not a key set in JSON: %w", c.JWKS, err)
		}
	}
	if err == nil && len(keys.Keys) == 0 {
		err = errors.New(`it holds no keys; a key set is {"keys":[…]}, as at /.well-known/playbakk/receipt-key.json`)
	}
	return keys, err
}

func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readSmall(file, path)
}

func readSmall(r io.Reader, name string) ([]byte, error) {
	text, err := textfile.Read(r, maxSmallMiB)
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", name, err)
	case len(text) == 0:
		err = fmt.Errorf("%s is empty", name)
	}
	return text, err
}

func reportHandover(out io.Writer, h receipts.Handover) {
	format := "Rotation at receipt %d: %s handed over to %s.\n"
	if h.Lost {
		format = "BREAK at receipt %d: %s was declared lost, and %s took over without its signature.\n"
	}
	fmt.Fprintf(out, format, h.Position+1, h.From.KeyID, h.To.KeyID)
}
