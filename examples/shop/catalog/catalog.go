// Package catalog is the shop's business API: products in SQLite, behind ETags.
// It is an ordinary service, and knows nothing of assistants or plans.
package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"net/url"

	_ "modernc.org/sqlite" // the driver
)

//go:embed schema.sql
var schema string

const selectProducts = `SELECT id, name, description, price, cost, stock, notes, archived, '"' || version || '"' FROM products `

// Catalog is the products of one shop.
type Catalog struct{ db *sql.DB }

// Open opens the database at path, which is made and stocked if it is new.
func Open(ctx context.Context, path string) (*Catalog, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)")
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Catalog{db}, nil
}

// Close closes the database.
func (c *Catalog) Close() error { return c.db.Close() }

// List returns every product, oldest first.
func (c *Catalog) List(ctx context.Context) ([]Product, error) {
	rows, err := c.db.QueryContext(ctx, selectProducts+`ORDER BY rowid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var products []Product
	for rows.Next() {
		product, err := scan(rows)
		if err != nil {
			return nil, err
		}
		products = append(products, product)
	}
	return products, rows.Err()
}

// Get returns one product, or [ErrNotFound].
func (c *Catalog) Get(ctx context.Context, id string) (Product, error) {
	return scan(c.db.QueryRowContext(ctx, selectProducts+`WHERE id = ?`, id))
}

// Settle says which product the request with this Idempotency-Key changed, and the
// ETag that it gave it. If there is none, the request is written off, so that the
// answer stays true even if the request is still on its way.
func (c *Catalog) Settle(ctx context.Context, key string) (id, etag string, err error) {
	err = c.db.QueryRowContext(ctx,
		`INSERT INTO requests (key) VALUES (?) ON CONFLICT DO UPDATE SET key = key RETURNING product, etag`, key).Scan(&id, &etag)
	return id, etag, err
}

// A write changes the product with that id, or makes one if the id is empty.
type write struct {
	id, ifMatch, key string
	edit             func(*Product) error
}

func (c *Catalog) apply(ctx context.Context, w write) (Product, error) {
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return Product{}, err
	}
	defer func() { _ = tx.Rollback() }()

	var p Product
	if w.id != "" {
		if p, err = scan(tx.QueryRowContext(ctx, selectProducts+`WHERE id = ?`, w.id)); err != nil {
			return Product{}, err
		}
		if p.ETag != w.ifMatch {
			return Product{}, errChanged
		}
	}
	if err := cmp.Or(w.edit(&p), p.Check()); err != nil {
		return Product{}, invalid(err)
	}
	if w.id == "" {
		p.ID = slug(p.Name + " " + rand.Text()[:6])
	}
	err = tx.QueryRowContext(ctx, `
		INSERT INTO products (id, name, description, price, cost, stock, notes, archived) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
		ON CONFLICT DO UPDATE SET name = ?2, description = ?3, price = ?4, cost = ?5, stock = ?6, notes = ?7, archived = ?8, version = version + 1
		RETURNING '"' || version || '"'`,
		p.ID, p.Name, p.Description, p.Price, p.Cost, p.Stock, p.Notes, p.Archived).Scan(&p.ETag)
	if err == nil && w.key != "" {
		err = tx.QueryRowContext(ctx, `INSERT OR IGNORE INTO requests VALUES (?, ?, ?) RETURNING key`, w.key, p.ID, p.ETag).Scan(&w.key)
	}
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return Product{}, errKeyUsed
	case err != nil:
		return Product{}, err
	}
	return p, tx.Commit()
}

func scan(row interface{ Scan(...any) error }) (p Product, err error) {
	err = row.Scan(&p.ID, &p.Name, &p.Description, &p.Price, &p.Cost, &p.Stock, &p.Notes, &p.Archived, &p.ETag)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return p, err
}
