-- +goose Up
-- A new random number at each commit that marks, redacts or deletes a row.
ALTER TABLE frontdesk_feedback_heads ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
