// Package buildinfo says which release of frontdesk this is.
package buildinfo

// Version is what frontdesk tells its peers.
const Version = "0.1.0"
