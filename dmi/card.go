package dmi

import (
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/buildinfo"
	"github.com/frontdesk/frontdesk/receipts"
)

const extensionURI = "https://playbakk.com/ext/agentline/v0"

// card is the union of an A2A 1.0 card, the contract's and a 0.3 one. Clients do
// not say which they read when they fetch it, so all get the same.
type card struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
	Provider    struct {
		Organization string `json:"organization"`
		URL          string `json:"url"`
	} `json:"provider"`
	Interfaces   []cardInterface `json:"supportedInterfaces"`
	Capabilities struct {
		Streaming         bool            `json:"streaming"`
		PushNotifications bool            `json:"pushNotifications"`
		Extensions        []cardExtension `json:"extensions"`
	} `json:"capabilities"`
	Schemes      map[string]scheme `json:"securitySchemes"`
	Requirements []requirement     `json:"securityRequirements"`
	InputModes   []string          `json:"defaultInputModes"`
	OutputModes  []string          `json:"defaultOutputModes"`
	Skills       []cardSkill       `json:"skills"`

	olderCard
	Signatures []Signature `json:"signatures,omitzero"`
}

// olderCard has the members that A2A 1.0 does not define.
type olderCard struct {
	ProtocolVersion    string                     `json:"protocolVersion,omitzero"`
	URL                string                     `json:"url,omitzero"`
	PreferredTransport string                     `json:"preferredTransport,omitzero"`
	Security           []map[string][]string      `json:"security,omitzero"`
	Extensions         map[string]extensionParams `json:"extensions,omitzero"`
}

type cardInterface struct {
	URL     string `json:"url"`
	Binding string `json:"protocolBinding"`
	Version string `json:"protocolVersion"`
}

type cardExtension struct {
	URI         string          `json:"uri"`
	Description string          `json:"description"`
	Params      extensionParams `json:"params"`
}

type extensionParams struct {
	MCP        string       `json:"mcp"`
	Manifest   string       `json:"dmi"`
	Upgrade    string       `json:"upgrade"`
	ReceiptKey receipts.JWK `json:"receiptKey"`
	Disclosure string       `json:"disclosure"`
	Identity   string       `json:"identity"`
}

type cardSkill struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	InputModes  []string `json:"inputModes"`
}

// card builds the A2A 1.0 core, and with union set adds what other readers need.
func (p *Publisher) card(union bool) card {
	params := extensionParams{
		MCP: p.url(MCPPath), Manifest: p.url(ManifestPath), Upgrade: upgradeNote,
		ReceiptKey: p.key(), Disclosure: disclosureNote, Identity: p.url(DescriptorPath),
	}
	c := card{
		Name:        p.config.Name,
		Description: `The line of ` + p.config.Name + `. Send a data part {"skill", "args"}; the manifest has each skill's schema and mandate.`,
		Version:     buildinfo.Version,
		Interfaces:  []cardInterface{{URL: p.url(A2APath), Binding: "JSONRPC", Version: "1.0"}},
		InputModes:  []string{"application/json"},
		OutputModes: []string{"application/json", "text/plain"},
	}
	c.Provider.Organization, c.Provider.URL = p.config.Name, p.config.Origin
	c.Capabilities.Extensions = []cardExtension{{URI: extensionURI, Description: "Skills under the owner's mandate, with signed receipts.", Params: params}}
	for _, skill := range p.config.Line.Skills() {
		modes := []string{"application/json"}
		if skill.ID == agentline.LeaveMessage { // which a message of plain text becomes
			modes = append(modes, "text/plain")
			c.InputModes = modes
		}
		c.Skills = append(c.Skills, cardSkill{ID: skill.ID, Name: skill.Title, Description: skill.Description, Tags: []string{"agentline"}, InputModes: modes})
	}
	if union {
		c.olderCard = olderCard{
			ProtocolVersion: "1.0", URL: p.url(A2APath), PreferredTransport: "JSONRPC",
			Security: []map[string][]string{}, Extensions: map[string]extensionParams{extensionURI: params},
		}
	}
	p.addSecurity(&c, union)
	return c
}
