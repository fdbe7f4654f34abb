-- +goose Up

CREATE TABLE permits (
    id              BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id       TEXT NOT NULL REFERENCES people (id),
    -- The task that it ends with: see store.TaskScope. Both are 0 if it lasts until it is revoked.
    conversation_id BIGINT NOT NULL,
    turn_seq        BIGINT NOT NULL,
    -- The schedule whose run has it, or 0.
    schedule_id     BIGINT NOT NULL,
    record          TEXT NOT NULL,
    created_at      BIGINT NOT NULL
);
CREATE INDEX permits_person ON permits (person_id);
