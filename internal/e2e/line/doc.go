// Package line tests the built command from outside: a request's whole journey
// to a verified receipt, and docs/openapi.yaml against what the line really does.
package line
