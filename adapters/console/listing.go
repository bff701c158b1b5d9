package console

import (
	"context"
	"net/url"

	"github.com/frontdesk/frontdesk/storage"
)

// listing is a page of a list, with links to its neighbours.
type listing[T any] struct {
	Items         []T
	Newest, Older string // empty if there is no such page
}

// list loads the page that the query's parameter names.
func list[T any](r *request, parameter string, load func(context.Context, storage.PageRequest) (storage.Page[T], error)) (listing[T], error) {
	cursor := r.URL.Query().Get(parameter)
	loaded, err := load(r.Context(), storage.PageRequest{Cursor: cursor})
	link := func(cursor string) string {
		query := r.URL.Query()
		if query.Set(parameter, cursor); cursor == "" {
			query.Del(parameter)
		}
		return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
	}
	shown := listing[T]{Items: loaded.Items}
	if cursor != "" {
		shown.Newest = link("")
	}
	if loaded.Next != "" {
		shown.Older = link(loaded.Next)
	}
	return shown, err
}
