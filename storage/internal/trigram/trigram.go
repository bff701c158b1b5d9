// Package trigram encodes a search index for a segment of up to [MaxTexts] texts.
//
// Every three consecutive bytes of a text are hashed to a 16-bit [Gram]. A gram
// and the number of a text that has it make a posting. Postings are divided among
// [Stripes] by the gram's high bits, and each stripe holds its own in ascending
// order, as varints of their differences, ended by a zero or by its own end.
// All of this, the hash included, is stored format.
//
// It stands in for SQLite's FTS5, which is too slow at erasing a text for a
// redaction to do it while other writers wait.
package trigram

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	textBits, lowBits = 11, 7

	// MaxTexts is the most texts in a segment.
	MaxTexts = 1 << textBits

	// Stripes is the number of parts that a segment's index is stored in.
	Stripes = 1 << (16 - lowBits)
)

// Gram is the hash of a trigram. Texts that share one need not share the trigram.
type Gram uint16

// Stripe returns the stripe that holds the gram's postings.
func (g Gram) Stripe() int { return int(g >> lowBits) }

func gramAt[T string | []byte](text T, i int) Gram {
	return Gram((uint32(text[i])<<16 | uint32(text[i+1])<<8 | uint32(text[i+2])) * 0x9e3779b1 >> 16)
}

// Of returns up to limit different grams of text, from all along it.
func Of(text string, limit int) (grams []Gram) {
	count := len(text) - 2
	for n := range min(count, limit) {
		if gram := gramAt(text, n*count/min(count, limit)); !slices.Contains(grams, gram) {
			grams = append(grams, gram)
		}
	}
	return grams
}

// Set is a set of text numbers.
type Set [MaxTexts / 64]uint64

// Add puts a text in the set.
func (s *Set) Add(text int) { s[text/64] |= 1 << (text % 64) }

func (s *Set) has(text int) bool { return s[text/64]&(1<<(text%64)) != 0 }

// Intersect keeps the texts that other has too.
func (s *Set) Intersect(other *Set) {
	for i := range s {
		s[i] &= other[i]
	}
}

// Len counts the texts.
func (s *Set) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the texts in ascending order.
func (s *Set) All(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// Builder collects a segment's texts.
type Builder struct {
	postings []uint32        // gram and text, in the order of texts
	counts   [1 << 16]uint32 // by gram
	latest   [1 << 16]uint16 // by gram, one more than the last text that had it
}

// NewBuilder makes room for texts of about size bytes in all.
func NewBuilder(size int) *Builder { return &Builder{postings: make([]uint32, 0, size)} }

// Add indexes a text. Numbers must ascend.
func (b *Builder) Add(number int, text []byte) {
	for i := range len(text) - 2 {
		if gram := gramAt(text, i); b.latest[gram] != uint16(number+1) {
			b.latest[gram] = uint16(number + 1)
			b.counts[gram]++
			b.postings = append(b.postings, uint32(gram)<<textBits|uint32(number))
		}
	}
}

// Finish returns the stripes. The builder cannot be used again.
func (b *Builder) Finish() [][]byte {
	next, total := &b.counts, uint32(0)
	for gram, count := range next {
		next[gram], total = total, total+count
	}
	sorted := make([]uint32, total)
	for _, posting := range b.postings {
		sorted[next[posting>>textBits]] = posting
		next[posting>>textBits]++
	}

	stripes, start := make([][]byte, Stripes), uint32(0)
	for i := range stripes {
		end := next[(i+1)<<lowBits-1]
		w := writer{data: make([]byte, 0, (end-start)*5/4), last: -1}
		for _, posting := range sorted[start:end] {
			w.add(int(posting & (1<<(textBits+lowBits) - 1)))
		}
		stripes[i], start = w.data, end
	}
	return stripes
}

type writer struct {
	data []byte
	last int
}

func (w *writer) add(posting int) {
	w.data, w.last = binary.AppendUvarint(w.data, uint64(posting-w.last)), posting
}

type stripe []byte

func (s stripe) postings(yield func(int) bool) {
	for posting := -1; len(s) > 0 && s[0] != 0; {
		step, size := uint64(s[0]), 1
		if step >= 0x80 {
			if step, size = binary.Uvarint(s); size <= 0 {
				return
			}
		}
		if posting, s = posting+int(step), s[size:]; !yield(posting) {
			return
		}
	}
}

// Find returns the texts that have a gram, given its stripe.
func Find(data []byte, gram Gram) (texts Set) {
	wanted := int(gram) & (1<<lowBits - 1)
	for posting := range stripe(data).postings {
		if low := posting >> textBits; low == wanted {
			texts.Add(posting & (MaxTexts - 1))
		} else if low > wanted {
			break
		}
	}
	return texts
}

// Without returns a stripe of the same length that has no trace of some texts.
func Without(data []byte, texts *Set) []byte {
	padded := make([]byte, len(data)) // two differences never need fewer bytes than their sum
	w := writer{data: padded[:0], last: -1}
	for posting := range stripe(data).postings {
		if !texts.has(posting & (MaxTexts - 1)) {
			w.add(posting)
		}
	}
	return padded
}
