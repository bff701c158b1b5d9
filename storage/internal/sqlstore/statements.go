package sqlstore

import (
	"math/bits"
	"strings"
)

// maxRows is the most rows that one statement carries.
const maxRows = 64

// multiRow is a statement with a list of rows, in each length that is a power of
// two, so that few need preparing.
type multiRow struct {
	columns    int
	statements []string
}

func newMultiRow(before, row, after string) multiRow {
	m := multiRow{columns: strings.Count(row, "?")}
	for rows := 1; rows <= maxRows; rows *= 2 {
		m.statements = append(m.statements, before+strings.Repeat(row+",", rows-1)+row+after)
	}
	return m
}

// exec runs the statement for the rows laid end to end in args.
func (m multiRow) exec(tx Querier, args []any) error {
	for len(args) > 0 {
		power := bits.Len(uint(min(len(args)/m.columns, maxRows))) - 1
		taken := m.columns << power
		if err := tx.Exec(m.statements[power], args[:taken]...); err != nil {
			return err
		}
		args = args[taken:]
	}
	return nil
}
