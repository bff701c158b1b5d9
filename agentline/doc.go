// Package agentline decides what agents may do, does it, and records it.
package agentline
