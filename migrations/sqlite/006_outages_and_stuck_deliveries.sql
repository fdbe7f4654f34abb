-- +goose Up

-- Set while the current turn waits for a model, or has had to: see store.Outage.
ALTER TABLE conversations ADD COLUMN outage TEXT;

-- The conversation that a message belongs to, or 0.
ALTER TABLE outbox ADD COLUMN conversation_id INTEGER NOT NULL DEFAULT 0;
-- What has gone wrong with it so far: see store.Trouble.
ALTER TABLE outbox ADD COLUMN trouble TEXT;

-- The schedules that a conversation's latest turn replaced, paused or deleted, as they were before. /undo restores them.
CREATE TABLE former_schedules (
    conversation_id INTEGER NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    turn_seq        INTEGER NOT NULL,
    person_id       TEXT NOT NULL,
    scope           TEXT NOT NULL,
    name            TEXT NOT NULL,
    record          TEXT NOT NULL,
    PRIMARY KEY (conversation_id, person_id, scope, name)
);
