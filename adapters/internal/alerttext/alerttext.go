// Package alerttext words an alert for a person.
package alerttext

import (
	"strings"
	"unicode"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

// Headline says who wants what, in one line. What is proven comes first, where
// no name can imitate it.
func Headline(alert agentline.Alert) string {
	who := "Unverified caller"
	if alert.Tier == agentline.Verified {
		who = "Verified agent"
	}
	return safetext.NoMarkup(who + " “" + safetext.Cut(unquoted(safetext.Line(alert.From)), 60) + "” " + safetext.Line(alert.Summary))
}

// unquoted keeps a name from closing our quotation marks and going on in our voice.
func unquoted(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Quotation_Mark, r) {
			return '\''
		}
		return r
	}, name)
}

// Link is the console's page for an alert, or empty without a console. It names
// no task or consent request, whose ids are capabilities.
func Link(consoleURL string, alert agentline.Alert) string {
	if consoleURL != "" && alert.Kind == agentline.AlertMessage {
		return strings.TrimSuffix(consoleURL, "/") + "/inbox"
	}
	return consoleURL
}
