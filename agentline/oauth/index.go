package oauth

import (
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const sequenceKey = "oauth/sequence"

// entry stands for a client, consent request or grant in a list kept in order of
// arrival. It is small, since making room reads a whole list.
type entry struct {
	ID        string    `json:"id"`
	Place     string    `json:"place"` // the last part of the entry's key
	ClientID  string    `json:"clientId,omitzero"`
	Address   string    `json:"address,omitzero"`
	Approved  bool      `json:"approved,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

func nextPlace(tx storage.Tx) (string, error) {
	last, _, err := storage.Load[int64](tx, sequenceKey)
	if err != nil {
		return "", err
	}
	return storage.Ordinal(last + 1), storage.Save(tx, sequenceKey, last+1)
}

// leastDeserving picks the entry to drop from a full list: the oldest of those
// from the busiest address and, within it, the busiest client. So a flood pushes
// out its own entries before anybody else's.
func leastDeserving(entries []entry) entry {
	entries = largestGroup(entries, func(e entry) string { return e.Address })
	return largestGroup(entries, func(e entry) string { return e.ClientID })[0]
}

// largestGroup prefers, among groups of one size, the one that began first.
func largestGroup(entries []entry, key func(entry) string) (largest []entry) {
	groups := map[string][]entry{}
	for _, e := range entries {
		groups[key(e)] = append(groups[key(e)], e)
	}
	for _, e := range entries {
		if group := groups[key(e)]; len(group) > len(largest) {
			largest = group
		}
	}
	return largest
}

// livePage reads a page of a list, newest first, and passes over what has
// expired but is not yet deleted.
func livePage[T any](s *Server, r storage.Reader, list string, request storage.PageRequest, load func(id string) (T, error)) (storage.Page[T], error) {
	var page storage.Page[T]
	for size := request.Size(); ; {
		entries, err := storage.LoadPage[entry](r, list, request)
		if err != nil {
			return page, err
		}
		for _, e := range entries.Items {
			if s.past(e.ExpiresAt) {
				continue
			}
			item, err := load(e.ID)
			if err != nil {
				return page, err
			}
			page.Items = append(page.Items, item)
		}
		page.Next = entries.Next
		if page.Next == "" || len(page.Items) == size {
			return page, nil
		}
		request = storage.PageRequest{Cursor: page.Next, Limit: size - len(page.Items)}
	}
}
