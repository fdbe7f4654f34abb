-- +goose Up

-- A subagent, a background command, or one run of a schedule or a trigger.
CREATE TABLE tasks (
    conversation_id BIGINT PRIMARY KEY REFERENCES conversations (id),
    -- The conversation that started it, and the chat's at the top.
    parent_id   BIGINT NOT NULL REFERENCES conversations (id),
    root_id     BIGINT NOT NULL REFERENCES conversations (id),
    person_id   TEXT NOT NULL REFERENCES people (id),
    state       TEXT NOT NULL,
    record      TEXT NOT NULL,
    created_at  BIGINT NOT NULL
);
CREATE INDEX tasks_root ON tasks (root_id, created_at);
CREATE INDEX tasks_running ON tasks (person_id) WHERE state = 'running';

CREATE TABLE teams (
    root_id     BIGINT NOT NULL REFERENCES conversations (id),
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (root_id, name)
);

CREATE TABLE schedules (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- '' for the heartbeat, which is the owner's, whoever that is.
    person_id TEXT NOT NULL,
    -- '' for private ones, and otherwise the group.
    scope     TEXT NOT NULL,
    name      TEXT NOT NULL,
    record    TEXT NOT NULL,
    -- NULL while it is paused or finished.
    next_run  BIGINT,
    UNIQUE (person_id, scope, name)
);
CREATE INDEX schedules_due ON schedules (next_run) WHERE next_run IS NOT NULL;

CREATE TABLE schedule_runs (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    schedule_id BIGINT NOT NULL REFERENCES schedules (id) ON DELETE CASCADE,
    due_at      BIGINT NOT NULL,
    started_at  BIGINT NOT NULL,
    -- A task's state, or 'skipped'.
    state       TEXT NOT NULL,
    detail      TEXT NOT NULL
);
CREATE INDEX schedule_runs_latest ON schedule_runs (schedule_id, id);

-- One job waits for the earliest schedule, however many there are. This is its time.
CREATE TABLE alarm (
    id     BIGINT PRIMARY KEY CHECK (id = 1),
    due_at BIGINT
);
INSERT INTO alarm (id) VALUES (1);
