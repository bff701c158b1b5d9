package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

const (
	pieceSize     = 7900    // with its heading, under NOTIFY's limit of 8,000 bytes
	maxUnsent     = 8 << 20 // bytes that may wait to be sent
	retryInterval = 250 * time.Millisecond
	quietInterval = 15 * time.Second // of silence before the listener checks its connection
)

// relay carries messages between replicas. Those that are waiting travel as one
// JSON array, cut into notifications of the form "sender remaining piece".
// PostgreSQL delivers one transaction's notifications together and in order.
type relay struct {
	db      *database
	hub     *pubsub.Hub
	channel string
	sender  string

	cancel  context.CancelFunc
	running sync.WaitGroup
	wake    chan struct{}

	mu     sync.Mutex
	unsent []sqlstore.Message
	size   int
}

// parcel is a message on the wire, where a topic may be any bytes.
type parcel struct {
	Topic []byte `json:"topic,omitempty"`
	Body  []byte `json:"body,omitempty"`
	Gap   bool   `json:"gap,omitzero"`
}

func startRelay(ctx context.Context, db *database, hub *pubsub.Hub) (*relay, error) {
	r := &relay{
		db: db, hub: hub, sender: rand.Text(), wake: make(chan struct{}, 1),
		channel: fmt.Sprintf("frontdesk_%x", uint64(db.lockID("messages"))),
	}
	conn, err := r.subscribe(ctx)
	if err != nil {
		return nil, err
	}
	ctx, r.cancel = context.WithCancel(context.Background())
	r.running.Go(func() { r.keepListening(ctx, conn) })
	r.running.Go(func() { r.keepSending(ctx) })
	return r, nil
}

func (r *relay) stop() {
	r.cancel()
	r.running.Wait()
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

func (r *relay) enqueue(messages []sqlstore.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, message := range messages {
		r.unsent = append(r.unsent, message)
		if r.size += len(message.Topic) + len(message.Body); r.size > maxUnsent {
			r.unsent, r.size = []sqlstore.Message{{Gap: true}}, 0
		}
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *relay) keepSending(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-r.wake:
		case <-ctx.Done(): // what is left still goes out
		}
		if r.send() != nil {
			r.enqueue([]sqlstore.Message{{Gap: true}})
			pause(ctx, retryInterval)
		}
	}
}

func (r *relay) send() error {
	r.mu.Lock()
	messages := r.unsent
	r.unsent, r.size = nil, 0
	r.mu.Unlock()
	if len(messages) == 0 {
		return nil
	}

	parcels := make([]parcel, len(messages))
	for i, message := range messages {
		parcels[i] = parcel{[]byte(message.Topic), message.Body, message.Gap}
	}
	text, err := json.Marshal(parcels) // ASCII, so it can be cut anywhere
	if err != nil {
		return err
	}
	var payloads []string
	remaining := (len(text) - 1) / pieceSize
	for piece := range slices.Chunk(text, pieceSize) {
		payloads = append(payloads, fmt.Sprintf("%s %d %s", r.sender, remaining, piece))
		remaining--
	}
	ctx, cancel := context.WithTimeout(context.Background(), quickTimeout)
	defer cancel()
	_, err = r.db.pool.Exec(ctx, `SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload`, r.channel, payloads)
	return err
}

func (r *relay) subscribe(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	conn, err := r.db.detach(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, `LISTEN `+r.channel); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func (r *relay) keepListening(ctx context.Context, conn *pgx.Conn) {
	for conn != nil {
		r.listen(ctx, conn)
		hangUp(conn)
		for conn = nil; conn == nil && ctx.Err() == nil; {
			if conn, _ = r.subscribe(ctx); conn == nil {
				pause(ctx, retryInterval)
			}
		}
		if conn != nil {
			r.hub.Gap() // only now, so that reading again misses nothing
		}
	}
}

// listen returns when the connection fails or ctx ends.
func (r *relay) listen(ctx context.Context, conn *pgx.Conn) {
	var text []byte
	for {
		payload, err := nextPayload(ctx, conn)
		if err != nil {
			return
		}
		sender, rest, _ := strings.Cut(payload, " ")
		remaining, piece, _ := strings.Cut(rest, " ")
		if sender == r.sender {
			continue // delivered when it was published
		}
		if text = append(text, piece...); remaining == "0" {
			r.deliver(text)
			text = nil
		}
	}
}

func nextPayload(ctx context.Context, conn *pgx.Conn) (string, error) {
	for {
		waiting, cancel := context.WithTimeout(ctx, quietInterval)
		notification, err := conn.WaitForNotification(waiting)
		cancel()
		if err == nil {
			return notification.Payload, nil
		}
		if errors.Is(err, context.DeadlineExceeded) {
			pinging, cancel := context.WithTimeout(ctx, quickTimeout)
			err = conn.Ping(pinging)
			cancel()
		}
		if err != nil {
			return "", err
		}
	}
}

func (r *relay) deliver(text []byte) {
	var parcels []parcel
	if json.Unmarshal(text, &parcels) != nil {
		parcels = []parcel{{Gap: true}}
	}
	for _, p := range parcels {
		sqlstore.Message{Topic: string(p.Topic), Body: p.Body, Gap: p.Gap}.Deliver(r.hub)
	}
}
