package mcp

import (
	"bufio"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/jsonrpc"
)

// streamDocument writes what a [callResult] would. An encoder holds each string
// whole, and a document may be tens of megabytes long.
func streamDocument(f framing, result Result) jsonrpc.Stream {
	return func(out *bufio.Writer) { // which keeps its first error
		head, _ := json.Marshal(struct { // fixed text always encodes
			framing
			IsError bool `json:"isError"`
		}{f, result.IsError})
		_, _ = out.Write(head[:len(head)-len("}")])
		_, _ = out.WriteString(`,"content":[{"type":"text","text":"`)
		writeEscaped(out, result.Document)
		_, _ = out.WriteString(`"}],"structuredContent":`)
		_, _ = out.Write(result.Document)
		_ = out.WriteByte('}')
	}
}

// writeEscaped writes the inside of a JSON string, a few whole code points at a time.
func writeEscaped(out *bufio.Writer, text []byte) {
	const step = 32 << 10
	var quoted []byte
	for len(text) > 0 {
		end := min(step, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		quoted, _ = jsontext.AppendQuote(quoted[:0], text[:end]) // it repairs what it complains of
		_, _ = out.Write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
}
