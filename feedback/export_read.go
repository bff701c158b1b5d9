package feedback

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"unicode/utf8"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

const (
	// maxRecordDepth allows for the two levels that inference can add to a body.
	maxRecordDepth = MaxDepth + 2

	// maxLineBytes is too long for a record and a line's end.
	maxLineBytes = MaxRecordBytes + 3
)

// exportLines are the lines of an export without their ends, which may be kept. What
// editors do to a file is undone, since the digest still proves the records: a
// byte-order mark, UTF-16, CRLF.
type exportLines iter.Seq2[[]byte, error]

// linesFrom is no bufio.Scanner, which searches a long line anew after each read.
func linesFrom(r io.Reader) exportLines {
	return func(yield func([]byte, error) bool) {
		room := &io.LimitedReader{R: textfile.UTF8(r)}
		for lines, number := bufio.NewReader(room), 1; ; number++ {
			room.N = maxLineBytes
			line, err := lines.ReadBytes('\n')
			switch {
			case len(line) >= maxLineBytes:
				yield(nil, atLine(number, Errorf(TooLarge, "the line is over the limit of %d bytes", MaxRecordBytes)))
			case err != nil && !errors.Is(err, io.EOF):
				yield(nil, err)
			case len(line) > 0 && yield(withoutEnd(line), nil) && err == nil:
				continue
			}
			return
		}
	}
}

func withoutEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// linesIn copies nothing, unless the export begins with a byte-order mark.
func linesIn(export []byte) exportLines {
	if len(export) > 0 && export[0] >= utf8.RuneSelf {
		decoded := bytes.NewBuffer(make([]byte, 0, len(export)+bytes.MinRead))
		_, _ = decoded.ReadFrom(textfile.UTF8(bytes.NewReader(export))) // it repairs what it cannot decode
		export = decoded.Bytes()
	}
	return func(yield func([]byte, error) bool) {
		for line := range bytes.Lines(export) {
			if !yield(withoutEnd(line), nil) {
				return
			}
		}
	}
}

// records passes the record lines to each, until it fails. A fault in the framing
// is reported before that failure. Blank lines at the end are none.
func (lines exportLines) records(each func(line int, record []byte) error) error {
	digest, lineEnd := sha256.New(), []byte("\n")
	var last []byte // which is a record only if another line follows
	var headerErr, recordErr error
	number, blank := 0, false
	for line, err := range lines {
		switch {
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) == 0:
			blank = true
			continue
		case blank:
			return atLine(number+1, Invalidf("invalid_format", "", "the line is blank"))
		case number == 0:
			headerErr = checkFrame(line, "header", "invalid_format", frameMember{"export_format", jsonNumber, strconv.Itoa(ExportFormat)})
		case number > 1:
			digest.Write(last)
			digest.Write(lineEnd)
			if recordErr == nil && headerErr == nil {
				recordErr = atLine(number, each(number, last))
			}
		}
		last, number = line, number+1
	}
	if number < 2 {
		return Invalidf("invalid_format", "", "an export has at least two lines, its header and its trailer")
	}
	return cmp.Or(atLine(1, headerErr), atLine(number, checkTrailer(last, number-2, hexSum(digest))), recordErr)
}

func checkTrailer(line []byte, count int, digest string) error {
	if err := checkFrame(line, "trailer", "invalid_format", frameMember{"export_complete", jsonBoolean, "true"}); err != nil {
		return prefixed("the export is cut short or has no trailer: ", err)
	}
	return prefixed("records were changed, added or lost: ", checkFrame(line, "trailer", "invalid_value",
		frameMember{"count", jsonNumber, strconv.Itoa(count)}, frameMember{"sha256", jsonString, digest}))
}

// frameMember is a value that a header or trailer must have.
type frameMember struct {
	name string
	kind jsonKind
	text string
}

func checkFrame(line []byte, what, code string, wanted ...frameMember) error {
	d := newDocument()
	defer d.release()
	root, err := d.load(line, maxRecordDepth)
	if err != nil {
		return Invalidf("invalid_format", "", "the %s %v", what, err)
	}
	if repeated := d.settleAndFindRepeat(root); repeated != 0 {
		return Invalidf("invalid_format", "", "the %s repeats %s", what, quoted(string(d.name(repeated))))
	}
	for _, want := range wanted {
		if member := d.member(root, want.name); d.kind(member) != want.kind || string(d.value(member)) != want.text {
			return Invalidf(code, "/"+want.name, "the %s's %s should be %s", what, want.name, want.text)
		}
	}
	return nil
}

// settleAndFindRepeat returns a member whose name was sent twice, or zero.
func (d *document) settleAndFindRepeat(object ref) ref {
	d.settle(object)
	for member := range d.children(object) {
		if d.node(member).notes&noteRepeated != 0 {
			return member
		}
	}
	return 0
}

func atLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return prefixed(fmt.Sprintf("line %d: ", number), err)
}

// prefixed puts words before the message of an [Error] and of its details.
func prefixed(words string, err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Message = words + failure.Message
		for i := range failure.Details {
			failure.Details[i].Message = failure.Message
		}
	}
	return err
}
