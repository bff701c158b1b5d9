package canonical_test

import (
	"math/big"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// FuzzCheckNumbers holds the check against exact arithmetic.
func FuzzCheckNumbers(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", "0e99", "0.1", "1.50", "1E2", "100", "9007199254740992", "9007199254740993",
		"0.10000000000000001", "1e21", "1e308", "1e309", "5e-324", "4e-324", "1e-400", "123456789012345678901234567890"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, number string) {
		if value := jsontext.Value(number); !value.IsValid() || value.Kind() != '0' {
			t.Skip()
		}
		sent, ok := new(big.Rat).SetString(number)
		if !ok {
			t.Skip()
		}
		signed, err := canonical.Marshal([]jsontext.Value{jsontext.Value(number)})
		exact := false
		if err == nil {
			rounded, _ := new(big.Rat).SetString(string(signed[1 : len(signed)-1]))
			exact = rounded.Cmp(sent) == 0
		}
		require.Equal(t, exact, canonical.CheckNumbers([]byte(number)) == nil, "%s is signed as %s", number, signed)
	})
}
