// Package linepath names the paths that several parts of a line must agree on.
package linepath

// The paths, under the line's origin.
const (
	MCP = "/agentline/mcp"
	A2A = "/agentline/a2a"

	Authorize        = "/oauth/authorize"
	Token            = "/oauth/token"
	ResourceMetadata = "/.well-known/oauth-protected-resource"
)
