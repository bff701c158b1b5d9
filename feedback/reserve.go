package feedback

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"
)

// roomForInference is enough for the names that inference adds.
const roomForInference = 512

// nodeBytes is what each value and name counts for, beside its text, since a node
// takes as much memory as the copies of five bytes do.
const nodeBytes = 5

var errOverRecordLimit = fmt.Errorf("is over the limit of %d bytes, once it is repaired and escaped and %d are added for each value and name", MaxRecordBytes, nodeBytes)

// overRecordLimit is true of no submission, which reaches three and a half times
// [MaxBodyBytes] at most. It keeps an imported record from costing more than one.
func overRecordLimit(size, nodes int) bool { return size+nodeBytes*nodes > MaxRecordBytes }

// reserve empties the document and makes room for a JSON text once, since growing
// step by step costs five times as much.
func (d *document) reserve(in []byte) {
	size := min(3*len(in), MaxRecordBytes) // as U+FFFD
	if utf8.Valid(in) {
		size = len(in) + bytes.Count(in, []byte("Ⱥ")) + bytes.Count(in, []byte("Ⱦ"))
	}
	d.size, d.text = 0, slices.Grow(d.text[:0], size+roomForInference)
	d.add(0, span{})
}

// widensInLowerCase is true of the two letters that take a byte more in lower case.
func widensInLowerCase(char rune) bool { return char == 'Ⱥ' || char == 'Ⱦ' }

// spare, which is in no UTF-8, marks room after a string for it to grow into, so
// that lower-casing a long one need not copy the whole document.
const spare = 0xff

func (d *document) leaveSpare(size int) {
	for range size {
		d.text = append(d.text, spare)
	}
}

// room returns a span's bytes and the spare ones after them.
func (d *document) room(s span) []byte {
	for int(s.end) < len(d.text) && d.text[s.end] == spare {
		s.end++
	}
	return d.bytes(s)
}
