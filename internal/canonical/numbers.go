package canonical

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/strictjson"
)

// CheckNumbers reports the first number in a JSON text whose canonical form
// would be another number, such as 9007199254740993 or 1e999.
func CheckNumbers(data []byte) error {
	return strictjson.Scan(data, func(decoder *jsontext.Decoder) error {
		for {
			switch token, err := decoder.ReadToken(); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			case token.Kind() == '0' && !survivesRounding(token.String()):
				return fmt.Errorf("the number at %q cannot be signed exactly; send it as a string", decoder.StackPointer())
			}
		}
	})
}

// survivesRounding compares digits alone: rounding to the nearest float64 never
// keeps a number's digits while moving its decimal point.
func survivesRounding(number string) bool {
	rounded, err := strconv.ParseFloat(number, 64)
	return err == nil && significantDigits(number) == significantDigits(strconv.FormatFloat(rounded, 'e', -1, 64))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
