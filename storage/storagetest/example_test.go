package storagetest_test

import (
	"context"
	"fmt"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

// A commit can succeed although its caller is told of an error.
func ExampleFaulty() {
	ctx, store := context.Background(), &storagetest.Faulty{Store: memory.New()}
	store.FailAt(1, storagetest.AnswerLost)
	fmt.Println(store.Update(ctx, nil, func(tx storage.Tx) error { return storage.Save(tx, "paid", true) }))
	fmt.Println(storage.Read(ctx, store, func(r storage.Reader) ([]bool, error) { return storage.LoadRange[bool](r, storage.Range{}) }))
	// Output:
	// storage: the outcome of the commit is unknown
	// [true] <nil>
}
