// Package receipts keeps a line's evidence: a chain of signed statements, each
// naming the hash of the one before it.
//
// To write receipts, [Open] a [Chain] and append to it in the transaction that
// makes the change which the receipt describes.
//
// Checking needs only bytes and the line's public keys. [Verify] checks one
// receipt, [VerifyInclusion] that the line's log holds it, [VerifyConsistency]
// that the log has only grown, and [VerifyExport] a whole chain. A receipt that
// verifies today will verify with every later release.
package receipts

import (
	"github.com/go-json-experiment/json/jsontext"
)

const (
	version  = "playbakk.receipt/0.1"
	idPrefix = "rcpt_"
	idLength = 12
)

// MaxSize is the size in bytes of the largest receipt that is written or read.
const MaxSize = 4 << 20

// Decision is what an owner's mandate says about a request.
type Decision string

// The decisions, from the most permissive to the strictest.
const (
	Allow  Decision = "ALLOW"
	StepUp Decision = "STEP_UP" // held for the owner
	Deny   Decision = "DENY"
)

// Tier is how much is known about who a caller is.
type Tier string

// The tiers of an agent.
const (
	Declared Tier = "declared" // only its own word
	Verified Tier = "verified" // proven with something that the owner granted or trusts
)

// Actor is who made a decision. Its fields, like Counterparty's, are in the order
// in which they are signed.
type Actor struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
}

// ByLine is the line, deciding under the owner's mandate.
func ByLine() Actor { return Actor{Kind: "agent", ID: "frontdesk"} }

// ByOwner is a person, under the identity that the host gave them.
func ByOwner(identity string) Actor { return Actor{Kind: "owner", ID: identity} }

// BySystem is the passing of time, or recovery after a crash.
func BySystem() Actor { return Actor{Kind: "system", ID: "frontdesk"} }

// Counterparty is the agent that a decision was about.
type Counterparty struct {
	ID   string `json:"id"`
	Kind string `json:"kind"` // always "agent"
	Tier Tier   `json:"tier"`
}

// Entry is what a receipt says. It is kept for ever and shown to whoever holds
// the receipt's id, so secrets and personal data go in only as digests.
type Entry struct {
	Actor        Actor          `json:"actor"`
	Counterparty Counterparty   `json:"counterparty,omitzero"`
	Action       string         `json:"action"` // such as "agentline.refund"
	Decision     Decision       `json:"decision"`
	Subject      jsontext.Value `json:"subject,omitzero"` // a JSON object
	Reasons      []string       `json:"reasons"`
}

// Payload is the signed part of a receipt.
type Payload struct {
	Version string  `json:"v"`
	ID      string  `json:"id"`
	At      string  `json:"at"`   // RFC 3339
	Prev    *string `json:"prev"` // the hash of the previous receipt; nil on the first, and after "lost-" at a break
	Entry
}

// Receipt is a payload and its signature.
type Receipt struct {
	Payload   Payload `json:"payload"`
	Signature string  `json:"signature"`
	KeyID     string  `json:"keyId"`
}

// The fixed text of a canonical receipt.
const (
	beforeKeyID     = `{"keyId":"`
	beforePayload   = `","payload":`
	beforeSignature = `,"signature":"`
	afterSignature  = `"}`
)
