-- +goose Up
CREATE TABLE frontdesk_records (
    namespace BLOB NOT NULL,
    key       BLOB NOT NULL,
    expiry    INTEGER, -- nanoseconds since 1970
    value     BLOB NOT NULL,
    UNIQUE (namespace, key)
) STRICT;

CREATE INDEX frontdesk_records_expiry ON frontdesk_records (namespace, expiry) WHERE expiry IS NOT NULL;

-- Always empty: a readiness check writes here to learn whether writing works.
CREATE TABLE frontdesk_probe (filler BLOB) STRICT;
