package waypoint

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	agreementLifetime = 24 * time.Hour
	agreementRenewal  = time.Hour // a use is stored at most this often
)

type agreement struct {
	Negotiated
	Lapses int64 `json:"lapses"`
}

// agreementCount spares each negotiation a scan. It may be too high, so it is
// worked out again before a refusal.
type agreementCount struct {
	Count      int   `json:"count"`
	FirstLapse int64 `json:"firstLapse"`
}

var errAgreementExpired = &Problem{Code: CodeAgreementExpired, ID: "agreement"}

func agreementsKey(principal string) string {
	return "waypoint/agreement/" + storage.Digest(principal) + "/"
}

func agreementCountKey(principal string) string {
	return "waypoint/agreements/" + storage.Digest(principal)
}

func (h *Host) countAgreement(tx storage.Tx, principal string) error {
	held, _, err := storage.Load[agreementCount](tx, agreementCountKey(principal))
	if err != nil {
		return err
	}
	now, limit := h.now(), h.config.Limits.Agreements
	if held.Count >= limit && now >= held.FirstLapse {
		all, err := storage.LoadRange[agreement](tx, storage.Range{Prefix: agreementsKey(principal)})
		if err != nil {
			return err
		}
		held = agreementCount{FirstLapse: math.MaxInt64}
		for _, a := range all {
			if a.Lapses > now {
				held = agreementCount{held.Count + 1, min(held.FirstLapse, a.Lapses)}
			}
		}
	}
	if held.Count >= limit {
		problem := &Problem{Code: CodeRateLimited, ID: "agreements", RetryAfter: int((held.FirstLapse-now)/1000) + 1}
		return problem.because("a user may hold %d agreements", limit)
	}
	lapses := h.after(agreementLifetime)
	return storage.Save(tx, agreementCountKey(principal), agreementCount{held.Count + 1, min(cmp.Or(held.FirstLapse, lapses), lapses)})
}

func (h *Host) saveAgreement(tx storage.Tx, principal string, answer Negotiated) error {
	lapses := h.after(agreementLifetime)
	return storage.SaveUntil(tx, agreementsKey(principal)+answer.AgreementID, agreement{answer, lapses}, time.UnixMilli(lapses))
}

// useAgreement finds one of the user's agreements and keeps it from lapsing.
func (h *Host) useAgreement(ctx context.Context, principal, id string) (Negotiated, error) {
	if !tokenPattern.MatchString(id) {
		return Negotiated{}, malformed("agreement")
	}
	load := func(r storage.Reader) (agreement, error) {
		a, _, err := storage.Load[agreement](r, agreementsKey(principal)+id)
		if err == nil && a.Lapses <= h.now() {
			err = errAgreementExpired
		}
		return a, err
	}
	a, err := storage.Read(ctx, h.config.Store, load)
	if err != nil || a.Lapses > h.after(agreementLifetime-agreementRenewal) {
		return a.Negotiated, err
	}
	return a.Negotiated, h.config.Store.Update(ctx, []string{agreementCountKey(principal)}, func(tx storage.Tx) error {
		if _, err := load(tx); err != nil {
			return err
		}
		return h.saveAgreement(tx, principal, a.Negotiated)
	})
}

// RevokeAgreements ends a user's agreements and closes the streams opened under
// them, on every replica. Call it when the user signs out.
func (h *Host) RevokeAgreements(ctx context.Context, principal string) error {
	key := agreementCountKey(principal)
	return h.config.Store.Update(ctx, []string{key}, func(tx storage.Tx) error {
		tx.Delete(key)
		tx.Publish(key, []byte("revoked"))
		return deleteAll(tx, agreementsKey(principal))
	})
}
