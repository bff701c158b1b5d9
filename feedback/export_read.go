package feedback

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

// These allow for what inference and escaping can add to a body.
const (
	maxRecordDepth = MaxDepth + 2
	maxLineBytes   = 6 * MaxBodyBytes
)

// readExport passes an export's record lines to each, which must not keep them,
// until it fails. A fault in the framing is reported before that failure.
//
// What editors do to a file is undone first, since the digest still proves the
// records: a byte-order mark, CRLF, blank lines at the end.
func readExport(r io.Reader, each func(line int, record []byte) error) error {
	lines := bufio.NewScanner(textfile.UTF8(r))
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	digest := sha256.New()
	var last []byte // which is a record only if another line follows
	var headerErr, recordErr error
	number, blank := 0, 0
	for lines.Scan() {
		switch {
		case len(bytes.TrimSpace(lines.Bytes())) == 0:
			blank++
			continue
		case blank > 0:
			return atLine(number+1, Invalidf("invalid_format", "", "the line is blank"))
		case number == 0:
			headerErr = checkFrame(lines.Bytes(), "header", "invalid_format", frameMember{"export_format", jsonNumber, strconv.Itoa(ExportFormat)})
		case number > 1:
			digest.Write(append(last, '\n'))
			if recordErr == nil && headerErr == nil {
				recordErr = atLine(number, each(number, last))
			}
		}
		last, number = append(last[:0], lines.Bytes()...), number+1
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Errorf(TooLarge, "line %d: the line is over the limit of %d bytes", number+blank+1, maxLineBytes)
	case err != nil:
		return err
	case number < 2:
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
	d, root, err := parseObject(line, maxRecordDepth)
	if err != nil {
		return Invalidf("invalid_format", "", "the %s %v", what, err)
	}
	defer d.release()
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
		if d.nodes[member].notes&noteRepeated != 0 {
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
