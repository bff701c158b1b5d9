// Package safetext prepares a stranger's text for a person to read. Characters
// that show nothing but act on the display, such as bidirectional overrides and
// terminal escapes, are spelled out as "[U+202E]".
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible spells out the invisible characters in text. Line breaks and tabs
// stay, as do the joiners and selectors that emoji and some scripts need.
func Visible(text string) string {
	if !strings.ContainsFunc(text, invisible) && utf8.ValidString(text) {
		return text
	}
	var shown strings.Builder
	var previous rune // zero after anything that was spelled out
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if invisible(r) && !shapes(previous, r) {
			fmt.Fprintf(&shown, "[%U]", r)
			previous = 0
			continue
		}
		shown.WriteRune(r)
		previous = r
	}
	return shown.String()
}

// Line is [Visible] for a place that holds one line: each run of white space becomes a space.
func Line(text string) string { return strings.Join(strings.Fields(Visible(text)), " ") }

// Cut shortens text to at most limit characters, the last being an ellipsis.
func Cut(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit-1, text)
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// shapes reports whether r only changes how the character before it is drawn.
func shapes(previous, r rune) bool {
	joiner := func(r rune) bool { return unicode.Is(unicode.Join_Control, r) }
	switch {
	case previous < utf8.RuneSelf:
		return false
	case joiner(r):
		return !joiner(previous)
	default:
		return unicode.Is(unicode.Variation_Selector, r) && !invisible(previous)
	}
}

var angleBrackets = strings.NewReplacer("<", "‹", ">", "›")

// NoMarkup replaces angle brackets, for plain text that another program may take
// for HTML, as calendars and chat tools do.
func NoMarkup(text string) string { return angleBrackets.Replace(text) }
