package sqlstore

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/frontdesk/frontdesk/storage"
)

const maxDimensions = 3

// groupKey numbers a group's value in each dimension.
type groupKey [maxDimensions]uint32

type groupCount struct {
	key groupKey
	storage.FeedbackCount
	example int64 // the id of a row to read the values from
}

// grouping counts rows by up to three dimensions.
type grouping struct {
	columns  []column
	numbers  map[label]uint32 // from one, across all chunks
	position map[groupKey]int32
	groups   []groupCount
}

func newGrouping(by []storage.FeedbackDimension) (*grouping, error) {
	g := &grouping{numbers: map[label]uint32{}, position: map[groupKey]int32{}}
	for i, d := range by {
		c := dimensionColumn(d)
		if i == maxDimensions || !slices.Contains(allColumns, c) {
			return nil, fmt.Errorf("storage: cannot group by %q", by)
		}
		g.columns = append(g.columns, c)
	}
	return g, nil
}

// translate maps a chunk's codes to the grouping's numbers.
func (g *grouping) translate(c *chunk) []uint32 {
	numbers := make([]uint32, 1+c.labelCount())
	for code := 1; code < len(numbers); code++ {
		l := c.label(code)
		if g.numbers[l] == 0 {
			g.numbers[l] = uint32(len(g.numbers) + 1)
		}
		numbers[code] = g.numbers[l]
	}
	return numbers
}

func (g *grouping) add(b, open *block, chunks []chunk) {
	grouped := *b
	var numbers [maxDimensions][]uint32
	for i := range chunks {
		grouped.keep(&chunks[i], 0, 0, true)
		numbers[i] = g.translate(&chunks[i])
	}
	for offset := range grouped.offsets {
		var key groupKey
		for i := range chunks {
			key[i] = numbers[i][chunks[i].at(offset)]
		}
		position, known := g.position[key]
		if !known {
			position = int32(len(g.groups))
			g.position[key], g.groups = position, append(g.groups, groupCount{key: key, example: b.id(offset)})
		}
		tally(&g.groups[position].FeedbackCount, open, offset)
	}
}

// top returns the largest groups. It reads the values of only those that their
// size alone does not rule out.
func (g *grouping) top(in inbox, limit int) ([]storage.FeedbackGroup, error) {
	bySize := func(a, b groupCount) int { return cmp.Compare(b.Total, a.Total) }
	largest := best(slices.Clone(g.groups), limit, bySize)
	if len(largest) == 0 {
		return nil, nil
	}
	contenders := slices.DeleteFunc(g.groups, func(c groupCount) bool { return c.Total < largest[len(largest)-1].Total })

	values := make([]map[uint32]string, len(g.columns))
	for i := range g.columns {
		var err error
		if values[i], err = g.values(in, i, contenders); err != nil {
			return nil, err
		}
	}
	winners := best(contenders, limit, func(a, b groupCount) int {
		order := bySize(a, b)
		for i := 0; order == 0 && i < len(values); i++ {
			x, y := values[i][a.key[i]], values[i][b.key[i]]
			if g.columns[i].name == string(storage.BySchemaVersion) {
				order = cmp.Compare(len(x), len(y)) // the shorter decimal is the lesser
			}
			order = cmp.Or(order, cmp.Compare(x, y))
		}
		return order
	})

	top := make([]storage.FeedbackGroup, len(winners))
	for rank, winner := range winners {
		top[rank].FeedbackCount = winner.FeedbackCount
		for i := range values {
			top[rank].Keys = append(top[rank].Keys, values[i][winner.key[i]])
		}
	}
	return top, nil
}

// values returns the texts that groups have in one dimension, by number.
func (g *grouping) values(in inbox, dimension int, groups []groupCount) (map[uint32]string, error) {
	values := map[uint32]string{}
	var examples []int64
	for _, group := range groups {
		if _, listed := values[group.key[dimension]]; !listed {
			values[group.key[dimension]], examples = "", append(examples, group.example)
		}
	}
	err := in.eachFact(g.columns[dimension:dimension+1], examples, func(row Row) error {
		text := row.Text(1)
		if n, isNumber := row[1].(int64); isNumber {
			text = strconv.FormatInt(n, 10)
		} else if g.columns[dimension].name == string(storage.ByKind) {
			text = storage.Abridge(text)
		}
		values[g.numbers[labelOf(row[1])]] = text
		return nil
	})
	return values, err
}
