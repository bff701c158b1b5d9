// Package icalendar reads the owner's busy times from iCalendar (RFC 5545) files
// and feeds, and writes a meeting as an .ics file.
//
// Start with [New], and set the result as the Calendar in [agentline.Builtins].
// Only times are kept: titles, places and guests are dropped as they are read.
package icalendar

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/agentline"
)

// MaxSize is the largest file or feed, in bytes.
const MaxSize = 32 << 20

// Config sets up a [Calendar].
type Config struct {
	// Sources are file paths, and https, http or webcal URLs. A file is read again
	// when it changes, and a feed when its copy is five minutes old.
	Sources []string

	Client *http.Client     // nil is http.DefaultClient
	Now    func() time.Time // nil is time.Now
}

// Calendar is an [agentline.Calendar]. It is safe for concurrent use.
type Calendar struct{ sources []source }

type source interface {
	load(context.Context) (*schedule, error)
	name() string // gives away no secret
}

// New checks the form of each source, and reads none yet.
func New(config Config) (*Calendar, error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	c := &Calendar{}
	for i, location := range config.Sources {
		source, err := newSource(location, config)
		if err != nil {
			return nil, fmt.Errorf("icalendar: source %d: %w", i+1, err)
		}
		c.sources = append(c.sources, source)
	}
	return c, nil
}

// Busy lists the busy times that overlap span, earliest first. All-day events and
// times without a zone are taken to be in the location of span.Start. Time beyond
// the range that a source says it covers is busy. Busy fails if that is all of span,
// or if any source cannot be read whole.
func (c *Calendar) Busy(ctx context.Context, span agentline.Interval) ([]agentline.Interval, error) {
	if span.End.After(horizon) {
		return nil, fmt.Errorf("icalendar: busy times are known only until %d", horizon.Year())
	}
	found := make([][]agentline.Interval, len(c.sources))
	var all errgroup.Group
	for i, source := range c.sources {
		all.Go(func() error {
			read, err := source.load(ctx)
			if err == nil {
				found[i], err = read.busy(ctx, span)
			}
			if err != nil {
				return fmt.Errorf("icalendar: %s: %w", source.name(), err)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	busy := slices.Concat(found...)
	slices.SortStableFunc(busy, byStart)
	return slices.Compact(busy), nil
}
