package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// Load reads the JSON record at key.
func Load[T any](r Reader, key string) (value T, found bool, err error) {
	data, found, err := r.Get(key)
	if err != nil || !found {
		return value, false, err
	}
	value, err = Decode[T](Record{Key: key, Value: data})
	return value, err == nil, err
}

// LoadRange reads the JSON records in a range.
func LoadRange[T any](r Reader, keys Range) ([]T, error) {
	records, err := r.Scan(keys)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(records))
	for i, record := range records {
		if values[i], err = Decode[T](record); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Decode parses a record that [Save] wrote.
func Decode[T any](record Record) (value T, err error) {
	if err := json.Unmarshal(record.Value, &value); err != nil {
		// The key may be a capability, so it stays out of an error bound for a log.
		return value, fmt.Errorf("storage: reading a %T record: %w", value, err)
	}
	return value, nil
}

// Save writes value at key as JSON.
func Save[T any](tx Tx, key string, value T) error {
	return SaveUntil(tx, key, value, time.Time{})
}

// SaveUntil is [Save] with an expiry; the zero time is none.
func SaveUntil[T any](tx Tx, key string, value T, expiry time.Time) error {
	data, err := json.Marshal(&value, json.Deterministic(true))
	switch {
	case err != nil:
		return fmt.Errorf("storage: writing a %T record: %w", value, err)
	case expiry.IsZero():
		tx.Put(key, data)
	default:
		tx.PutUntil(key, data, expiry)
	}
	return nil
}

// Read is [Store.View] for a function with a result.
func Read[T any](ctx context.Context, store Store, fn func(Reader) (T, error)) (result T, err error) {
	err = store.View(ctx, func(r Reader) error {
		result, err = fn(r)
		return err
	})
	return result, err
}

// Write is [Store.Update] for a function with a result, which is returned only
// if the transaction committed.
func Write[T any](ctx context.Context, store Store, locks []string, fn func(Tx) (T, error)) (T, error) {
	var result, none T
	err := store.Update(ctx, locks, func(tx Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}
