package sqlstore

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// selection is a set of ids, as blocks in ascending order.
type selection []*block

type block struct {
	number int64
	words  [blockSize / 64]uint64
}

func fullBlock(number int64) *block {
	b := &block{number: number}
	for i := range b.words {
		b.words[i] = ^uint64(0)
	}
	return b
}

func (b *block) id(offset int) int64 { return b.number*blockSize + int64(offset) }

// bit is one if the offset is a member.
func (b *block) bit(offset int) int64 { return int64(b.words[offset/64] >> (offset & 63) & 1) }

func (b *block) count() (n int64) {
	for _, word := range &b.words {
		n += int64(bits.OnesCount64(word))
	}
	return n
}

// offsets yields the block's members in ascending order.
func (b *block) offsets(yield func(int) bool) {
	for i, word := range &b.words {
		for ; word != 0; word &= word - 1 {
			if !yield(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// keep removes the members whose number in c is outside low to high, or inside it if inverted.
func (b *block) keep(c *chunk, low, high int64, inverted bool) {
	for i, word := range &b.words {
		switch {
		case word == 0:
		case inverted:
			b.words[i] &^= c.within(i, low, high)
		default:
			b.words[i] &= c.within(i, low, high)
		}
	}
}

func (s selection) find(number int64) (int, bool) {
	if len(s) > 0 { // where there are no holes, the number gives the position
		if i := number - s[0].number; i >= 0 && i < int64(len(s)) && s[i].number == number {
			return int(i), true
		}
	}
	return slices.BinarySearchFunc(s, number, func(b *block, number int64) int { return cmp.Compare(b.number, number) })
}

func (s *selection) add(id int64) {
	i, found := s.find(id / blockSize)
	if !found {
		*s = slices.Insert(*s, i, &block{number: id / blockSize})
	}
	(*s)[i].words[id%blockSize/64] |= 1 << (id % 64)
}

func (s selection) has(id int64) bool {
	i, found := s.find(id / blockSize)
	return found && s[i].bit(int(id%blockSize)) == 1
}

// trimmed returns the selection without its empty blocks.
func (s selection) trimmed() selection {
	return slices.DeleteFunc(s, func(b *block) bool { return b.words == [blockSize / 64]uint64{} })
}

func (s selection) count() (n int64) {
	for _, b := range s {
		n += b.count()
	}
	return n
}

// ids yields the members beyond after, where zero is the edge.
func (s selection) ids(after int64, ascending bool) iter.Seq[int64] {
	beyond := func(id int64) bool { return after == 0 || id != after && id > after == ascending }
	return func(yield func(int64) bool) {
		for i := range s {
			if !ascending {
				i = len(s) - 1 - i
			}
			b := s[i]
			if !beyond(b.id(0)) && !beyond(b.id(blockSize-1)) {
				continue
			}
			for offset := range blockSize {
				if !ascending {
					offset = blockSize - 1 - offset
				}
				if id := b.id(offset); b.bit(offset) == 1 && beyond(id) && !yield(id) {
					return
				}
			}
		}
	}
}
