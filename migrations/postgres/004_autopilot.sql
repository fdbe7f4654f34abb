-- +goose Up

-- One repository's autopilot. Its row's lock guards its cards.
CREATE TABLE card_queues (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id),
    dir       TEXT NOT NULL,
    record    TEXT NOT NULL,
    UNIQUE (person_id, dir)
);

CREATE TABLE cards (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue_id BIGINT NOT NULL REFERENCES card_queues (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    record   TEXT NOT NULL,
    UNIQUE (queue_id, name)
);

CREATE TABLE card_journal (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue_id   BIGINT NOT NULL REFERENCES card_queues (id) ON DELETE CASCADE,
    line       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX card_journal_latest ON card_journal (queue_id, id);
