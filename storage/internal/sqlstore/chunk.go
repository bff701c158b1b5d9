package sqlstore

import (
	"bytes"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/binary"
	"math/bits"
	"slices"
)

// blockSize is how many consecutive ids a chunk covers. It is part of the stored format.
const blockSize = 4096

// label stands for a value of a dimension. It is a digest, so that the columns
// hold no text to erase, and every label is the same size.
type label [16]byte

func labelOf(value driver.Value) (l label) {
	switch v := value.(type) {
	case label:
		return v
	case int64:
		binary.BigEndian.PutUint64(l[:], uint64(v))
	case []byte:
		sum := sha256.Sum256(v)
		copy(l[:], sum[:])
	}
	return l
}

// chunk is one column's numbers for one block of ids. Each is stored as its
// distance from the lowest, little-endian, in as few bytes as the highest needs.
// In a dimension, n stands for the nth label, and zero for no value.
type chunk struct {
	low, high int64
	labels    []byte
	data      []byte // empty if low equals high, and otherwise padded so that any number can be read as eight bytes
}

const padding = 7

func (c *chunk) width() int { return len(c.data) / blockSize }

func (c *chunk) at(offset int) int64 {
	width := len(c.data) / blockSize
	if width == 0 {
		return c.low
	}
	return c.low + int64(binary.LittleEndian.Uint64(c.data[offset*width:])&(1<<(8*uint(width))-1))
}

func (c *chunk) labelCount() int { return len(c.labels) / len(label{}) }

func (c *chunk) label(code int) label { return label(c.labels[(code-1)*len(label{}):]) }

// code returns the number that stands for wanted, or -1.
func (c *chunk) code(wanted label) int64 {
	for code := 1; code <= c.labelCount(); code++ {
		if c.label(code) == wanted {
			return int64(code)
		}
	}
	return -1
}

func (c *chunk) equal(other *chunk) bool {
	return c.low == other.low && c.high == other.high && bytes.Equal(c.labels, other.labels) && bytes.Equal(c.data, other.data)
}

// within returns a bit for each of the 64 numbers in a word that lies from low to high.
func (c *chunk) within(word int, low, high int64) (found uint64) {
	switch {
	case high < c.low || low > c.high || low > high:
		return 0
	case low <= c.low && high >= c.high:
		return ^uint64(0)
	case c.width() == 1:
		first := max(low, c.low) - c.low
		span := byte(min(high, c.high) - c.low - first)
		for _, n := range c.data[word*64:][:64] {
			found >>= 1
			if n-byte(first) <= span {
				found |= 1 << 63
			}
		}
	default:
		for i := range 64 {
			if n := c.at(word*64 + i); low <= n && n <= high {
				found |= 1 << i
			}
		}
	}
	return found
}

// draft is a chunk that is being changed.
type draft struct {
	numbers [blockSize]int64
	labels  []label
	codes   map[label]int64
}

func (d *draft) load(c *chunk) {
	for offset := range d.numbers {
		d.numbers[offset] = c.at(offset)
	}
	d.labels, d.codes = d.labels[:0], map[label]int64{}
	for code := 1; code <= c.labelCount(); code++ {
		d.code(c.label(code))
	}
}

func (d *draft) code(l label) int64 {
	if d.codes[l] == 0 {
		d.labels = append(d.labels, l)
		d.codes[l] = int64(len(d.labels))
	}
	return d.codes[l]
}

// pack drops the labels that are no longer used.
func (d *draft) pack() chunk {
	c := chunk{labels: []byte{}, data: []byte{}}
	if len(d.labels) > 0 {
		renumbered := make([]int64, len(d.labels)+1)
		for offset, code := range &d.numbers {
			if code != 0 && renumbered[code] == 0 {
				c.labels = append(c.labels, d.labels[code-1][:]...)
				renumbered[code] = int64(c.labelCount())
			}
			d.numbers[offset] = renumbered[code]
		}
	}
	c.low, c.high = slices.Min(d.numbers[:]), slices.Max(d.numbers[:])
	if width := (bits.Len64(uint64(c.high-c.low)) + 7) / 8; width > 0 {
		c.data = make([]byte, blockSize*width+padding)
		for offset, n := range &d.numbers {
			binary.LittleEndian.PutUint64(c.data[offset*width:], uint64(n-c.low))
		}
	}
	return c
}
