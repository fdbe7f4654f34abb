-- +goose Up
-- Times are Unix milliseconds, and structured values are JSON text.

CREATE TABLE people (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    is_owner   BOOLEAN NOT NULL DEFAULT FALSE,
    -- Decides other members' actions on the host, as the owner does.
    is_approver BOOLEAN NOT NULL DEFAULT FALSE,
    -- Whether they have written yet. An empty language or time zone is the configured one.
    met        BOOLEAN NOT NULL DEFAULT FALSE,
    language   TEXT NOT NULL DEFAULT '',
    timezone   TEXT NOT NULL DEFAULT '',
    -- The private chat in which they last wrote.
    home       TEXT,
    -- The profile, model and effort that they chose in chat.
    choice     TEXT,
    created_at INTEGER NOT NULL
);
CREATE UNIQUE INDEX people_one_owner ON people (is_owner) WHERE is_owner;

CREATE TABLE accounts (
    -- As in the configuration: "telegram:1001".
    id        TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id),
    -- What ties it to the person: 'contact', 'config', 'code' or 'link'.
    via       TEXT NOT NULL,
    username  TEXT NOT NULL,
    -- Whose it was before it was linked.
    former_id TEXT REFERENCES people (id)
);
CREATE INDEX accounts_person ON accounts (person_id);

-- At most one row, while the gateway has no owner.
CREATE TABLE owner_code (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    code TEXT NOT NULL
);

CREATE TABLE wrong_guesses (
    account TEXT PRIMARY KEY,
    guesses INTEGER NOT NULL,
    last_at INTEGER NOT NULL
);

CREATE TABLE link_codes (
    person_id  TEXT PRIMARY KEY REFERENCES people (id),
    code       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);

-- The owner's word on an account: 'asked', 'admitted' or 'blocked'.
CREATE TABLE admissions (
    account   TEXT PRIMARY KEY,
    standing  TEXT NOT NULL,
    token     TEXT NOT NULL DEFAULT '',
    prompt_id INTEGER NOT NULL DEFAULT 0,
    -- A stranger's first message, until the owner has decided.
    held      TEXT,
    asked_at  INTEGER NOT NULL DEFAULT 0
);

-- Folders opened to a person, or to "group:CHANNEL:CHAT".
CREATE TABLE shares (
    holder TEXT NOT NULL,
    dir    TEXT NOT NULL,
    PRIMARY KEY (holder, dir)
);

CREATE TABLE seen_messages (
    id      TEXT PRIMARY KEY,
    seen_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX seen_messages_age ON seen_messages (seen_at);

CREATE TABLE conversations (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    route        TEXT NOT NULL UNIQUE,
    actor_id     TEXT NOT NULL REFERENCES people (id),
    -- Whose memory it is part of: a person's id, or "group:CHANNEL:CHAT".
    holder       TEXT NOT NULL,
    -- What memory keeps track of: see store.Memo.
    memo         TEXT,
    -- It is a task's, and has no chat of its own.
    background   BOOLEAN NOT NULL DEFAULT FALSE,
    -- Its working folder, and whether plan mode is on, where these are not the configured ones.
    dir          TEXT NOT NULL DEFAULT '',
    plan         BOOLEAN,
    -- Others can read it, so nothing private may enter.
    shared       BOOLEAN NOT NULL,
    -- Its actor need not address the bot in this thread.
    following    BOOLEAN NOT NULL DEFAULT FALSE,
    reply_target TEXT NOT NULL,
    -- 'idle', 'running', 'parked' or 'asleep'.
    state        TEXT NOT NULL DEFAULT 'idle',
    -- Only the job of this epoch may write.
    epoch        INTEGER NOT NULL DEFAULT 0,
    -- Runs of the current turn since it last made progress.
    attempts     INTEGER NOT NULL DEFAULT 0,
    -- Where the session, the model's context and the current turn begin, and the next free number.
    session_seq  INTEGER NOT NULL DEFAULT 1,
    context_seq  INTEGER NOT NULL DEFAULT 1,
    turn_seq     INTEGER NOT NULL DEFAULT 1,
    next_seq     INTEGER NOT NULL DEFAULT 1,
    -- The draft or progress line now showing in the chat.
    preview      TEXT,
    created_at   INTEGER NOT NULL
);
CREATE INDEX conversations_holder ON conversations (holder) WHERE NOT background;
CREATE INDEX conversations_actor ON conversations (actor_id);
CREATE INDEX conversations_busy ON conversations (state) WHERE state <> 'idle';

-- A row moves to the transcript when a turn takes it.
CREATE TABLE inbox (
    id              INTEGER PRIMARY KEY,
    conversation_id INTEGER NOT NULL REFERENCES conversations (id),
    item            TEXT NOT NULL,
    created_at      INTEGER NOT NULL
);
CREATE INDEX inbox_conversation ON inbox (conversation_id, id);

CREATE TABLE transcript (
    conversation_id INTEGER NOT NULL REFERENCES conversations (id),
    seq             INTEGER NOT NULL,
    entry           TEXT NOT NULL,
    -- Repeats an earlier entry, after /rewind or /resume.
    copied          BOOLEAN NOT NULL DEFAULT FALSE,
    created_at      INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, seq)
);

-- The stretches of a transcript that /new or /resume has closed.
CREATE TABLE sessions (
    conversation_id INTEGER NOT NULL REFERENCES conversations (id),
    number          INTEGER NOT NULL,
    first_seq       INTEGER NOT NULL,
    context_seq     INTEGER NOT NULL,
    end_seq         INTEGER NOT NULL,
    title           TEXT NOT NULL,
    ended_at        INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, number)
);

