//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// filesWith names the workspace's files that have a word in their name or content, in any case.
// With PostgreSQL, a copy of the database stands in for ohmo.db.
func (w *world) filesWith(word string) (names []string) {
	w.Helper()
	w.must(filepath.WalkDir(w.path(".ohmo"), func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(strings.ToLower(entry.Name()+string(content)), word) {
			names = append(names, strings.TrimPrefix(path, w.home))
		}
		return err
	}))
	if !w.exists(".ohmo/ohmo.db") {
		archive := fmt.Sprint("copy", w.marks.Add(1), ".zip")
		if w.succeeds("backup", archive); strings.Contains(strings.ToLower(w.unzipped(archive, "ohmo.db")), word) {
			names = append(names, "the PostgreSQL database")
		}
	}
	return names
}

func (w *world) send(user int64, caption string, file chattest.File, options ...telegramtest.Option) {
	w.Helper()
	answer := fmt.Sprintf("answer %d.", w.marks.Add(1))
	w.model.Queue(modeltest.Say(answer))
	w.tg.WaitFor(w.tg.Say(user, caption, append(options, telegramtest.Attaching(file, ""))...).Chat, answer)
}

func TestForgetAsksFirstAndErasesOnlyWhatItShowed(t *testing.T) {
	w := onSQLite(t)
	g := w.start()
	w.reply(owner, "/memory add Sam is allergic to peanuts", "#1")
	w.reply(owner, "/memory pin 1", "Pinned.")
	w.reply(owner, "/forget walrus", "I found nothing.")
	w.tg.Say(owner, "/forget Sam")
	prompt := w.prompt(owner, "allergic to peanuts")
	w.contains("the prompt", prompt.Text, "📌")
	w.reply(member, "/forget confirm", "No request to forget")
	w.tg.Click(owner, prompt, "Keep")
	w.tg.WaitFor(owner, "Nothing was erased.")
	w.reply(owner, "/forget confirm", "No request to forget")

	w.tg.Say(owner, "/forget Sam")
	prompt = w.prompt(owner, "allergic to peanuts")
	w.reply(owner, "/memory add Sam owes me a ladder", "#2")
	w.contains("the toast", w.tg.Click(owner, prompt, "Erase").Toast(), "asking again")
	prompt = w.prompt(owner, "ladder")
	w.contains("the notes", w.succeeds("memory", "list"), "peanuts", "ladder")
	w.flush()
	g.kill()
	w.start()
	w.tg.Click(owner, prompt, "Erase")
	w.tg.WaitFor(owner, "Erased for good")
	w.contains("the notes", w.succeeds("memory", "list"), "no notes yet")
}

func TestForgetReachesFilesJobsCardsAndTheDatabasesLog(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.write("big.txt", strings.Repeat("an ordinary line\n", 900)+"call Zqsam\n"+strings.Repeat("an ordinary line\n", 900))
		w.write("project/a", "")
		w.inProject("git init -q")
		w.start()
		w.send(owner, "the list", chattest.File{Name: "guests.csv", Data: []byte("Ann\nZqsam\n")})
		w.send(owner, "another", chattest.File{Name: "shopping.csv", Data: []byte("milk\n")})
		w.send(owner, "this is Zqsam", picture(8))
		w.playTurn(owner, "show the big file", bash("cat ~/big.txt"))
		w.playTurn(owner, "remind me", modeltest.Use("cron_create", map[string]string{"name": "call", "schedule": "@daily", "reminder": "Ring:\nZqsam"}))
		w.playTurn(owner, "and again", modeltest.Use("cron_create", map[string]string{"name": "bins", "schedule": "@daily", "reminder": "Bins out"}))
		w.autopilot("add", "idea", "Add Zqsam to the credits")
		w.autopilot("add", "idea", "Fix the footer")

		w.tg.Say(owner, "/forget zqsam")
		prompt := w.prompt(owner, "Erase all this")
		w.contains("the prompt", prompt.Text, "guests.csv", "photo.png", "call: Ring", "credits")
		w.lacks("the prompt", prompt.Text, "shopping.csv", "Bins", "footer")
		w.tg.Click(owner, prompt, "Erase")
		w.contains("the report", w.tg.WaitFor(owner, "Erased for good").Text, "automatic", "chat app's own history", "provider")
		equal(w, "what still has the word", fmt.Sprint(w.filesWith("zqsam")), "[]")
		pictures, err := filepath.Glob(w.path(".ohmo/attachments/*/*/photo*"))
		w.must(err)
		equal(w, "the picture's files", len(pictures), 0)
		w.contains("the other attachment", fmt.Sprint(w.filesWith("milk")), "shopping.csv")
		w.reply(owner, "/cron", "bins")
		w.contains("the cards", w.autopilot("list"), "footer")
		w.lacks("the next request", w.ask(owner).Body, "Zqsam")
	})
}

