-- +goose Up

-- What was asked, decided and done. It names people and conversations without
-- depending on them, since it outlives both.
CREATE TABLE audit (
    id              BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at              BIGINT NOT NULL,
    event           TEXT NOT NULL,
    person          TEXT NOT NULL,
    decider         TEXT NOT NULL,
    conversation_id BIGINT NOT NULL,
    turn_seq        BIGINT NOT NULL,
    call_id         TEXT NOT NULL,
    tool            TEXT NOT NULL,
    result          TEXT NOT NULL,
    detail          TEXT NOT NULL
);
CREATE INDEX audit_conversation ON audit (conversation_id);

-- Rows are only added. Erasing may empty their detail, and nothing else.
-- +goose StatementBegin
CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'the audit log is append-only'; END $$;
-- +goose StatementEnd
CREATE TRIGGER audit_keeps_rows BEFORE DELETE ON audit FOR EACH ROW EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER audit_keeps_all BEFORE TRUNCATE ON audit EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER audit_keeps_facts BEFORE UPDATE OF id, at, event, person, decider, conversation_id, turn_seq, call_id, tool, result ON audit
    FOR EACH ROW EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER audit_keeps_details BEFORE UPDATE OF detail ON audit
    FOR EACH ROW WHEN (NEW.detail <> '') EXECUTE FUNCTION audit_refuse();
