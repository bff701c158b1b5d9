// Package install tests frontdesk as a stranger gets it: through go get and go
// install, on other systems, and on other routers.
package install
