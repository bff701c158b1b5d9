package feedback

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// token trims and lower-cases text, and turns each run of white space into a hyphen.
func token(text string) string { return string(tokenWithin([]byte(text), math.MaxInt)) }

func tokenWithin(text []byte, limit int) []byte {
	return appendToken(make([]byte, 0, min(len(text), limit)), text, limit)
}

// appendToken stops once out is longer than limit.
func appendToken(out, text []byte, limit int) []byte {
	start := len(out)
	for word := range bytes.FieldsSeq(text) {
		if len(out) > limit {
			break
		}
		if len(out) > start {
			out = append(out, '-')
		}
		for len(word) > 0 && len(out) <= limit {
			char, size := utf8.DecodeRune(word)
			out, word = utf8.AppendRune(out, unicode.ToLower(char)), word[size:]
		}
	}
	return out
}

// oneLine turns each line break into a space, in enough of text to get past limit.
func oneLine(text []byte, limit int) []byte {
	text = cut(text, 2*(limit+utf8.UTFMax))
	for _, lineBreak := range [...]string{"\r\n", "\r", "\n"} {
		if bytes.Contains(text, []byte(lineBreak)) {
			text = bytes.ReplaceAll(text, []byte(lineBreak), []byte(" "))
		}
	}
	return text
}

// cut returns the longest prefix of whole code points that fits in limit bytes.
func cut[T string | []byte](text T, limit int) T {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// NormalizeProject returns a project's name as a submission would store it.
func NormalizeProject(name string) string {
	return strings.TrimSpace(cut(strings.TrimSpace(strings.ToValidUTF8(name, "\uFFFD")), MaxIdentifierBytes))
}

// quoted shows a stranger's text in a message.
func quoted(text string) string { return fmt.Sprintf("%.80q", text) }

func isDigit(c byte) bool { return c-'0' <= 9 }

// plainPositive reads a number spelled with digits alone, without a leading zero.
func plainPositive(spelling []byte) (int64, bool) {
	if len(spelling) == 0 || len(spelling) > len("9223372036854775807") || spelling[0] < '1' {
		return 0, false
	}
	n, err := strconv.ParseInt(string(spelling), 10, 64)
	return n, err == nil
}

// timeLayout is how the contract writes a time, always in UTC.
const timeLayout = "2006-01-02T15:04:05.000000Z"

// ParseTime reads an RFC 3339 date-time by the contract's rules, which are not
// those of time.Parse. The result is in UTC, in whole microseconds.
func ParseTime(text string) (t time.Time, ok bool) {
	const wall, offset = "0000-00-00T00:00:00", "+00:00"
	if len(text) <= len(wall) || !hasShape(text[:len(wall)], wall) {
		return t, false
	}
	zone, fraction := text[len(wall):], ""
	if digits, dotted := strings.CutPrefix(zone, "."); dotted {
		zone = strings.TrimLeft(digits, "0123456789")
		if fraction = digits[:len(digits)-len(zone)]; fraction == "" {
			return t, false
		}
		fraction = "." + cut(fraction, 6)
	}
	if zone == "z" {
		zone = "Z"
	}
	if zone != "Z" && (!hasShape(zone, offset) || zone[1:3] > "23" || zone[4:] > "59") {
		return t, false
	}
	t, err := time.Parse(time.RFC3339, text[:10]+"T"+text[11:len(wall)]+fraction+zone)
	return t.UTC(), err == nil && t.Year() >= 1 && t.UTC().Year() >= 1 && t.UTC().Year() <= 9999
}

// hasShape matches text to a shape in which 0 is any digit, + is either sign and
// T is in either case.
func hasShape(text, shape string) bool {
	if len(text) != len(shape) {
		return false
	}
	for i := range len(shape) {
		c, want := text[i], shape[i]
		if matched := c == want || want == '0' && isDigit(c) || want == '+' && c == '-' || want == 'T' && c == 't'; !matched {
			return false
		}
	}
	return true
}
