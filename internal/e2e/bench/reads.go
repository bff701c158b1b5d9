package main

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
)

const importBatch = 5000

// sampleLength is how long a quick request is repeated for.
func (b *bench) sampleLength() time.Duration { return b.length / 15 }

type query struct{ name, path string }

func (b *bench) queries() []query {
	const list, stats = "/api/v1/submissions?", "/api/v1/stats?"
	words := newCorpus(b.seed).words
	const spring = "since=2026-03-10T13:30:00.000000Z&until=2026-05-20T08:15:00.000000Z"
	return []query{
		{"Search, rare term", list + "q=" + rareTerm},
		{"Stats by one key, with series", stats + "by=project&bucket=day"},
		{"Stats by two keys, with series", stats + "by=project,category&bucket=week"},
		{"Stats by three keys, with series", stats + "by=machine,model,verdict&bucket=day"},
		{"Search, uncommon word", list + "q=" + words[15_000]},
		{"Search, common word", list + "q=" + words[0]},
		{"Search, two letters", list + "q=zy"},
		{"Search with filters", list + "q=" + words[40] + "&project=project-3&processed=false"},
		{"List, newest", list + "limit=50"},
		{"List, open in one project", list + "project=project-2&processed=false"},
		{"List, combined filters", list + "machine=host-3&category=config&model=model-1&" + spring},
		{"List, one day", list + "since=2026-07-01T06:00:00.000000Z&until=2026-07-02T06:00:00.000000Z"},
		{"List, deep cursor", list + "before_id=1000&kind=friction"},
		{"List, 500 oldest first", list + fmt.Sprintf("after_id=%d&limit=500", b.rows/2)},
		{"Stats of one project", stats + "project=project-7&by=category&bucket=week"},
		{"Stats of a period", stats + "by=model&bucket=day&processed=false&" + spring},
		{"Stats of a search", stats + "by=project&q=" + words[40]},
	}
}

// answer is what both servers must agree on.
type answer struct {
	Total       int `json:"total"`
	Open        int `json:"open"`
	Submissions []struct {
		ID  int    `json:"id"`
		UID string `json:"uid"`
	} `json:"submissions"`
	Groups    []tally `json:"groups"`
	Series    []tally `json:"series"`
	Recurring []struct {
		Hash    string `json:"content_hash"`
		Count   int    `json:"count"`
		FirstID int    `json:"first_id"`
		LastID  int    `json:"last_id"`
	} `json:"recurring"`
}

type tally struct {
	Keys   map[string]string `json:"keys"`
	Bucket string            `json:"bucket"`
	Total  int               `json:"total"`
	Open   int               `json:"open"`
}

func (b *bench) fill(servers ...*process) error {
	text := newCorpus(b.seed)
	for first := 1; first <= b.rows; first += importBatch {
		last := min(first+importBatch-1, b.rows)
		export, check := text.export(first, last, b.rows), expecting(fmt.Sprintf(`"imported":%d`, last-first+1))
		for _, server := range servers {
			if err := check(server.fetch(http.MethodPost, "/api/v1/import", export)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) reads() error {
	ours, err := b.frontdesk("")
	if err != nil {
		return err
	}
	return b.compareReads("", ours)
}

// compareReads starts straight after loading, with no pause for an index to catch up.
func (b *bench) compareReads(label string, ours *process) error {
	theirs, err := b.stock("", "FULL")
	if err != nil {
		return err
	}
	if err := b.fill(theirs, ours); err != nil {
		return err
	}
	for _, q := range b.queries() {
		var ourTimes, theirTimes []float64
		for range b.rounds {
			ourTime, ourAnswer, ourErr := b.sample(ours, q.path)
			theirTime, theirAnswer, theirErr := b.sample(theirs, q.path)
			if err := errors.Join(ourErr, theirErr); err != nil {
				return err
			}
			if ourAnswer != theirAnswer {
				return fmt.Errorf("%s: the answers differ:\n%.2000s\n%.2000s", q.path, ourAnswer, theirAnswer)
			}
			ourTimes, theirTimes = append(ourTimes, ourTime), append(theirTimes, theirTime)
		}
		fmt.Printf("| %s%s, %d rows | %.2f ms | %.1f ms | %.1f × |\n", label, q.name, b.rows, median(ourTimes), median(theirTimes), medianRatio(theirTimes, ourTimes))
	}
	return nil
}

// sample returns a query's time in milliseconds, and its answer in a form that can be compared.
func (b *bench) sample(p *process, path string) (millis float64, digest string, err error) {
	c, err := p.dial()
	if err != nil {
		return 0, "", err
	}
	defer c.Close()
	var spent time.Duration
	var first answer
	var runs int
	for ; spent < b.sampleLength(); runs++ {
		start := time.Now()
		reply, err := c.exchange(http.MethodGet, path, nil)
		spent += time.Since(start)
		var parsed answer
		if err := errors.Join(err, json.Unmarshal(reply, &parsed)); err != nil {
			return 0, "", err
		}
		if runs == 0 {
			first = parsed
		} else if !reflect.DeepEqual(first, parsed) {
			return 0, "", fmt.Errorf("%s: the answer changed", path)
		}
	}
	return spent.Seconds() * 1000 / float64(runs), fmt.Sprintf("%+v", first), nil
}

// memory reports the peak over loading, calling and every query.
func (b *bench) memory() error {
	ours, err := b.frontdesk("")
	if err != nil {
		return err
	}
	calls := b.callLoad(32)
	calls.count = b.rows
	measured, err := calls.run(0, ours)
	if err := errors.Join(err, b.fill(ours)); err != nil {
		return err
	}
	for _, q := range b.queries() {
		if _, _, err := b.sample(ours, q.path); err != nil {
			return err
		}
	}
	peak, err := ours.peakMemory()
	fmt.Printf("| Peak memory, %d rows and as many receipts (made at %.0f/s) | %d MB | | |\n", b.rows, measured.perSecond, peak)
	return err
}
