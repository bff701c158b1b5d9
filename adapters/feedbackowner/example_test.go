package feedbackowner_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/feedbackowner"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	inbox, err := feedback.New(feedback.Config{Store: memory.New()})
	if err != nil {
		log.Fatal(err)
	}
	routes, err := feedbackowner.New(feedbackowner.Config{Inbox: inbox, Owner: func(*http.Request) (string, bool) {
		return "admin", true // a real host checks its own login
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range [][3]string{{"POST", "", `{"scope":"submit","project":"shop"}`}, {"POST", "", `{"scope":"root"}`}, {"DELETE", "/fbk_1"}, {"DELETE", "/fbk_1"}} {
		answer := httptest.NewRecorder()
		routes.ServeHTTP(answer, httptest.NewRequest(call[0], "/api/owner/feedback-keys"+call[1], strings.NewReader(call[2])))
		fmt.Println(answer.Code, strings.Contains(answer.Body.String(), `"key":"fbk_1.`))
	}
	// Output:
	// 201 true
	// 400 false
	// 200 false
	// 404 false
}
