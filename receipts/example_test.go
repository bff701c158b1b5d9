package receipts_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx, store := context.Background(), memory.New()
	chain := must(receipts.Open(ctx, receipts.Config{Store: store, Key: must(receipts.GenerateKey(nil))}))

	// The change and its receipt commit together.
	id := must(storage.Write(ctx, store, []string{receipts.Lock}, func(tx storage.Tx) (string, error) {
		tx.Put("orders/1042", []byte("refunded"))
		return chain.Record(ctx, tx, receipts.Entry{Actor: receipts.ByOwner("ada"), Action: "shop.refund", Decision: receipts.Allow})
	}))

	// These three can be checked anywhere, at any later time.
	receipt, proof, keys := must(chain.Get(ctx, id)), must(chain.ProveInclusion(ctx, "https://shop.example", id)), must(chain.JWKS(ctx))
	signed, checkpoint, err := receipts.VerifyInclusion(receipt, proof, keys)
	fmt.Println(signed.Payload.Action, signed.Payload.Decision, "in", checkpoint.Log, err)
	// Output: shop.refund ALLOW in shop.example/receipts <nil>
}
