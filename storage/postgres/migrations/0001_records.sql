-- +goose Up
CREATE TABLE frontdesk_records (
    namespace BYTEA NOT NULL,
    key       BYTEA NOT NULL,
    expiry    BIGINT, -- nanoseconds since 1970
    value     BYTEA NOT NULL,
    PRIMARY KEY (namespace, key)
);

CREATE INDEX frontdesk_records_expiry ON frontdesk_records (namespace, expiry) WHERE expiry IS NOT NULL;

-- Always empty: a readiness check writes here to learn whether writing works.
CREATE TABLE frontdesk_probe (filler BYTEA);
