package recovery

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"
)

// Limits on a safety-control request, in bytes.
const (
	MaxIntentBytes  = 8192 // the body; the transport enforces it while reading
	MaxPayloadBytes = 4096 // the payload, after NFC normalisation
)

const maxCounter = 1<<53 - 1

// ErrInvalidIntent is wrapped by every error of [ParseIntent].
var ErrInvalidIntent = errors.New("invalid intent")

var (
	tokenPattern  = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,128}$`)
	digestPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

	strictly = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFromFunc(readCounter)))

	// A missing string fails its own check, but a missing counter would read as 0.
	intentCounters         = []string{"capturedRound", "expectedSlotVersion"}
	acknowledgmentCounters = []string{"evidenceVersion", "winnerVersion", "decisionResolutionVersion", "unknownCount"}
)

// ParseIntent reads the body of a safety-control request. It allows no unknown,
// repeated, missing or null member. The caller compares PlanID with its route's.
func ParseIntent(body []byte) (IntentRequest, error) {
	var request IntentRequest
	err := json.Unmarshal(body, &request, strictly)
	if err == nil {
		err = checkMembers(body, request.Kind)
	}
	if err == nil {
		request.Payload = norm.NFC.String(request.Payload)
		err = request.checkValues()
	}
	if err != nil {
		return IntentRequest{}, fmt.Errorf("%w: %w", ErrInvalidIntent, err)
	}
	return request, nil
}

// readCounter takes numbers as JavaScript does, where 1.0 and 1e0 are the integer 1.
func readCounter(decoder *jsontext.Decoder, counter *int64) error {
	var number float64
	if err := json.UnmarshalDecode(decoder, &number); err != nil {
		return err
	}
	if number < 0 || number > maxCounter || number != math.Trunc(number) {
		return errors.New("not an integer between 0 and 2^53-1")
	}
	*counter = int64(number)
	return nil
}

// checkMembers checks what decoding cannot show: which members were there, and
// nulls. No two levels of a request share a member name.
func checkMembers(body []byte, kind Kind) error {
	var present []string
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(body)); decoder.PeekKind() != 0; {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == 'n' {
			return fmt.Errorf("%q is null", decoder.StackPointer())
		}
		if _, read := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && read%2 == 1 {
			present = append(present, token.String())
		}
	}
	required := intentCounters
	if kind.disposes() {
		required = slices.Concat(required, []string{"acknowledgment"}, acknowledgmentCounters)
	}
	for _, name := range required {
		if !slices.Contains(present, name) {
			return fmt.Errorf("%s is missing", name)
		}
	}
	switch {
	case !kind.disposes() && slices.Contains(present, "acknowledgment"):
		return errors.New("only leave and keep take an acknowledgment")
	case kind != Keep && slices.Contains(present, "review"):
		return errors.New("only keep takes a review")
	}
	return nil
}

func (r *IntentRequest) checkValues() error {
	seen := r.Acknowledgment
	for _, member := range []struct {
		name  string
		valid bool
	}{
		{"kind", slices.Contains(kinds, r.Kind)},
		{"planId", tokenPattern.MatchString(r.PlanID)},
		{"target.type", slices.Contains([]TargetType{TargetGeneration, TargetReview, TargetExecution}, r.Target.Type)},
		{"target.id", tokenPattern.MatchString(r.Target.ID)},
		{"correlation", tokenPattern.MatchString(r.Correlation)},
		{"cause", slices.Contains(causes, r.Cause)},
		{"sourceDecisionKey", !r.Kind.disposes() || tokenPattern.MatchString(seen.SourceDecisionKey)},
		{"evidenceDigest", !r.Kind.disposes() || digestPattern.MatchString(seen.EvidenceDigest)},
		{"review", r.Kind != Keep || r.Review == ForwardOnly || r.Review == EndRetention},
	} {
		if !member.valid {
			return fmt.Errorf("%s is missing or malformed", member.name)
		}
	}
	if len(r.Payload) > MaxPayloadBytes {
		return fmt.Errorf("payload is longer than %d bytes", MaxPayloadBytes)
	}
	return nil
}
