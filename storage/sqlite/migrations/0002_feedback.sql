-- +goose Up
-- Times are microseconds from the day before 1 January of the year 1; 0 is unset.
CREATE TABLE frontdesk_feedback (
    namespace      BLOB    NOT NULL,
    id             INTEGER NOT NULL,
    slot           INTEGER NOT NULL, -- of the body; 0 once redacted
    family         INTEGER NOT NULL, -- the first id that had this hash
    created_at     INTEGER NOT NULL,
    occurred_at    INTEGER NOT NULL,
    redacted_at    INTEGER NOT NULL,
    processed_at   INTEGER NOT NULL,
    fixed_at       INTEGER NOT NULL, -- processed_at, if the verdict is "fixed"
    fingerprint    INTEGER NOT NULL,
    schema_version INTEGER NOT NULL,
    uid            BLOB    NOT NULL, -- these three begin with the namespace
    hash           BLOB    NOT NULL,
    replay         BLOB,             -- key and kind
    machine        BLOB    NOT NULL,
    model          BLOB    NOT NULL,
    harness        BLOB    NOT NULL,
    project        BLOB    NOT NULL,
    kind           BLOB    NOT NULL,
    verdict        BLOB    NOT NULL,
    key            BLOB    NOT NULL,
    resolution     BLOB    NOT NULL,
    ref            BLOB    NOT NULL,
    processed_by   BLOB    NOT NULL,
    PRIMARY KEY (namespace, id)
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX frontdesk_feedback_uid ON frontdesk_feedback (uid);
CREATE UNIQUE INDEX frontdesk_feedback_replay ON frontdesk_feedback (replay) WHERE replay IS NOT NULL;
CREATE INDEX frontdesk_feedback_hash ON frontdesk_feedback (hash, created_at, id);
CREATE INDEX frontdesk_feedback_fixed ON frontdesk_feedback (fingerprint, namespace, fixed_at) WHERE fixed_at > 0;

CREATE TABLE frontdesk_feedback_heads (
    namespace BLOB    PRIMARY KEY,
    last_id   INTEGER NOT NULL, -- no id up to this one is used again
    folded_id INTEGER NOT NULL  -- the columns hold the rows up to this one
) STRICT;

CREATE TABLE frontdesk_feedback_columns (
    namespace BLOB    NOT NULL,
    name      BLOB    NOT NULL,
    block     INTEGER NOT NULL,
    low       INTEGER NOT NULL,
    high      INTEGER NOT NULL,
    labels    BLOB    NOT NULL,
    data      BLOB    NOT NULL,
    PRIMARY KEY (namespace, name, block)
) STRICT;

-- Rows here and in frontdesk_feedback_trigrams are only appended, overwritten at
-- the same size, or dropped from the front. Anything else would let SQLite move
-- them between pages, and leave copies that secure_delete does not clear.
CREATE TABLE frontdesk_feedback_bodies (
    slot       INTEGER PRIMARY KEY,
    namespace  BLOB    NOT NULL,
    id         INTEGER NOT NULL,
    erased     INTEGER NOT NULL DEFAULT 0, -- if 1, the rest is zeros
    category   BLOB,
    fix_status BLOB,
    origin     BLOB,
    search     BLOB    NOT NULL,
    summary    BLOB    NOT NULL,
    context    BLOB,
    payload    BLOB    NOT NULL
) STRICT;

-- One row: how many of the bodies are erased.
CREATE TABLE frontdesk_feedback_waste (bodies INTEGER NOT NULL) STRICT;
INSERT INTO frontdesk_feedback_waste VALUES (0);

-- The runs of slots that the search index covers.
CREATE TABLE frontdesk_feedback_segments (
    last_slot  INTEGER PRIMARY KEY,
    first_slot INTEGER NOT NULL,
    ids        BLOB    NOT NULL -- of each slot's row, as signed varints of their differences
) STRICT;

CREATE INDEX frontdesk_feedback_segments_slots ON frontdesk_feedback_segments (last_slot, first_slot);

CREATE TABLE frontdesk_feedback_trigrams (
    stripe   INTEGER PRIMARY KEY, -- 512 for each segment, from 512 times its last slot
    postings BLOB    NOT NULL
) STRICT;
