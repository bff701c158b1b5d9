// Package e2e tests frontdesk from outside: with the protocols' official
// clients, a real browser and real crashes. It is a module of its own so that
// none of that reaches the library's go.mod.
package e2e
