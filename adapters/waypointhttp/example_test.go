package waypointhttp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

func Example() {
	host, err := waypoint.New(waypoint.Config{
		Store: memory.New(),
		Assistant: waypoint.AssistantFunc(func(_ context.Context, turn *waypoint.Turn) error {
			return turn.Say("You said: " + turn.Text)
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { _ = host.Run(ctx) }()

	signedIn := func(*http.Request) (string, bool) { return "ann", true }
	handler, err := waypointhttp.New(waypointhttp.Config{Host: host, User: signedIn, Prefix: "/waypoint"})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	if err := adapters.Mount(mux, handler); err != nil {
		log.Fatal(err)
	}
	mux.Handle("/products/", handler.Guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "saved")
	})))

	// An ordinary request passes the guard; one that claims to be a step must be one.
	for _, execution := range []string{"", "made-up"} {
		request, answer := httptest.NewRequest("PATCH", "/products/tea", strings.NewReader(`{"price":0}`)), httptest.NewRecorder()
		if execution != "" {
			request.Header.Set("Waypoint-Execution", execution)
		}
		mux.ServeHTTP(answer, request)
		fmt.Println(answer.Code, answer.Body)
	}
	// Output:
	// 200 saved
	// 409 {"code":"refused","id":"staleFence"}
}
