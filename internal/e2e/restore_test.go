//go:build unix

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

// backedUpWithVariables backs up a gateway whose database and a token are named in gateway.env alone.
func backedUpWithVariables(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t, "").configure(`"triggers": {"ci": {"token": "${CI_HOOK}", "prompt": "Look."}}`)
	w.write(".ohmo/gateway.env", "CI_HOOK=a-token-that-is-long-enough\nOHMO_DATABASE_URL='"+pgtest.URL(t)+"'\n")
	g := w.start()
	w.ask(owner)
	w.succeeds("backup", "b.zip")
	w.ask(owner)
	g.stop()
	w.must(os.Rename(w.path(".ohmo"), w.path("lost")))
	return w
}

func TestARestoreUsesTheBackupsOwnVariables(t *testing.T) {
	w := backedUpWithVariables(t)
	w.refuses([]string{"restore", "b.zip"}, "postgres database is not restored over")
	w.succeeds("restore", "b.zip", "--database", "embedded")
	w.start()
	history := w.ask(owner).Body
	w.contains("the history", history, "answer 1.")
	w.lacks("the history, which is not to come from the old database,", history, "answer 2.")
}

func TestABackupAndAnExportTakeFoldersWhoseNamesAreNotUTF8(t *testing.T) {
	w := onSQLite(t)
	const name = "\xb1\xa8\xb8\xe6/\xd2\xbb.txt" // As a zip from a Chinese Windows unpacks.
	if os.MkdirAll(w.path(work(name[:4])), 0o700) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	w.write(work(name), "kept")
	w.start()
	w.ask(owner)
	w.succeeds("backup", "b.zip")
	w.succeeds("--workspace", w.path("new"), "restore", "b.zip")
	equal(w, "the file", w.read("new/work/"+name), "kept")

	w.write(".ohmo/attachments/"+name, "kept")
	w.succeeds("people", "export", fmt.Sprint("telegram:", owner), "me.zip")
	w.contains("the export", w.read("me.zip"), "files/attachments/"+name)
}

func TestARestoreChangesNothingThroughALink(t *testing.T) {
	w := onSQLite(t)
	w.must(os.Rename(w.path(".ohmo/gateway.json"), w.path("dotfile.json")))
	w.must(os.Symlink(w.path("dotfile.json"), w.path(".ohmo/gateway.json")))
	before := w.read("dotfile.json")
	w.start()
	w.ask(owner)
	w.succeeds("backup", "b.zip")
	w.succeeds("--workspace", w.path("trial"), "restore", "b.zip", "--database", pgtest.URL(t))
	equal(w, "the running gateway's configuration", w.read("dotfile.json"), before)
	w.contains("the restored configuration", w.read("trial/gateway.json"), "postgres", "allow_from")
}
