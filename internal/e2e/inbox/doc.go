// Package inbox tests the feedback inbox of a running frontdesk serve, with the
// official MCP client and a full JSON Schema validator.
package inbox
