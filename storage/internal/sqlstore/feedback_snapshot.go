package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/frontdesk/frontdesk/storage"
)

// SQLite's log cannot start afresh while a transaction is open, so one that
// waited for a client would let the log grow with everything else that is written.
// A long scan therefore reads a page in each transaction, and keeps its snapshot
// itself: it fixes its ids at the start, and the writer hands it the old state of
// any row that it has yet to read.

const (
	// maxKept bounds the memory that one snapshot's old states take.
	maxKept = 32 << 20

	// entrySize is roughly what keeping anything takes, besides its texts.
	entrySize = 200
)

var (
	errOvertaken = Unavailable(errors.New("too much of the feedback changed while it was being read"))
	errForeign   = Unavailable(errors.New("another process changed the feedback while it was being read"))
)

// snapshot is what a long scan needs to undo the changes made since it began.
type snapshot struct {
	namespace string
	low, high int64                          // the ids that it has yet to read
	marks     map[int64]storage.FeedbackMark // of rows marked since
	erased    map[int64]storage.FeedbackRow
	revisions map[int64]bool // those that differ from its own only by what it was told of
	bytes     int
}

// snapshots are those of the long scans under way.
type snapshots struct {
	mu   sync.Mutex
	open []*snapshot
}

func (t feedbackTable) scanInSteps(ctx context.Context, query storage.FeedbackQuery, each func(storage.FeedbackRow) error) (int64, error) {
	past := &snapshot{namespace: t.store.namespace, low: 1, marks: map[int64]storage.FeedbackMark{}, erased: map[int64]storage.FeedbackRow{}}
	defer t.store.snapshots.remove(past)

	var matching selection
	var total int64
	err := t.store.read(ctx, Thorough, func(tx Tx) error {
		resume := t.store.feedbackWriter.pause() // a change under way at the first read would go untold
		in, err := openInbox(tx, t.store.dialect, t.store.namespace)
		past.high, past.revisions = in.lastID, map[int64]bool{in.revision: true}
		t.store.snapshots.add(past)
		if resume(); err == nil {
			matching, total, err = in.find(query)
		}
		return err
	})

	after, wanted := query.After, cmp.Or(query.Limit, math.MaxInt)
	for err == nil {
		ids := first(matching.ids(after, query.Ascending), min(wanted, maxPageRows))
		if len(ids) == 0 {
			break
		}
		var rows []storage.FeedbackRow
		rows, err = t.step(ctx, past, ids, query)
		for i := 0; err == nil && i < len(rows); i++ {
			after, wanted, err = rows[i].ID, wanted-1, each(rows[i])
		}
	}
	return total, err
}

// step returns a page of the rows with these ids, as they were in the snapshot.
func (t feedbackTable) step(ctx context.Context, past *snapshot, ids []int64, query storage.FeedbackQuery) ([]storage.FeedbackRow, error) {
	var present page
	var revision int64
	err := t.read(ctx, Quick, func(in inbox) error {
		revision = in.revision
		return in.rows(ids, query.Detail, present.add)
	})
	if errors.Is(err, errEnough) {
		ids = ids[:1+slices.Index(ids, present.rows[len(present.rows)-1].ID)]
	} else if err != nil {
		return nil, err
	}

	t.store.snapshots.mu.Lock()
	defer t.store.snapshots.mu.Unlock()
	switch {
	case past.overtaken():
		return nil, errOvertaken
	case !past.revisions[revision]:
		return nil, errForeign
	case query.Ascending:
		past.low = ids[len(ids)-1] + 1
	default:
		past.high = ids[len(ids)-1] - 1
	}
	return past.restore(ids, present.rows, query.Detail), nil
}

// restore undoes the changes to rows, which are those of ids that still exist.
func (s *snapshot) restore(ids []int64, rows []storage.FeedbackRow, detail storage.FeedbackDetail) []storage.FeedbackRow {
	for i, id := range ids {
		if i == len(rows) || rows[i].ID != id {
			rows = slices.Insert(rows, i, storage.FeedbackRow{})
		}
		if old, erased := s.erased[id]; erased {
			rows[i] = old.In(detail)
		}
		if old, marked := s.marks[id]; marked {
			rows[i].FeedbackMark = old
		}
	}
	return rows
}

func (s *snapshot) overtaken() bool { return s.marks == nil }

// charge reports whether the snapshot has room for more. If not, it lets go of everything.
func (s *snapshot) charge(bytes int) bool {
	if s.bytes > maxKept {
		s.marks, s.erased, s.revisions, s.high = nil, nil, nil, 0
	}
	s.bytes += entrySize + bytes
	return !s.overtaken()
}

func (all *snapshots) add(s *snapshot) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = append(all.open, s)
}

func (all *snapshots) remove(s *snapshot) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = slices.DeleteFunc(all.open, func(other *snapshot) bool { return other == s })
}

// keep precedes a change to a row's mark or, if erasing, to the rest of it. Only the
// first of each counts, so it does no harm if the change is never committed.
func (all *snapshots) keep(in inbox, id int64, erasing bool) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	read := sync.OnceValues(func() (storage.FeedbackRow, error) {
		detail := storage.WithoutPayload
		if erasing {
			detail = storage.WithSearch
		}
		row, _, err := in.get(id, detail)
		return row, err
	})
	for _, s := range all.open {
		_, marked := s.marks[id]
		if _, erased := s.erased[id]; s.namespace != in.namespace || id < s.low || id > s.high || erased || marked && !erasing {
			continue
		}
		row, err := read()
		switch {
		case err != nil:
			return err
		case erasing && s.charge(entrySize+weight(&row)):
			s.erased[id] = row
		case !erasing && s.charge(weight(&storage.FeedbackRow{FeedbackMark: row.FeedbackMark})):
			s.marks[id] = row.FeedbackMark
		}
	}
	return nil
}

// follow precedes a commit that takes the inbox to a new revision.
func (all *snapshots) follow(in inbox, next int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.open {
		if s.namespace == in.namespace && s.revisions[in.revision] && s.charge(0) {
			s.revisions[next] = true
		}
	}
}
