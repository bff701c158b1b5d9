package storagetest

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/storage"
)

// RunFeedback tests a back end's feedback table. open returns an empty store.
func RunFeedback(t *testing.T, open func(*testing.T) storage.FeedbackStore) {
	for name, test := range map[string]func(feedbackRig){
		"rows come back as they went in":         feedbackRig.keepsRows,
		"look-ups see the transaction's writes":  feedbackRig.looksUp,
		"a failed update leaves nothing":         feedbackRig.rollsBack,
		"ids are never reused and can be copied": feedbackRig.keepsIDs,
		"racing writers make one row of a key":   feedbackRig.serialisesWriters,
		"a reader that follows ids misses none":  feedbackRig.commitsInOrder,
		"a stalled scan holds nobody up":         feedbackRig.scansASnapshot,
		"aggregates":                             feedbackRig.aggregates,
		"a long kind is abridged in stats":       feedbackRig.abridgesKinds,
		"any query is answered as in memory":     feedbackRig.agreesWithMemory,
	} {
		t.Run(name, func(t *testing.T) { test(feedbackRig{t, open(t).Feedback()}) })
	}
}

type feedbackRig struct {
	*testing.T
	table storage.FeedbackTable
}

func feedbackNoon() storage.Instant {
	return storage.InstantOf(time.Date(2027, time.March, 1, 12, 0, 0, 123456000, time.UTC))
}

// feedbackRow returns the least row, with a uid and a hash that n alone decides.
func feedbackRow(n int) storage.FeedbackRow {
	hash := sha256.Sum256(fmt.Append(nil, n))
	return storage.FeedbackRow{
		UID: [16]byte(hash[:16]), Kind: "friction", SchemaVersion: 1,
		Payload: []byte("{}"), ContentHash: hash, CreatedAt: feedbackNoon(),
	}
}

func (r feedbackRig) update(fn func(storage.FeedbackTx) error) {
	r.Helper()
	require.NoError(r, r.table.Update(r.Context(), fn))
}

func (r feedbackRig) insert(rows ...storage.FeedbackRow) (lastID int64) {
	r.Helper()
	r.update(func(tx storage.FeedbackTx) (err error) {
		for _, row := range rows {
			if lastID, err = tx.Insert(row); err != nil {
				break
			}
		}
		return err
	})
	return lastID
}

func (r feedbackRig) scan(query storage.FeedbackQuery) (rows []storage.FeedbackRow, total int64) {
	r.Helper()
	total, err := r.table.Scan(r.Context(), query, func(row storage.FeedbackRow) bool {
		rows = append(rows, row)
		return true
	})
	require.NoError(r, err)
	return rows, total
}

func (r feedbackRig) get(id int64, detail storage.FeedbackDetail) storage.FeedbackRow {
	r.Helper()
	row, found, err := r.table.Get(r.Context(), id, detail)
	require.NoError(r, err)
	require.Equal(r, found, row.ID == id)
	return row
}

// incompressible returns text that is too long for an index entry, however packed.
func incompressible(name string) string {
	var text strings.Builder
	for i := 0; text.Len() < 10_000; i++ {
		text.WriteString(storage.Digest(name, fmt.Sprint(i)))
	}
	return name + "\x00é" + text.String()
}

func (r feedbackRig) keepsRows() {
	long := incompressible
	full := feedbackRow(1)
	full.ID, full.SchemaVersion, full.Fingerprint = 1, 1<<53-1, 1<<63-1
	full.Kind, full.Key, full.Summary = long("kind"), long("key"), "a\x00b"
	full.Machine, full.Model, full.Harness, full.Project = "m\x00", "\x00o", "h\x00h", "p\x00"
	full.Context, full.Payload = []byte(`{"b":"\u0000","a":""}`), []byte(`{"n":1.0,"e":1e400}`)
	full.OccurredAt = storage.InstantOf(time.Time{})
	full.CreatedAt = storage.InstantOf(time.Date(9999, time.December, 31, 23, 59, 59, 999999000, time.UTC))
	full.FeedbackMark = storage.FeedbackMark{ProcessedAt: feedbackNoon(), Verdict: long("verdict"), Resolution: "r\x00", Ref: "\x00", ProcessedBy: "b\x00"}
	full.Category, full.FixStatus, full.Origin, full.Search = new(long("category")), new(""), new("o\x00"), "aNbSé"
	least := feedbackRow(2)
	least.ID = 2
	r.insert(full, least)

	assert.Equal(r, full, r.get(1, storage.WithSearch))
	assert.Equal(r, least, r.get(2, storage.WithSearch))
	assert.Zero(r, r.get(3, storage.WithSearch))
	rows, _ := r.scan(storage.FeedbackQuery{Detail: storage.WithSearch, Filter: storage.FeedbackFilter{
		Kind: full.Kind, Key: full.Key, Machine: full.Machine, Category: *full.Category, Verdict: full.Verdict, Text: "aNb",
	}})
	assert.Equal(r, []storage.FeedbackRow{full}, rows)
	full.Search = ""
	assert.Equal(r, full, r.get(1, storage.WithPayload))
	full.Payload = nil
	assert.Equal(r, full, r.get(1, storage.WithoutPayload))

	r.update(func(tx storage.FeedbackTx) error { return tx.Redact(1, feedbackNoon()) })
	assert.Equal(r, full.Tombstone(feedbackNoon()), r.get(1, storage.WithSearch))
}

