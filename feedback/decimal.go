package feedback

import (
	"bytes"
	"cmp"
	"slices"
)

// decimal is the exact value of a JSON number: sign × 0.digits × 10^exponent.
type decimal struct {
	sign     int
	digits   []byte // no zero at either end
	exponent int64
}

// hugeExponent stands for any that is greater: no body has the digits to offset it.
const hugeExponent = 1 << 50

func parseDecimal(spelling []byte) decimal {
	number := decimal{sign: 1}
	mantissa, negative := bytes.CutPrefix(spelling, []byte("-"))
	if negative {
		number.sign = -1
	}
	if e := bytes.IndexAny(mantissa, "eE"); e >= 0 {
		for _, digit := range bytes.TrimLeft(mantissa[e+1:], "+-") {
			number.exponent = min(number.exponent*10+int64(digit-'0'), hugeExponent)
		}
		if mantissa[e+1] == '-' {
			number.exponent = -number.exponent
		}
		mantissa = mantissa[:e]
	}
	digits, fraction, dotted := bytes.Cut(mantissa, []byte("."))
	if dotted {
		digits = slices.Concat(digits, fraction)
	}
	digits = bytes.TrimLeft(digits, "0")
	number.exponent += int64(len(digits) - len(fraction))
	if number.digits = bytes.TrimRight(digits, "0"); len(number.digits) == 0 {
		return decimal{}
	}
	return number
}

func (a decimal) isInteger() bool { return a.exponent >= int64(len(a.digits)) }

func (a decimal) compare(b decimal) int {
	magnitude := cmp.Or(cmp.Compare(a.exponent, b.exponent), bytes.Compare(a.digits, b.digits))
	return cmp.Or(cmp.Compare(a.sign, b.sign), a.sign*magnitude)
}
