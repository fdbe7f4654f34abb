//go:build unix

package e2e

import (
	"cmp"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

// onDatabase opens the embedded database while no gateway runs.
func (w *world) onDatabase(use func(*sql.DB) error) {
	w.Helper()
	db, err := sql.Open("sqlite", w.path(".ohmo/ohmo.db"))
	w.must(err)
	w.must(cmp.Or(use(db), db.Close()))
}

// zeroPage zeroes the page of the embedded database whose number a query gives.
func (w *world) zeroPage(query string) {
	w.Helper()
	var page, size int64
	w.onDatabase(func(db *sql.DB) error {
		return cmp.Or(db.QueryRow(query).Scan(&page), db.QueryRow(`PRAGMA page_size`).Scan(&size))
	})
	file, err := os.OpenFile(w.path(".ohmo/ohmo.db"), os.O_WRONLY, 0)
	w.must(err)
	_, err = file.WriteAt(make([]byte, size), (page-1)*size)
	w.must(cmp.Or(err, file.Close()))
}

// followAdvice runs the restore that a message about damage gives.
func (w *world) followAdvice(message string, flags ...string) {
	w.Helper()
	advice := regexp.MustCompile("`ohmo restore '?([^`' ]+)").FindStringSubmatch(message)
	if advice == nil {
		w.Fatalf("this does not say how to restore:\n%s", message)
	}
	w.succeeds(append([]string{"restore", advice[1]}, flags...)...)
}

func TestADamagedDatabaseIsNamedAndCanBeRestoredInPlace(t *testing.T) {
	for name, damage := range map[string]func(w *world){
		"a table":  func(w *world) { w.zeroPage(`SELECT rootpage FROM sqlite_master WHERE name = 'outbox'`) },
		"an index": func(w *world) { w.zeroPage(`SELECT rootpage FROM sqlite_master WHERE name = 'outbox_pending'`) },
		"header":   func(w *world) { w.zeroPage(`SELECT 1`) },
		"cut":      func(w *world) { w.must(os.Truncate(w.path(".ohmo/ohmo.db"), 40_960)) },
		"empty":    func(w *world) { w.write(".ohmo/ohmo.db", "") },
		"missing": func(w *world) {
			names, err := filepath.Glob(w.path(".ohmo/ohmo.db*"))
			for _, name := range names {
				w.must(cmp.Or(err, os.Remove(name)))
			}
		},
		"empty since release 0.2": func(w *world) {
			w.write(".ohmo/ohmo.db", "")
			w.must(os.Remove(w.path(".ohmo/.ohmo.db.used")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t)
			g := w.start()
			w.ask(owner)
			w.flush()
			w.succeeds("backup")
			g.stop()
			w.write(".ohmo/soul.md", "Newer than the backup.")
			damage(w)

			g = w.start()
			g.wait()
			equal(w, "the exit status", g.cmd.ProcessState.ExitCode(), 1)
			w.contains("the start", g.output(), "ohmo.db is damaged")
			w.contains("the doctor", w.succeeds("doctor"), "database: PROBLEM", "is damaged", "ohmo restore")
			w.contains("the status", w.succeeds("gateway", "status"), "is damaged")
			w.refuses([]string{"memory", "list"}, "is damaged")
			w.refuses([]string{"backup", "b.zip"}, "is damaged")

			w.followAdvice(g.output())
			w.start()
			w.contains("the request", w.ask(owner).Body, "question 1.", "Newer than the backup.")
		})
	}
}

func TestDamageFoundWhileRunningStopsAcknowledgements(t *testing.T) {
	w := onSQLite(t)
	g := w.start()
	w.ask(owner)
	w.flush()
	w.succeeds("backup")
	g.stop()
	// A start does not look at this page, and the next Telegram message is checked against it.
	w.onDatabase(func(db *sql.DB) error {
		_, err := db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500) INSERT INTO seen_messages SELECT 'a' || i, 0, '' FROM n`)
		return err
	})
	w.zeroPage(`SELECT pageno FROM dbstat WHERE name = 'seen_messages' AND pagetype = 'leaf' ORDER BY path DESC LIMIT 1`)
	g = w.start()
	w.waitRoute("/readyz", 200, `"database":true`)
	w.tg.WaitConfirmed()

	w.tg.Say(owner, "/memory add kept through the damage")
	g.waitOutput("is damaged")
	w.waitRoute("/readyz", 503, `"database_damaged":true`)
	w.refuses([]string{"gateway", "health"}, "is damaged", "ohmo restore")
	equal(w, "unconfirmed updates", w.tg.Unconfirmed(), 1)
	w.refuses([]string{"db", "new"}, "ohmo gateway stop")
	g.kill()

	g = w.start()
	g.wait()
	w.followAdvice(g.output())
	w.start()
	w.tg.WaitFor(owner, "kept through the damage")
}

func TestOnlyADamagedDatabaseIsReplacedByAnEmptyOne(t *testing.T) {
	w := onSQLite(t)
	w.succeeds("memory", "add", "Likes tea")
	w.refuses([]string{"db", "new"}, "nothing was changed")
	w.zeroPage(`SELECT rootpage FROM sqlite_master WHERE name = 'notes'`)
	w.refuses([]string{"memory", "list"}, "first page of notes", "has none", "ohmo db new")
	w.contains("the report", w.succeeds("db", "new"), "backups/replaced-")
	w.contains("the notes", w.succeeds("memory", "list"), "no notes yet")
}

func TestCorruptionInPostgreSQLIsNamedAndRestoredToAnotherDatabase(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	w := newWorld(t, url).configure("")
	g := w.start()
	w.ask(owner)
	w.flush()
	w.succeeds("backup")
	w.write(".ohmo/soul.md", "Newer than the backup.")
	// The server reports a damaged page with this code.
	conn, err := pgx.Connect(t.Context(), url)
	w.must(err)
	_, err = conn.Exec(t.Context(), `CREATE FUNCTION garbled() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'invalid page in block 0' USING ERRCODE = 'XX001'; END $$;
		CREATE TRIGGER garbled BEFORE INSERT ON outbox EXECUTE FUNCTION garbled()`)
	w.must(cmp.Or(err, conn.Close(t.Context())))
	w.tg.WaitConfirmed()

	w.tg.Say(owner, "/memory add kept through the damage")
	g.waitOutput("the PostgreSQL database is damaged")
	w.waitRoute("/readyz", 503, `"database_damaged":true`)
	w.contains("the doctor", w.succeeds("doctor"), "is damaged", "--database-only")
	equal(w, "unconfirmed updates", w.tg.Unconfirmed(), 1)
	g.kill()

	w.useDatabase(pgtest.URL(t))
	w.followAdvice(g.output(), "--database-only")
	w.start()
	w.tg.WaitFor(owner, "kept through the damage")
	w.contains("the request", w.ask(owner).Body, "question 1.", "Newer than the backup.")
}
