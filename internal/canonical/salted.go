package canonical

import "slices"

// SaltedDigest stands in a receipt for canonical JSON that must stay private.
// Whoever holds the salt can check it: it is the [Hash] of salt, ".", data.
func SaltedDigest(salt string, data []byte) string {
	return Hash(slices.Concat([]byte(salt+"."), data))
}
