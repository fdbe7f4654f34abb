package openclaw

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // The driver.

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// state is what newer versions keep in a database, and older ones in files.
type state struct {
	jobs []json.RawMessage
	// paired has the senders who were approved by pairing, by channel and account.
	paired map[[2]string][]id
	// scratch has the heartbeat's instructions, by its job's id.
	scratch map[string]string
}

func (h *Home) readState() error {
	var legacy struct {
		Jobs []json.RawMessage `json:"jobs"`
	}
	if _, err := readJSON5(h.path("cron", "jobs.json"), &legacy); err != nil {
		return err
	}
	h.state = state{jobs: legacy.Jobs, paired: map[[2]string][]id{}, scratch: map[string]string{}}
	database := h.path("state", "openclaw.sqlite")
	if !paths.Exists(database) {
		return nil
	}
	// SQLite writes beside a database even to read it, so it gets a copy.
	dir, err := os.MkdirTemp("", "ohmo-import-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	copied := filepath.Join(dir, "state")
	if err = errors.Join(CopyFile(database, copied), paths.IgnoreMissing(CopyFile(database+"-wal", copied+"-wal"))); err == nil {
		err = h.state.read(copied)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; stop OpenClaw, and try again", database, err)
	}
	return nil
}

// CopyFile copies one without holding it in memory.
func CopyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return atomicfile.Stream(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

func (s *state) read(path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer db.Close()
	return errors.Join(
		eachRow(db, "cron_jobs", `job_json, '', ''`, func(job, _, _ string) { s.jobs = append(s.jobs, json.RawMessage(job)) }),
		eachRow(db, "cron_job_scratch", `job_id, coalesce(content, ''), ''`, func(job, text, _ string) { s.scratch[job] = text }),
		eachRow(db, "channel_pairing_allow_entries", `channel_key, account_id, entry`, func(channel, account, entry string) {
			key := [2]string{channel, account}
			s.paired[key] = append(s.paired[key], id(entry))
		}))
}

// eachRow reads three columns of a table, which a version may lack.
func eachRow(db *sql.DB, table, columns string, visit func(a, b, c string)) error {
	ctx, exists := context.Background(), false
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_master WHERE name = ?`, table).Scan(&exists); !exists {
		return err
	}
	rows, err := db.QueryContext(ctx, `SELECT `+columns+` FROM `+table+` ORDER BY rowid`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var a, b, c string
		if err := rows.Scan(&a, &b, &c); err != nil {
			return err
		}
		visit(a, b, c)
	}
	return rows.Err()
}
