package waypoint_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

// A plan is proposed, shown, confirmed by its digest, and run on the server.
func Example() {
	host, err := waypoint.New(waypoint.Config{
		Store: memory.New(),
		Manifest: []waypoint.Operation{{
			ID: "products.update", Title: "Update product", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/products/{id}",
			Resource: "products", Fields: map[string]waypoint.Tier{"price": waypoint.Low},
			Permission: "products:write", Undo: waypoint.UndoCompareAndSet,
		}},
		Permit: func(_ context.Context, principal, _ string) (bool, error) { return principal == "ann", nil },
		Rows: func(context.Context, string, string, []string) (waypoint.Rows, error) {
			return waypoint.Rows{
				Values:   map[string]waypoint.Values{"tea": {"price": waypoint.Value(4)}},
				Versions: map[string]string{"tea": `"7"`},
			}, nil
		},
		Send: func(_ context.Context, principal string, r waypoint.Request) (waypoint.Response, error) {
			fmt.Println(principal, "sends", r.Method, r.Path, string(r.Body), "If-Match:", r.Headers["If-Match"])
			return waypoint.Response{Status: 200}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { _ = host.Run(ctx) }()

	plan, err := host.Propose(ctx, "ann", "spring-prices", waypoint.Proposal{Changes: []waypoint.Change{
		{Operation: "products.update", Rows: []string{"tea"}, Values: waypoint.Values{"price": waypoint.Value(5)}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	item := plan.Steps[0].Items[0]
	fmt.Println(item.Label, item.Before, "->", item.After)

	if _, err := host.Confirm(ctx, "ann", plan.ID, plan.Digest); err != nil {
		log.Fatal(err)
	}
	if plan, err = host.Wait(ctx, plan.ID); err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.State, plan.Steps[0].Truth)
	// Output:
	// Update product tea: price 4 -> 5
	// ann sends PATCH /products/tea {"price":5} If-Match: "7"
	// completed done
}

// An assistant is tested with no server: post as a user, and let Sweep write the reply.
func ExampleAssistant() {
	greeter := waypoint.AssistantFunc(func(_ context.Context, turn *waypoint.Turn) error {
		if err := turn.Say("Hello, " + turn.Principal + "."); err != nil {
			return err
		}
		return turn.Show(waypoint.Block{Fallback: "Which tea?", Body: waypoint.Choice{Mode: waypoint.ChooseOne, Options: []string{"Green", "Black"}}})
	})
	host, err := waypoint.New(waypoint.Config{Store: memory.New(), Assistant: greeter})
	if err != nil {
		log.Fatal(err)
	}

	ctx, ann := context.Background(), host.Session("ann")
	chat, _, err := ann.Create(ctx, waypoint.CreateConversation{Title: "Tea"})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := ann.Post(ctx, chat.ID, waypoint.ReplyMessage{ClientMessageID: "1", Content: "Hi"}); err != nil {
		log.Fatal(err)
	}
	if err := host.Sweep(ctx); err != nil {
		log.Fatal(err)
	}
	if chat, err = ann.Conversation(ctx, chat.ID); err != nil {
		log.Fatal(err)
	}
	reply := chat.Messages[1]
	fmt.Println(reply.Status, reply.Content, reply.Blocks[0].Fallback)
	// Output: completed Hello, ann. Which tea?
}
