package feedbackhttp_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	inbox, err := feedback.New(feedback.Config{Store: memory.New(), AdminKey: "secret"})
	if err != nil {
		log.Fatal(err)
	}
	api, err := feedbackhttp.New(feedbackhttp.Config{Inbox: inbox, Prefix: "/feedback"})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	if err := adapters.Mount(mux, api); err != nil {
		log.Fatal(err)
	}

	report := httptest.NewRequest("POST", "/feedback/api/v1/submissions", strings.NewReader(`{"kind":"friction","summary":"make test is gone"}`))
	report.Header.Set("X-Api-Key", "secret")
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, report)
	fmt.Println(answer.Code, answer.Header().Get("Location"))
	// Output: 201 /feedback/api/v1/submissions/1
}
