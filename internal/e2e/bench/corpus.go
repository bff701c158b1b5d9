package main

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// corpus makes up reports whose words, projects and machines are as unevenly
// common as real ones. Report n is the same for every server.
type corpus struct {
	seed  uint64
	words []string // the most common first
}

var (
	categories = []string{"documentation", "tooling", "config", "environment", "process"}
	harnesses  = []string{"terminal", "editor", "pipeline"}
	verdicts   = []string{"fixed", "duplicate", "wont_fix", "invalid"}
	yearStart  = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
)

func newCorpus(seed uint64) corpus {
	random, c := rand.New(rand.NewPCG(seed, 0)), corpus{seed: seed}
	syllables := strings.Fields("con fig re lo ad ta ble ser ver er ror in stall time out pa th to ken cache mi gra tion de ploy li nt sche ma ur ex port hook ju qu wa zy")
	for rank := range 20_000 {
		word := ""
		for range 2 + min(rank/100, random.IntN(3)) {
			word += syllables[random.IntN(len(syllables))]
		}
		c.words = append(c.words, word)
	}
	return c
}

// skewed picks below n, with each doubling of the range about as likely as the last.
func skewed(random *rand.Rand, n int) int { return int(math.Pow(float64(n+1), random.Float64())) - 1 }

func (c corpus) sentence(random *rand.Rand, words int) string {
	picked := make([]string, words)
	for i := range picked {
		picked[i] = c.words[skewed(random, len(c.words))]
	}
	return strings.Join(picked, " ")
}

func (c corpus) call(n int) []byte {
	random := rand.New(rand.NewPCG(c.seed, uint64(n)))
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"leave_message","arguments":{"text":%q,"from":%q}}}`,
		n, c.sentence(random, 5+random.IntN(20)), c.sentence(random, 2))
}

// rareTerm is in one report of every 10,000.
const rareTerm = "segfault-4f2a"

// content is the hashed part of report n, in the API's canonical form.
func (c corpus) content(n int) string {
	random := rand.New(rand.NewPCG(c.seed, uint64(n)))
	details := c.sentence(random, 10+random.IntN(40))
	if n%10_000 == 7 {
		details += " " + rareTerm
	}
	// A machine mostly keeps to one harness and a few projects and models.
	machine := skewed(random, 40)
	return fmt.Sprintf(`{"harness":%q,"kind":"friction","machine":"host-%d","model":"model-%d","payload":{"category":%q,"details":%q,"suggested_fix":%q},"project":"project-%d","schema_version":1,"summary":%q}`,
		harnesses[(machine+skewed(random, 2))%3], machine, skewed(random, 5), categories[skewed(random, 5)], details, c.sentence(random, 8),
		(machine+skewed(random, 5))%20, c.sentence(random, 8))
}

const reportContext = `"context":{"git_branch":"main","origin":"agent"}`

// submission has a key every other time.
func (c corpus) submission(n int) []byte {
	key := ""
	if n%2 == 0 {
		key = fmt.Sprintf(`"key":"%x",`, sha256.Sum224(fmt.Append(nil, n)))
	}
	return []byte("{" + key + reportContext + "," + c.content(n)[1:])
}

// export holds reports first to last of total, which are spread over a year. A
// third of them are marked, and one in twenty repeats another.
func (c corpus) export(first, last, total int) []byte {
	var records []byte
	for n := first; n <= last; n++ {
		random, content := rand.New(rand.NewPCG(c.seed+1, uint64(n))), c.content(n)
		if random.IntN(20) == 0 {
			content = c.content(100 + skewed(random, total/20))
		}
		at, mark := yearStart.Add(365*24*time.Hour/time.Duration(total)*time.Duration(n-1)).Format(timeLayout), ""
		if random.IntN(3) == 0 {
			mark = fmt.Sprintf(`"processed_at":%q,"verdict":%q,`, at, verdicts[skewed(random, len(verdicts))])
		}
		records = fmt.Appendf(records, `{"id":%d,"uid":"%08x-0000-7000-8000-%012x","content_hash":"%x","created_at":%q,%s%s,%s`+"\n",
			n, n, random.Uint64()>>16, sha256.Sum256([]byte(content)), at, mark, reportContext, content[1:])
	}
	return fmt.Appendf(nil, `{"export_format":2}`+"\n"+`%s{"export_complete":true,"count":%d,"sha256":"%x"}`+"\n", records, last-first+1, sha256.Sum256(records))
}

const timeLayout = "2006-01-02T15:04:05.000000Z"
