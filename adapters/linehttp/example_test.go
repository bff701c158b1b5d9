package linehttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/linehttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	ctx, store := context.Background(), memory.New()
	key, _ := receipts.GenerateKey(nil)
	chain, _ := receipts.Open(ctx, receipts.Config{Store: store, Key: key})
	line, _ := agentline.New(agentline.Config{Store: store, Chain: chain, Builtins: &agentline.Builtins{}})

	endpoints, _ := linehttp.New(linehttp.Config{Line: line, Origin: "https://line.example"})
	mux := http.NewServeMux()
	_ = adapters.Mount(mux, endpoints)

	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"leave_message","arguments":{}}}`
	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/agentline/mcp", strings.NewReader(call)))
	fmt.Println(w.Body)
	// Output: {"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"invalid arguments: text is required"}}
}
