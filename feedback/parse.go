package feedback

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// parser reads RFC 8259 as the contract wants it read, which no library does:
// numbers keep their spelling, and ill-formed text is repaired and noted.
type parser struct {
	*document
	in       []byte
	at       int
	maxDepth int
	growth   int // by how much canonical JSON may be longer than the input
}

// load replaces the document with a text that is one JSON object. The object's own
// members are left as they were sent, repeats included; see [document.settle].
func (d *document) load(in []byte, maxDepth int) (ref, error) {
	if bytes.HasPrefix(in, []byte("\uFEFF")) {
		return 0, errors.New("begins with a byte-order mark, which JSON does not allow")
	}
	d.reserve(in)
	p := parser{document: d, in: in, maxDepth: maxDepth}
	root, err := p.parse()
	if err != nil {
		return 0, err
	}
	if p.overLimit() {
		return 0, errOverRecordLimit
	}
	d.out = slices.Grow(d.out[:0], len(in)+p.growth+roomForInference)
	return root, nil
}

func (p *parser) overLimit() bool { return overRecordLimit(len(p.in)+p.growth, int(p.size)) }

func (p *parser) parse() (ref, error) {
	if p.peek(); p.at == len(p.in) {
		return 0, errors.New("is empty, where a JSON object is expected")
	}
	root, err := p.parseValue(0)
	if err != nil {
		return 0, err
	}
	if p.peek(); p.at < len(p.in) {
		return 0, p.expected("nothing more after the value")
	}
	if p.kind(root) != jsonObject {
		return 0, fmt.Errorf("is %s, where a JSON object is expected", p.kind(root))
	}
	return root, nil
}

func (p *parser) expected(what string) error {
	found := "the end"
	if p.at < len(p.in) {
		found = strconv.QuoteToASCII(string(p.in[p.at : p.at+1]))
	}
	return fmt.Errorf("is not valid JSON: expected %s at byte %d, found %s", what, p.at, found)
}

