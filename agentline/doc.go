// Package agentline decides what agents may do, does it, and records it.
//
// Start with [NewSkill], which turns a Go function into something an agent can
// ask for, and [New], which makes a [Line] of such skills. Every request goes
// through [Line.Call]: the owner's [Mandate] allows it, denies it, or holds it
// as a waiting [Task] for [Line.Approve] or [Line.Deny]. Each of those steps
// commits together with a signed receipt. [Line.Run] does the background work.
//
// The package has no transport. adapters/linehttp serves a Line over MCP and
// A2A, and the root package wires the two together.
package agentline
