package strictjson

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

type scanner struct {
	source  bytes.Buffer // the one kind of reader that a decoder does not copy from
	decoder jsontext.Decoder
}

// Each request is scanned several times, and a new decoder costs more than a short text.
var scanners = sync.Pool{New: func() any { return new(scanner) }}

// Scan lends read a decoder of data.
func Scan(data []byte, read func(*jsontext.Decoder) error, options ...jsontext.Options) error {
	s := scanners.Get().(*scanner)
	s.source = *bytes.NewBuffer(data)
	s.decoder.Reset(&s.source, options...)
	err := read(&s.decoder)
	s.source = bytes.Buffer{}
	s.decoder.Reset(&s.source) // or the pool would keep data alive
	scanners.Put(s)
	return err
}
