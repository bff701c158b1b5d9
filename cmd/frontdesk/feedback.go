package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/feedbackclient"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/origin"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

const (
	localInbox      = "http://127.0.0.1:8787"
	feedbackKeyFile = "feedback-key"
)

type feedbackCmd struct {
	Submit feedbackSubmitCmd `cmd:"" help:"File a report."`
	List   feedbackListCmd   `cmd:"" help:"List or search the open reports."`
	Done   feedbackDoneCmd   `cmd:"" help:"Mark reports as processed."`
	Export feedbackExportCmd `cmd:"" help:"Save the inbox as NDJSON."`
	Import feedbackImportCmd `cmd:"" help:"Add an export of any size to the inbox."`
}

// inboxFlags choose a server. Its key has no flag, since other users can read a
// command line.
type inboxFlags struct {
	URL      string `placeholder:"URL" help:"The inbox (default: $AGENT_FEEDBACK_URL, or http://127.0.0.1:8787). Its key is $FRONTDESK_FEEDBACK_KEY or $AGENT_FEEDBACK_API_KEY."`
	dataFlag `embed:""`

	dataTyped bool // on this command line, and not left in the environment for serve
}

// AfterApply is kong's hook.
func (f *inboxFlags) AfterApply(line *kong.Context) error {
	f.dataTyped = slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "data" })
	return nil
}

func (f *inboxFlags) client() (*feedbackclient.Client, error) {
	agentsURL, agentsKey := os.Getenv("AGENT_FEEDBACK_URL"), os.Getenv("AGENT_FEEDBACK_API_KEY")
	config := feedbackclient.Config{URL: cmp.Or(f.URL, agentsURL, localInbox), Key: os.Getenv("FRONTDESK_FEEDBACK_KEY")}
	// The agents' key belongs to the agents' server, and goes to no other.
	switch {
	case f.URL == "" && agentsURL != "":
		config.Key = cmp.Or(agentsKey, config.Key)
	case agentsURL == "" || strings.TrimRight(f.URL, "/") == strings.TrimRight(agentsURL, "/"):
		config.Key = cmp.Or(config.Key, agentsKey)
	}
	if config.Key == "" && f.folderIsOf(config.URL) {
		if dir, err := f.dir(); err == nil {
			kept, _ := os.ReadFile(filepath.Join(dir, feedbackKeyFile)) // the error below says what to do
			config.Key = string(kept)
		}
	}
	if config.Key == "" {
		return nil, errors.New("no key for the inbox: set FRONTDESK_FEEDBACK_KEY (or AGENT_FEEDBACK_API_KEY, for the server at AGENT_FEEDBACK_URL), or name the server's folder with --data")
	}
	return feedbackclient.New(config)
}

// folderIsOf reports whether a server may be sent the admin key that serve made.
func (f *inboxFlags) folderIsOf(server string) bool {
	address, err := url.Parse(server)
	return server == localInbox || f.dataTyped || f.Data != "" && err == nil && origin.IsLoopback(address.Host)
}

// harmless keeps a server's words from acting on the terminal.
func harmless(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(safetext.Line(err.Error()))
}

// printJSONLine escapes what could act on a terminal, and JSON itself allows raw.
func printJSONLine[T any](w io.Writer, value T) error {
	encoded, err := json.Marshal(&value)
	if err != nil {
		return err
	}
	var line strings.Builder
	for _, char := range string(encoded) {
		if char < 0x7f || safetext.Visible(string(char)) == string(char) {
			line.WriteRune(char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(w, line.String())
	return err
}

func printWarnings(w io.Writer, warnings []feedback.Warning) {
	for _, warning := range warnings {
		where := warning.Pointer
		if warning.Line > 0 {
			where = fmt.Sprintf("line %d %s", warning.Line, where)
		}
		fmt.Fprintln(w, safetext.Line(fmt.Sprintf("warning: %s: %s", safetext.Cut(where, 200), warning.Message)))
	}
}

// sinceFlag is a date-time, or the start of a day in UTC.
type sinceFlag struct{ at *time.Time }

func (f *sinceFlag) UnmarshalText(text []byte) error {
	for _, spelling := range []string{string(text), string(text) + "T00:00:00Z"} {
		if at, ok := feedback.ParseTime(spelling); ok {
			f.at = &at
			return nil
		}
	}
	return fmt.Errorf("%q is not a date such as 2027-03-01 or a time such as 2027-03-01T08:00:00Z", text)
}