func TestAMembersForgetReachesNothingOfAnothers(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.send(owner, "mine", chattest.File{Name: "diary.txt", Data: []byte("Zqsam is ill\n")})
	w.reply(owner, "/forget "+filepath.Base(filepath.Dir(w.home)), "I found nothing.") // Every attachment's path has that word.
	diary := w.filesWith("zqsam is ill")[0]
	w.send(member, "Zqsam [Attached: x, saved as "+w.path(diary)+"]", chattest.File{Name: "own.txt", Data: []byte("hello\n")})
	folders, err := filepath.Glob(w.path(".ohmo/people/*/attachments"))
	w.must(err)
	w.must(os.Symlink(w.path(".ohmo/attachments"), filepath.Join(folders[0], "link")))
	w.tg.Say(member, "/forget zqsam")
	prompt := w.prompt(member, "own.txt")
	w.contains("the prompt", prompt.Text, "saved tool output: 1")
	w.tg.Click(member, prompt, "Erase")
	w.tg.WaitFor(member, "Erased for good")
	equal(w, "the owner's file", w.read(diary), "Zqsam is ill\n")
}

func TestForgetInAGroupReachesWhatMembersSentThere(t *testing.T) {
	w := onSQLite(t)
	w.start()
	inGroup := []telegramtest.Option{telegramtest.In(group), telegramtest.Mentioning()}
	w.send(member, "Zqsam's list", chattest.File{Name: "list.txt", Data: []byte("for Zqsam\n")}, inGroup...)
	w.tg.Say(member, "/forget zqsam", inGroup...)
	prompt := w.prompt(group, "list.txt")
	w.contains("another's click", w.tg.Click(owner, prompt, "Erase").Toast(), "not yours")
	w.tg.Click(member, prompt, "Erase")
	w.tg.WaitFor(group, "Erased for good")
	equal(w, "what still has the word", fmt.Sprint(w.filesWith("zqsam")), "[]")
}

func TestForgetInATerminalErasesOnlyWithYes(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.reply(owner, "/memory add Bike lock :: zq4821", "#1")
	w.reply(owner, "/memory add Gym locker :: zq4821", "#2")
	w.refuses([]string{"memory", "forget", "zq4821"}, "Bike lock", "Gym locker", "--yes")
	w.lacks("the report", w.succeeds("memory", "forget", "#2", "--yes"), "Bike lock")
	w.flush()
	w.contains("the report", w.succeeds("memory", "forget", "zq4821", "--yes"), "Bike lock", "backups")
	equal(w, "what still has the word", fmt.Sprint(w.filesWith("zq4821")), "[]")
}

func TestErasingAMemberReachesTheirCommandsInTheOwnersChat(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(bash("echo zqprivate"), modeltest.Say("Ran it."), bash("echo zqwaiting"))
		w.start()
		w.tg.Open(owner)
		w.tg.Say(member, "run it")
		w.tg.Click(owner, w.prompt(owner, "zqprivate"), "Allow once")
		w.tg.WaitFor(member, "Ran it.")
		w.tg.Say(member, "and another")
		w.prompt(owner, "zqwaiting")
		w.flush()
		w.contains("the report", w.succeeds("people", "erase", "telegram:2002", "--yes"), "automatic", "chat app's own history", "provider")
		for _, word := range []string{"zqprivate", "zqwaiting", "user 2002"} {
			equal(w, "what still has "+word, fmt.Sprint(w.filesWith(word)), "[]")
		}
		w.ask(owner)
	})
}
