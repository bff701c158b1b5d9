package feedback

import (
	"slices"
	"unicode/utf8"
)

// roomForInference is enough for the names that inference adds.
const roomForInference = 512

// reserve makes room for a JSON text once, since growing step by step costs five
// times as much.
func (d *document) reserve(in []byte) {
	values, beyondASCII := census(in)
	const inferredNodes = 16
	d.nodes = append(slices.Grow(d.nodes[:0], min(values, len(in)/2)+inferredNodes), node{})
	growth := beyondASCII / 2 // in lower case
	if !utf8.Valid(in) {
		growth = beyondASCII * 2 // as U+FFFD
	}
	d.text = slices.Grow(d.text[:0], len(in)+growth+roomForInference)
}

// census counts, at most, the values of a JSON text and its bytes beyond ASCII.
func census(in []byte) (values, beyondASCII int) {
	values = 1
	for i := 0; i < len(in); i++ {
		switch in[i] {
		case ',', '[', '{':
			values++
		case '"':
			for i++; i < len(in) && in[i] != '"'; i++ {
				if beyondASCII += int(in[i] / utf8.RuneSelf); in[i] == '\\' {
					i++
				}
			}
		}
	}
	return values, beyondASCII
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
