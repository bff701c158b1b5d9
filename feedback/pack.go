package feedback

import (
	"strings"
	"unsafe"

	"github.com/frontdesk/frontdesk/storage"
)

// Repair and canonical escapes can triple a text, and a database holds several
// copies of what it writes. So in a very long text each of them is stored as one
// byte that is in no UTF-8. All of this is part of the stored format.

const (
	packAbove = 4 << 20
	packMark  = "\xfc" // begins a packed text
)

var (
	packer   = strings.NewReplacer("\uFFFD", "\xff", `\u0008`, "\xfe", `\u000c`, "\xfd")
	unpacker = strings.NewReplacer("\xff", "\uFFFD", "\xfe", `\u0008`, "\xfd", `\u000c`)
)

// packRow makes a row what is stored. [submissionOf] undoes it.
func packRow(row *storage.FeedbackRow) {
	row.Kind, row.Key, row.Context, row.Payload = pack(row.Kind), pack(row.Key), onBytes(pack, row.Context), onBytes(pack, row.Payload)
}

// storedSize counts the parts of a row that can be long.
func storedSize(row *storage.FeedbackRow) int {
	return len(row.Kind) + len(row.Key) + len(row.Context) + len(row.Payload)
}

func pack(text string) string {
	if len(text) <= packAbove {
		return text
	}
	saved := 2*strings.Count(text, "\uFFFD") + 5*(strings.Count(text, `\u0008`)+strings.Count(text, `\u000c`))
	if saved < len(text)/8 {
		return text
	}
	var packed strings.Builder
	packed.Grow(len(packMark) + len(text) - saved)
	packed.WriteString(packMark)
	_, _ = packer.WriteString(&packed, text) // a Builder does not fail
	return packed.String()
}

func unpack(stored string) string {
	packed, isPacked := strings.CutPrefix(stored, packMark)
	if !isPacked {
		return stored
	}
	var text strings.Builder
	text.Grow(len(packed) + 2*strings.Count(packed, "\xff") + 5*(strings.Count(packed, "\xfe")+strings.Count(packed, "\xfd")))
	_, _ = unpacker.WriteString(&text, packed)
	return text.String()
}

// onBytes copies nothing, which is safe because nobody modifies what a row points to.
func onBytes(change func(string) string, text []byte) []byte {
	if len(text) == 0 {
		return text
	}
	changed := change(asString(text))
	return unsafe.Slice(unsafe.StringData(changed), len(changed))
}

// asString shares text's memory, so it is good only while that is not modified.
func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
