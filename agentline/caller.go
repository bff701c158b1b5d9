package agentline

import (
	"cmp"
	"strings"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Tier is how much is known about who a caller is.
type Tier = receipts.Tier

// The tiers of a caller.
const (
	Declared = receipts.Declared
	Verified = receipts.Verified
)

// Caller is the agent behind a request: what is proven about it, and what it
// only claims.
type Caller struct {
	// Identity is the zero value for an anonymous caller.
	Identity Identity `json:"identity,omitzero"`
	Claims   Claims   `json:"claims,omitzero"`

	// Address is where the request came from: an IPv4 address or an IPv6 /64.
	Address string `json:"address,omitzero"`
}

// Identity is what a caller has proven.
type Identity struct {
	// ID is "oauth:<client_id>", a trusted key's id, or "host:<subject>".
	ID     string `json:"id"`
	Name   string `json:"name,omitzero"`
	Vendor string `json:"vendor,omitzero"` // as the owner or the host recorded it

	// Credential names the grant or key behind the identity, so that an approval
	// can tell whether it still stands. It is empty if there is nothing to revoke.
	Credential string `json:"credential,omitzero"`
}

// Claims is what a caller says about itself. None of it is checked.
type Claims struct {
	Vendor     string `json:"vendor,omitzero"`
	Name       string `json:"name,omitzero"`
	OnBehalfOf string `json:"onBehalfOf,omitzero"`
}

// Credentials tells whether the grant or key behind an identity still stands.
// It is asked inside a transaction that holds [receipts.Lock], and reads only r.
type Credentials interface {
	Standing(r storage.Reader, identity Identity) (bool, error)
}

// Tier is [Verified] for a caller with an identity, and otherwise [Declared].
func (c Caller) Tier() Tier {
	if c.Identity.ID != "" {
		return Verified
	}
	return Declared
}

// Label is the caller's proven id, or else the name that it claims.
func (c Caller) Label() string {
	claimed := strings.Trim(c.Claims.Vendor+"/"+c.Claims.Name, "/")
	return cmp.Or(c.Identity.ID, claimed, "anonymous")
}

// quota names whom limits count a request against.
func (c Caller) quota() string {
	if c.Tier() == Verified {
		return "identity " + c.Identity.ID
	}
	return "address " + c.Address
}

// DisplayName is what to call the caller in front of a person.
func (c Caller) DisplayName() string { return cmp.Or(c.Identity.Name, c.Label()) }
