package openclaw

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestTheDatabaseOfARunningOpenClawIsReadWholeAndNotTouched(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(dir, "state"), 0o700), os.WriteFile(filepath.Join(dir, configFile), []byte(`{channels: {telegram: {botToken: "1:a"}}}`), 0o600))
	db, openErr := sql.Open("sqlite", filepath.Join(dir, "state", "openclaw.sqlite"))
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	// While it is open, all of this is only in the write-ahead log.
	_, err = db.ExecContext(t.Context(), `PRAGMA journal_mode = WAL;
		CREATE TABLE cron_jobs (job_json TEXT);
		CREATE TABLE cron_job_scratch (job_id TEXT, content TEXT);
		CREATE TABLE channel_pairing_allow_entries (channel_key TEXT, account_id TEXT, entry TEXT);
		INSERT INTO cron_jobs VALUES ('{"id": "h", "payload": {"kind": "heartbeat"}}'), ('{"id": "own", "declarationKey": "dreaming"}'),
			('{"id": "a", "name": "Brief", "schedule": {"kind": "cron", "expr": "0 7 * * *"}, "payload": {"kind": "agentTurn", "message": "Sum up."}}');
		INSERT INTO cron_job_scratch VALUES ('h', 'Look at the inbox.');
		INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'default', '7'), ('telegram', 'alerts', '8')`)
	log := filepath.Join(dir, "state", "openclaw.sqlite-wal")
	before, statErr := os.Stat(log)
	home, openErr := Open(dir)
	if err := errors.Join(err, statErr, openErr); err != nil {
		t.Fatal(err)
	}
	jobs, channels := home.Jobs(time.Now()), home.Channels()
	if len(jobs) != 1 || jobs[0].Text != "Sum up." || len(home.Left) > 0 {
		t.Errorf("got the jobs %+v, and left %q", jobs, home.Left)
	}
	if len(channels) != 1 || !slices.Equal(channels[0].Senders, []string{"7"}) || home.Owner(channels) != "telegram:7" {
		t.Errorf("got the channels %+v", channels)
	}
	if text, _, err := home.Heartbeat(); text != "Look at the inbox." || err != nil {
		t.Errorf("got the heartbeat %q, %v", text, err)
	}
	if after, err := os.Stat(log); err != nil || after.Size() != before.Size() {
		t.Errorf("the log was changed: %v", err)
	}
}
