//go:build unix

package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// succeeds runs a command that must succeed, and returns its output.
func (w *world) succeeds(args ...string) string {
	w.Helper()
	out, ok := w.ohmo(args...)
	if !ok {
		w.Fatalf("ohmo %s failed:\n%s", strings.Join(args, " "), out)
	}
	return out
}

// refuses runs a command that must fail, saying each of the texts.
func (w *world) refuses(args []string, texts ...string) {
	w.Helper()
	out, ok := w.ohmo(args...)
	equal(w, "success of ohmo "+strings.Join(args, " "), ok, false)
	w.contains("the error", out, texts...)
}

func (w *world) useDatabase(url string) { w.env = append(w.env, "OHMO_DATABASE_URL="+url) }

func TestABackupOfARunningGatewayIsRestoredAndRepeatsNothing(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		w := newWorld(t, url).configure("")
		w.write(work("deep/notes.txt"), "kept")
		w.write("books/ledger", "")
		g := w.start()
		w.ask(owner)
		w.model.Queue(bashIn("~/books", "echo ran >> ledger"), modeltest.Say("Ran it."))
		w.tg.Say(owner, "run it")
		prompt := w.prompt(owner, "echo ran")
		w.succeeds("backup", "b.zip")
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "Ran it.")
		w.refuses([]string{"restore", "b.zip"}, "gateway", "stop")
		g.stop()
		w.refuses([]string{"restore", "b.zip"}, "is not restored over")
		w.refuses([]string{"backup", "b.zip"}, "name a new file")

		w.must(os.Rename(w.path(".ohmo"), w.path("lost")))
		w.useDatabase(another(t, url))
		w.succeeds("restore", "b.zip")
		equal(w, "a file", w.read(work("deep/notes.txt")), "kept")
		w.start()
		w.tg.WaitFor(owner, "restored from a backup")
		w.tg.Click(owner, prompt, "Allow once").Toast()
		w.contains("the history", w.ask(owner).Body, "question 1.", "answer 1.", "run it")
		equal(w, "the ledger", w.read("books/ledger"), "ran\n")
		w.contains("the audit log", w.succeeds("audit"), "asked", "restored")
	})
}

func TestADamagedBackupIsRefusedBeforeAnythingChanges(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.ask(owner)
	w.succeeds("backup", "b.zip")
	whole := w.read("b.zip")
	w.contains("the check", w.succeeds("restore", "--check", "b.zip"), "whole")
	for _, damaged := range []string{"", "not a zip", whole[:len(whole)-40], whole[:200] + strings.Repeat("x", 8) + whole[208:]} {
		w.write("bad.zip", damaged)
		w.refuses([]string{"--workspace", w.path("new"), "restore", "bad.zip"}, "damaged", "nothing was changed")
		equal(w, "the workspace was made", w.exists("new"), false)
	}
}

func TestAnOpenPromptSurvivesACopyToPostgreSQLAndBack(t *testing.T) {
	w, url := onSQLite(t), pgtest.URL(t)
	g := w.start()
	w.ask(owner)
	w.model.Queue(bash("echo one >> ledger"), bash("echo two >> ledger"), modeltest.Say("Both ran."))
	w.tg.Say(owner, "run them")
	first := w.prompt(owner, "echo one")
	w.refuses([]string{"db", "copy", "--to", url}, "ohmo gateway stop")
	g.stop()

	w.contains("the report", w.succeeds("db", "copy", "--to", url), "transcript", "same count")
	w.refuses([]string{"db", "copy", "--to", url}, "already holds")
	w.useDatabase(url)
	g = w.start()
	w.tg.Click(owner, first, "Allow once")
	second := w.prompt(owner, "echo two")
	g.stop()

	w.refuses([]string{"db", "copy", "--to", "embedded"}, "already holds", "move it away")
	w.must(os.Remove(w.path(".ohmo/ohmo.db")))
	w.succeeds("db", "copy", "--to", "embedded")
	w.useDatabase("")
	w.start()
	w.tg.Click(owner, second, "Allow once")
	w.tg.WaitFor(owner, "Both ran.")
	equal(w, "the ledger", w.read(work("ledger")), "one\ntwo\n")
	w.contains("the history", w.ask(owner).Body, "question 1.", "answer 1.")
}

func TestTheAuditLogHasEachDecisionAndActionButNoSecret(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(bash("touch "+w.model.Key), bash("touch refused"), modeltest.Say("Done."))
		g := w.start()
		w.tg.Open(owner)
		w.tg.Say(member, "a private wish")
		w.tg.Click(owner, w.prompt(owner, "touch"), "Allow once")
		w.tg.Click(owner, w.prompt(owner, "touch refused"), "Deny")
		w.tg.WaitFor(member, "Done.")

		log := w.succeeds("audit", "--json", "--since", "1h", "--person", fmt.Sprint("telegram:", member))
		var events []string
		for line := range strings.Lines(log) {
			var row struct{ Event, Result, Tool, Decider, Turn string }
			if w.must(json.Unmarshal([]byte(line), &row)); row.Tool == "bash" {
				events = append(events, fmt.Sprint(row.Event, " ", row.Decider != ""))
				w.contains("the gateway's log", g.output(), "turn="+row.Turn)
			}
		}
		equal(w, "the events", strings.Join(events, ", "), "asked false, decided true, started false, ended false, asked false, decided true, ended false")
		w.lacks("the audit log", log, w.model.Key)
		w.lacks("the gateway's log", g.output(), "private wish", "touch")
		w.refuses([]string{"audit", "--since", "lately"}, "12h or 7d")
	})
}

func TestTheLogIsFollowedAcrossAReplacement(t *testing.T) {
	w := onSQLite(t)
	w.refuses([]string{"gateway", "logs"}, "ohmo gateway start")
	w.write(".ohmo/logs/gateway.log", "one\ntwo\nthree\n")
	equal(w, "the last two", w.succeeds("gateway", "logs", "-n", "2"), "two\nthree\n")

	follow := w.command("gateway", "logs", "-f", "-n", "1")
	out, err := follow.StdoutPipe()
	w.must(cmp.Or(err, follow.Start()))
	defer func() { _ = errors.Join(follow.Process.Kill(), follow.Wait()) }()
	lines := bufio.NewScanner(out)
	for _, want := range []string{"three", "new"} {
		lines.Scan()
		equal(w, "the next line", lines.Text(), want)
		w.write(".ohmo/logs/gateway.log", "new\n")
	}
}