// peek skips white space and returns the next byte, or zero at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.in); p.at++ {
		if c := p.in[p.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// take moves past the next byte if it is one of these.
func (p *parser) take(oneOf string) bool {
	if p.at == len(p.in) || strings.IndexByte(oneOf, p.in[p.at]) < 0 {
		return false
	}
	p.at++
	return true
}

func (p *parser) parseValue(depth int) (ref, error) {
	switch p.peek() {
	case '{':
		return p.parseContainer(jsonObject, '}', depth+1)
	case '[':
		return p.parseContainer(jsonArray, ']', depth+1)
	case '"':
		text, repaired, err := p.parseString()
		value := p.add(jsonString, text)
		if repaired {
			p.node(value).notes = noteRepairedValue
		}
		return value, err
	case 't':
		return p.parseLiteral(jsonBoolean, "true")
	case 'f':
		return p.parseLiteral(jsonBoolean, "false")
	case 'n':
		return p.parseLiteral(jsonNull, "null")
	default:
		return p.parseNumber()
	}
}

func (p *parser) parseContainer(kind jsonKind, closer byte, depth int) (ref, error) {
	if depth > p.maxDepth {
		return 0, fmt.Errorf("is nested more than %d levels deep", p.maxDepth)
	}
	container := p.add(kind, span{})
	p.at++
	var last ref
	for p.peek() != closer {
		if last != 0 && !p.take(",") {
			return 0, p.expected("a comma or " + string(closer))
		}
		child, err := p.parseChild(kind, depth)
		if err != nil {
			return 0, err
		}
		if last == 0 {
			p.setFirst(container, child)
		} else {
			p.node(last).next = child
		}
		if last = child; p.overLimit() {
			return 0, errOverRecordLimit
		}
	}
	p.at++
	if kind == jsonObject && depth > 1 {
		p.settle(container)
	}
	return container, nil
}

func (p *parser) parseChild(of jsonKind, depth int) (ref, error) {
	if of == jsonArray {
		return p.parseValue(depth)
	}
	if p.peek() != '"' {
		return 0, p.expected("a name in double quotes")
	}
	name, repaired, err := p.parseString()
	if err != nil {
		return 0, err
	}
	if p.peek(); !p.take(":") {
		return 0, p.expected("a colon")
	}
	p.add(jsonString, name)
	member, err := p.parseValue(depth)
	if err != nil {
		return 0, err
	}
	if repaired {
		p.node(member).notes |= noteRepairedName
	}
	return member, nil
}

func (p *parser) parseLiteral(kind jsonKind, spelling string) (ref, error) {
	if !bytes.HasPrefix(p.in[p.at:], []byte(spelling)) {
		return 0, p.expected("a value")
	}
	p.at += len(spelling)
	return p.spelledSince(p.at-len(spelling), kind), nil
}

func (p *parser) parseNumber() (ref, error) {
	start := p.at
	p.take("-")
	if !p.take("0") && !p.takeDigits() {
		return 0, p.expected("a value")
	}
	if p.take(".") && !p.takeDigits() {
		return 0, p.expected("a digit")
	}
	if p.take("eE") {
		if p.take("+-"); !p.takeDigits() {
			return 0, p.expected("a digit")
		}
	}
	return p.spelledSince(start, jsonNumber), nil
}

func (p *parser) takeDigits() bool {
	start := p.at
	for p.at < len(p.in) && isDigit(p.in[p.at]) {
		p.at++
	}
	return p.at > start
}

func (p *parser) spelledSince(start int, kind jsonKind) ref {
	return p.add(kind, p.keep(p.in[start:p.at]))
}

func (p *parser) parseString() (text span, repaired bool, err error) {
	text.start = uint32(len(p.text))
	widening := 0
	for p.at++; ; {
		in, plain := p.in[p.at:], 0
		for plain < len(in) && in[plain]-' ' < utf8.RuneSelf-' ' && in[plain] != '"' && in[plain] != '\\' {
			plain++
		}
		p.text = append(p.text, in[:plain]...)
		p.at += plain
		var char rune
		switch {
		case plain == len(in) || in[plain] < ' ':
			return text, false, p.expected("an escape or a closing quote")
		case in[plain] == '"':
			p.at++
			text.end = uint32(len(p.text))
			p.leaveSpare(widening)
			p.growth += widening
			return text, repaired, nil
		case in[plain] == '\\':
			if char, err = p.parseEscape(); err != nil {
				return text, false, err
			}
		default:
			char = p.parseMultibyte()
		}
		if char == illFormed {
			char, repaired = utf8.RuneError, true
			if p.growth += 2; p.overLimit() {
				return text, false, errOverRecordLimit
			}
		} else if widensInLowerCase(char) {
			widening++
		}
		p.text = utf8.AppendRune(p.text, char)
	}
}

const illFormed rune = -1

// parseMultibyte reads a code point, or else a maximal subpart of one (Unicode
// section 3.9): the longest run of bytes that a code point could begin with.
func (p *parser) parseMultibyte() rune {
	in := p.in[p.at:]
	char, size := utf8.DecodeRune(in)
	if size == 1 {
		char = illFormed
		for size < len(in) && !utf8.FullRune(in[:size+1]) {
			size++
		}
	}
	p.at += size
	return char
}

func (p *parser) parseEscape() (rune, error) {
	if char, ok := p.takeCodeUnit(); ok {
		if !utf16.IsSurrogate(char) {
			return char, nil
		}
		after := p.at
		low, _ := p.takeCodeUnit()
		if char = utf16.DecodeRune(char, low); char == utf8.RuneError {
			char, p.at = illFormed, after
		}
		return char, nil
	}
	const escapes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if p.at++; !p.take(escapes) {
		return 0, p.expected("a valid escape")
	}
	char := meanings[strings.IndexByte(escapes, p.in[p.at-1])]
	if char == '\b' || char == '\f' {
		p.growth += len(`\u0008`) - len(`\b`)
	}
	return rune(char), nil
}

// takeCodeUnit moves past a \uXXXX, if one is next.
func (p *parser) takeCodeUnit() (rune, bool) {
	const size = len(`\uXXXX`)
	in := p.in[p.at:]
	if len(in) < size || in[0] != '\\' || in[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(in[2:size]), 16, 16)
	if err != nil {
		return 0, false
	}
	p.at += size
	return rune(unit), true
}
