package mcp

import "github.com/go-json-experiment/json/jsontext"

// Implementation names a client or a server.
type Implementation struct {
	Name    string `json:"name"`
	Title   string `json:"title,omitzero"`
	Version string `json:"version"`
}

// Tool is an entry of tools/list.
type Tool struct {
	Name        string         `json:"name"`
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
	Annotations Annotations    `json:"annotations"`
}

// Annotations are hints about what a tool does.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// Call is a tools/call request.
type Call struct {
	Revision  Revision
	Name      string
	Arguments jsontext.Value // exactly as sent, or {} if absent or null
	Meta      Meta
}

// Meta is the part of params._meta that frontdesk reads.
type Meta struct {
	Version      Revision       `json:"io.modelcontextprotocol/protocolVersion"`
	Client       Implementation `json:"io.modelcontextprotocol/clientInfo"`
	Capabilities jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`

	// AgentLine's own members.
	Agent       jsontext.Value `json:"agent"`
	UpgradeCode jsontext.Value `json:"upgradeCode"`
}

// Result is what a tool answers.
type Result struct {
	Text       string
	Structured any // encodes as a JSON object; nil is none
	IsError    bool

	// Document, if set, stands for both Text and Structured. It must be a valid JSON
	// object, and is sent as it is, without being copied.
	Document jsontext.Value
}
