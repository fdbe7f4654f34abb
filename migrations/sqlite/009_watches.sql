-- +goose Up

-- What each watch has seen. It is apart from the schedule's record, since a page can be large.
CREATE TABLE watches (
    schedule_id INTEGER PRIMARY KEY REFERENCES schedules (id) ON DELETE CASCADE,
    record      TEXT NOT NULL
);
