package waypoint_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/waypoint"
)

func TestFailingWorkIsTriedAgainAfterWaitsThatDoubleToALimit(t *testing.T) {
	for name, fault := range map[string]error{"an error": errors.New("down"), "a problem": &waypoint.Problem{Code: waypoint.CodeUnavailable, ID: "down"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { failFor200Seconds(t, fault) })
		})
	}
}

func failFor200Seconds(t *testing.T, fault error) {
	var mu sync.Mutex
	var began time.Time
	var failedAt []int
	rows, config := items.New(), validConfig()
	rows.Reset("a")
	config.Rows = rows.Rows
	config.Send = func(context.Context, string, waypoint.Request) (waypoint.Response, error) {
		return waypoint.Response{Status: 200}, nil
	}
	config.Permit = func(context.Context, string, string) (bool, error) {
		mu.Lock()
		defer mu.Unlock()
		if began.IsZero() || time.Since(began) > 200*time.Second {
			return true, nil
		}
		failedAt = append(failedAt, int(time.Since(began).Seconds()))
		return false, fault
	}
	host, err := waypoint.New(config)
	require.NoError(t, err)
	plan, err := host.Propose(t.Context(), "ann", "key", waypoint.Proposal{Changes: []waypoint.Change{
		{Operation: "items.update", Rows: []string{"a"}, Values: waypoint.Values{"title": waypoint.Value("After")}},
	}})
	require.NoError(t, err)
	_, err = host.Confirm(t.Context(), "ann", plan.ID, plan.Digest)
	require.NoError(t, err)

	began = time.Now()
	go func() { _ = host.Run(t.Context()) }()
	plan, err = host.Wait(t.Context(), plan.ID)
	require.NoError(t, err)
	assert.Equal(t, waypoint.Completed, plan.State)
	assert.Equal(t, []int{0, 1, 3, 7, 15, 31, 63, 123, 183}, failedAt)
}
