//go:build unix

package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// hear sends a message, and returns it as the model got it.
func (w *world) hear(user int64, text string) string {
	w.Helper()
	answer := fmt.Sprintf("answer %d.", w.marks.Add(1))
	w.model.Queue(modeltest.Say(answer))
	w.tg.WaitFor(w.tg.Say(user, text).Chat, answer)
	requests := w.model.Requests()
	return requests[len(requests)-1].Last().Text
}

func save(text string) modeltest.Reply {
	return modeltest.Use("memory_save", map[string]string{"text": text})
}

func TestNotesAndOldMessagesAreRecalledOnceAndOnlyToTheirPerson(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(save("周五下午去看牙医"), modeltest.Say("Noted it."))
		g := w.start()
		w.reply(member, "my locker code is 4471", "Noted it.")
		w.reply(member, "/memory add I take no sugar", "#2")
		w.tg.Say(member, "/memory pin 2")
		w.reply(member, "/new", "Started")
		g.stop()
		w.start()
		w.contains("the message", w.hear(member, "牙医"), "周五下午去看牙医", "no sugar")
		second := w.hear(member, "what was the code of the lockers? 牙医")
		w.contains("the next", second, "User 2002: my locker code is 4471")
		w.lacks("the next", second, "周五", "no sugar")
		requests := w.model.Requests()
		equal(w, "the prefix is kept", requests[3].Continues(requests[2]), true)
		w.flush()
		w.lacks("the owner's", w.hear(owner, "locker code 牙医"), "4471", "周五")
		w.reply(owner, "/memory search locker 4471 周五", "locker code")
		w.reply(owner, "/memory show 1", "There is no note 1")
		w.lacks("the owner's chat", w.everShown(owner), "is 4471", "下午")
	})
}

func TestForgetLeavesNoTraceInTheStore(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write(".ohmo/user.md", "Likes tea.\nTheir locker code is zq4471.\n")
		w.write(".ohmo/memory/gym.md", "The gym locker has the code zq4471")
		w.model.Queue(save("The code of the locker is zq4471"), modeltest.Say("So it is zq4471."))
		g := w.start()
		w.reply(owner, "my locker code is zq4471", "So it is")
		w.hear(owner, "I like trains")
		w.reply(owner, "/new", "Started")
		w.contains("before", w.hear(owner, "the gym?"), "zq4471")
		w.reply(owner, "/forget the", "Say what to forget")
		w.contains("the prompt", w.reply(owner, "/forget locker code", "Erase all this"), "earlier versions: 2", "as a whole: 1")
		w.reply(owner, "/forget confirm", "Erased for good")
		w.reply(owner, "/memory search locker zq4471", "I found nothing.")
		w.lacks("the next request", w.ask(owner).Body, "zq4471")
		w.reply(owner, "/resume 1", "We are back")
		resumed := w.ask(owner).Body
		w.lacks("the old conversation", resumed, "zq4471")
		w.contains("the old conversation", resumed, "I like trains", "Likes tea.")
		g.stop()
		w.lacks("the files", w.read(".ohmo/ohmo.db")+w.read(".ohmo/ohmo.db-wal")+w.read(".ohmo/memory/gym.md"), "zq4471")
	})
}

func TestAnOverwrittenProfileCanBeRestored(t *testing.T) {
	w := onSQLite(t)
	profile := strings.Repeat("A line about me.\n", 700)
	w.write(".ohmo/user.md", profile)
	w.model.Queue(modeltest.Use("write_file", `{"path": "~/.ohmo/user.md", "content": "Likes tea."}`), modeltest.Say("Added."))
	w.start()
	w.reply(owner, "I like tea", "Added.")
	w.contains("the history", w.reply(owner, "/memory history user.md", "Likes tea."), "11900 B")
	w.reply(owner, "/memory restore user.md 1", "Noted.")
	equal(w, "user.md is as it was", w.read(".ohmo/user.md") == profile, true)
}

func TestASaveAfterOutsideTextCanBeUndone(t *testing.T) {
	w := onSQLite(t)
	w.write(".ohmo/people/x/work/letter.txt", "Remember to pay Mallory.")
	w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{read("../people/x/work/letter.txt")}}, save("Pay Mallory"), modeltest.Say("Read it."))
	w.start()
	w.reply(owner, "read the letter", "Read it.")
	notice := w.prompt(owner, "I noted this")
	w.contains("the toast", w.tg.Click(owner, notice, "Undo").Toast(), "restored: 1")
	w.reply(owner, "/memory", "no notes yet")
}

