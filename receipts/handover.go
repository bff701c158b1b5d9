package receipts

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

// The actions of the receipts that change a chain's key.
const (
	rotateAction = "receipts.rotate_key" // signed by the outgoing key
	lostAction   = "receipts.lost_key"   // signed by the incoming one
)

// breakMark comes before the hash in the prev of a lost key's handover. A verifier
// that knows nothing of handovers then finds a broken link there.
const breakMark = "lost-"

func isHandover(action string) bool { return action == rotateAction || action == lostAction }

// Handover is a change of key. Its JSON is the subject of the receipt that made it.
type Handover struct {
	From     JWK   `json:"from"`
	To       JWK   `json:"to"`
	Position int64 `json:"position"` // of that receipt

	// Lost marks a break: From did not sign the change, so nothing in the chain
	// shows that To has the same owner.
	Lost    bool   `json:"-"`
	Receipt Signed `json:"-"`
}

// signer is the key that the handover's own receipt is signed with.
func (h Handover) signer() JWK {
	if h.Lost {
		return h.To
	}
	return h.From
}

// signedCount is how many receipts the chain held when the outgoing key signed its last.
func (h Handover) signedCount() int64 {
	if h.Lost {
		return h.Position
	}
	return h.Position + 1
}

// handover reads a receipt that changes the key, and checks it against the keys
// that it names itself.
func (s Signed) handover() (Handover, error) {
	h := Handover{Lost: s.Payload.Action == lostAction, Receipt: s}
	if !isHandover(s.Payload.Action) || json.Unmarshal(s.Payload.Subject, &h) != nil || !h.From.wellFormed() || !h.To.wellFormed() {
		return Handover{}, fmt.Errorf("%w: it does not describe a change of key", ErrMalformed)
	}
	if !s.SignedBy(h.signer()) {
		return Handover{}, fmt.Errorf("%w: this change of key is for %s to sign", ErrBadSignature, h.signer().KeyID)
	}
	return h, nil
}

func parseHandover(data []byte) (Handover, error) {
	signed, err := Parse(data)
	if err != nil {
		return Handover{}, err
	}
	return signed.handover()
}

func readHandovers(r storage.Reader) ([]Handover, error) {
	records, err := r.Scan(storage.Range{Prefix: handoverPrefix})
	if err != nil {
		return nil, err
	}
	var handovers []Handover
	for _, record := range records {
		handover, err := parseHandover(record.Value)
		if err != nil {
			return nil, errors.Join(errDamaged, err)
		}
		handovers = append(handovers, handover)
	}
	return handovers, nil
}
