//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const groupFolder = ".ohmo/groups/work/telegram_-5005"

// inGroup has the model make a call for a user in the group, and returns what it then says there.
func (w *world) inGroup(user int64, call modeltest.Reply) (answer string) {
	answer = "Done with " + string(rune('A'+w.marks.Add(1))) + "."
	w.model.Queue(call, modeltest.Say(answer))
	w.tg.Say(user, "do it", telegramtest.In(group), telegramtest.Mentioning())
	return answer
}

func (w *world) allRequests() (bodies string) {
	for _, r := range w.model.Requests() {
		bodies += r.Body
	}
	return bodies
}

func TestInAGroupEveryOtherFileAsksItsHolderInPrivate(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.write("Documents/medical.txt", "blood type zq1x")
		w.write(work("plans.txt"), "surprise party zq2x")
		w.write(groupFolder+"/list.txt", "milk")
		w.must(os.Symlink(w.path("Documents/medical.txt"), w.path(groupFolder+"/link.txt")))
		w.start()
		w.ask(owner)
		for _, call := range []modeltest.Reply{
			modeltest.Use("send_file", `{"path": "~/Documents/medical.txt"}`),
			modeltest.Use("read_file", `{"path": "link.txt"}`),
			modeltest.Use("read_file", `{"path": "~/.ohmo/work/plans.txt"}`),
			modeltest.Use("grep", `{"pattern": "blood", "root": "~/Documents"}`),
			modeltest.Use("glob", `{"pattern": "*", "root": "~/Documents"}`),
			modeltest.Use("write_file", `{"path": "~/Documents/medical.txt", "content": "new"}`),
			bash("cat ~/Documents/*.txt"), bash("ls ~/Documents"), bash(`awk 'BEGIN { getline l < "` + w.home + `/Documents/medical.txt"; print l }'`), bash("cp ~/Documents/medical.txt ."),
		} {
			answer := w.inGroup(owner, call)
			w.tg.Click(owner, w.prompt(owner, "This is for a group chat"), "Deny")
			w.tg.WaitFor(group, answer)
			w.flush()
		}
		for _, call := range []modeltest.Reply{
			modeltest.Use("grep", `{"pattern": "blood|milk"}`),
			modeltest.Use("edit_file", `{"path": "~/Documents/medical.txt", "old_str": "absent", "new_str": "b"}`),
			bash("cat list.txt 2>/dev/null"),
		} {
			w.tg.WaitFor(group, w.inGroup(owner, call))
		}
		w.tg.Say(owner, "/cd ~/Documents", telegramtest.In(group))
		w.tg.WaitFor(group, "outside this group's folders. The owner can")
		w.lacks("the requests", w.allRequests(), "zq1x", "zq2x")
		w.contains("the requests", w.allRequests(), "milk", "the details cannot be shown here")
		w.lacks("the group", w.everShown(group), "medical")

		answer := w.inGroup(owner, modeltest.Use("read_file", `{"path": "~/Documents/medical.txt"}`))
		w.prompt(owner, "medical.txt")
		w.tg.Say(owner, "/approve")
		w.tg.WaitFor(group, answer)
		w.contains("the requests", w.allRequests(), "zq1x")
	})
}

func TestAGroupsPromptNamesItsFolderInWords(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.inGroup(owner, modeltest.Use("write_file", `{"path": "list.txt", "content": "eggs"}`))
	prompt := w.prompt(group, "Change this file? list.txt")
	shown := prompt.Text + strings.Join(labels(prompt), "\n")
	w.contains("the prompt", shown, "Always allow edits in the group's folder")
	w.lacks("the prompt", shown, filepath.Base(groupFolder))
}

func TestAMembersOwnFilesReachAGroupOnlyWithTheirConsent(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.write("family/menu.txt", "soup")
	w.start()
	w.playTurn(member, "note this", modeltest.Use("write_file", `{"path": "diary.txt", "content": "zq3x"}`))
	diaries, err := filepath.Glob(w.path(".ohmo/people/*/work/diary.txt"))
	w.must(err)
	w.people("share", "group:telegram:-5005", w.path("family"))
	w.tg.WaitFor(group, w.inGroup(owner, modeltest.Use("write_file", `{"path": "list.txt", "content": "eggs"}`)))
	before := len(w.model.Requests())
	for _, call := range []modeltest.Call{read("diary.txt"), bashCall("cat " + diaries[0]), read("list.txt"), read(w.path("family/menu.txt"))} {
		w.tg.WaitFor(group, w.inGroup(member, modeltest.Reply{Calls: []modeltest.Call{call}}))
	}
	results := w.model.Wait(before + 8).Text("tool")
	w.contains("the results", results, "eggs", "soup")
	w.lacks("the results", results, "zq3x")

	answer := w.inGroup(member, modeltest.Reply{Calls: []modeltest.Call{read(diaries[0])}})
	w.tg.WaitFor(group, "I have asked User 2002 in private")
	w.tg.Click(member, w.prompt(member, "diary.txt"), "Allow once")
	w.tg.WaitFor(group, answer)
	w.contains("the result", w.result(before+10), "zq3x")
}

func TestInAGroupTheSandboxShowsOnlyItsFoldersAndWhatWasAllowed(t *testing.T) {
	inEachSandbox(t, func(w *world) {
		w.write("Documents/medical.txt", "zq1x")
		w.write("Documents/recipe.txt", "flour")
		w.start()
		w.ask(owner)
		answer := w.inGroup(owner, bash("cat ~/Documents/recipe.txt > copy; cat "+w.home+"/Documents/$(echo medical).txt"))
		w.tg.Click(owner, w.prompt(owner, "recipe.txt"), "Allow once")
		w.tg.WaitFor(group, answer)
		equal(w, "the copy", w.read(groupFolder+"/copy"), "flour")
		w.lacks("the requests", w.allRequests(), "zq1x")
	})
}
