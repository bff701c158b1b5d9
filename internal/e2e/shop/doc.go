// Package shop tests examples/shop as a process of its own, with a real browser and a real MCP client.
// Set FRONTDESK_SCREENSHOTS to a folder to keep a picture of each state.
package shop
