package lineclient_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	ctx, server := context.Background(), startLine()
	defer server.Close()

	line, err := lineclient.Dial(ctx, server.URL, lineclient.Config{Agent: agentline.Claims{Vendor: "acme", Name: "scheduler"}})
	if err != nil {
		log.Fatal(err)
	}
	task, err := line.Call(ctx, "leave_message", map[string]string{"text": "The parts have shipped."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(task.State, task.Receipts[0].Payload.Action, task.Receipts[0].Payload.Counterparty.ID)
	// Output: completed agentline.leave_message acme/scheduler
}

func startLine() *httptest.Server {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	key, _ := receipts.GenerateKey(nil) // crypto/rand does not fail
	desk, err := frontdesk.New(frontdesk.Config{Store: memory.New(), Key: key, Origin: server.URL, Builtins: &agentline.Builtins{}})
	if err == nil {
		err = desk.Mount(mux)
	}
	if err != nil {
		log.Fatal(err)
	}
	return server
}
