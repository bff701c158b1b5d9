package storage

import "strings"

// The size of a [Page] whose request names none, and the largest allowed.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
)

// PageRequest asks for part of a list that runs newest first.
type PageRequest struct {
	Limit  int    // zero is DefaultPageSize; cut to MaxPageSize
	Cursor string // the previous page's Next; empty is the first page
}

// Size is the number of items that the page holds at most.
func (p PageRequest) Size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return min(p.Limit, MaxPageSize)
}

// Range selects the page among the keys under prefix, and one record more to
// show whether another page follows.
func (p PageRequest) Range(prefix string) Range {
	keys := Range{Prefix: prefix, Reverse: true, Limit: p.Size() + 1}
	if p.Cursor != "" {
		keys.After = prefix + p.Cursor
	}
	return keys
}

// Page is part of a list.
type Page[T any] struct {
	Items []T
	Next  string // the cursor of the following page; empty on the last
}

// LoadPage reads a page of the JSON records under prefix, greatest key first.
// A cursor is the rest of a key, so that rest should be printable.
func LoadPage[T any](r Reader, prefix string, request PageRequest) (Page[T], error) {
	records, err := r.Scan(request.Range(prefix))
	if err != nil {
		return Page[T]{}, err
	}
	var page Page[T]
	if size := request.Size(); len(records) > size {
		records = records[:size]
		page.Next = strings.TrimPrefix(records[size-1].Key, prefix)
	}
	page.Items = make([]T, len(records))
	for i, record := range records {
		if page.Items[i], err = Decode[T](record); err != nil {
			return Page[T]{}, err
		}
	}
	return page, nil
}
