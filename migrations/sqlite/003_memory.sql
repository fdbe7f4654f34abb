-- +goose Up

-- A holder has one index of messages and one of notes. Its row is their lock.
CREATE TABLE shelves (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    holder    TEXT NOT NULL,
    kind      TEXT NOT NULL,
    documents INTEGER NOT NULL DEFAULT 0,
    length    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (holder, kind)
);

CREATE TABLE documents (
    shelf_id INTEGER NOT NULL REFERENCES shelves (id) ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    record   TEXT NOT NULL,
    PRIMARY KEY (shelf_id, number)
);

-- The documents that have a term, 1,024 numbers to a row: see internal/search.
CREATE TABLE postings (
    shelf_id INTEGER NOT NULL,
    term     TEXT NOT NULL,
    block    INTEGER NOT NULL,
    places   TEXT NOT NULL,
    PRIMARY KEY (shelf_id, term, block)
) WITHOUT ROWID;

-- Each conversation's first entry that is not on its shelf.
CREATE TABLE indexed (
    conversation_id INTEGER PRIMARY KEY REFERENCES conversations (id) ON DELETE CASCADE,
    seq             INTEGER NOT NULL
);

CREATE TABLE notes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    holder  TEXT NOT NULL,
    version INTEGER NOT NULL,
    record  TEXT NOT NULL,
    -- These are NULL for a removed note: its number on the shelf, and a hash that duplicates share.
    number  INTEGER,
    digest  TEXT,
    pinned  BOOLEAN NOT NULL,
    -- The name of an embedding model, and its vector for this version.
    embedder TEXT NOT NULL DEFAULT '',
    vector   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX notes_digest ON notes (holder, digest);
CREATE INDEX notes_pinned ON notes (holder) WHERE pinned;

-- Every version of every note. The changes of one batch are undone together.
CREATE TABLE note_versions (
    note_id INTEGER NOT NULL REFERENCES notes (id) ON DELETE CASCADE,
    version INTEGER NOT NULL,
    record  TEXT NOT NULL,
    batch   TEXT NOT NULL,
    PRIMARY KEY (note_id, version)
);
CREATE INDEX note_versions_batch ON note_versions (batch);

-- What is kept for each holder besides: see store.MemoryState.
CREATE TABLE memories (
    holder TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE profile_versions (
    person_id  TEXT NOT NULL REFERENCES people (id),
    version    INTEGER NOT NULL,
    text       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (person_id, version)
);
