package catalog

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Product is one thing that the shop sells.
type Product struct {
	ID string `json:"id"`
	Details
	Archived bool   `json:"archived"`
	ETag     string `json:"etag"`
}

// Details are the fields that a request may set.
type Details struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Price       Cents  `json:"price"`
	Cost        Cents  `json:"cost"`
	Stock       int    `json:"stock"`
	Notes       string `json:"notes"`
}

// Check says why the details cannot be saved, if they cannot.
func (d Details) Check() error {
	switch {
	case strings.TrimSpace(d.Name) == "" || utf8.RuneCountInString(d.Name) > 80:
		return errors.New("a name has 1 to 80 characters")
	case utf8.RuneCountInString(d.Description) > 500 || utf8.RuneCountInString(d.Notes) > 500:
		return errors.New("a description or a note has at most 500 characters")
	case d.Stock < 0 || d.Stock > 1_000_000:
		return errors.New("stock is between 0 and 1,000,000")
	}
	return nil
}

// Cents is an amount of money. In JSON it is a number of euros.
type Cents int64

var errAmount = errors.New("an amount is between 0 and 1,000,000 euros, in whole cents")

func (c Cents) String() string {
	return message.NewPrinter(language.English).Sprintf("€%.2f", float64(c)/100)
}

// MarshalJSON always writes two decimals, which is then how a confirmation shows the amount.
func (c Cents) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%.2f", float64(c)/100), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Cents) UnmarshalJSON(data []byte) error {
	euros, err := strconv.ParseFloat(string(data), 64)
	cents := math.Round(euros * 100)
	if err != nil || euros < 0 || euros > 1e6 || cents/100 != euros {
		return errAmount
	}
	*c = Cents(cents)
	return nil
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string {
	return strings.Trim(notInID.ReplaceAllString(strings.ToLower(name), "-"), "-")
}