-- One row for each call of a model. micros is millionths of a US dollar, or NULL if unknown.
CREATE TABLE spend (
    id              INTEGER PRIMARY KEY,
    person_id       TEXT NOT NULL REFERENCES people (id),
    conversation_id INTEGER NOT NULL,
    turn_seq        INTEGER NOT NULL,
    profile         TEXT NOT NULL,
    model           TEXT NOT NULL,
    purpose         TEXT NOT NULL,
    input           INTEGER NOT NULL,
    cached          INTEGER NOT NULL,
    cache_written   INTEGER NOT NULL,
    output          INTEGER NOT NULL,
    micros          INTEGER,
    created_at      INTEGER NOT NULL
);
CREATE INDEX spend_turn ON spend (conversation_id, turn_seq);

-- The same, summed by the day in the configured time zone, so that budgets are quick to check.
CREATE TABLE daily_spend (
    day       TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    model     TEXT NOT NULL,
    purpose   TEXT NOT NULL,
    calls     INTEGER NOT NULL,
    input     INTEGER NOT NULL,
    cached    INTEGER NOT NULL,
    output    INTEGER NOT NULL,
    micros    INTEGER NOT NULL,
    -- The calls, and their tokens, that micros leaves out.
    unpriced_calls  INTEGER NOT NULL,
    unpriced_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, person_id, model, purpose)
) WITHOUT ROWID;

-- Budgets that the owner has raised for one day or month. person is '' for the overall one.
CREATE TABLE top_ups (
    period TEXT NOT NULL,
    person TEXT NOT NULL,
    unit   TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (period, person, unit)
);

CREATE TABLE approvals (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Random, so that a button from another database matches nothing.
    token           TEXT NOT NULL UNIQUE,
    conversation_id INTEGER NOT NULL REFERENCES conversations (id),
    turn_seq        INTEGER NOT NULL,
    call_id         TEXT NOT NULL,
    request         TEXT NOT NULL,
    -- Set if the turn waits at a budget or a provider's limit, and not for a call.
    hold            TEXT,
    -- The owner or an approver decides it, and not the person who asked.
    for_owner       BOOLEAN NOT NULL,
    -- The letters that carry its buttons, and whose they are.
    prompts         TEXT NOT NULL,
    -- 'open' until it is settled.
    ruling          TEXT NOT NULL DEFAULT 'open',
    answer          TEXT NOT NULL DEFAULT '',
    decided_by      TEXT REFERENCES people (id),
    created_at      INTEGER NOT NULL,
    decided_at      INTEGER
);
CREATE INDEX approvals_call ON approvals (conversation_id, turn_seq, call_id);
CREATE UNIQUE INDEX approvals_one_open ON approvals (conversation_id) WHERE ruling = 'open';

CREATE TABLE grants (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id       TEXT NOT NULL REFERENCES people (id),
    tool            TEXT NOT NULL,
    dir             TEXT NOT NULL,
    scope           TEXT NOT NULL,
    -- The conversation whose turn it ends with, or 0 if it is for always.
    conversation_id INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    UNIQUE (person_id, conversation_id, tool, dir, scope)
);

-- One row for each chat. It keeps the chat to one sender at a time.
CREATE TABLE lanes (
    id         TEXT PRIMARY KEY,
    busy       BOOLEAN NOT NULL DEFAULT FALSE,
    epoch      INTEGER NOT NULL DEFAULT 0,
    -- The replica that is sending without a job.
    replica_id TEXT
) WITHOUT ROWID;
CREATE INDEX lanes_direct ON lanes (replica_id) WHERE replica_id IS NOT NULL;

CREATE TABLE outbox (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    lane_id     TEXT NOT NULL REFERENCES lanes (id),
    letter      TEXT NOT NULL,
    -- 'pending', 'sent', 'failed' or 'dismissed'.
    state       TEXT NOT NULL DEFAULT 'pending',
    -- The rendered parts that remain, once some have gone.
    unsent      TEXT,
    parts_sent  INTEGER NOT NULL DEFAULT 0,
    message_id  TEXT NOT NULL DEFAULT '',
    failures    INTEGER NOT NULL DEFAULT 0,
    last_error  TEXT NOT NULL DEFAULT '',
    created_at  INTEGER NOT NULL
);
CREATE INDEX outbox_pending ON outbox (lane_id, id) WHERE state = 'pending';
CREATE INDEX outbox_failed ON outbox (id) WHERE state = 'failed';

-- What an adapter keeps between runs, such as its place in each chat's history.
CREATE TABLE channel_notes (
    bot   TEXT NOT NULL,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (bot, name)
);

-- The owner's chat in the browser and the terminal, which has no platform to keep it.
CREATE TABLE local_chat (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The same on every try of one message.
    name     TEXT NOT NULL UNIQUE,
    -- Grows with each change to any message.
    revision INTEGER NOT NULL,
    record   TEXT NOT NULL
);

-- The console's sign-in links and browser sessions, by the SHA-256 of their secrets.
CREATE TABLE console_keys (
    hash       TEXT PRIMARY KEY,
    -- 'link' or 'session'.
    kind       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);

CREATE TABLE replicas (
    id      TEXT PRIMARY KEY,
    beat_at INTEGER NOT NULL
);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    replica_id TEXT NOT NULL REFERENCES replicas (id) ON DELETE CASCADE
);
