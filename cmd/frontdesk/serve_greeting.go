package main

import (
	"context"
	"fmt"
	"io"

	"github.com/frontdesk/frontdesk/adapters/signin"
)

const trial = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"leave_message","arguments":{"text":"Hello"}}}`

// greet prints a secret only on a terminal, since other output may be a log.
func greet(ctx context.Context, w io.Writer, origin string, owner *signin.SignIn, secrets secrets) (err error) {
	link := origin + signin.Path
	if isTerminal(w) {
		if link, err = owner.Link(ctx); err != nil {
			return err
		}
		link += "\n               (this link works once, for ten minutes)"
	}
	fmt.Fprintf(w, "The line is at %s\n\nTry it:\n  curl %[1]s/agentline/mcp -d '%s'\n\n", origin, trial)
	fmt.Fprintf(w, "Sign in:       %s\nOwner token:   %s\nFeedback key:  %s\n", link, secrets.ownerToken.source, secrets.feedbackKey.source)
	return nil
}