func (r feedbackRig) looksUp() {
	noon, key := feedbackNoon(), incompressible("key")
	rows := []storage.FeedbackRow{feedbackRow(1), feedbackRow(2), feedbackRow(3), feedbackRow(4)}
	hash := rows[0].ContentHash
	for i, age := range []storage.Instant{1, 1, 2, 0} {
		rows[i].ContentHash, rows[i].CreatedAt = hash, noon-age
	}
	rows[0].Key, rows[3].ProcessedAt = key, noon
	id := func(id int64, err error) int64 {
		assert.NoError(r, err)
		return id
	}
	check := func(tx storage.FeedbackTx) error {
		assert.EqualValues(r, 3, id(tx.ByUID(rows[2].UID)))
		assert.Zero(r, id(tx.ByUID(feedbackRow(9).UID)))
		assert.EqualValues(r, 1, id(tx.ByKey("friction", key)))
		assert.Zero(r, id(tx.ByKey("review", key)))
		assert.Zero(r, id(tx.ByKey("friction", key+"x")))
		assert.EqualValues(r, 2, id(tx.OpenTwin(hash, noon-2)), "the latest open row, then the highest id")
		assert.EqualValues(r, 2, id(tx.OpenTwin(hash, noon-1)), "the bound is inclusive")
		assert.Zero(r, id(tx.OpenTwin(hash, noon)))
		assert.Zero(r, id(tx.OpenTwin(feedbackRow(9).ContentHash, 1)))
		row, _, err := tx.Get(1, storage.WithPayload)
		assert.Equal(r, "{}", string(row.Payload))
		return err
	}
	r.update(func(tx storage.FeedbackTx) error {
		for i, row := range rows {
			assert.EqualValues(r, i+1, id(tx.Insert(row)))
		}
		return check(tx)
	})
	r.update(check)
	r.update(func(tx storage.FeedbackTx) error {
		assert.NoError(r, errors.Join(tx.SetMark(2, storage.FeedbackMark{ProcessedAt: noon}), tx.Delete(1)))
		assert.EqualValues(r, 3, id(tx.OpenTwin(hash, 1)))
		assert.Zero(r, id(tx.ByKey("friction", key)))
		assert.Zero(r, id(tx.ByUID(rows[0].UID)))
		assert.NoError(r, errors.Join(tx.SetMark(4, storage.FeedbackMark{}), tx.Redact(4, noon)))
		assert.EqualValues(r, 4, id(tx.OpenTwin(hash, 1)), "an open tombstone is a twin")
		return errors.Join(tx.SetMark(99, storage.FeedbackMark{}), tx.Redact(99, noon), tx.Delete(99))
	})
}

func (r feedbackRig) rollsBack() {
	r.insert(feedbackRow(1), feedbackRow(2), feedbackRow(3))
	before, _ := r.scan(storage.FeedbackQuery{Detail: storage.WithSearch})
	refused := errors.New("refused")
	err := r.table.Update(r.Context(), func(tx storage.FeedbackTx) error {
		_, err := tx.Insert(feedbackRow(4))
		assert.NoError(r, errors.Join(err, tx.SetMark(1, storage.FeedbackMark{ProcessedAt: 1}), tx.Redact(2, 1), tx.Delete(3)))
		return refused
	})
	require.ErrorIs(r, err, refused)
	after, total := r.scan(storage.FeedbackQuery{Detail: storage.WithSearch, Total: true})
	assert.Equal(r, before, after)
	assert.EqualValues(r, 3, total)
	assert.EqualValues(r, 4, r.insert(feedbackRow(4)))
}

