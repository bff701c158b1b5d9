package sqlstore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/storage"
)

// Filters and aggregates do not read rows. What they need is also kept by
// column, a byte or so for each row, in frontdesk_feedback_columns. That answers
// any mix of filters and groups at one speed, where rollups would serve only the
// mixes foreseen, and it costs an insert no index.

// maxTail bounds the span of ids that have not been folded into the columns yet.
// Queries read those from the rows.
const maxTail = 256

// column is one fact about each row. Its name is part of the stored format.
type column struct {
	name       string
	expression string // over RowsWithBodies
	shape      shape
}

type shape int

const (
	number    shape = iota
	instant         // a number that is close to its neighbours and never changes
	dimension       // a label, or none if empty
	derived         // a label, or none if NULL
)

var (
	presentColumn     = column{"present", `CAST(1 AS BIGINT)`, number}
	openColumn        = column{"open", `CAST(CASE f.processed_at WHEN 0 THEN 1 ELSE 0 END AS BIGINT)`, number}
	redactedColumn    = column{"redacted", `CAST(CASE f.redacted_at WHEN 0 THEN 0 ELSE 1 END AS BIGINT)`, number}
	fingerprintColumn = column{"fingerprint", `f.fingerprint`, number}
	familyColumn      = column{"family", `f.id - f.family`, number}
	createdColumn     = column{"created_at", `f.created_at`, instant}
	occurredColumn    = column{"occurred_at", `f.occurred_at`, instant}

	markColumns     = []column{openColumn, dimensionColumn(storage.ByVerdict)}
	erasableColumns = []column{
		presentColumn, openColumn, redactedColumn, fingerprintColumn, familyColumn,
		dimensionColumn(storage.ByKind), dimensionColumn(storage.BySchemaVersion), dimensionColumn(storage.ByMachine),
		dimensionColumn(storage.ByModel), dimensionColumn(storage.ByHarness), dimensionColumn(storage.ByProject),
		dimensionColumn(storage.ByCategory), dimensionColumn(storage.ByFixStatus), dimensionColumn(storage.ByOrigin),
		dimensionColumn(storage.ByVerdict),
	}
	allColumns = append([]column{createdColumn, occurredColumn}, erasableColumns...)

	selectChunks = NewList(`SELECT block, low, high, labels, data FROM frontdesk_feedback_columns
		WHERE namespace = ? AND name = ? AND block IN (`, `?`, `)`)
)

func dimensionColumn(d storage.FeedbackDimension) column {
	if d == storage.ByCategory || d == storage.ByFixStatus || d == storage.ByOrigin {
		return column{string(d), "b." + string(d), derived}
	}
	return column{string(d), "f." + string(d), dimension}
}

func timeColumn(filter storage.FeedbackFilter) column {
	if filter.OnOccurredAt {
		return occurredColumn
	}
	return createdColumn
}

// selectFacts begins a query whose rows are an id and then the columns' values.
func selectFacts(columns []column) string {
	statement, from := `SELECT f.id`, ` FROM frontdesk_feedback f`
	for _, c := range columns {
		if statement += `, ` + c.expression; strings.HasPrefix(c.expression, "b.") {
			from = RowsWithBodies
		}
	}
	return statement + from + ` WHERE f.namespace = ? AND f.id`
}

// collect keeps rows of facts. A text may be megabytes long, so its label takes its place.
func collect(rows *[]Row) func(Row) error {
	return func(row Row) error {
		facts := slices.Clone(row)
		for i, value := range facts {
			if text, isText := value.([]byte); isText && len(text) > 0 {
				facts[i] = labelOf(value)
			}
		}
		*rows = append(*rows, facts)
		return nil
	}
}

// eachFact reads the columns of some rows, in order if their ids ascend.
func (in inbox) eachFact(columns []column, ids []int64, each func(Row) error) error {
	return NewList(selectFacts(columns)+` IN (`, `?`, `) ORDER BY f.id`).Query(in.db, []any{in.namespace}, ids, each)
}

// factsAfter reads the columns of the next rows, up to a block's worth.
func (in inbox) factsAfter(columns []column, id int64) (facts []Row, err error) {
	err = in.db.Query(selectFacts(columns)+` > ? AND f.id <= ? ORDER BY f.id LIMIT ?`, []any{in.namespace, id, in.lastID, int64(blockSize)}, collect(&facts))
	return facts, err
}

// chunks reads a column's chunks by block number. A missing one is all zeros.
func (in inbox) chunks(c column, blocks []int64) (map[int64]chunk, error) {
	found := make(map[int64]chunk, len(blocks))
	return found, selectChunks.Query(in.db, []any{in.namespace, c.name}, blocks, func(row Row) error {
		found[row.Int(0)] = chunk{low: row.Int(1), high: row.Int(2), labels: row.Bytes(3), data: row.Bytes(4)}
		return nil
	})
}

