-- +goose Up

-- What was asked, decided and done. It names people and conversations without
-- depending on them, since it outlives both.
CREATE TABLE audit (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    at              INTEGER NOT NULL,
    event           TEXT NOT NULL,
    person          TEXT NOT NULL,
    decider         TEXT NOT NULL,
    conversation_id INTEGER NOT NULL,
    turn_seq        INTEGER NOT NULL,
    call_id         TEXT NOT NULL,
    tool            TEXT NOT NULL,
    result          TEXT NOT NULL,
    detail          TEXT NOT NULL
);
CREATE INDEX audit_conversation ON audit (conversation_id);

-- Rows are only added. Erasing may empty their detail, and nothing else.
-- +goose StatementBegin
CREATE TRIGGER audit_keeps_rows BEFORE DELETE ON audit
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_keeps_facts BEFORE UPDATE OF id, at, event, person, decider, conversation_id, turn_seq, call_id, tool, result ON audit
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_keeps_details BEFORE UPDATE OF detail ON audit WHEN NEW.detail <> ''
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd
