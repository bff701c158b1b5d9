package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// connection is a bare keep-alive client. net/http's would take as much of the
// machine as the servers do, and hide the difference between them.
type connection struct {
	net.Conn
	replies *bufio.Reader
	request []byte
	body    bytes.Buffer
}

func (p *process) dial() (*connection, error) {
	conn, err := net.Dial("tcp", p.addr)
	return &connection{Conn: conn, replies: bufio.NewReaderSize(conn, 16<<10)}, err
}

// exchange fails on any status but 200 and 201. The reply is good until the next exchange.
func (c *connection) exchange(method, path string, body []byte) ([]byte, error) {
	c.request = fmt.Appendf(c.request[:0], "%s %s HTTP/1.1\r\nHost: %s\r\nX-Api-Key: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", method, path, c.RemoteAddr(), feedbackKey, len(body), body)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return nil, fmt.Errorf("%s %s: %s: %.300s", method, path, response.Status, c.body.Bytes())
	}
	return c.body.Bytes(), nil
}

func (p *process) fetch(method, path string, body []byte) ([]byte, error) {
	c, err := p.dial()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.exchange(method, path, body)
}

// load is a kind of request, sent by several clients until a count or a time is reached.
type load struct {
	send    func(c *connection, n int) error // n differs on every request to a server
	clients int
	count   int
	length  time.Duration
}

// pace is what a load measured.
type pace struct{ perSecond, p99Millis float64 }

// run spreads the clients over the replicas, and numbers requests from first.
func (l load) run(first int, replicas ...*process) (pace, error) {
	var sent atomic.Int64
	var clients errgroup.Group
	waits := make([][]time.Duration, l.clients)
	began := time.Now()
	for i := range l.clients {
		clients.Go(func() error {
			c, err := replicas[i%len(replicas)].dial()
			if err != nil {
				return err
			}
			defer c.Close()
			for {
				n, start := int(sent.Add(1)), time.Now()
				if l.count > 0 && n > l.count || l.count == 0 && n > 1 && start.Sub(began) > l.length {
					return nil
				}
				if err := l.send(c, first+n); err != nil {
					return err
				}
				waits[i] = append(waits[i], time.Since(start))
			}
		})
	}
	if err := clients.Wait(); err != nil {
		return pace{}, err
	}
	elapsed, all := time.Since(began), slices.Concat(waits...)
	slices.Sort(all)
	return pace{float64(len(all)) / elapsed.Seconds(), all[len(all)*99/100].Seconds() * 1000}, nil
}
