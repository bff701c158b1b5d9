package feedback

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
)

// CountExport counts an export's records, and checks them against its trailer.
func CountExport(r io.Reader) (records int, err error) {
	err = linesFrom(r).records(func(int, []byte) error {
		records++
		return nil
	})
	return records, err
}

// VerifyExport makes every check that an inbox with only the built-in kinds would,
// on an export of any size, and counts its records. Each must fit an import of
// partBytes on its own.
func VerifyExport(r io.Reader, partBytes int) (records int, err error) {
	kinds, err := newKindSet(nil)
	if err != nil {
		return 0, err
	}
	err = linesFrom(r).records(func(_ int, record []byte) error {
		records++
		_, _, err := decodeRecord(record, kinds)
		return cmp.Or(err, fitsPart(record, partBytes))
	})
	return records, err
}

// ExportPart is some of an export's records, as an export of their own.
type ExportPart struct {
	Body    []byte
	Records int
	Offset  int // added to a line's number in Body, it gives the number in the whole
}

const (
	partHeader     = `{"export_format":2}` + "\n"
	partTrailer    = `{"export_complete":true,"count":%d,"sha256":"%x"}` + "\n"
	partFrameBytes = len(partHeader) + len(partTrailer) + 20 + 2*sha256.Size
)

func fitsPart(record []byte, partBytes int) error {
	if partFrameBytes+len(record)+1 > partBytes {
		return Errorf(TooLarge, "the record is %d bytes, and an import takes at most %d", len(record), partBytes)
	}
	return nil
}

// SplitExport passes an export to send in parts of at most partBytes, or of one
// record if that is larger. The digest comes last, so damage would show too late:
// call [VerifyExport] first.
func SplitExport(r io.Reader, partBytes int, send func(ExportPart) error) error {
	var part ExportPart
	var records bytes.Buffer
	var sendErr error
	flush := func() error {
		trailer := fmt.Appendf(nil, partTrailer, part.Records, sha256.Sum256(records.Bytes()))
		part.Body = slices.Concat([]byte(partHeader), records.Bytes(), trailer)
		sendErr = send(part)
		part = ExportPart{Offset: part.Offset + part.Records}
		records.Reset()
		return sendErr
	}
	err := linesFrom(r).records(func(_ int, record []byte) error {
		if part.Records > 0 && fitsPart(record, partBytes-records.Len()) != nil && flush() != nil {
			return io.ErrClosedPipe // keeps this line's number off send's error
		}
		records.Write(record)
		records.WriteByte('\n')
		part.Records++
		return nil
	})
	if err = cmp.Or(sendErr, err); err != nil {
		return err
	}
	return flush()
}
