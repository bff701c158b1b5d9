package agentline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	type Order struct {
		ID string `json:"id"`
	}
	cancel := agentline.NewSkill("cancel_order", "Cancel an order", agentline.StepUp,
		func(_ context.Context, _ agentline.Call, order Order) (Order, error) { return order, nil })

	ctx, store := context.Background(), memory.New()
	chain := must(receipts.Open(ctx, receipts.Config{Store: store, Key: must(receipts.GenerateKey(nil))}))
	line := must(agentline.New(agentline.Config{Store: store, Chain: chain, Skills: []agentline.Skill{cancel}}))

	agent := agentline.Caller{Identity: agentline.Identity{ID: "host:support-bot"}}
	task := must(line.Call(ctx, agentline.Request{Caller: agent, Skill: "cancel_order", Args: []byte(`{"id":"A-17"}`)}))
	fmt.Println(task.Decision, task.State)

	task = must(line.Approve(ctx, "admin", task.ID, ""))
	fmt.Println(task.State, task.Result, len(task.Receipts), "receipts")
	// Output:
	// STEP_UP working
	// completed {"id":"A-17"} 3 receipts
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
