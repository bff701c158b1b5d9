package receipts

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// Signed is a receipt together with its canonical form.
type Signed struct {
	Receipt
	Bytes []byte // RFC 8785
	Hash  string // of Bytes: what the next receipt's prev holds
}

// Parse reads a receipt in any JSON spelling. It checks no signature.
func Parse(data []byte) (Signed, error) { return parse(bytes.Clone(data)) }

// parse keeps data.
func parse(data []byte) (signed Signed, err error) {
	if len(data) > MaxSize {
		return Signed{}, ErrTooLarge
	}
	if signed.Bytes = data; !signed.readAsWritten(data) {
		if signed.Receipt, signed.Bytes, err = readAnySpelling(data); err != nil {
			return Signed{}, fmt.Errorf("%w: not one whole receipt: %w", ErrMalformed, err)
		}
	}
	signed.Hash = canonical.Hash(signed.Bytes)
	return signed, nil
}

func readAnySpelling(data []byte) (Receipt, []byte, error) {
	var document struct {
		Receipt
		Unsigned jsontext.Value `json:",embed"`
	}
	normal := jsontext.Value(bytes.Clone(data))
	err := normal.Canonicalize()
	if err == nil && !bytes.Equal(normal, data) {
		err = canonical.CheckNumbers(data) // or 9007199254740993 would pass for a signed …992
	}
	if err == nil {
		err = json.Unmarshal(normal, &document)
	}
	switch {
	case err != nil:
	case document.Payload.Version != version:
		err = fmt.Errorf("payload.v is %.40q, not %q", document.Payload.Version, version)
	case len(document.Unsigned) > 0:
		err = errors.New("it has members besides payload, signature and keyId")
	case !bytes.HasPrefix(normal, []byte(beforeKeyID+document.KeyID+beforePayload)) ||
		!bytes.HasSuffix(normal, []byte(beforeSignature+document.Signature+afterSignature)):
		err = errors.New("keyId or signature is missing or not plain text")
	}
	return document.Receipt, normal, err
}

// readAsWritten is a short cut for the canonical bytes that [Chain] writes, which
// would otherwise cost a quarter as much to read as their signature does to check.
// It declines anything else, escapes outside the subject included.
func (r *Receipt) readAsWritten(data []byte) bool {
	c, p := cursor{rest: string(data), ok: utf8.Valid(data)}, &r.Payload
	r.KeyID = c.text(`{"keyId":`)
	p.Action = c.text(`,"payload":{"action":`)
	p.Actor = Actor{ID: c.text(`,"actor":{"id":`), Kind: c.text(`,"kind":`)}
	p.At = c.text(`},"at":`)
	if c.skip(`,"counterparty":`) {
		p.Counterparty = Counterparty{ID: c.text(`{"id":`), Kind: c.text(`,"kind":`), Tier: Tier(c.text(`,"tier":`))}
		c.expect(`}`)
	}
	p.Decision = Decision(c.text(`,"decision":`))
	p.ID = c.text(`,"id":`)
	p.Prev = new(c.text(`,"prev":`))
	p.Reasons = []string{c.text(`,"reasons":[`)}
	for c.skip(`,`) {
		p.Reasons = append(p.Reasons, c.text(``))
	}
	c.expect(`],"subject":`)
	end := strings.LastIndex(c.rest, `,"v":"`)
	if !c.ok || end < 0 {
		return false
	}
	subject := c.rest[:end]
	p.Subject, c.rest = jsontext.Value(subject), c.rest[end:]
	p.Version = c.text(`,"v":`)
	r.Signature = c.text(`},"signature":`)
	return c.ok && c.rest == `}` && p.Version == version && p.Subject.Canonicalize() == nil && string(p.Subject) == subject
}

// cursor reads fixed text and plain strings, until the first that is not there.
type cursor struct {
	rest string
	ok   bool
}

func (c *cursor) skip(literal string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, literal)
	return found && c.ok
}

func (c *cursor) expect(literal string) { c.ok = c.skip(literal) }

func (c *cursor) text(after string) (text string) {
	if c.ok = c.skip(after) && c.skip(`"`); c.ok {
		text, c.rest, c.ok = strings.Cut(c.rest, `"`)
	}
	for _, b := range []byte(text) {
		if b < ' ' || b == '\\' {
			c.ok = false
		}
	}
	return text
}
