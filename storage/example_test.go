package storage_test

import (
	"context"
	"fmt"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// A record that is read and then written needs a lock.
func Example() {
	ctx, store := context.Background(), memory.New()
	for range 2 {
		fmt.Println(storage.Write(ctx, store, []string{"visits"}, func(tx storage.Tx) (int, error) {
			visits, _, err := storage.Load[int](tx, "visits")
			if err != nil {
				return 0, err
			}
			return visits + 1, storage.Save(tx, "visits", visits+1)
		}))
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}
