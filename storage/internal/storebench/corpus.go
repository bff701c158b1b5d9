package storebench

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

var (
	start      = storage.InstantOf(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	vocabulary = makeVocabulary()
)

func makeVocabulary() []string {
	const consonants, vowels = "bcdfghklmnprstvw", "aeiou"
	random := rand.New(rand.NewPCG(1, 1))
	words := make([]string, 5000)
	for i := range words {
		for range 2 + random.IntN(3) {
			words[i] += string([]byte{consonants[random.IntN(len(consonants))], vowels[random.IntN(len(vowels))]})
		}
	}
	return words
}

// ticket is a term that only the reports with one content have.
func ticket(n int) string { return "ticket-" + strconv.Itoa(1e8+n*37) }

// report returns the nth row of a year: about 400 bytes of text, with independent
// dimensions. A third are marked, and one in twenty repeats an earlier content.
func report(n int) storage.FeedbackRow {
	content := n
	if n%20 == 19 {
		content = rand.New(rand.NewPCG(uint64(n), 2)).IntN(n)
	}
	random := rand.New(rand.NewPCG(uint64(content), 3))
	oneOf := func(prefix string, count int) string { return prefix + strconv.Itoa(random.IntN(count)) }
	text := []byte(ticket(content))
	for len(text) < 400 {
		text = append(append(text, ' '), vocabulary[random.IntN(1+random.IntN(1+random.IntN(len(vocabulary))))]...)
	}
	hash := sha256.Sum256(text)
	row := storage.FeedbackRow{
		Kind: []string{"friction", "friction", "review"}[random.IntN(3)], SchemaVersion: 1,
		Summary: string(text[:80]), Payload: text[80:], Search: string(text), ContentHash: hash,
		Machine: oneOf("machine-", 20), Model: oneOf("model-", 6), Harness: oneOf("harness-", 4), Project: oneOf("project-", 30),
		Category: new(oneOf("category-", 8)), Fingerprint: 1 + random.Int64N(1<<62),
		CreatedAt: start + 365*storage.InstantsPerDay/storage.Instant(*rows)*storage.Instant(n),
	}
	binary.BigEndian.PutUint64(row.UID[:], uint64(n))
	if n%3 == 0 {
		row.FeedbackMark = storage.FeedbackMark{ProcessedAt: row.CreatedAt, Verdict: oneOf("verdict-", 4)}
	}
	return row
}
