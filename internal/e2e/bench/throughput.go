package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// roundStride keeps the requests of different rounds apart.
const roundStride = 10_000_000

func expecting(marks ...string) func(reply []byte, err error) error {
	return func(reply []byte, err error) error {
		for _, mark := range marks {
			if err == nil && !bytes.Contains(reply, []byte(mark)) {
				err = fmt.Errorf("the reply lacks %s: %.500s", mark, reply)
			}
		}
		return err
	}
}

func (b *bench) callLoad(clients int) load {
	text, check := newCorpus(b.seed), expecting(`"state":"completed"`, `"delivered":true`, `"receipts":["rcpt_`)
	return load{clients: clients, length: b.length, send: func(c *connection, n int) error {
		return check(c.exchange(http.MethodPost, "/agentline/mcp", text.call(n)))
	}}
}

func (b *bench) submitLoad(clients int) load {
	text, check := newCorpus(b.seed), expecting(`{"submission":{"id":`, `"warnings":[]`)
	return load{clients: clients, length: b.length, send: func(c *connection, n int) error {
		return check(c.exchange(http.MethodPost, "/api/v1/submissions", text.submission(n)))
	}}
}

// contender is a server, or the replicas of one, and what its rounds measured.
type contender struct {
	name        string
	replicas    []*process
	rates, p99s []float64
}

// race runs a load on each contender in turn, for every round, and reports the
// first against each of the others.
func (b *bench) race(work string, l load, contenders ...*contender) error {
	for round := range b.rounds {
		for _, c := range contenders {
			measured, err := l.run(round*roundStride, c.replicas...)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.rates, c.p99s = append(c.rates, measured.perSecond), append(c.p99s, measured.p99Millis)
		}
	}
	ours := contenders[0]
	for _, theirs := range contenders[1:] {
		fmt.Printf("| %s, against %s | %.0f/s, p99 %.1f ms | %.0f/s, p99 %.1f ms | %.2f ×, p99 %.2f × |\n", work, theirs.name,
			median(ours.rates), median(ours.p99s), median(theirs.rates), median(theirs.p99s),
			medianRatio(ours.rates, theirs.rates), medianRatio(ours.p99s, theirs.p99s))
	}
	return nil
}

// againstStock races on new databases, with the stock stack run both ways.
func (b *bench) againstStock(work string, l load) error {
	defer b.stopAll()
	ours, oursErr := b.frontdesk("")
	durable, durableErr := b.stock("", "FULL")
	unsynced, unsyncedErr := b.stock("", "NORMAL")
	if err := errors.Join(oursErr, durableErr, unsyncedErr); err != nil {
		return err
	}
	return b.race(work, l, alone("frontdesk", ours), alone("durable", durable), alone("no fsync", unsynced))
}

func alone(name string, p *process) *contender {
	return &contender{name: name, replicas: []*process{p}}
}

func (b *bench) calls() error {
	return errors.Join(b.againstStock("`tools/call`, 32 clients", b.callLoad(32)), b.againstStock("`tools/call`, 1 client", b.callLoad(1)))
}

func (b *bench) submissions() error {
	sustained := b.submitLoad(32)
	sustained.count = b.rows / b.rounds
	return errors.Join(
		b.againstStock(fmt.Sprintf("Submissions, 32 clients, %d rows", b.rows), sustained),
		b.againstStock("Submissions, 1 client", b.submitLoad(1)))
}

func (b *bench) discovery() error {
	const path = "/.well-known/dmi.json"
	ours, err := b.frontdesk("")
	if err != nil {
		return err
	}
	manifest, err := ours.fetch(http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(ours.data, "document.json"), manifest, 0o600); err != nil {
		return err
	}
	bare, err := b.stock(ours.data, "FULL")
	if err != nil {
		return err
	}
	check := expecting(`"signatures":[`)
	return b.race("The manifest, 32 clients", load{clients: 32, length: b.length, send: func(c *connection, _ int) error {
		return check(c.exchange(http.MethodGet, path, nil))
	}}, alone("frontdesk", ours), alone("a bare handler", bare))
}
