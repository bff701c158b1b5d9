package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/frontdesk/frontdesk/storage/sqlite"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := sqlite.Open(ctx, filepath.Join(dir, "frontdesk.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	// Give store to frontdesk.New, or one namespace to each of several lines.
	fmt.Println("ready:", store.Namespace("shop.example").Ping(ctx) == nil)
	// Output: ready: true
}
