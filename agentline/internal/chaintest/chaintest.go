// Package chaintest gives tests a chain of receipts, and reads it back.
package chaintest

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// New opens a chain in store with a new key.
func New(t testing.TB, store storage.Store) *receipts.Chain {
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	chain, err := receipts.Open(t.Context(), receipts.Config{Store: store, Key: key})
	require.NoError(t, err)
	return chain
}

// History sums up each receipt as "<actor> <action> <decision>: <first reason>".
func History(t testing.TB, chain *receipts.Chain) (lines []string) {
	var export bytes.Buffer
	require.NoError(t, chain.Export(t.Context(), &export))
	for line := range bytes.Lines(export.Bytes()) {
		var receipt receipts.Receipt
		require.NoError(t, json.Unmarshal(line, &receipt))
		p := receipt.Payload
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", p.Actor.ID, p.Action, p.Decision, p.Reasons[0]))
	}
	return lines
}
