package feedback

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"sync"
)

// document is a JSON text as a tree that can be rearranged. Its nodes hold no
// pointers, so the worst body costs ten times its size and the collector nothing.
type document struct {
	blocks []*[blockSize]node // one long slice would need a free stretch of memory as long
	size   ref                // the first node is unused, so that a zero ref is none
	text   []byte             // what spans refer to
	aside  []byte             // one more text, from asideOffset on
	stack  []ref              // scratch for sorting members
	out    []byte             // scratch for encoding
}

const (
	blockSize   = 1 << 10
	asideOffset = 1 << 30
)

type ref uint32

type span struct{ start, end uint32 }

// node is a value. A member's name is the text of the node before it, since most
// of the nodes of the worst body are items, which have none.
type node struct {
	text   span // a decoded string, or a number or literal as it was spelled; in a container, start is the first child
	next   ref  // the sibling; members are in name order
	kind   jsonKind
	placed bool // by inference, so no schema calls it unknown
	notes  note
}

type jsonKind uint8

const (
	jsonNull jsonKind = iota + 1
	jsonBoolean
	jsonNumber
	jsonString
	jsonArray
	jsonObject
)

func (k jsonKind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

var documents = sync.Pool{New: func() any { return new(document) }}

// newDocument returns one to load, and then to release.
func newDocument() *document { return documents.Get().(*document) }

// reusable is false once a large body has made the document large.
func (d *document) reusable() bool {
	return len(d.blocks) <= 8 && cap(d.text)+cap(d.aside)+cap(d.out) <= 256<<10
}

func (d *document) release() {
	if d.reusable() {
		documents.Put(d)
	}
}

func (d *document) node(r ref) *node    { return &d.blocks[r/blockSize][r%blockSize] }
func (d *document) kind(r ref) jsonKind { return d.node(r).kind }
func (d *document) name(r ref) []byte   { return d.bytes(d.node(r - 1).text) }

func (d *document) bytes(s span) []byte {
	if s.start >= asideOffset {
		return d.aside[s.start-asideOffset : s.end-asideOffset]
	}
	return d.text[s.start:s.end]
}

// value returns a scalar's text. A container has none.
func (d *document) value(r ref) []byte {
	if n := d.node(r); n.kind < jsonArray {
		return d.bytes(n.text)
	}
	return nil
}

func (d *document) add(kind jsonKind, text span) ref {
	if int(d.size/blockSize) == len(d.blocks) {
		d.blocks = append(d.blocks, new([blockSize]node))
	}
	*d.node(d.size) = node{kind: kind, text: text}
	d.size++
	return d.size - 1
}

// first returns a container's first child, or zero.
func (d *document) first(r ref) ref {
	if n := d.node(r); n.kind >= jsonArray {
		return ref(n.text.start)
	}
	return 0
}

func (d *document) setFirst(container, child ref) { d.node(container).text.start = uint32(child) }

func (d *document) keep(text []byte) span {
	start := len(d.text)
	d.text = append(d.text, text...)
	return span{uint32(start), uint32(len(d.text))}
}

// setText replaces a value's text, in its old place if it fits there.
func (d *document) setText(value ref, text []byte) {
	old := &d.node(value).text
	if room := d.room(*old); len(text) <= len(room) {
		old.end = old.start + uint32(copy(room, text))
	} else {
		*old = d.keep(text)
	}
}

// setAside is setText for one value whose text may be as long as all the others,
// which then need not move.
func (d *document) setAside(value ref, text []byte) {
	d.aside = append(d.aside[:0], text...)
	d.node(value).text = span{asideOffset, asideOffset + uint32(len(text))}
}

// renamed gives a member another name and returns it.
func (d *document) renamed(r ref, name string) ref {
	d.node(r - 1).text = d.keep([]byte(name))
	return r
}

// object returns a nameless member that is an object of these, which are in name order.
func (d *document) object(members ...ref) ref {
	d.add(jsonString, span{})
	object := d.add(jsonObject, span{})
	d.link(object, members)
	return object
}

func (d *document) link(parent ref, children []ref) {
	var next ref
	for _, child := range slices.Backward(children) {
		d.node(child).next, next = next, child
	}
	d.setFirst(parent, next)
}

func (d *document) children(parent ref) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		for child := d.first(parent); child != 0 && yield(child); {
			child = d.node(child).next
		}
	}
}

func (d *document) count(parent ref) (n int) {
	for range d.children(parent) {
		n++
	}
	return n
}

// extent counts the values and names in r, and its levels of nesting.
func (d *document) extent(r ref) (nodes, depth int) {
	if d.kind(r) < jsonArray {
		return 1, 0
	}
	for child := d.first(r); child != 0; child = d.node(child).next {
		below, levels := d.extent(child)
		if nodes, depth = nodes+below, max(depth, levels); d.kind(r) == jsonObject {
			nodes++
		}
	}
	return nodes + 1, depth + 1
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
			d.node(member).notes |= noteRepeated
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
	for child := d.first(r); child != 0; child = d.node(child).next {
		if child != d.first(r) {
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
