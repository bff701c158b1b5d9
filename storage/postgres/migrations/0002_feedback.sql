-- +goose Up
-- Times are microseconds from the day before 1 January of the year 1; 0 is unset.
CREATE TABLE frontdesk_feedback (
    namespace      BYTEA  NOT NULL,
    id             BIGINT NOT NULL,
    slot           BIGINT NOT NULL, -- of the body; 0 once redacted
    family         BIGINT NOT NULL, -- the first id that had this hash
    created_at     BIGINT NOT NULL,
    occurred_at    BIGINT NOT NULL,
    redacted_at    BIGINT NOT NULL,
    processed_at   BIGINT NOT NULL,
    fixed_at       BIGINT NOT NULL, -- processed_at, if the verdict is "fixed"
    fingerprint    BIGINT NOT NULL,
    schema_version BIGINT NOT NULL,
    uid            BYTEA  NOT NULL, -- these three begin with the namespace
    hash           BYTEA  NOT NULL,
    replay         BYTEA,           -- key and kind
    machine        BYTEA  NOT NULL,
    model          BYTEA  NOT NULL,
    harness        BYTEA  NOT NULL,
    project        BYTEA  NOT NULL,
    kind           BYTEA  NOT NULL,
    verdict        BYTEA  NOT NULL,
    key            BYTEA  NOT NULL,
    resolution     BYTEA  NOT NULL,
    ref            BYTEA  NOT NULL,
    processed_by   BYTEA  NOT NULL,
    -- With the namespace first, the planner would read all of one that it thought small.
    PRIMARY KEY (id, namespace)
);

CREATE UNIQUE INDEX frontdesk_feedback_uid ON frontdesk_feedback (uid);
CREATE UNIQUE INDEX frontdesk_feedback_replay ON frontdesk_feedback (replay) WHERE replay IS NOT NULL;
CREATE INDEX frontdesk_feedback_hash ON frontdesk_feedback (hash, created_at, id);
CREATE INDEX frontdesk_feedback_fixed ON frontdesk_feedback (fingerprint, namespace, fixed_at) WHERE fixed_at > 0;

CREATE TABLE frontdesk_feedback_bodies (
    namespace  BYTEA  NOT NULL,
    slot       BIGINT NOT NULL,
    id         BIGINT NOT NULL,
    category   BYTEA,
    fix_status BYTEA,
    origin     BYTEA,
    search     TEXT   NOT NULL,
    summary    BYTEA  NOT NULL,
    context    BYTEA,
    payload    BYTEA  NOT NULL,
    PRIMARY KEY (slot, namespace)
);

CREATE TABLE frontdesk_feedback_heads (
    namespace BYTEA  PRIMARY KEY,
    last_id   BIGINT NOT NULL, -- no id up to this one is used again
    folded_id BIGINT NOT NULL  -- the columns hold the rows up to this one
);

CREATE TABLE frontdesk_feedback_columns (
    namespace BYTEA  NOT NULL,
    name      BYTEA  NOT NULL,
    block     BIGINT NOT NULL,
    low       BIGINT NOT NULL,
    high      BIGINT NOT NULL,
    labels    BYTEA  NOT NULL,
    data      BYTEA  NOT NULL,
    PRIMARY KEY (namespace, name, block)
);

ALTER TABLE frontdesk_feedback_columns ALTER labels SET STORAGE EXTERNAL, ALTER data SET STORAGE EXTERNAL;

-- A database has one pg_trgm, which may already be in another schema.
-- +goose StatementBegin
DO $$
BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    EXECUTE format('CREATE INDEX frontdesk_feedback_search ON frontdesk_feedback_bodies USING gin (search %s.gin_trgm_ops) WITH (gin_pending_list_limit = 1024)',
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm'));
END
$$;
-- +goose StatementEnd
