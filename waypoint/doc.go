// Package waypoint hosts a chat in which an assistant proposes changes, a person
// confirms them, and exactly the confirmed requests reach the business API.
//
// Start with [New]: give it a store, a manifest of [Operation] values and an
// [Assistant], and call [Host.Run]. Package adapters/waypointhttp serves the
// browser's routes and guards the business API.
//
// An Assistant writes, reads and proposes through its [Turn]. A [Session] is what
// one signed-in user's client may do. To make and run a plan with no browser at
// all, use [Host.Propose], [Host.Confirm] and [Host.Wait].
package waypoint
