package main

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/google/uuid"
)

type submission struct {
	ID          int64           `json:"id"`
	UID         string          `json:"uid"`
	Kind        string          `json:"kind"`
	Version     int             `json:"schema_version"`
	Key         *string         `json:"key,omitempty"`
	Summary     *string         `json:"summary,omitempty"`
	Machine     *string         `json:"machine,omitempty"`
	Model       *string         `json:"model,omitempty"`
	Harness     *string         `json:"harness,omitempty"`
	Project     *string         `json:"project,omitempty"`
	Context     json.RawMessage `json:"context,omitempty"`
	Payload     json.RawMessage `json:"payload,omitempty"`
	Hash        string          `json:"content_hash"`
	CreatedAt   string          `json:"created_at"`
	ProcessedAt *string         `json:"processed_at,omitempty"`
	Verdict     *string         `json:"verdict,omitempty"`
}

type created struct {
	Submission submission `json:"submission"`
	Warnings   []string   `json:"warnings"`
}

func (s server) submit(r *http.Request) (created, error) {
	row := submission{Version: 1}
	var payload map[string]any
	if err := errors.Join(json.NewDecoder(r.Body).Decode(&row), json.Unmarshal(row.Payload, &payload)); err != nil {
		return created{}, err
	}
	hash := sha256.Sum256(must(json.Marshal(map[string]any{
		"kind": row.Kind, "schema_version": row.Version, "payload": payload,
		"summary": row.Summary, "machine": row.Machine, "model": row.Model, "harness": row.Harness, "project": row.Project,
	})))
	row.UID, row.Hash, row.CreatedAt = must(uuid.NewV7()).String(), hex.EncodeToString(hash[:]), now()

	err := s.transact(func(tx *sql.Tx) error {
		query, args := `SELECT id FROM submissions WHERE kind = ? AND key = ?`, []any{row.Kind, row.Key}
		if row.Key == nil {
			query = `SELECT id FROM submissions INDEXED BY submissions_hash WHERE content_hash = ? AND processed_at IS NULL AND created_at >= ? LIMIT 1`
			args = []any{row.Hash, time.Now().UTC().Add(-24 * time.Hour).Format(timeLayout)}
		}
		if err := tx.QueryRow(query, args...).Scan(&row.ID); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return insert(tx, &row)
	})
	return created{row, []string{}}, err
}

func insert(tx *sql.Tx, row *submission) error {
	result, err := tx.Exec(`INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		row.UID, row.Kind, row.Version, row.Key, row.Summary, row.Machine, row.Model, row.Harness, row.Project,
		string(row.Context), string(row.Payload), row.Hash, row.CreatedAt, row.ProcessedAt, row.Verdict)
	if err == nil {
		row.ID, err = result.LastInsertId()
	}
	return err
}

type imported struct {
	Imported int `json:"imported"`
}

// load fills the table from an export. It checks nothing, and is never timed.
func (s server) load(r *http.Request) (total imported, err error) {
	lines := json.NewDecoder(r.Body)
	err = s.transact(func(tx *sql.Tx) error {
		for {
			var row submission
			if err := lines.Decode(&row); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if row.UID == "" { // the header or the trailer
				continue
			}
			if err := insert(tx, &row); err != nil {
				return err
			}
			total.Imported++
		}
	})
	return total, err
}
