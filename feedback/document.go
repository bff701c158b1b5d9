package feedback

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"sync"
)

// document is a JSON text as a tree that can be rearranged. Its nodes hold no
// pointers, so the worst body costs 14 times its size and the collector nothing.
type document struct {
	nodes []node // the first is unused, so that a zero ref is no node
	text  []byte // what spans refer to
	stack []ref  // scratch for sorting members
	out   []byte // scratch for encoding
}

type ref int32

type span struct{ start, end uint32 }

type node struct {
	name        span // of a member
	text        span // a decoded string, or a number or literal as it was spelled
	first, next ref  // child and sibling; members are in name order
	kind        jsonKind
	placed      bool // by inference, so no schema calls it unknown
	notes       note
}

type jsonKind uint8

const (
	jsonNull jsonKind = iota + 1
	jsonBoolean
	jsonNumber
	jsonString // may have children: those of the value that it is the text of
	jsonArray
	jsonObject
)

func (k jsonKind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

var documents = sync.Pool{New: func() any { return new(document) }}

// reusable is false once a large body has made the document large.
func (d *document) reusable() bool { return cap(d.nodes) <= 4<<10 && cap(d.text)+cap(d.out) <= 256<<10 }

func (d *document) release() {
	if d.reusable() {
		documents.Put(d)
	}
}

func (d *document) kind(r ref) jsonKind { return d.nodes[r].kind }
func (d *document) bytes(s span) []byte { return d.text[s.start:s.end] }
func (d *document) name(r ref) []byte   { return d.bytes(d.nodes[r].name) }
func (d *document) value(r ref) []byte  { return d.bytes(d.nodes[r].text) }

func (d *document) add(kind jsonKind) ref {
	d.nodes = append(d.nodes, node{kind: kind})
	return ref(len(d.nodes) - 1)
}

func (d *document) keep(text []byte) span {
	start := len(d.text)
	d.text = append(d.text, text...)
	return span{uint32(start), uint32(len(d.text))}
}

// setText replaces a value's text, in its old place if it fits there.
func (d *document) setText(value ref, text []byte) {
	old := &d.nodes[value].text
	if room := d.room(*old); len(text) <= len(room) {
		old.end = old.start + uint32(copy(room, text))
	} else {
		*old = d.keep(text)
	}
}

// renamed gives r another name and returns it.
func (d *document) renamed(r ref, name string) ref {
	d.nodes[r].name = d.keep([]byte(name))
	return r
}

// object returns a new object with these members, which are in name order.
func (d *document) object(members ...ref) ref {
	object := d.add(jsonObject)
	d.link(object, members)
	return object
}

func (d *document) link(parent ref, children []ref) {
	var next ref
	for _, child := range slices.Backward(children) {
		d.nodes[child].next, next = next, child
	}
	d.nodes[parent].first = next
}

func (d *document) children(parent ref) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		for child := d.nodes[parent].first; child != 0 && yield(child); {
			child = d.nodes[child].next
		}
	}
}

func (d *document) count(parent ref) (n int) {
	for range d.children(parent) {
		n++
	}
	return n
}

// member returns the member of that name, or zero.
func (d *document) member(object ref, name string) ref {
	for child := range d.children(object) {
		if string(d.name(child)) == name {
			return child
		}
	}
	return 0
}

func (d *document) byName(a, b ref) int { return bytes.Compare(d.name(a), d.name(b)) }

// settle puts an object's members in name order. Of those that share a name, the
// last one stays.
func (d *document) settle(object ref) {
	d.stack = slices.AppendSeq(slices.Grow(d.stack[:0], d.count(object)), d.children(object))
	slices.SortFunc(d.stack, func(a, b ref) int { return cmp.Or(d.byName(a, b), cmp.Compare(a, b)) })
	kept := d.stack[:0]
	for _, member := range d.stack {
		if last := len(kept) - 1; last >= 0 && d.byName(kept[last], member) == 0 {
			d.nodes[member].notes |= noteRepeated
			kept = kept[:last]
		}
		kept = append(kept, member)
	}
	d.link(object, kept)
}

// canonical returns r's canonical JSON, which is good until the next call.
func (d *document) canonical(r ref) []byte {
	d.out = d.appendCanonical(d.out[:0], r)
	return d.out
}

func (d *document) appendCanonical(out []byte, r ref) []byte {
	kind := d.kind(r)
	if kind == jsonString {
		return appendQuoted(out, d.value(r))
	}
	if kind < jsonArray {
		return append(out, d.value(r)...)
	}
	brackets := "[]"
	if kind == jsonObject {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for child := d.nodes[r].first; child != 0; child = d.nodes[child].next {
		if child != d.nodes[r].first {
			out = append(out, ',')
		}
		if kind == jsonObject {
			out = append(appendQuoted(out, d.name(child)), ':')
		}
		out = d.appendCanonical(out, child)
	}
	return append(out, brackets[1])
}

// appendQuoted writes a string as the contract's canonical JSON does. Unlike RFC
// 8785, that has no \b or \f.
func appendQuoted[T string | []byte](out []byte, text T) []byte {
	const digits = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}
