// Package textfile reads text files as editors and shells save them.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 drops a byte-order mark, and decodes UTF-16 that begins with one. Other
// bytes pass unchanged, so a parser still sees invalid UTF-8.
func UTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
