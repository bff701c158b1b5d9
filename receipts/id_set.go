package receipts

import (
	"hash/maphash"
	"slices"
)

// idSet remembers ids in about ten bytes each, a fraction of what a map takes. It
// keeps 76 bits of hashes whose seeds no line can know, so the chance that it
// confuses two among a million ids is under one in 10^11.
type idSet struct {
	bucketSeed, markSeed maphash.Seed
	buckets              [1 << 12][]uint64 // each sorted
}

func newIDSet() *idSet { return &idSet{bucketSeed: maphash.MakeSeed(), markSeed: maphash.MakeSeed()} }

// add reports whether id is new.
func (s *idSet) add(id string) bool {
	bucket, mark := &s.buckets[maphash.String(s.bucketSeed, id)%uint64(len(s.buckets))], maphash.String(s.markSeed, id)
	i, seen := slices.BinarySearch(*bucket, mark)
	if !seen {
		*bucket = slices.Insert(*bucket, i, mark)
	}
	return !seen
}
