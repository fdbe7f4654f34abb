-- +goose Up

-- Open requests for a secret, by a hash of their link's code. The secrets themselves are never in the database.
CREATE TABLE secret_links (
    hash            TEXT PRIMARY KEY,
    person_id       TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    conversation_id INTEGER NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    name            TEXT NOT NULL,
    hosts           TEXT NOT NULL,
    expires_at      INTEGER NOT NULL
);
