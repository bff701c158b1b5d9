// Package textfile reads text files as editors and shells save them.
package textfile

import (
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 drops a byte-order mark, and decodes UTF-16 that begins with one. Other
// bytes pass unchanged, so a parser still sees invalid UTF-8.
func UTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns all of r as [UTF8] does, unless r holds more than maxMiB. If its
// lines end in a carriage return alone, they end in a line feed instead.
func Read(r io.Reader, maxMiB int64) ([]byte, error) {
	limited := &io.LimitedReader{R: r, N: maxMiB<<20 + 1}
	text, err := io.ReadAll(UTF8(limited))
	if limited.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MiB", maxMiB)
	}
	if !bytes.ContainsRune(text, '\n') {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, err
}
