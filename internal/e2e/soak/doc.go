// Package soak holds a server under mixed load, with slow and vanishing clients,
// and checks that it keeps nothing and drains. It runs for seconds unless told:
//
//	go test ./soak -v -timeout 20m -soak 10m
package soak
