package sqlstore

import (
	"math/bits"
	"slices"
	"strings"
)

// maxItems is the longest list that one statement carries.
const maxItems = 64

// List is a statement with a list in it. It comes in each length that is a power
// of two, so that few need preparing.
type List struct {
	columns    int
	statements []string
}

// NewList returns the statement with a list of item between before and after.
func NewList(before, item, after string) List {
	l := List{columns: strings.Count(item, "?")}
	for items := 1; items <= maxItems; items *= 2 {
		l.statements = append(l.statements, before+strings.Repeat(item+",", items-1)+item+after)
	}
	return l
}

// Insert runs the statement for the rows laid end to end in args.
func (l List) Insert(db Querier, args []any) error {
	for len(args) > 0 {
		power := bits.Len(uint(min(len(args)/l.columns, maxItems))) - 1
		taken := l.columns << power
		if err := db.Exec(l.statements[power], args[:taken]...); err != nil {
			return err
		}
		args = args[taken:]
	}
	return nil
}

// Query runs a statement that ends in "IN (?)" for all of numbers, a part at a
// time and in their order. leading holds the arguments before the list.
func (l List) Query(db Querier, leading []any, numbers []int64, each func(Row) error) error {
	for part := range slices.Chunk(numbers, maxItems) {
		power := bits.Len(uint(len(part) - 1))
		args := append(make([]any, 0, len(leading)+1<<power), leading...)
		for i := range 1 << power {
			args = append(args, part[min(i, len(part)-1)])
		}
		if err := db.Query(l.statements[power], args, each); err != nil {
			return err
		}
	}
	return nil
}

// QueryRow returns the one row that a statement selects. If it selects none,
// the result is nil, which reads as all NULL.
func QueryRow(db Querier, statement string, args ...any) (result Row, err error) {
	err = db.Query(statement, args, func(row Row) error {
		result = slices.Clone(row)
		return nil
	})
	return result, err
}

// EachInt adapts fn to receive the first column of each row.
func EachInt(fn func(int64)) func(Row) error {
	return func(row Row) error {
		fn(row.Int(0))
		return nil
	}
}
