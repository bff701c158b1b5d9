package bridge_test

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/bridge"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
	"github.com/frontdesk/frontdesk/waypoint"
)

var (
	agent = agentline.Caller{Identity: agentline.Identity{ID: "key-1"}}
	tiers = map[string]waypoint.Tier{"price": waypoint.Low, "cost": waypoint.Sensitive, "supplier": waypoint.HumanOnly}
)

const secretCost = "31337"

// shop has products a, b and c. A product's version is tag and then its price.
type shop struct {
	mu     sync.Mutex
	prices map[string]int
	tag    string
	locked string // a product that refuses writes

	writes map[string]int

	store *storagetest.Faulty
	chain *receipts.Chain
	clock *clocktest.Clock
	host  *waypoint.Host
	line  *agentline.Line
}

func (s *shop) row(id string) waypoint.Values {
	return waypoint.Values{"price": fmt.Append(nil, s.prices[id]), "cost": []byte(secretCost), "supplier": []byte(`"x"`)}
}

func (s *shop) rows(_ context.Context, _, _ string, ids []string) (waypoint.Rows, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows := waypoint.Rows{Values: map[string]waypoint.Values{}, Versions: map[string]string{}}
	for _, id := range ids {
		rows.Values[id], rows.Versions[id] = s.row(id), fmt.Sprint(s.tag, s.prices[id])
	}
	return rows, nil
}

func (s *shop) send(_ context.Context, _ string, request waypoint.Request) (waypoint.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := path.Base(request.Path)
	switch {
	case request.Method == "GET":
		return waypoint.Response{Status: 200, Body: must(json.Marshal([]waypoint.Values{s.row("a")}))}, nil
	case id == s.locked:
		return waypoint.Response{Status: 409, Body: []byte(`{"reason":"below the cost of ` + secretCost + `"}`)}, nil
	}
	s.writes[id]++
	var change map[string]int
	err := json.Unmarshal(request.Body, &change)
	s.prices[id] = change["price"]
	return waypoint.Response{Status: 200, Header: map[string][]string{"Etag": {fmt.Sprint(s.tag, s.prices[id])}}}, err
}

