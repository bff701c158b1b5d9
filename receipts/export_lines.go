package receipts

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/mod/sumdb/tlog"
)

// A batch is full at either limit: a few milliseconds of work for one core.
const (
	batchBytes = 128 << 10
	batchItems = 128
)

// item is a line of an export, and what can be told about it alone.
type item struct {
	Signed
	text []byte
	line int64
	leaf tlog.Hash
	err  error
}

type batch struct {
	items   []item
	bytes   int
	last    bool
	checked chan struct{}
}

func (b *batch) check(ring keyring, hashLeaves bool) {
	defer close(b.checked)
	for i := range b.items {
		item := &b.items[i]
		if item.err == nil {
			item.Signed, item.err = parse(item.text)
		}
		if hashLeaves {
			item.leaf = tlog.RecordHash(item.Bytes)
		}
	}
	for i := range b.items { // apart, so that each job's code stays in the processor's cache
		if item := &b.items[i]; item.err == nil {
			item.err = ring.checkSignature(item.Signed)
		}
	}
}

// lineReader cuts an export into batches, leaving out blank lines.
type lineReader struct {
	scanner *bufio.Scanner
	line    int64
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, batchBytes), MaxSize+len("\r\n"))
	scanner.Split(splitLines)
	return &lineReader{scanner: scanner}
}

// splitLines is bufio.ScanLines, but a carriage return alone ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, _ = bufio.ScanLines(data, atEOF)
	within := line
	if advance == 0 && len(data) > 0 {
		within = data[:len(data)-1] // the last byte may be half of a CRLF
	}
	if end := bytes.IndexByte(within, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return advance, line, nil
}

func (r *lineReader) next() *batch {
	b := &batch{items: make([]item, 0, batchItems), checked: make(chan struct{})}
	for b.bytes < batchBytes && len(b.items) < batchItems {
		r.line++
		// After a failed read, a Scanner would pass off half a line as a whole one.
		if b.last = !r.scanner.Scan() || r.scanner.Err() != nil; b.last {
			if errors.Is(r.scanner.Err(), bufio.ErrTooLong) {
				b.items = append(b.items, item{line: r.line, err: ErrTooLarge})
			}
			break
		}
		if text := bytes.TrimSpace(r.scanner.Bytes()); len(text) > 0 {
			b.items = append(b.items, item{text: bytes.Clone(text), line: r.line})
			b.bytes += len(text)
		}
	}
	return b
}

func (r *lineReader) err() error {
	if err := r.scanner.Err(); err != nil {
		return fmt.Errorf("reading the export: %w", err)
	}
	return nil
}
