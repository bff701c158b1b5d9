// Package recovery is Waypoint's plan-recovery-v1 profile as a pure state machine:
// what is known about each step of a confirmed plan, and who wins when Stop,
// Cancel, Leave and Keep race with the run and with each other.
//
// Applications use package waypoint, which drives this one. A host starts with
// [New] or [NewInReview], stores the [State] as JSON, and for each event loads it,
// calls one method and saves it if [State.Revision] rose, all in one transaction.
// A method that refuses changes nothing. There is no clock, randomness or I/O here.
//
//   - review.go: from proposal to the one acceptance
//   - steps.go: admission, commit, late proof and contradiction
//   - evidence.go: the truth of each step, and its digest
//   - resolve.go: the gates (G1 to G10), replays and the slot check
//   - rounds.go: joining and opening rounds
//   - decide.go: Stop and Cancel (S1 to S9), Leave (L1 to L9), Keep (K1 to K10)
package recovery
