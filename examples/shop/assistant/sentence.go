package assistant

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
)

const digits = `-?\d+(?:[.,]\d+)*`

var (
	numberPattern   = regexp.MustCompile(digits)
	percentPattern  = regexp.MustCompile(`(` + digits + `) ?(?:%|percent) off`)
	durationPattern = regexp.MustCompile(`for (` + digits + `) (second|minute|hour)`)
	plainNumber     = regexp.MustCompile(`^-?\d+([.,]\d\d?)?$`)
)

// A sentence is what the user typed, in lower case.
type sentence string

func (s sentence) has(wanted ...string) bool {
	words := strings.FieldsFunc(string(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
	return slices.ContainsFunc(wanted, func(word string) bool { return slices.Contains(words, word) || slices.Contains(words, word+"s") })
}

// mentions returns the products named by their id, their whole name or its last word.
func (s sentence) mentions(products []catalog.Product) []catalog.Product {
	return slices.DeleteFunc(slices.Clone(products), func(p catalog.Product) bool {
		name := strings.ToLower(p.Name)
		return !s.has(p.ID, name[strings.LastIndex(name, " ")+1:]) && string(s) != name
	})
}

func (s sentence) percent() (float64, bool) {
	return parseNumber(firstGroup(percentPattern, string(s)))
}

func (s sentence) duration() time.Duration {
	match := durationPattern.FindStringSubmatch(string(s))
	if match == nil {
		return 0
	}
	duration, _ := time.ParseDuration(match[1] + match[2][:1])
	return duration
}

// parseNumber takes 12.50 or 12,50, and refuses 1,250 and 1.250, which could mean either.
func parseNumber(text string) (float64, bool) {
	text = strings.Trim(text, "€% ")
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return number, err == nil && plainNumber.MatchString(text)
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}
