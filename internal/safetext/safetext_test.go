package safetext_test

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/safetext"
)

func TestVisibleSpellsOutWhatActsOnTheDisplay(t *testing.T) {
	for text, want := range map[string]string{
		"pay \u202e001":      "pay [U+202E]001",
		"\x1b[2Jgone":        "[U+001B][2Jgone",
		"\u009b31m":          "[U+009B]31m",
		"safe\rrm":           "safe[U+000D]rm",
		"one\r\ntwo":         "one\ntwo",
		"ad\u200dmin\u3164":  "ad[U+200D]min[U+3164]",
		"é\u200d\u200d":      "é\u200d[U+200D]",
		"hi\U000e0041\u2028": "hi[U+E0041][U+2028]",
		"😀\ufe0f\ufe01\x00":  "😀\ufe0f[U+FE01][U+0000]",
		"\x9b":               "\ufffd",
	} {
		assert.Equal(t, want, safetext.Visible(text))
	}
}

func TestVisibleLeavesRealWritingAlone(t *testing.T) {
	for _, text := range []string{"a\tb\nc", "שלום", "می\u200cخواهم", "❤\ufe0f\u200d🔥", "👩\u200d💻", "<b>"} {
		assert.Equal(t, text, safetext.Visible(text))
	}
}

func TestLineAndCut(t *testing.T) {
	assert.Equal(t, "a Priority: 5", safetext.Line(" a\r\nPriority:\t5\n"))
	assert.Equal(t, "ééé", safetext.Cut("ééé", 3))
	assert.Equal(t, "éé…", safetext.Cut("éééé", 3))
}

func FuzzVisible(f *testing.F) {
	f.Add("é\u200d\u202e\r\r\n\xff")
	f.Fuzz(func(t *testing.T, text string) {
		shown := safetext.Visible(text)
		assert.True(t, utf8.ValidString(shown))
		assert.NotRegexp(t, "[\x00\r\x1b\u202a-\u202e\u2066-\u2069]", shown)
		assert.Equal(t, shown, safetext.Visible(shown))
	})
}
