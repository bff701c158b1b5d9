package feedback

import (
	"bytes"
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/frontdesk/frontdesk/storage"
)

// Imported is the outcome of an import.
type Imported struct {
	Imported  int        `json:"imported"`
	Skipped   int        `json:"skipped"` // were there already, or are among the conflicts
	Conflicts []Conflict `json:"conflicts"`
	Warnings  []Warning  `json:"warnings"`
	FirstID   int64      `json:"first_id,omitzero"` // the new ids
	LastID    int64      `json:"last_id,omitzero"`
}

// Conflict is a record that was skipped because its key is in use for other content.
type Conflict struct {
	Line       int    `json:"line"`
	UID        string `json:"uid"`
	ExistingID int64  `json:"existing_id"`
	Reason     string `json:"reason"`
}

// incoming is a record that passed its checks. Its warnings can be far larger
// than it is, so they are worked out again if the answer has room for them.
type incoming struct {
	line     int
	row      *storage.FeedbackRow
	warnings int
	source   []byte // only if it has warnings
	inserted bool
}

// Import adds an export's records under new ids, all or none. Records that are
// there already are skipped, so it is safe to repeat. For an export over
// [MaxImportBytes], see [SplitExport].
func (in *Inbox) Import(ctx context.Context, export []byte) (Imported, error) {
	if err := in.Require(Admin); err != nil {
		return Imported{}, err
	}
	if len(export) > MaxImportBytes {
		return Imported{}, OverLimit(MaxImportBytes)
	}
	var records []incoming
	err := readExport(bytes.NewReader(export), func(line int, source []byte) error {
		row, warnings, err := decodeRecord(source, in.kinds)
		if err != nil {
			return err
		}
		record := incoming{line: line, row: row, warnings: warnings.total}
		if record.warnings > 0 {
			record.source = bytes.Clone(source)
		}
		records = append(records, record)
		return in.requireProject(row.Project)
	})
	if err != nil {
		return Imported{}, err
	}
	var result Imported
	err = in.table.Update(ctx, func(tx storage.FeedbackTx) error {
		result = Imported{}
		for i := range records {
			if err := result.apply(tx, &records[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	result.Skipped = len(records) - result.Imported
	result.Warnings, err = in.importWarnings(records)
	return result, err
}

func (result *Imported) apply(tx storage.FeedbackTx, record *incoming) error {
	row := record.row
	record.inserted = false
	if id, err := tx.ByUID(row.UID); id != 0 || err != nil {
		return err
	}
	if row.Key != "" {
		holder, err := findEarlier(tx, row)
		if holder != nil && holder.ContentHash != row.ContentHash {
			result.Conflicts = append(result.Conflicts, Conflict{Line: record.line, UID: uuid.UUID(row.UID).String(), ExistingID: holder.ID, Reason: "key_mismatch"})
		}
		if holder != nil || err != nil {
			return err
		}
	}
	id, err := tx.Insert(*row)
	record.inserted = true
	result.Imported, result.FirstID, result.LastID = result.Imported+1, cmp.Or(result.FirstID, id), id
	return err
}

// importWarnings lists the inserted records' warnings in line order, within one bound.
func (in *Inbox) importWarnings(records []incoming) ([]Warning, error) {
	var all warningList
	for _, record := range records {
		if !record.inserted || record.warnings == 0 {
			continue
		}
		if all.total += record.warnings; all.firstWithheld.Code != "" {
			continue
		}
		_, own, err := decodeRecord(record.source, in.kinds)
		if err != nil {
			return nil, err
		}
		for _, warning := range own.kept {
			if warning.Line = record.line; all.firstWithheld.Code == "" {
				all.insert(len(all.kept), warning)
			}
		}
		if all.firstWithheld.Code == "" {
			all.firstWithheld = Warning{Line: record.line, Code: own.firstWithheld.Code}
		}
	}
	return all.finish(), nil
}
