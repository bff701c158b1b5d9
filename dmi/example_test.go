package dmi_test

import (
	"context"
	"fmt"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	ctx, store, key := context.Background(), memory.New(), must(receipts.GenerateKey(nil))
	chain := must(receipts.Open(ctx, receipts.Config{Store: store, Key: key}))
	line := must(agentline.New(agentline.Config{Store: store, Chain: chain, Builtins: &agentline.Builtins{}}))
	publisher := must(dmi.New(dmi.Config{Line: line, Chain: chain, Origin: "https://shop.example"}))
	served := must(publisher.Documents(ctx))[dmi.ManifestPath]

	manifest := must(dmi.VerifyManifest(served.Body, key.Public()))
	for _, capability := range manifest.Capabilities[:3] {
		fmt.Println(capability.ID, capability.Authority.Default)
	}
	// Output:
	// leave_message ALLOW
	// request_callback ALLOW
	// check_availability STEP_UP
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
