//go:build unix

package e2e

import (
	"archive/zip"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// changeHome gives the world a new, empty home, and returns the old one, which is gone.
func (w *world) changeHome() (old string) {
	home, err := filepath.EvalSymlinks(w.TempDir())
	w.must(err)
	w.must(os.RemoveAll(w.home))
	old, w.home, w.env = w.home, home, append(w.env, "HOME="+home)
	return old
}

func TestARestoreUnderAnotherHomeGivesTheSameAgent(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		w := newWorld(t, url).configure("")
		w.settings(fmt.Sprintf(`{"permission": {"denied_commands": ["git push*"], "path_rules": [{"pattern": %q, "allow": false}]}, "profiles": {%s}}`,
			w.path("tax/*"), w.profile("cheap", w.model)))
		w.write(".openharness/skills/bake/SKILL.md", "---\nname: bake\ndescription: Bake sourdough\n---\nKnead.")
		w.write(".openharness/data/sessions/of-oh.json", "{}")
		w.write(work("site/index.html"), "")
		w.write("photos/a.txt", "")
		g := w.start()
		w.tg.Open(member)
		w.ask(member)
		w.succeeds("people", "share", "telegram:2002", w.path("photos"))
		w.reply(owner, "/cd "+w.path(work("site")), "site")
		w.reply(owner, "/memory add The site is in "+w.path(work("site")), "#1")
		w.model.Queue(bash("touch first"), modeltest.Use("cron_create", map[string]string{"name": "nightly", "schedule": "@daily", "command": "date >" + w.path("log")}), modeltest.Say("All set."))
		w.tg.Say(owner, "set it up")
		w.tg.Click(owner, w.prompt(owner, "touch first"), "Always")
		w.tg.Click(owner, w.prompt(owner, "nightly"), "Allow")
		w.tg.WaitFor(owner, "All set.")
		w.flush()
		g.stop()
		archive := filepath.Join(t.TempDir(), "b.zip")
		w.succeeds("backup", archive)

		old := w.changeHome()
		w.useDatabase(another(t, url))
		w.write("tax/2030.txt", "owed")
		w.contains("the report", w.succeeds("restore", archive), "settings and keys are back")
		equal(w, "oh's sessions came along", w.exists(".openharness/data"), false)
		w.start()
		for command, want := range map[string]string{"/grants": w.path(work("site")), "/memory": w.path(work("site")), "/provider": "cheap", "/skills": "bake"} {
			w.reply(owner, command, want)
		}
		w.contains("the shares", w.succeeds("people", "list"), w.path("photos"))
		w.contains("the granted command", w.playTurn(owner, "again", bash("touch second")).Body, "second")
		equal(w, "the granted command ran unasked in the conversation's folder", w.exists(work("site/second")), true)
		w.contains("a denied command", w.playTurn(owner, "push", bash("git push")).LastText("tool"), "git push*")
		w.lacks("a closed file", w.playTurn(owner, "read", modeltest.Use("read_file", map[string]string{"path": w.path("tax/2030.txt")})).LastText("tool"), "owed")
		w.succeeds("people", "export", "telegram:1001", "me.zip")
		record := w.unzipped("me.zip", "person.json")
		w.contains("the job", record, w.path("log"), `"dir": "`+w.path(work("site")))
		w.lacks("the job", record[strings.Index(record, `"Grants"`):strings.Index(record, `"Profiles"`)], old)
	})
}

func TestATrialRestoreLeavesTheLiveSettingsAlone(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.succeeds("memory", "add", "Likes tea")
	w.succeeds("backup", "b.zip")
	const stricter = `{"permission": {"mode": "plan"}}`
	w.settings(stricter)
	w.contains("the report", w.succeeds("--workspace", w.path("trial"), "restore", "b.zip"), "stay as they are")
	equal(w, "the settings", w.read(".openharness/settings.json"), stricter)
}

func TestARestoreBesideAnotherAgentKeepsEachOnesSettings(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"permission": {"mode": "full_auto"}, "max_turns": 5}`)
	w.write(".openharness/skills/bake/SKILL.md", "Knead.")
	w.succeeds("config", "set", "max_turns", "7")
	w.succeeds("memory", "add", "Likes tea")
	archive := filepath.Join(t.TempDir(), "b.zip")
	w.succeeds("backup", archive)
	w.changeHome()
	const firsts = `{"permission": {"mode": "plan"}}`
	w.settings(firsts)
	second := []string{"--workspace", w.path("second")}
	w.succeeds(append(second, "restore", archive)...)
	equal(w, "the first agent's settings", w.read(".openharness/settings.json"), firsts)
	w.contains("the second's mode", w.succeeds(append(second, "config", "get", "permission.mode")...), "full_auto")
	w.contains("the second's limit", w.succeeds(append(second, "config", "get", "max_turns")...), "7")
	equal(w, "its skill", w.read("second/skills/bake/SKILL.md"), "Knead.")
}

func TestARestoreSendsNoReplyAgain(t *testing.T) {
	w := onSQLite(t)
	g := w.start()
	w.ask(owner)
	w.flush()
	g.stop()
	// This is how a backup finds a reply that the chat app has and the database has not yet heard back about.
	w.onDatabase(func(db *sql.DB) error {
		_, err := db.Exec(`UPDATE outbox SET state = 'pending' WHERE letter LIKE '%answer 1.%'; UPDATE lanes SET busy = TRUE, replica_id = 'gone'`)
		return err
	})
	w.succeeds("backup", "b.zip")
	w.must(os.Rename(w.path(".ohmo"), w.path("lost")))
	w.succeeds("restore", "b.zip")
	w.start()
	w.ask(owner)
	w.shownOnce("answer 1.")
	w.shownOnce("not sending it again")
}

// unzipped joins the members of an archive whose names end in suffix.
func (w *world) unzipped(name, suffix string) (content string) {
	archive, err := zip.OpenReader(w.path(name))
	w.must(err)
	defer archive.Close()
	for _, f := range archive.File {
		if strings.HasSuffix(f.Name, suffix) {
			member, err := fs.ReadFile(archive, f.Name)
			w.must(err)
			content += string(member)
		}
	}
	return content
}
