package sqlite

import (
	"bytes"
	"encoding/binary"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
	"github.com/frontdesk/frontdesk/storage/internal/trigram"
)

// maxSegmentBytes ends a segment of long texts early. With trigram.MaxTexts, it
// bounds the bodies that a search reads because they are not indexed yet.
const maxSegmentBytes = 2 << 20

var insertStripes = sqlstore.NewList(`INSERT INTO frontdesk_feedback_trigrams (stripe, postings) VALUES `, `(?,?)`, ``)

// segment is a run of slots that is indexed together, once.
type segment struct{ first, last int64 }

func (s segment) stripe(n int) int64 { return s.last*trigram.Stripes + int64(n) }

func segments(db sqlstore.Querier) (all []segment, err error) {
	err = db.Query(`SELECT first_slot, last_slot FROM frontdesk_feedback_segments
		INDEXED BY frontdesk_feedback_segments_slots ORDER BY last_slot`, nil, func(row sqlstore.Row) error {
		all = append(all, segment{row.Int(0), row.Int(1)})
		return nil
	})
	return all, err
}

// wanted returns the texts whose rows are among those wanted.
func (s segment) wanted(db sqlstore.Querier, wanted func(id int64) bool) (texts trigram.Set, err error) {
	row, err := sqlstore.QueryRow(db, `SELECT ids FROM frontdesk_feedback_segments WHERE last_slot = ?`, s.last)
	ids, id := row.Bytes(0), int64(0)
	for text := range trigram.MaxTexts {
		step, size := binary.Varint(ids)
		if size <= 0 {
			break
		}
		if id, ids = id+step, ids[size:]; wanted(id) {
			texts.Add(text)
		}
	}
	return texts, err
}

// index adds every segment that the bodies after the last one fill.
func index(db sqlstore.Querier) error {
	for {
		start, err := sqlstore.QueryRow(db, `SELECT min(slot) FROM frontdesk_feedback_bodies
			WHERE slot > (SELECT coalesce(max(last_slot), 0) FROM frontdesk_feedback_segments)`)
		first := start.Int(0)
		if err != nil || first == 0 {
			return err
		}
		tail, err := sqlstore.QueryRow(db, `SELECT count(*), sum(length(search)) FROM frontdesk_feedback_bodies WHERE slot >= ? AND slot < ?`,
			first, first+trigram.MaxTexts)
		if err != nil || tail.Int(0) < trigram.MaxTexts && tail.Int(1) < maxSegmentBytes {
			return err
		}
		if err := addSegment(db, first); err != nil {
			return err
		}
	}
}

func addSegment(db sqlstore.Querier, first int64) error {
	s, size := segment{first, first}, int64(0)
	var ids []byte
	var lastID int64
	err := db.Query(`SELECT slot, length(search), id FROM frontdesk_feedback_bodies WHERE slot >= ? AND slot < ? ORDER BY slot`,
		[]any{first, first + trigram.MaxTexts}, func(row sqlstore.Row) error {
			if size < maxSegmentBytes {
				s.last, size = row.Int(0), size+row.Int(1)
				ids, lastID = binary.AppendVarint(ids, row.Int(2)-lastID), row.Int(2)
			}
			return nil
		})
	if err != nil {
		return err
	}
	builder := trigram.NewBuilder(int(min(size, maxSegmentBytes)))
	err = db.Query(`SELECT slot, search FROM frontdesk_feedback_bodies WHERE slot BETWEEN ? AND ? AND NOT erased ORDER BY slot`,
		[]any{s.first, s.last}, func(row sqlstore.Row) error {
			builder.Add(int(row.Int(0)-s.first), row.Bytes(1))
			return nil
		})
	if err != nil {
		return err
	}
	var rows []any
	for n, postings := range builder.Finish() {
		rows = append(rows, s.stripe(n), postings)
	}
	if err := insertStripes.Insert(db, rows); err != nil {
		return err
	}
	return db.Exec(`INSERT INTO frontdesk_feedback_segments (first_slot, last_slot, ids) VALUES (?,?,?)`, s.first, s.last, ids)
}

// unindex takes slots, which ascend, out of their segments.
func unindex(db sqlstore.Querier, slots []int64) error {
	all, err := segments(db)
	for i := 0; err == nil && i < len(all); i++ {
		var texts trigram.Set
		for ; len(slots) > 0 && slots[0] <= all[i].last; slots = slots[1:] {
			texts.Add(int(slots[0] - all[i].first))
		}
		if texts.Len() > 0 {
			err = all[i].remove(db, &texts)
		}
	}
	return err
}

func (s segment) remove(db sqlstore.Querier, texts *trigram.Set) error {
	var changes [][]any
	err := db.Query(`SELECT stripe, postings FROM frontdesk_feedback_trigrams WHERE stripe >= ? AND stripe < ?`,
		[]any{s.stripe(0), s.stripe(trigram.Stripes)}, func(row sqlstore.Row) error {
			if postings := trigram.Without(row.Bytes(1), texts); !bytes.Equal(postings, row.Bytes(1)) {
				changes = append(changes, []any{postings, row.Int(0)})
			}
			return nil
		})
	for i := 0; err == nil && i < len(changes); i++ {
		err = db.Exec(`UPDATE frontdesk_feedback_trigrams SET postings = ? WHERE stripe = ?`, changes[i]...)
	}
	return err
}

// dropSegments drops the segments that end before a slot.
func dropSegments(db sqlstore.Querier, slot int64) error {
	if err := db.Exec(`DELETE FROM frontdesk_feedback_trigrams WHERE stripe < ?`, slot*trigram.Stripes); err != nil {
		return err
	}
	return db.Exec(`DELETE FROM frontdesk_feedback_segments WHERE last_slot < ?`, slot)
}