func (r feedbackRig) keepsIDs() {
	r.insert(feedbackRow(1), feedbackRow(2))
	r.update(func(tx storage.FeedbackTx) error { return tx.Delete(2) })
	assert.EqualValues(r, 3, r.insert(feedbackRow(2)))
	r.update(func(tx storage.FeedbackTx) error { return errors.Join(tx.SkipTo(40), tx.SkipTo(7)) })
	r.update(func(tx storage.FeedbackTx) error {
		last, err := tx.LastID()
		assert.EqualValues(r, 40, last)
		return err
	})
	assert.EqualValues(r, 41, r.insert(feedbackRow(3)))
}

func (r feedbackRig) serialisesWriters() {
	var writers errgroup.Group
	for n := range 32 {
		writers.Go(func() error {
			return r.table.Update(r.Context(), func(tx storage.FeedbackTx) error {
				id, err := tx.ByKey("friction", "once")
				if id == 0 && err == nil {
					row := feedbackRow(n)
					row.Key = "once"
					_, err = tx.Insert(row)
				}
				return err
			})
		})
	}
	require.NoError(r, writers.Wait())
	rows, _ := r.scan(storage.FeedbackQuery{})
	assert.Len(r, rows, 1)
}

func (r feedbackRig) commitsInOrder() {
	const writers, each = 8, 10
	group, ctx := errgroup.WithContext(r.Context())
	committed := make(chan struct{}, writers*each)
	for writer := range writers {
		group.Go(func() (err error) {
			for n := range each {
				err = errors.Join(err, r.table.Update(ctx, func(tx storage.FeedbackTx) error {
					_, err := tx.Insert(feedbackRow(writer*each + n))
					return err
				}))
				committed <- struct{}{}
			}
			return err
		})
	}
	var cursor, seen int64
	for range writers * each {
		<-committed
		rows, _ := r.scan(storage.FeedbackQuery{Ascending: true, After: cursor})
		for _, row := range rows {
			cursor, seen = row.ID, seen+1
		}
	}
	require.NoError(r, group.Wait())
	assert.EqualValues(r, writers*each, seen)
}

// scansASnapshot changes rows before and behind a scan, in every way and order.
func (r feedbackRig) scansASnapshot() {
	rows := make([]storage.FeedbackRow, 1700)
	for n := range rows {
		rows[n] = feedbackRow(n)
		rows[n].Summary, rows[n].Search = fmt.Sprint("row ", n), fmt.Sprint("row ", n)
	}
	r.insert(rows...)
	random, added := rand.New(rand.NewPCG(1, 2)), 0
	churn := func(tx storage.FeedbackTx) error {
		for range 60 {
			id := 1 + 10*random.Int64N(int64(len(rows))/10) // few enough that they are hit again
			changes := []func() error{
				func() error {
					return tx.SetMark(id, storage.FeedbackMark{ProcessedAt: feedbackNoon(), Ref: fmt.Sprint(random.Int())})
				},
				func() error { return tx.SetMark(id, storage.FeedbackMark{}) },
				func() error { return tx.Redact(id, feedbackNoon()) },
				func() error { return tx.Delete(id + random.Int64N(5)) },
			}
			if err := changes[random.IntN(len(changes))](); err != nil {
				return err
			}
		}
		added--
		_, err := tx.Insert(feedbackRow(added))
		return err
	}
	for _, query := range []storage.FeedbackQuery{
		{Ascending: true, Detail: storage.WithPayload},
		{Detail: storage.WithSearch, After: 1600, Limit: 1100},
		{Ascending: true, Filter: storage.FeedbackFilter{Processed: new(false), Text: "row"}, Limit: 1200},
	} {
		before, _ := r.scan(query)
		var seen []storage.FeedbackRow
		_, err := r.table.Scan(r.Context(), query, func(row storage.FeedbackRow) bool {
			if len(seen)%400 == 0 {
				r.update(churn)
				require.ErrorIs(r, r.table.Update(r.Context(), func(tx storage.FeedbackTx) error { return cmp.Or(churn(tx), io.EOF) }), io.EOF)
			}
			seen = append(seen, row)
			return true
		})
		require.NoError(r, err)
		require.Greater(r, len(before), 2*storage.MaxPageSize)
		require.Equal(r, before, seen)
		after, _ := r.scan(query)
		require.NotEqual(r, before, after)
	}

	all, _ := r.scan(storage.FeedbackQuery{})
	yielded := 0
	total, err := r.table.Scan(r.Context(), storage.FeedbackQuery{Total: true}, func(storage.FeedbackRow) bool {
		yielded++
		return false
	})
	require.NoError(r, err)
	assert.Equal(r, []int64{1, int64(len(all))}, []int64{int64(yielded), total})
}