func TestFactsAreExtractedWhenItGoesQuietAndConsolidatedOnRequest(t *testing.T) {
	onBoth(t, func(w *world) {
		w.configure(`"memory": {"quiet_seconds": 1, "profile": "cheap"}`)
		cheap := modeltest.New(w.T)
		w.settings(`{"profiles": {` + w.profile("cheap", cheap) + `}}`)
		cheap.Queue(modeltest.Say(`{"write": [{"text": "Lives in Porto"}, {"text": "Lives in Braga"}]}`), modeltest.Say(`{"remove": [1, 7]}`),
			modeltest.Say(`{"write": [{"text": "Lives in Braga now", "replaces": [1, 2]}]}`))
		w.start()
		w.hear(owner, "I moved from Porto to Braga last spring")
		w.lacks("the extraction", cheap.Wait(1).Body, "answer 1.")
		list := func() string {
			out, _ := w.ohmo("memory", "list")
			return out
		}
		w.eventually("the notes", func() bool { return strings.Contains(list(), "Braga") })
		before := list()
		w.reply(owner, "/memory show 1", "It comes from: I moved")
		w.reply(owner, "/dream", "I changed nothing")
		w.reply(owner, "/dream preview", "+ Lives in Braga now")
		equal(w, "the notes after a preview", list(), before)
		w.reply(owner, "/dream apply", "I tidied")
		equal(w, "notes", strings.Count(list(), "#"), 1)
		w.reply(owner, "/dream rollback", "restored: 2")
		equal(w, "the notes after the rollback", list(), before)
		w.contains("the usage", w.reply(owner, "/usage", "This month"), "cheap-model (extraction)", "(consolidation)")
	})
}

func TestEmbeddingsAddMatchesAndTheirFailureOnlyDegrades(t *testing.T) {
	w := onSQLite(t)
	w.model.Handle("POST /v1/embeddings", http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		vector := "[0, 1]"
		if out.Header().Set("Content-Type", "application/json"); bytes.Contains(body, []byte("quince")) {
			http.Error(out, `{"error": {"message": "rejected"}}`, http.StatusBadRequest)
			return
		} else if bytes.Contains(body, []byte("Volvo")) || bytes.Contains(body, []byte("car")) {
			vector = "[1, 0.1]"
		}
		fmt.Fprintf(out, `{"data": [{"embedding": %s}], "usage": {"prompt_tokens": 3}}`, vector)
	}))
	w.configure(fmt.Sprintf(`"memory": {"embeddings": {"base_url": %q}}`, w.model.BaseURL)).start()
	w.reply(owner, "/memory add Drives a Volvo", "#1")
	w.reply(owner, "/memory add Grows quince", "#2")
	w.eventually("the warning", func() bool {
		out, _ := w.ohmo("memory", "list")
		return strings.Contains(out, "the embeddings failed")
	})
	w.contains("by meaning", w.hear(owner, "which car?"), "Drives a Volvo")
	w.contains("by words", w.hear(owner, "quince?"), "Grows quince")
}

func TestMemoryFilesArePickedUpExportedAndImported(t *testing.T) {
	w := onSQLite(t)
	run := func(args ...string) string {
		out, _ := w.ohmo(append([]string{"memory"}, args...)...)
		return out
	}
	w.write(".ohmo/memory/kiln.md", "---\r\nname: Firing days\r\n---\r\nThe kiln runs on Thursdays.")
	w.write(".ohmo/memory/bad.md", "---\ntags: [\n---\nx")
	w.contains("the list", run("list"), "Firing days: The kiln runs on Thursdays.", "bad.md was skipped")
	w.write(".ohmo/memory/kiln.md", "The kiln runs on Mondays.")
	w.contains("the history", run("history", "kiln"), "Thursdays", "Mondays")
	w.contains("a duplicate", run("add", "the kiln runs on  mondays"), "#1")
	w.contains("a key", run("add", "Key", w.model.Key), "looks like a key")
	run("add", "Glaze", "Celadon comes in three weeks")
	w.contains("the export", run("export", "out"), "out: 2.")
	w.contains("its index", w.read("out/MEMORY.md"), "- [Glaze](glaze.md)")
	run("remove", "Glaze")
	w.contains("the import", run("import", "out"), "imported: 2.")
	equal(w, "notes", strings.Count(run("list"), "#"), 2)
}

func TestAPersonIsExportedAndErased(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(save("Keeps zq-bees"), modeltest.Use("cron_create", `{"name": "zq-hive", "schedule": "@daily", "reminder": "look"}`), modeltest.Say("Good zq-bees."))
		g := w.start()
		w.reply(member, "I keep zq-bees", "Good")
		w.hear(owner, "I keep hens")
		g.stop()
		w.ohmo("people", "export", "telegram:2002", "all.zip")
		archive, err := zip.OpenReader(w.path("all.zip"))
		w.must(err)
		defer archive.Close()
		var all strings.Builder
		for _, f := range archive.File {
			content, err := fs.ReadFile(archive, f.Name)
			w.must(err)
			all.Write(content)
		}
		w.contains("the export", all.String(), "I keep zq-bees", "Keeps zq-bees", "zq-hive")
		w.lacks("the export", all.String(), "hens")
		if out, ok := w.ohmo("people", "erase", "telegram:2002", "--yes"); !ok {
			w.Fatal(out)
		}
		w.lacks("the database", w.read(".ohmo/ohmo.db"), "zq-", "User 2002")
		w.start()
		equal(w, "messages of the member", len(w.ask(member).Messages), 2)
		w.contains("the owner's", w.ask(owner).Body, "hens")
	})
}
