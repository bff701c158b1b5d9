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
	ExistingID int64  `json:"existing_id,omitzero"` // zero if it is in a project that the caller may not see
	Reason     string `json:"reason"`
}

// incoming is a record that passed its checks.
type incoming struct {
	line     int
	source   []byte
	row      *storage.FeedbackRow
	inserted bool

	// A short record's warnings can be far larger than it is, so only their number is
	// kept, and they are worked out again if the answer has room for them.
	warnings int
	list     *warningList
}

// longLine is from where decoding a record costs more than keeping its warnings.
const longLine = 4 * MaxWarningBytes

// Import adds an export's records under new ids, all or none. Records that are
// there already are skipped, so it is safe to repeat. An export over
// [MaxImportBytes] is refused unless it is a single record; see [SplitExport].
func (in *Inbox) Import(ctx context.Context, export []byte) (Imported, error) {
	if err := in.Require(Admin); err != nil {
		return Imported{}, err
	}
	if len(export) > MaxImportBytes && (len(export) > MaxRecordBytes || bytes.Count(bytes.TrimSpace(export), []byte("\n")) != 2) {
		return Imported{}, OverLimit(MaxImportBytes)
	}
	size := len(export)
	records, largest, err := in.decodeExport(linesIn(export))
	if err == nil {
		err = in.announce(ctx, largest)
	}
	if err != nil {
		return Imported{}, err
	}
	in.pause(size)
	var result Imported
	err = in.table.Update(ctx, func(tx storage.FeedbackTx) error {
		result = Imported{}
		for i := range records {
			if err := in.apply(tx, &records[i], &result); err != nil {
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

// decodeExport does all the work that needs no transaction.
func (in *Inbox) decodeExport(lines exportLines) (records []incoming, largest int, err error) {
	unpaused := 0
	err = lines.records(func(line int, source []byte) error {
		if unpaused += len(source); unpaused > largeRead {
			defer in.pause(unpaused)
			unpaused = 0
		}
		row, warnings, err := decodeRecord(source, in.kinds)
		if err != nil {
			return err
		}
		record := incoming{line: line, source: source, row: row, warnings: warnings.total}
		if len(source) >= longLine {
			record.source, record.list = nil, warnings
		}
		records, largest = append(records, record), max(largest, exportedSize(row))
		packRow(row)
		return in.requireProject(row.Project)
	})
	return records, largest, err
}

func (in *Inbox) apply(tx storage.FeedbackTx, record *incoming, result *Imported) error {
	row := record.row
	record.inserted = false
	if id, err := tx.ByUID(row.UID); id != 0 || err != nil {
		return err
	}
	if row.Key != "" {
		holder, err := findEarlier(tx, row)
		if holder != nil && !holder.sameContent {
			result.Conflicts = append(result.Conflicts, Conflict{Line: record.line, UID: uuid.UUID(row.UID).String(), ExistingID: in.visibleID(holder), Reason: "key_mismatch"})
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
		own := record.list
		if own == nil {
			var err error
			if _, own, err = decodeRecord(record.source, in.kinds); err != nil {
				return nil, err
			}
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
