package memory_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// Give the store to frontdesk.New, or one namespace to each of several lines.
func Example() {
	ctx, store := context.Background(), memory.New()
	err := store.Namespace("eu").Update(ctx, nil, func(tx storage.Tx) error { return storage.Save(tx, "greeting", "hello") })
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"eu", "us"} {
		records, err := storage.Read(ctx, store.Namespace(name), func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
		fmt.Println(name, len(records), err)
	}
	// Output:
	// eu 1 <nil>
	// us 0 <nil>
}
