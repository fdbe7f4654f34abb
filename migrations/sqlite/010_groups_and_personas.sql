-- +goose Up

-- The persona that answers in it, or '' for the default one.
ALTER TABLE conversations ADD COLUMN persona TEXT NOT NULL DEFAULT '';
-- A hash of a message's content, which tells an edit from a repeat.
ALTER TABLE seen_messages ADD COLUMN digest TEXT NOT NULL DEFAULT '';

-- The persona of a chat, "CHANNEL:CHAT:", or of one of its threads, "CHANNEL:CHAT:THREAD".
CREATE TABLE persona_bindings (
    place   TEXT PRIMARY KEY,
    persona TEXT NOT NULL
);

-- Groups whose app has given them a new id. All that is stored keeps the first.
CREATE TABLE moved_chats (
    channel    TEXT NOT NULL,
    chat       TEXT NOT NULL,
    first_chat TEXT NOT NULL,
    PRIMARY KEY (channel, chat)
);

-- The groups in which an admitted person has written.
CREATE TABLE group_chats (
    channel TEXT NOT NULL,
    chat    TEXT NOT NULL,
    title   TEXT NOT NULL,
    PRIMARY KEY (channel, chat)
);

-- How many lines a holder's talk has had. Its lock makes them commit in the order of their numbers.
CREATE TABLE talk_counts (
    holder TEXT PRIMARY KEY,
    lines  INTEGER NOT NULL
);

-- What has lately been said in a chat, for the conversations there that had no part in it.
CREATE TABLE talk (
    holder          TEXT NOT NULL,
    number          INTEGER NOT NULL,
    -- Who said it, or to whom the agent did.
    person_id       TEXT NOT NULL,
    -- The conversation that has it already, or 0.
    conversation_id INTEGER NOT NULL,
    -- The message or the reaction, for edits and deletions.
    source          TEXT NOT NULL,
    record          TEXT NOT NULL,
    created_at      INTEGER NOT NULL,
    PRIMARY KEY (holder, number)
);
CREATE INDEX talk_source ON talk (source);

-- The last line of its holder's talk that each conversation has been told.
CREATE TABLE talk_read (
    conversation_id INTEGER PRIMARY KEY REFERENCES conversations (id) ON DELETE CASCADE,
    number          INTEGER NOT NULL
);

-- The owner has a user.md for each persona, so person_id may now have a persona's suffix.
ALTER TABLE profile_versions RENAME TO former_profiles;
CREATE TABLE profile_versions (
    person_id  TEXT NOT NULL,
    version    INTEGER NOT NULL,
    text       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (person_id, version)
);
INSERT INTO profile_versions SELECT * FROM former_profiles;
DROP TABLE former_profiles;
