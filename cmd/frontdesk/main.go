// Command frontdesk runs a line, calls one, and checks its receipts.
//
// With no flags, "frontdesk serve" is a working line on this machine.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // working hours name a time zone, and a container may have none

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/frontdesk/frontdesk/internal/buildinfo"
)

type commands struct {
	Serve     serveCmd     `cmd:"" help:"Run a line."`
	Call      callCmd      `cmd:"" help:"Call a skill on a line, and verify its receipts."`
	Verify    verifyCmd    `cmd:"" help:"Check an export of receipts, or one receipt by its URL."`
	Feedback  feedbackCmd  `cmd:"" help:"File, read, mark and move feedback, on any AgentFeedback server."`
	RotateKey rotateKeyCmd `cmd:"" help:"Change a line's signing key."`
	Backup    backupCmd    `cmd:"" help:"Copy the SQLite database, even while it is in use."`
	Move      moveCmd      `cmd:"" help:"Move a stopped line from SQLite to PostgreSQL."`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// streams are a command's standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// isTerminal reports whether a person is watching w.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait for the drain
	os.Exit(run(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr}))
}

// run returns the exit status: 1 if the command failed, 2 if it was misspelled.
func run(ctx context.Context, args []string, std streams) int {
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	parser := kong.Must(&commands{},
		kong.Name("frontdesk"),
		kong.Description("A front desk between a service and AI agents."),
		kong.DefaultEnvars("FRONTDESK"),
		kong.Vars{"version": buildinfo.Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Writers(std.out, std.err),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(std),
	)
	status := 2
	command, err := parser.Parse(args)
	if err == nil {
		status, err = 1, command.Run()
	}
	if err != nil {
		fmt.Fprintln(std.err, "frontdesk:", err)
		return status
	}
	return 0
}
