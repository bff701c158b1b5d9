// Package waypoint hosts a chat in which an assistant proposes changes, a person
// confirms them, and exactly the confirmed requests reach the business API.
//
// Start with [New]: give it a store, a manifest of [Operation] values and an
// [Assistant], and call [Host.Run]. Package adapters/waypointhttp serves the
// browser's routes and guards the business API.
//
// An application needs little else:
//
//   - An Assistant writes, reads and proposes through its [Turn]. It shows a [Block],
//     asks for changes in a [Proposal], and is refused with a [Problem].
//   - To run a plan with no browser at all, use [Host.Propose], [Host.Confirm] and
//     [Host.Wait]. Each returns a [Report].
//
// A [Session] is what one signed-in user's client may do. It, and the records that
// its methods take and return, are for adapters and for tests of an Assistant.
//
// # Reading the source
//
// Files share a prefix with their subject, and config.go is the place to begin.
//
//   - session: who is asking, under which agreement, and their stream
//   - conversation: messages as a tree of versions, and what a client posts
//   - assistant, writer: one call of the Assistant, and the message that it writes
//   - plan: in the order of a plan's life, proposal, compile, rows, freeze, wording and
//     confirm; then control and lease while it runs, and followup and reverse after
//   - step: guard (from a browser) and runner (on the server) lead to dispatch and outcomes
//   - jobs: the background work, found through an index by time
//   - wire: the protocol's JSON
//
// Who wins when a Stop races a run is decided in package recovery.
package waypoint
