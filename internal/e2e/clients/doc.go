// Package clients tests the built command with unmodified MCP, A2A, OAuth and
// HTTP signature clients, and its sign-in and consent pages with a browser.
package clients