func newShop(ctx context.Context) *shop {
	s, store := &shop{prices: map[string]int{"a": 10, "b": 20, "c": 30}, writes: map[string]int{}}, &storagetest.Faulty{Store: memory.New()}
	chain := must(receipts.Open(ctx, receipts.Config{Store: store, Key: must(receipts.GenerateKey(nil))}))
	s.store, s.chain, s.clock = store, chain, clocktest.New()
	s.host = must(waypoint.New(waypoint.Config{
		Store: store, Chain: chain, Rows: s.rows, Send: s.send, Now: s.clock.Now,
		Permit: func(_ context.Context, principal, _ string) (bool, error) { return principal == "agents", nil },
		Manifest: []waypoint.Operation{
			{ID: "products.list", Kind: waypoint.KindRead, Method: "GET", Path: "/products", Resource: "products", Permission: "read", Fields: tiers, Returns: []string{"price", "cost"}},
			{ID: "products.update", Title: "Update product", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/products/{id}", Resource: "products", Permission: "write", Fields: tiers, Undo: waypoint.UndoCompareAndSet},
		},
	}))
	skills := must(bridge.Skills(bridge.Config{Host: s.host, Principal: "agents"}))
	s.line = must(agentline.New(agentline.Config{Store: store, Chain: chain, Skills: skills, Now: s.clock.Now}))
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const repriceAll = `{"operation":"products.update","rows":["a"],"values":{"price":11}},
	{"operation":"products.update","rows":["b"],"values":{"price":21}},
	{"operation":"products.update","rows":["c"],"values":{"price":31}}`

func (s *shop) propose(ctx context.Context, changes string) agentline.Task {
	return must(s.line.Call(ctx, agentline.Request{Caller: agent, Skill: bridge.ProposePlan, Args: jsontext.Value(`{"changes":[` + changes + `]}`)}))
}

// approve does the background work too, and returns the task as it ends.
func (s *shop) approve(ctx context.Context, id string) agentline.Task {
	must(s.line.Approve(ctx, "owner", id, ""))
	must(0, s.host.Sweep(ctx))
	must(0, s.line.Sweep(ctx))
	return must(s.line.Task(ctx, id))
}

func Example() {
	ctx := context.Background()
	s := newShop(ctx) // a waypoint.Host, and a line with bridge.Skills of it

	task := s.propose(ctx, `{"operation":"products.update","rows":["a"],"values":{"price":11}}`)
	fmt.Println(task.Decision, task.Preview.Changes)
	fmt.Println(s.approve(ctx, task.ID).State, s.prices["a"])
	// Output:
	// STEP_UP [{Update product a price 10 11}]
	// completed 11
}

func TestAgentsSeeOnlyLowFields(t *testing.T) {
	s := newShop(t.Context())
	read := agentline.Request{Caller: agent, Skill: bridge.ReadData, Args: jsontext.Value(`{"operation":"products.list"}`)}
	assert.JSONEq(t, `{"data":[{"price":10}]}`, string(must(s.line.Call(t.Context(), read)).Result))
	assert.NotContains(t, s.line.Skills()[0].Description, "cost")
	assert.NotContains(t, s.line.Skills()[1].Description, "supplier")

	read.Caller = agentline.Caller{}
	assert.Equal(t, agentline.Deny, must(s.line.Call(t.Context(), read)).Decision)
}

func TestNoMandateSkipsTheConfirmation(t *testing.T) {
	s := newShop(t.Context())
	require.NoError(t, s.line.SetMandate(t.Context(), "owner", agentline.Mandate{bridge.ProposePlan: {Default: agentline.Allow}}))
	task := s.propose(t.Context(), repriceAll)
	require.NoError(t, s.host.Sweep(t.Context()))
	assert.Equal(t, agentline.Waiting, task.State)
	assert.Equal(t, 10, s.prices["a"])

	must(s.line.Deny(t.Context(), "owner", task.ID, ""))
	planID, _, _ := strings.Cut(task.Preview.Ref, " ")
	assert.Equal(t, waypoint.Cancelled, must(s.host.Report(t.Context(), planID)).State)
}

func TestBadProposalsAreRefusedWithTheReason(t *testing.T) {
	s := newShop(t.Context())
	for change, reason := range map[string]string{
		`{"operation":"products.delete","rows":["a"]}`:                                           "products.delete",
		`{"operation":"products.update","rows":["a"],"values":{"supplier":"y"}}`:                 "supplier",
		`{"operation":"products.update","rows":["a"],"values":{"price":1},"versions":{"a":"9"}}`: "mismatch",
	} {
		task := s.propose(t.Context(), change)
		assert.Equal(t, agentline.Rejected, task.State)
		assert.Contains(t, task.Reason, reason)
	}
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	s := newShop(t.Context())
	task := s.propose(t.Context(), repriceAll)
	s.prices["b"] = 25
	ended := s.approve(t.Context(), task.ID)
	assert.Equal(t, agentline.Failed, ended.State)
	assert.Contains(t, ended.Reason, "changed since the plan was shown")
	assert.Equal(t, map[string]int{"a": 10, "b": 25, "c": 30}, s.prices)
}

func TestATaskTellsEachStepsOutcome(t *testing.T) {
	s := newShop(t.Context())
	s.locked, s.tag = "b", "unreadable-"
	ended := s.approve(t.Context(), s.propose(t.Context(), repriceAll).ID)
	require.Equal(t, agentline.Failed, ended.State)
	assert.NotContains(t, string(ended.Result), secretCost)
	assert.NotContains(t, string(ended.Result), `"digest"`, "it covers versions that no read gives out")

	var result struct {
		Details struct {
			Steps []struct {
				Outcome string `json:"outcome"`
				Status  int    `json:"status"`
			} `json:"steps"`
			Receipts []string `json:"receipts"`
		} `json:"details"`
	}
	require.NoError(t, json.Unmarshal(ended.Result, &result))
	assert.Equal(t, "[{done 200} {not-done 409} {not-done 0}]", fmt.Sprint(result.Details.Steps))
	assert.GreaterOrEqual(t, len(result.Details.Receipts), 3)
	assert.Equal(t, map[string]int{"a": 11, "b": 20, "c": 30}, s.prices)
}
