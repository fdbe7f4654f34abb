-- +goose Up

-- Where /new, /resume or /rewind last replaced the history. A summary does not move it.
ALTER TABLE conversations ADD COLUMN start_seq INTEGER NOT NULL DEFAULT 1;
UPDATE conversations SET start_seq = context_seq;

-- The first entry of the session that has resumed this one, or 0.
ALTER TABLE sessions ADD COLUMN resumed_seq INTEGER NOT NULL DEFAULT 0;

-- Where a browser's session takes notifications, if it does.
ALTER TABLE console_keys ADD COLUMN push TEXT;
