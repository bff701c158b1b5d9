package main

import (
	"fmt"
	"io"
)

const trial = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"leave_message","arguments":{"text":"Hello"}}}`

// greet names no secret, since the output may be a log.
func greet(w io.Writer, origin string, ownerToken secret) {
	fmt.Fprintf(w, "The line is at %s\n\nTry it:\n  curl %[1]s/agentline/mcp -d '%s'\n\n", origin, trial)
	fmt.Fprintf(w, "Owner token:   %s\n", ownerToken.source)
}
