-- +goose Up

-- Procedures that may be worth keeping as skills, the offers to keep them, and each version that was kept.
CREATE TABLE lessons (
    id         TEXT PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    persona    TEXT NOT NULL,
    state      TEXT NOT NULL,
    record     TEXT NOT NULL,
    -- When it came into its state. Of a skill's kept versions, the latest counts.
    changed_at BIGINT NOT NULL
);
CREATE INDEX lessons_person ON lessons (person_id, state);
