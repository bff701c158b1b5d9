package feedback_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	ctx := context.Background()
	inbox, err := feedback.New(feedback.Config{Store: memory.New()})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		filed, err := inbox.Submit(ctx, []byte(`{"kind":"friction","summary":"make test is gone","category":"Documentation"}`))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(filed.Submission.ID, filed.Created, string(filed.Submission.Payload))
	}
	page, err := inbox.List(ctx, feedback.Query{Filter: feedback.Filter{Search: "MAKE", Processed: new(false)}})
	fmt.Println(page.Total, err)
	// Output:
	// 1 true {"category":"documentation"}
	// 1 false {"category":"documentation"}
	// 1 <nil>
}
