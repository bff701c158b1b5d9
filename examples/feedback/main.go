// Command feedback is a service that mounts the feedback inbox and nothing else.
//
//	FEEDBACK_KEY=secret go run ./examples/feedback
//	curl localhost:8090/api/v1/submissions -H 'X-Api-Key: secret' \
//	  -d '{"kind":"deploy","summary":"The rollout hung at 80%","stage":"canary"}'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

// deploy is a kind of the host's own. Its schema advises and never rejects.
var deploy = feedback.Kind{Name: "deploy", Schema: []byte(`{
	"type": "object",
	"x-recommended": ["stage"],
	"properties": {"stage": {"type": "string", "x-normalize": "token", "enum": ["build", "canary", "rollout"]}}
}`)}

func newService(store storage.FeedbackStore, key string) (http.Handler, error) {
	inbox, err := feedback.New(feedback.Config{Store: store, AdminKey: key, Kinds: []feedback.Kind{deploy}})
	if err != nil {
		return nil, err
	}
	api, err := feedbackhttp.New(feedbackhttp.Config{Inbox: inbox, Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/status", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "the host's own route") })
	return mux, adapters.Mount(mux, api)
}

func run(addr, path, key string) error {
	if key == "" {
		return errors.New("set FEEDBACK_KEY to the secret that opens the inbox")
	}
	store, err := sqlite.Open(context.Background(), path)
	if err != nil {
		return err
	}
	defer store.Close()
	service, err := newService(store, key)
	if err != nil {
		return err
	}
	log.Printf("agents can read how to report at http://%s/skill?format=prompt", addr)
	server := &http.Server{Addr: addr, Handler: service, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute}
	return server.ListenAndServe()
}

func main() {
	addr := flag.String("addr", "127.0.0.1:8090", "where to listen")
	path := flag.String("db", "feedback.db", "the SQLite file")
	flag.Parse()
	log.Fatal(run(*addr, *path, os.Getenv("FEEDBACK_KEY")))
}
