-- +goose Up

-- The tokens with which a person's other programs talk to the agent. Only a hash is kept.
CREATE TABLE client_tokens (
    hash       TEXT PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    name       TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
);

-- The requests of those programs. The text is in the conversation, and here are only hashes of it.
CREATE TABLE client_requests (
    id          TEXT PRIMARY KEY,
    person_id   TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    thread      TEXT NOT NULL,
    -- What a repeat of the request has in common with it.
    digest      TEXT NOT NULL,
    -- Until when a client counts as waiting for the answer, or 0 once that has been given or forwarded.
    waits_until INTEGER NOT NULL,
    -- The question and its answer, by which the thread's next request is known; then 'followed'.
    exchange    TEXT NOT NULL,
    -- The exchanges before it, latest first, which tell two threads apart that have ended alike.
    earlier     TEXT NOT NULL,
    created_at  INTEGER NOT NULL
);
CREATE INDEX client_requests_thread ON client_requests (thread);
CREATE INDEX client_requests_digest ON client_requests (digest);
CREATE INDEX client_requests_exchange ON client_requests (exchange);

-- What has been said in answer to a request that is still open.
CREATE TABLE client_replies (
    id         INTEGER PRIMARY KEY,
    request_id TEXT NOT NULL REFERENCES client_requests (id) ON DELETE CASCADE,
    text       TEXT NOT NULL,
    interim    BOOLEAN NOT NULL
);

-- What other agents have asked the owner.
CREATE TABLE questions (
    id         TEXT PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    record     TEXT NOT NULL,
    created_at INTEGER NOT NULL
);
