// Command stock is the yardstick for frontdesk's speed: what a competent team
// would assemble in a day from net/http, encoding/json, SQLite in WAL mode and
// the official MCP SDK. It has one writer, one transaction for each request and
// ordinary indexes.
package main

import (
	"database/sql"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"
)

const schema = `
CREATE TABLE IF NOT EXISTS receipts (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, hash TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS tasks (id TEXT PRIMARY KEY, skill TEXT, state TEXT, caller TEXT, args TEXT, result TEXT, receipt TEXT, created_at TEXT);
CREATE INDEX IF NOT EXISTS tasks_state ON tasks (state, created_at);
CREATE TABLE IF NOT EXISTS messages (seq INTEGER PRIMARY KEY, id TEXT, task TEXT, sender TEXT, text TEXT, created_at TEXT);

CREATE TABLE IF NOT EXISTS submissions (
	id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, schema_version INTEGER NOT NULL, key TEXT,
	summary TEXT, machine TEXT, model TEXT, harness TEXT, project TEXT, context TEXT, payload TEXT NOT NULL,
	content_hash TEXT NOT NULL, created_at TEXT NOT NULL, processed_at TEXT, verdict TEXT);
CREATE UNIQUE INDEX IF NOT EXISTS submissions_key ON submissions (kind, key) WHERE key IS NOT NULL;
CREATE INDEX IF NOT EXISTS submissions_hash ON submissions (content_hash);
CREATE INDEX IF NOT EXISTS submissions_created ON submissions (created_at);
CREATE INDEX IF NOT EXISTS submissions_project ON submissions (project);
CREATE INDEX IF NOT EXISTS submissions_open ON submissions (id) WHERE processed_at IS NULL;`

type server struct{ writer, readers *sql.DB }

func main() {
	addr := flag.String("addr", "127.0.0.1:8788", "where to listen")
	data := flag.String("data", ".", "folder for the database, and for document.json")
	synchronous := flag.String("synchronous", "FULL", "SQLite's setting: FULL is as durable as frontdesk")
	flag.Parse()

	dsn := "file:" + filepath.Join(*data, "stock.db") + "?_pragma=journal_mode(WAL)&_pragma=busy_timeout(5000)&_pragma=synchronous(" + *synchronous + ")"
	s := server{writer: must(sql.Open("sqlite", dsn+"&_txlock=immediate")), readers: must(sql.Open("sqlite", dsn))}
	s.writer.SetMaxOpenConns(1)
	must(s.writer.Exec(schema))

	mux := http.NewServeMux()
	mux.Handle("/agentline/mcp", s.line())
	mux.Handle("POST /api/v1/submissions", answering(http.StatusCreated, s.submit))
	mux.Handle("POST /api/v1/import", answering(http.StatusOK, s.load))
	mux.Handle("GET /api/v1/submissions", answering(http.StatusOK, s.list))
	mux.Handle("GET /api/v1/stats", answering(http.StatusOK, s.stats))
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	if document, err := os.ReadFile(filepath.Join(*data, "document.json")); err == nil {
		mux.HandleFunc("GET /.well-known/dmi.json", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(document)
		})
	}
	log.Fatal((&http.Server{Addr: *addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}

func answering[T any](status int, answer func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value, err := answer(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(value)
	})
}

func (s server) transact(fn func(*sql.Tx) error) error {
	tx, err := s.writer.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func now() string { return time.Now().UTC().Format(timeLayout) }

const timeLayout = "2006-01-02T15:04:05.000000Z"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
