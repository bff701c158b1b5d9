package storagetest

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// RunLargeFeedback compares an empty store with the in-memory one through a longer
// life than [RunFeedback] does: thousands of rows, gaps in the ids, long texts and
// mass deletion, which is where batched indexes and compaction go wrong.
func RunLargeFeedback(t *testing.T, store storage.FeedbackStore) {
	rig, model := feedbackRig{t, store.Feedback()}, feedbackRig{t, memory.New().Feedback()}
	dice := feedbackDice{rand.New(rand.NewPCG(5, 2027))}
	var ids []int64
	var lastID int64
	var changes []func(storage.FeedbackTx) error

	add := func(count int, padding string) {
		for range count {
			lastID++
			row := dice.row(len(ids))
			row.CreatedAt = feedbackNoon() + storage.Instant(len(ids)-2000)*storage.InstantsPerDay/800
			if row.RedactedAt == 0 {
				row.Search += padding + "#" + strconv.FormatInt(lastID, 10) + "."
			}
			ids = append(ids, lastID)
			changes = append(changes, func(tx storage.FeedbackTx) error {
				_, err := tx.Insert(row)
				return err
			})
		}
	}
	skipTo := func(id int64) {
		lastID, changes = id, append(changes, func(tx storage.FeedbackTx) error { return tx.SkipTo(id) })
	}
	check := func() {
		for range 40 {
			changes = append(changes, dice.change(oneOf(dice, ids...)))
		}
		for _, r := range []feedbackRig{model, rig} {
			r.update(func(tx storage.FeedbackTx) (err error) {
				for _, change := range changes {
					err = errors.Join(err, change(tx))
				}
				return err
			})
		}
		changes = nil
		for range 8 {
			rig.compare(model, dice, oneOf(dice, ids...))
			rare := storage.FeedbackQuery{Filter: storage.FeedbackFilter{Text: "#" + strconv.FormatInt(oneOf(dice, ids...), 10) + "."}}
			want, _ := model.scan(rare)
			got, _ := rig.scan(rare)
			require.Equal(t, want, got, rare.Filter.Text)
		}
	}

	add(4000, "")
	check()
	add(150, "")
	check()
	add(3, strings.Repeat("long é ", 110_000))
	skipTo(1<<40 - 300)
	add(500, "")
	check()
	for _, id := range ids {
		if !dice.chance(8) {
			changes = append(changes, func(tx storage.FeedbackTx) error { return tx.Delete(id) })
		}
	}
	check()
	add(20, "")
	check()
}
