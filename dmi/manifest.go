package dmi

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
)

const manifestVersion = "worldauth.dmi.communications/0.1"

// Manifest says what a line offers, under which mandate, and how to reach it.
type Manifest struct {
	Version      string          `json:"dmi"`
	GeneratedAt  time.Time       `json:"generatedAt"`
	Resource     Resource        `json:"resource"`
	State        State           `json:"state"`
	Capabilities []Capability    `json:"capabilities"`
	Paths        []ExecutionPath `json:"executionPaths"`
	Upgrade      struct {
		Description string `json:"description"`
		Field       string `json:"field"`
	} `json:"upgrade"`
	Evidence struct {
		Receipts   ReceiptScheme `json:"receipts"`
		Disclosure string        `json:"disclosure"`
	} `json:"evidence"`
	Discovery struct {
		WellKnown []string `json:"wellKnown"`
		DNS       string   `json:"dns"`
	} `json:"discovery"`
	Signatures []Signature `json:"signatures,omitzero"`
}

// Resource says whose line it is.
type Resource struct {
	Kind      string `json:"kind"`
	Principal struct {
		Name   string `json:"name"`
		Handle string `json:"handle"`
	} `json:"principal"`
	Line      string `json:"line"` // the origin
	Identity  string `json:"identity"`
	AgentCard string `json:"agentCard"`
	Addresses struct {
		Door      string `json:"door,omitzero"`
		Federated string `json:"federated"`
		Tel       string `json:"tel,omitzero"`
	} `json:"addresses"`
}

// State is the owner's presence. Its last three members appear only if the owner publishes it.
type State struct {
	AsOf                 time.Time `json:"asOf"`
	Evidence             string    `json:"evidence"`
	PreferredForMachines string    `json:"preferredForMachines"`
	AcceptingCalls       *bool     `json:"acceptingCalls,omitzero"`
	OwnerReachableNow    *bool     `json:"ownerReachableNow,omitzero"`
	QuietUntil           time.Time `json:"quietUntil,omitzero"`
}

// Capability is a skill, or voice_call.
type Capability struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Contract    struct {
		Input  jsontext.Value `json:"input,omitzero"`
		Output jsontext.Value `json:"output,omitzero"`
	} `json:"contract,omitzero"`
	Constraints  []string            `json:"constraints,omitzero"`
	Consequences string              `json:"consequences,omitzero"`
	Authority    agentline.Authority `json:"authority,omitzero"`
	Paths        []string            `json:"paths"`
	Outcome      string              `json:"outcome,omitzero"`
	Evidence     string              `json:"evidence,omitzero"`
}

// ExecutionPath is one way to reach the line. A lower rank is preferred.
type ExecutionPath struct {
	Rank     int          `json:"rank"`
	ID       string       `json:"id"`
	Protocol string       `json:"protocol"`
	URL      string       `json:"url"`
	For      string       `json:"for"` // "machines" or "people"
	Auth     []AuthScheme `json:"auth,omitzero"`
	Evidence string       `json:"evidence"`
}

// AuthScheme is one way for a caller to say who it is, and the tier that gives it.
type AuthScheme struct {
	Scheme    string         `json:"scheme"`
	Tier      agentline.Tier `json:"tier"`
	Metadata  string         `json:"metadata,omitzero"`
	Headers   []string       `json:"headers,omitzero"`
	Algorithm string         `json:"alg,omitzero"`
	Note      string         `json:"note,omitzero"`
}

// ReceiptScheme says how to check the line's receipts. Its last three members
// are URLs, or RFC 6570 templates of them.
type ReceiptScheme struct {
	Algorithm        string       `json:"alg"`
	Canonicalization string       `json:"canonicalization"`
	Chained          bool         `json:"chained"`
	KeyID            string       `json:"keyId"`
	Key              receipts.JWK `json:"key"`
	JWKS             string       `json:"jwks"`
	Checkpoint       string       `json:"checkpoint,omitzero"`
	InclusionProof   string       `json:"inclusionProof,omitzero"`
	ConsistencyProof string       `json:"consistencyProof,omitzero"`
}
