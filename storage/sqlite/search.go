package sqlite

import (
	"math"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
	"github.com/frontdesk/frontdesk/storage/internal/trigram"
)

const (
	// maxGrams bounds the index look-ups in each segment.
	maxGrams = 24

	// With this few candidates, reading them is as quick as another look-up.
	fewCandidates = 2

	// With more, it pays to learn which are of rows that other filters ruled out.
	someCandidates = 16

	// With this many, reading the whole segment is quicker than reading each.
	manyCandidates = trigram.MaxTexts / 3

	searchBodies = `SELECT id FROM frontdesk_feedback_bodies WHERE namespace = ? AND contains(search, ?) AND slot`
)

var (
	searchSlots = sqlstore.NewList(searchBodies+` IN (`, `?`, `)`)
	searchIDs   = sqlstore.NewList(`SELECT f.id`+sqlstore.RowsWithBodies+` WHERE f.namespace = ? AND contains(b.search, ?) AND f.id IN (`, `?`, `)`)
)

func (*database) SearchAmong(db sqlstore.Querier, namespace, text string, ids []int64, found func(int64)) error {
	return searchIDs.Query(db, []any{namespace, text}, ids, sqlstore.EachInt(found))
}

// Search reads the bodies that the index cannot rule out, and those it lacks.
func (*database) Search(db sqlstore.Querier, namespace, text string, wanted func(int64) bool, found func(int64)) error {
	scan := func(s segment) error {
		return db.Query(searchBodies+` BETWEEN ? AND ?`, []any{namespace, text, s.first, s.last}, sqlstore.EachInt(found))
	}
	unindexed := segment{0, math.MaxInt64}
	grams := trigram.Of(text, maxGrams)
	all, err := segments(db)
	if err != nil {
		return err
	}
	var slots []int64
	for _, s := range all {
		texts, err := s.candidates(db, grams, wanted)
		switch {
		case err != nil:
		case texts.Len() > manyCandidates:
			err = scan(s)
		default:
			for text := range texts.All {
				slots = append(slots, s.first+int64(text))
			}
		}
		if err != nil {
			return err
		}
		unindexed.first = s.last + 1
	}
	if err := searchSlots.Query(db, []any{namespace, text}, slots, sqlstore.EachInt(found)); err != nil {
		return err
	}
	return scan(unindexed)
}

// candidates returns the texts that are worth reading.
func (s segment) candidates(db sqlstore.Querier, grams []trigram.Gram, wanted func(int64) bool) (trigram.Set, error) {
	if len(grams) == 0 {
		return s.wanted(db, wanted)
	}
	texts, err := s.having(db, grams)
	if err != nil || texts.Len() <= someCandidates {
		return texts, err
	}
	among, err := s.wanted(db, wanted)
	texts.Intersect(&among)
	return texts, err
}

// having returns the texts that may have all the grams. It moves the rarest gram
// that it met to the front, where it may be all that the next segment needs.
func (s segment) having(db sqlstore.Querier, grams []trigram.Gram) (texts trigram.Set, err error) {
	rarest, least := 0, math.MaxInt
	for i, gram := range grams {
		row, err := sqlstore.QueryRow(db, `SELECT postings FROM frontdesk_feedback_trigrams WHERE stripe = ?`, s.stripe(gram.Stripe()))
		if err != nil {
			return texts, err
		}
		having := trigram.Find(row.Bytes(0), gram)
		if count := having.Len(); count < least {
			rarest, least = i, count
		}
		if i == 0 {
			texts = having
		}
		if texts.Intersect(&having); texts.Len() <= fewCandidates {
			break
		}
	}
	gram := grams[rarest]
	copy(grams[1:], grams[:rarest])
	grams[0] = gram
	return texts, nil
}
