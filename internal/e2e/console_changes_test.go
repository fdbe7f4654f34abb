//go:build unix

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// find waits until a route's answer matches, and returns the pattern's group.
func (c caller) find(path, pattern string) (found string) {
	c.w.Helper()
	c.w.eventually(pattern+" in "+path, func() bool {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(c.expect(200, "GET", path, "")); match != nil {
			found = match[1]
		}
		return found != "" || c.w.Failed()
	})
	return found
}

func TestEachChangeOfTheConsoleWorksOnBothDatabases(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write("project/README", "A project.")
		w.inProject("git init -q")
		c := w.startWithAPI().signedIn(w.link())
		w.flush()
		c.decideAndRevoke()
		c.editMemory()
		c.steerWork()
		c.steerCards()
		c.retryAndDismiss()
		for _, order := range []string{"share", "unshare", "remove"} {
			c.expect(200, "POST", "people/"+order, fmt.Sprintf(`{"who": "telegram:%d", "what": %q}`, member, w.path("project")))
		}
		w.contains("the people", c.expect(200, "GET", "people", ""), `"admitted":false`)
		for _, route := range consoleRoutes {
			c.expect(200, "GET", route, "")
		}
	})
}

func (c caller) decideAndRevoke() {
	w := c.w
	w.model.Queue(bash("touch report.csv"), modeltest.Say("Made it."))
	w.tg.Say(member, "Start the report.")
	c.expect(200, "POST", "chat/clicks", fmt.Sprintf(`{"data": %q}`, c.find("approvals", `Always allow[^"]*","data":"([^"]+)`)))
	w.tg.WaitFor(member, "Made it.")
	c.expect(200, "DELETE", "grants/"+c.find("people", `"grants":\[{"id":(\d+)`), "")
	w.reply(member, "/grants", "Nothing is always allowed")
}

func (c caller) editMemory() {
	c.expect(200, "POST", "memory/notes", `{"text": "Deploys go out on Tuesdays.\u0000"}`)
	note := "memory/notes/" + c.find("memory?q=deploys%00", `"notes":\[{"id":(\d+)`)
	c.expect(200, "PUT", note, fmt.Sprintf(`{"version": %s, "text": "On Mondays.", "pinned": true}`, c.find("memory", `"version":(\d+)`)))
	c.w.contains("the notes", c.expect(200, "GET", "memory", ""), "Mondays")
	c.expect(200, "DELETE", note, "")
	for _, gone := range []string{note, "memory/notes/9223372036854775807", "schedules/9223372036854775807"} {
		c.expect(404, "DELETE", gone, "")
	}
	c.expect(200, "PUT", "persona/user.md", fmt.Sprintf(`{"revision": %q, "text": "Likes tea."}`, c.find("persona", `"user.md".*?"revision":"(\w+)`)))
	equal(c.w, "user.md", c.w.read(".ohmo/user.md"), "Likes tea.")
}

func (c caller) steerWork() {
	w := c.w
	w.model.Queue(schedule("stand-up", "0 9 * * 1-5", "reminder", "Stand-up is soon."), modeltest.Say("Will do."))
	w.reply(owner, "Remind me of stand-up.", "Will do.")
	job := "schedules/" + c.find("schedules", `"id":(\d+),"name":"stand-up"`)
	for _, order := range []string{"pause", "resume", "run"} {
		c.expect(200, "POST", job+"/"+order, "")
	}
	w.tg.WaitFor(owner, "Stand-up is soon.")
	c.expect(200, "DELETE", job, "")

	hold := w.model.Hold(0)
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.Contains(r.ByRole("user")[0].Text, "count the beans"):
			return modeltest.Say("42.").Held(hold)
		case strings.Contains(r.Last().Text, "Delegate it."):
			return delegate("count the beans")
		}
		return modeltest.Say("On it.")
	})
	w.reply(owner, "Delegate it.", "On it.")
	hold.Wait()
	task := c.find("tasks", `"id":(\d+),"description":"the errand"`)
	c.expect(200, "GET", "tasks/"+task+"/output", "")
	c.expect(200, "POST", "tasks/"+task+"/stop", "")
	hold.WaitAbandoned()
	c.expect(200, "GET", "conversations/"+task, "")
}

func (c caller) steerCards() {
	c.w.autopilot("add", "idea", "Reject an empty password")
	queue := "autopilot/" + c.find("autopilot", `"queues":\[{"id":(\d+)`)
	card := queue + "/cards/" + c.find("autopilot", `"name":"([^"]+)`)
	c.expect(200, "POST", card+"/drop", "")
	c.expect(200, "POST", card+"/retry", "")
	c.expect(200, "POST", queue+"/cards", `{"title": "Add a dark theme"}`)
	c.w.contains("the queue", c.w.autopilot("list"), "Add a dark theme")
	c.expect(200, "POST", queue+"/run-next", "")
}

func (c caller) retryAndDismiss() {
	w := c.w
	failed := func() string { return "deliveries/" + c.find("deliveries", `"id":(\d+),"to":{[^}]*},"state":"failed"`) }
	fault := w.tg.On(telegramtest.Match{Method: "sendMessage", Chat: member}).Fail(telegramtest.Blocked)
	w.tg.Say(member, "/whoami")
	c.expect(200, "POST", failed()+"/dismiss", "")
	w.tg.Say(member, "/run")
	letter := failed()
	fault.Clear()
	c.expect(200, "POST", letter+"/retry", "")
	w.tg.WaitFor(member, "Say what to run")
	c.expect(404, "POST", letter+"/retry", "")
}

func TestTheAgentCannotSpeakAsTheOwnerThroughTheTerminalChat(t *testing.T) {
	w := onSQLite(t)
	w.unconfined()
	w.model.Queue(bash("touch forbidden"))
	w.start()
	w.tg.Open(owner)
	w.tg.Say(member, "make it")
	w.prompt(owner, "touch forbidden")
	w.must(os.Symlink(binary, w.path("alias")))
	w.model.Queue(bash(binary+" -p /approve"), bash(w.path("alias")+" -p /approve"), modeltest.Say("Tried."))
	w.reply(owner, "allow it yourself", "Tried.")
	w.contains("the command", w.result(3), "only the user may do")
	w.contains("the command under another name", w.result(4), "may not speak as you")
}