// inBlock returns the part of facts that lies in a block.
func inBlock(facts []Row, number int64) []Row {
	position := func(number int64) int {
		i, _ := slices.BinarySearchFunc(facts, number, func(r Row, number int64) int { return cmp.Compare(r.Int(0)/blockSize, number) })
		return i
	}
	return facts[position(number):position(number+1)]
}

// patched returns stored with the values at one position of facts written in.
func (d *draft) patched(c column, stored chunk, existed bool, facts []Row, position int) chunk {
	if c.shape == instant && !existed {
		stored.low = facts[0].Int(position) // zeros in the unused places would widen a new chunk
	}
	d.load(&stored)
	for _, row := range facts {
		n := &d.numbers[row.Int(0)%blockSize]
		text, isText := row[position].([]byte)
		switch {
		case c.shape == number, c.shape == instant:
			*n = row.Int(position)
		case row[position] == nil, c.shape == dimension && isText && len(text) == 0:
			*n = 0
		default:
			*n = d.code(labelOf(row[position]))
		}
	}
	return d.pack()
}

// store writes facts, which ascend by id, into the columns.
func (in inbox) store(columns []column, facts []Row) error {
	var blocks []int64
	for _, row := range facts {
		blocks = append(blocks, row.Int(0)/blockSize)
	}
	scratch := new(draft)
	for window := range slices.Chunk(slices.Compact(blocks), maxItems) {
		for i, c := range columns {
			stored, err := in.chunks(c, window)
			if err != nil {
				return err
			}
			for _, number := range window {
				old, existed := stored[number]
				fresh := scratch.patched(c, old, existed, inBlock(facts, number), 1+i)
				if existed && fresh.equal(&old) {
					continue
				}
				err := in.db.Exec(`INSERT INTO frontdesk_feedback_columns (namespace, name, block, low, high, labels, data) VALUES (?,?,?,?,?,?,?)
					ON CONFLICT (namespace, name, block) DO UPDATE SET low = excluded.low, high = excluded.high, labels = excluded.labels, data = excluded.data`,
					in.namespace, c.name, number, fresh.low, fresh.high, fresh.labels, fresh.data)
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// fold moves the tail into the columns.
func (in inbox) fold() error {
	for after := in.folded; ; {
		facts, err := in.factsAfter(allColumns, after)
		if err == nil {
			err = in.store(allColumns, facts)
		}
		if err != nil || len(facts) < blockSize {
			return err
		}
		after = facts[len(facts)-1].Int(0)
	}
}

// refresh rewrites the columns of rows that changed or were deleted.
func (in inbox) refresh(columns []column, ids []int64) error {
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id int64) bool { return id < 1 || id > in.folded })
	if len(ids) == 0 {
		return nil
	}
	var found []Row
	if err := in.eachFact(columns, ids, collect(&found)); err != nil {
		return err
	}
	facts := make([]Row, len(ids))
	for i, id := range ids {
		if len(found) > 0 && found[0].Int(0) == id {
			facts[i], found = found[0], found[1:]
		} else {
			facts[i] = append(Row{id}, make(Row, len(columns))...)
		}
	}
	return in.store(columns, facts)
}

// walk calls visit with each of the blocks and its chunk of each column.
func (in inbox) walk(blocks selection, columns []column, visit func(*block, []chunk)) (err error) {
	var tail []Row
	var scratch *draft
	if len(blocks) > 0 && in.reachesTail(blocks[len(blocks)-1]) {
		if tail, err = in.factsAfter(columns, in.folded); err != nil {
			return err
		}
		scratch = new(draft)
	}
	stored, chunks := make([]map[int64]chunk, len(columns)), make([]chunk, len(columns))
	for window := range slices.Chunk(blocks, maxItems/2) {
		numbers := make([]int64, len(window))
		for i, b := range window {
			numbers[i] = b.number
		}
		for i, c := range columns {
			if stored[i], err = in.chunks(c, numbers); err != nil {
				return err
			}
		}
		for _, b := range window {
			facts := inBlock(tail, b.number)
			for i, c := range columns {
				old, existed := stored[i][b.number]
				if chunks[i] = old; len(facts) > 0 {
					chunks[i] = scratch.patched(c, old, existed, facts, 1+i)
				}
			}
			visit(b, chunks)
		}
	}
	return nil
}

func (in inbox) reachesTail(b *block) bool {
	return in.lastID > in.folded && b.id(blockSize-1) > in.folded
}
