package main

import (
	"cmp"
	"database/sql"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

var columns = map[string]string{
	"kind": "kind", "project": "project", "machine": "machine", "model": "model", "harness": "harness", "verdict": "verdict",
	"category": "CASE kind WHEN 'friction' THEN json_extract(payload, '$.category') END",
	"origin":   "json_extract(context, '$.origin')",
}

func filter(query url.Values) (where string, args []any) {
	where = " FROM submissions WHERE true"
	add := func(name, condition string) {
		if query.Has(name) {
			where += " AND " + condition
			for range strings.Count(condition, "?") {
				args = append(args, query.Get(name))
			}
		}
	}
	for name, column := range columns {
		add(name, column+" = ?")
	}
	add("since", "created_at >= ?")
	add("until", "created_at <= ?")
	add("processed", map[string]string{"true": "processed_at IS NOT NULL", "false": "processed_at IS NULL"}[query.Get("processed")])
	add("q", "(instr(lower(summary), lower(?)) OR EXISTS (SELECT 1 FROM json_tree(payload) WHERE type = 'text' AND instr(lower(atom), lower(?))))")
	return where, args
}

func each(tx *sql.Tx, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

type page struct {
	Submissions []submission `json:"submissions"`
	Total       int          `json:"total"`
}

func (s server) list(r *http.Request) (result page, err error) {
	tx := must(s.readers.Begin())
	defer func() { _ = tx.Rollback() }()
	query := r.URL.Query()
	where, args := filter(query)
	if err := tx.QueryRow("SELECT count(*)"+where, args...).Scan(&result.Total); err != nil {
		return result, err
	}
	order, cursor := " AND id < ? ORDER BY id DESC LIMIT ?", cmp.Or(query.Get("before_id"), "9000000000")
	if query.Has("after_id") {
		order, cursor = " AND id > ? ORDER BY id LIMIT ?", query.Get("after_id")
	}
	err = each(tx, "SELECT id, uid, kind, schema_version, key, summary, machine, model, harness, project, context, content_hash, created_at, processed_at, verdict"+where+order,
		append(args, cursor, cmp.Or(query.Get("limit"), "50")), func(rows *sql.Rows) error {
			var row submission
			err := rows.Scan(&row.ID, &row.UID, &row.Kind, &row.Version, &row.Key, &row.Summary, &row.Machine, &row.Model, &row.Harness, &row.Project,
				(*[]byte)(&row.Context), &row.Hash, &row.CreatedAt, &row.ProcessedAt, &row.Verdict)
			result.Submissions = append(result.Submissions, row)
			return err
		})
	return result, err
}

type tally struct {
	Keys   map[string]string `json:"keys,omitempty"`
	Bucket string            `json:"bucket,omitempty"`
	Total  int               `json:"total"`
	Open   int               `json:"open"`
}

type repeat struct {
	Hash    string `json:"content_hash"`
	Count   int    `json:"count"`
	FirstID int    `json:"first_id"`
	LastID  int    `json:"last_id"`
}

type statistics struct {
	tally
	Groups    []tally  `json:"groups"`
	Recurring []repeat `json:"recurring"`
	Series    []tally  `json:"series"`
}

func (s server) stats(r *http.Request) (result statistics, err error) {
	const counts = "count(*), count(*) - count(processed_at)"
	tx := must(s.readers.Begin())
	defer func() { _ = tx.Rollback() }()
	query := r.URL.Query()
	where, args := filter(query)

	err = errors.Join(
		tx.QueryRow("SELECT "+counts+where, args...).Scan(&result.Total, &result.Open),
		each(tx, "SELECT content_hash, count(*), min(id), max(id)"+where+" GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 4 DESC LIMIT 10", args, func(rows *sql.Rows) error {
			var found repeat
			err := rows.Scan(&found.Hash, &found.Count, &found.FirstID, &found.LastID)
			result.Recurring = append(result.Recurring, found)
			return err
		}))
	if bucket := map[string]string{"day": "substr(created_at, 1, 10)", "week": "date(created_at, '-6 days', 'weekday 1')"}[query.Get("bucket")]; bucket != "" {
		err = errors.Join(err, each(tx, "SELECT "+bucket+", "+counts+where+" GROUP BY 1 ORDER BY 1", args, func(rows *sql.Rows) error {
			var found tally
			err := rows.Scan(&found.Bucket, &found.Total, &found.Open)
			result.Series = append(result.Series, found)
			return err
		}))
	}
	if !query.Has("by") {
		return result, err
	}

	names := strings.Split(query.Get("by"), ",")
	var keys []string
	for _, name := range names {
		keys, where = append(keys, columns[name]), where+" AND "+columns[name]+" IS NOT NULL"
	}
	by := strings.Join(keys, ", ")
	err = errors.Join(err, each(tx, "SELECT "+counts+", "+by+where+" GROUP BY "+by+" ORDER BY 1 DESC, "+by+" LIMIT 100", args, func(rows *sql.Rows) error {
		found, values := tally{Keys: map[string]string{}}, make([]string, len(names))
		into := []any{&found.Total, &found.Open}
		for i := range values {
			into = append(into, &values[i])
		}
		err := rows.Scan(into...)
		for i, name := range names {
			found.Keys[name] = values[i]
		}
		result.Groups = append(result.Groups, found)
		return err
	}))
	return result, err
}
