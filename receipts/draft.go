package receipts

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/ids"
)

// ErrTooLarge means that a receipt is over [MaxSize].
var ErrTooLarge = fmt.Errorf("the receipt is over %d bytes", MaxSize)

// Draft is a receipt that lacks only its place in the chain.
type Draft struct {
	ID                    string
	beforePrev, afterPrev []byte // the canonical payload on either side of prev's value
	prevMark              string // goes before the hash in prev
}

// Prepare does the part of writing a receipt that needs no lock. It refuses a
// subject with a number that RFC 8785 would round.
func (c *Chain) Prepare(entry Entry) (Draft, error) {
	if isHandover(entry.Action) {
		return Draft{}, fmt.Errorf("receipts: the action %s is reserved for changes of key", entry.Action)
	}
	return c.prepare(entry)
}

// sortedPayload has Payload's members in the order of RFC 8785, whose strings
// are also the encoder's. Only the subject is then left to canonicalise.
type sortedPayload struct {
	Action       string         `json:"action"`
	Actor        Actor          `json:"actor"`
	At           string         `json:"at"`
	Counterparty Counterparty   `json:"counterparty,omitzero"`
	Decision     Decision       `json:"decision"`
	ID           string         `json:"id"`
	Prev         *string        `json:"prev"`
	Reasons      []string       `json:"reasons"`
	Subject      jsontext.Value `json:"subject,omitzero"`
	Version      string         `json:"v"`
}

var canonicalSubject = json.JoinOptions(jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true), jsontext.ReorderRawObjects(true))

func (c *Chain) prepare(entry Entry) (Draft, error) {
	const envelope = 512 // more than signing adds
	id := ids.New(c.random, idPrefix, idLength)
	payload, err := json.Marshal(&sortedPayload{
		Version: version, ID: id, At: c.now().UTC().Format("2006-01-02T15:04:05.000Z"),
		Actor: entry.Actor, Counterparty: entry.Counterparty, Action: entry.Action,
		Decision: entry.Decision, Subject: entry.Subject, Reasons: entry.Reasons,
	}, canonicalSubject)
	switch {
	case err != nil:
	case entry.Subject != nil && entry.Subject.Kind() != '{':
		err = errors.New("the subject must be a JSON object")
	case len(payload) > MaxSize-envelope:
		err = ErrTooLarge
	default:
		err = canonical.CheckNumbers(entry.Subject)
	}
	if err != nil {
		return Draft{}, fmt.Errorf("receipts: encoding %s: %w", entry.Action, err)
	}
	// Only strings sort before prev, and no string holds a bare quote.
	const member = `,"prev":`
	value := bytes.Index(payload, []byte(member)) + len(member)
	return Draft{ID: id, beforePrev: payload[:value], afterPrev: payload[value+len("null"):]}, nil
}
