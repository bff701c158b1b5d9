// Command embed is a service with its own router and login that lets agents ask
// for refunds.
//
//	ADMIN_PASSWORD=choose-one go run ./examples/embed
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "where to listen")
	data := flag.String("data", "embed-data", "folder for the key and the database")
	flag.Parse()

	key, err := keyfile.LoadOrCreate(*data)
	if err != nil {
		log.Fatal(err)
	}
	store, err := sqlite.Open(context.Background(), filepath.Join(*data, "frontdesk.db"))
	if err != nil {
		log.Fatal(err)
	}
	shop := newShop(os.Getenv("ADMIN_PASSWORD"))
	desk, err := addFrontDesk(shop, store, key, "http://"+*addr)
	if err != nil {
		log.Fatal(err)
	}
	go desk.Run(context.Background())

	log.Printf("the shop is at http://%s", *addr)
	server := &http.Server{Addr: *addr, Handler: shop.mux, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
