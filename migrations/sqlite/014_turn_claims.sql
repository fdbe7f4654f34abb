-- +goose Up
-- The replica that runs the turn without a job, for as long as claimed_epoch is the epoch.
ALTER TABLE conversations ADD COLUMN claimed_by TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN claimed_epoch INTEGER NOT NULL DEFAULT -1;

-- False for a replica of an older release, during an upgrade.
ALTER TABLE replicas ADD COLUMN recovers_claims BOOLEAN NOT NULL DEFAULT FALSE;

-- Each cost every turn a page or two of writing. SQLite reads the first only at a start or a stop, and the second once an hour.
DROP INDEX lanes_direct;
DROP INDEX seen_messages_age;
