package frontdesk_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// An agent asks for a refund, which waits until the owner approves.
func Example() {
	type Refund struct {
		Order string `json:"order"`
	}
	refund := func(_ context.Context, call agentline.Call, args Refund) (Refund, error) {
		fmt.Println("refunding", args.Order, "as", call.ApprovedBy, "approved")
		return args, nil
	}

	key, err := receipts.GenerateKey(nil) // a real line keeps its key with adapters/keyfile
	if err != nil {
		log.Fatal(err)
	}
	desk, err := frontdesk.New(frontdesk.Config{
		Store: memory.New(), Key: key, Origin: "https://shop.example",
		Skills: []agentline.Skill{
			agentline.NewSkill("refund", "Refund an order", agentline.StepUp, refund, agentline.OpenToAnonymous(agentline.StepUp)),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	if err := desk.Mount(mux); err != nil {
		log.Fatal(err)
	}

	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","arguments":{"order":"A-17"}}}`
	mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "https://shop.example/agentline/mcp", strings.NewReader(call)))

	ctx := context.Background()
	waiting, err := desk.Line.Tasks(ctx, agentline.Waiting, storage.PageRequest{})
	if err != nil {
		log.Fatal(err)
	}
	task, err := desk.Line.Approve(ctx, "admin", waiting.Items[0].ID, "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(task.State, "with", len(task.Receipts), "receipts")
	// Output:
	// refunding A-17 as admin approved
	// completed with 3 receipts
}
