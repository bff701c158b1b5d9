// Package upgrade holds every version to opening the conversations, plans and flows that
// earlier ones stored. It has only tests; start with upgrade_test.go.
package upgrade
