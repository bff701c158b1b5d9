package feedback

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Warning is advice about a submission, or the detail of an [Error].
type Warning struct {
	Line       int    `json:"line,omitzero"` // of an import, counted from 1
	Code       string `json:"code"`
	Pointer    string `json:"pointer"` // RFC 6901, into the stored record; "?name" is a parameter
	Message    string `json:"message"`
	ExistingID int64  `json:"existing_id,omitzero"` // of the submission that holds a reused key
}

func (w Warning) size() int { return len(w.Code) + len(w.Pointer) }

func compareWarnings(a, b Warning) int {
	return cmp.Or(cmp.Compare(a.Pointer, b.Pointer), cmp.Compare(a.Code, b.Code))
}

// warningList is the start of a list of warnings, as much as fits the bound.
type warningList struct {
	kept  []Warning
	bytes int
	total int // kept or not

	firstWithheld Warning // has no code while none is
}

// overBound reports whether the list would be too long with that much more.
func (l *warningList) overBound(entries, bytes int) bool {
	return len(l.kept)+entries > MaxWarnings || l.bytes+bytes > MaxWarningBytes
}

func (l *warningList) insert(at int, warning Warning) {
	l.kept = slices.Insert(l.kept, at, warning)
	l.bytes += warning.size()
	l.makeRoom(0, 0)
}

func (l *warningList) makeRoom(entries, bytes int) {
	for l.overBound(entries, bytes) {
		last := len(l.kept) - 1
		l.firstWithheld, l.kept = l.kept[last], l.kept[:last]
		l.bytes -= l.firstWithheld.size()
	}
}

// finish returns the list, closed with a count of what it leaves out.
func (l *warningList) finish() []Warning {
	if l.total == len(l.kept) {
		return l.kept
	}
	const code = "warnings_truncated"
	l.makeRoom(1, len(code))
	return append(l.kept, Warning{Line: l.firstWithheld.Line, Code: code, Message: fmt.Sprintf("%d more warnings were withheld", l.total-len(l.kept))})
}

// collector keeps the warnings that sort first, out of millions whose pointers
// may be megabytes long, in time that does not depend on the product of the two.
type collector struct {
	warningList
	pointer []byte // to the value being visited
	agreed  int    // this much of pointer is known to equal that of firstWithheld
}

// enter extends the pointer by a name, and returns what leave needs to undo that.
func enter[T string | []byte](c *collector, name T) (outer int) {
	outer = len(c.pointer)
	c.pointer = append(c.pointer, '/')
	// A pointer past the bound is never shown, so the rest of it does not matter.
	for i := 0; i < len(name) && len(c.pointer) <= MaxWarningBytes; i++ {
		switch name[i] {
		case '~':
			c.pointer = append(c.pointer, "~0"...)
		case '/':
			c.pointer = append(c.pointer, "~1"...)
		default:
			c.pointer = append(c.pointer, name[i])
		}
	}
	return outer
}

func (c *collector) enterItem(index int) (outer int) {
	outer = len(c.pointer)
	c.pointer = strconv.AppendInt(append(c.pointer, '/'), int64(index), 10)
	return outer
}

func (c *collector) leave(outer int) {
	c.pointer, c.agreed = c.pointer[:outer], min(c.agreed, outer)
}

// warn adds a warning about the value being visited.
func (c *collector) warn(code, message string) {
	c.total++
	if c.firstWithheld.Code != "" && c.sortsTooLate(code) {
		return
	}
	warning := Warning{Code: code, Pointer: string(c.pointer), Message: message}
	at, _ := slices.BinarySearchFunc(c.kept, warning, compareWarnings)
	c.insert(at, warning)
	c.agreed = 0
}

// warnAt adds a warning about a member of the value being visited.
func (c *collector) warnAt(name, code, message string) {
	outer := enter(c, name)
	c.warn(code, message)
	c.leave(outer)
}

func (c *collector) sortsTooLate(code string) bool {
	limit := c.firstWithheld.Pointer
	for ; c.agreed < min(len(c.pointer), len(limit)); c.agreed++ {
		if c.pointer[c.agreed] != limit[c.agreed] {
			return c.pointer[c.agreed] > limit[c.agreed]
		}
	}
	if len(limit) > MaxWarningBytes {
		return c.agreed > MaxWarningBytes
	}
	return cmp.Or(cmp.Compare(len(c.pointer), len(limit)), cmp.Compare(code, c.firstWithheld.Code)) >= 0
}
