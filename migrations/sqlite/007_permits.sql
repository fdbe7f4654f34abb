-- +goose Up

CREATE TABLE permits (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id       TEXT NOT NULL REFERENCES people (id),
    -- The task that it ends with: see store.TaskScope. Both are 0 if it lasts until it is revoked.
    conversation_id INTEGER NOT NULL,
    turn_seq        INTEGER NOT NULL,
    -- The schedule whose run has it, or 0.
    schedule_id     INTEGER NOT NULL,
    record          TEXT NOT NULL,
    created_at      INTEGER NOT NULL
);
CREATE INDEX permits_person ON permits (person_id);
