package strictjson

import "github.com/go-json-experiment/json/jsontext"

// Span is a member that is not copied out of a large text, but only located: the
// offsets of its start and end.
type Span [2]int64

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *Span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*s = Span{decoder.InputOffset() - int64(len(value)), decoder.InputOffset()}
	return err
}

// In returns the member within the text that was decoded, or nil if it was absent.
func (s Span) In(data []byte) jsontext.Value {
	if s[0] == s[1] {
		return nil
	}
	return data[s[0]:s[1]:s[1]]
}
