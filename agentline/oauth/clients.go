package oauth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

// MaxClients is how many clients a line remembers. One more takes the place of a
// client that holds no grant.
const MaxClients = 200

const (
	maxRedirectURIs = 5
	maxNameLength   = 80

	// newcomerRoom is how many places clients from long ago must leave to new ones.
	newcomerRoom = 20

	clientPrefix = "oauth/client/"  // digest of the id: clientRecord
	clientList   = "oauth/clients/" // place: entry
)

// Registration is what a client says about itself (RFC 7591).
type Registration struct {
	Name         string
	RedirectURIs []string
	Address      string // where the request came from
}

// Client is a registered public client. Its name is its own claim.
type Client struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	RedirectURIs []string  `json:"redirectUris"`
	CreatedAt    time.Time `json:"createdAt"`
}

type clientRecord struct {
	Client
	Place string `json:"place"`
}

func clientKey(id string) string { return clientPrefix + storage.Digest(id) }

// Register adds a client. A name that is too long is shortened.
func (s *Server) Register(ctx context.Context, registration Registration) (Client, error) {
	if count := len(registration.RedirectURIs); count < 1 || count > maxRedirectURIs {
		return Client{}, Errorf(InvalidRedirectURI, "redirect_uris must list from 1 to %d URIs, not %d", maxRedirectURIs, count)
	}
	for _, uri := range registration.RedirectURIs {
		if err := s.checkRedirectURI(uri); err != nil {
			return Client{}, err
		}
	}
	name := []rune(strings.Join(strings.Fields(registration.Name), " "))
	client := Client{
		ID:           ids.New(s.config.Rand, "pbk_", 16),
		Name:         cmp.Or(string(name[:min(len(name), maxNameLength)]), "Unnamed agent"),
		RedirectURIs: registration.RedirectURIs,
		CreatedAt:    s.now(),
	}
	return storage.Write(ctx, s.config.Store, []string{lock}, func(tx storage.Tx) (Client, error) {
		if err := s.makeRoomForClient(tx); err != nil {
			return Client{}, err
		}
		place, err := nextPlace(tx)
		if err != nil {
			return Client{}, err
		}
		return client, saveClient(tx, clientRecord{Client: client, Place: place}, entry{Address: registration.Address})
	})
}

func saveClient(tx storage.Tx, client clientRecord, listed entry) error {
	listed.ID, listed.Place = client.ID, client.Place
	if err := storage.Save(tx, clientList+client.Place, listed); err != nil {
		return err
	}
	return storage.Save(tx, clientKey(client.ID), client)
}

func loadClient(r storage.Reader, id string) (clientRecord, error) {
	if id == "" {
		return clientRecord{}, Errorf(InvalidClient, "client_id is missing")
	}
	client, found, err := storage.Load[clientRecord](r, clientKey(id))
	if err == nil && !found {
		err = Errorf(InvalidClient, "client_id names no registered client; register again")
	}
	return client, err
}

func (s *Server) makeRoomForClient(tx storage.Tx) error {
	for {
		clients, err := storage.LoadRange[entry](tx, storage.Range{Prefix: clientList})
		if err != nil || len(clients) < MaxClients {
			return err
		}
		dispensable, err := s.dispensable(tx, clients)
		if err != nil {
			return err
		}
		if len(dispensable) == 0 {
			return Errorf(SlowDown, "this line has its limit of %d clients, and each holds a grant; the owner must revoke one", MaxClients)
		}
		evicted := leastDeserving(dispensable)
		tx.Delete(clientList + evicted.Place)
		tx.Delete(clientKey(evicted.ID))
		if len(clients) == MaxClients {
			return nil
		}
	}
}

// dispensable lists the clients that never won consent or, when those are so few
// that they would push each other out, the ones whose grants have all ended.
func (s *Server) dispensable(r storage.Reader, clients []entry) ([]entry, error) {
	newcomers := slices.DeleteFunc(slices.Clone(clients), func(c entry) bool { return c.Approved })
	if len(newcomers) >= newcomerRoom {
		return newcomers, nil
	}
	grants, err := storage.LoadRange[entry](r, storage.Range{Prefix: grantList})
	holdsGrant := map[string]bool{}
	for _, grant := range grants {
		if !s.past(grant.ExpiresAt) {
			holdsGrant[grant.ClientID] = true
		}
	}
	if lapsed := slices.DeleteFunc(clients, func(c entry) bool { return !c.Approved || holdsGrant[c.ID] }); len(lapsed) > 0 {
		return lapsed, err
	}
	return newcomers, err
}
