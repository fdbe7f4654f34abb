//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAPythonWorkspaceIsImportedOnceAndLeftAsItIs(t *testing.T) {
	onBoth(t, func(w *world) {
		const session = `{"session_id": "%s", "session_key": %s, "created_at": %d, "messages": [
			{"role": "user", "content": [{"type": "text", "text": "%s"}]},
			{"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "glob", "input": {"pattern": "*"}}, {"type": "tool_use", "id": "b", "name": "bash", "input": {"command": "touch ran"}}]},
			{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "seeds.md"}, {"type": "tool_result", "tool_use_id": "z", "content": "orphan"}]},
			{"role": "assistant", "content": null}]}`
		old := map[string]string{
			".ohmo/sessions/session-1.json": fmt.Sprintf(session, "1", `"telegram:1001"`, 1, "about sheds"),
			".ohmo/sessions/session-2.json": fmt.Sprintf(session, "2", `"telegram:1001"`, 2, "about beans"),
			".ohmo/sessions/latest.json":    fmt.Sprintf(session, "2", `"telegram:1001"`, 2, "about beans"),
			".ohmo/sessions/session-3.json": `{"session_id": "3", "mess`,
			".ohmo/memory/frost.md":         "The last frost is in April.",
			".openharness/data/cron_jobs.json": `[{"name": "water", "schedule": "0 6 1 1 *", "tz": "Europe/Oslo", "command": "touch wet"},
				{"name": "odd", "schedule": "never", "payload": {"message": "x"}}]`,
		}
		for name, content := range old {
			w.write(name, content)
		}
		w.fullAuto()
		preview, _ := w.ohmo("import", "--dry-run")
		w.contains("the preview", preview, "Conversations: 2.", "nothing has been changed")
		g := w.start()
		g.waitOutput("now take effect")
		w.contains("the report", g.output(), "Conversations: 2.", "Skipped sessions/session-3.json", "Notes: 1.", "Schedules: 1.", "Skipped the job odd", "The owner is telegram:1001")
		w.lacks("a member's request", w.ask(member).Body, "beans")
		request := w.ask(owner).Body
		w.contains("the request", request, "about beans", "seeds.md")
		w.lacks("the request", request, "orphan", "touch ran")
		w.reply(owner, "/resume", "1: about sheds")
		w.reply(owner, "/cron delete water", "Noted.")
		g.stop()
		again, _ := w.ohmo("import")
		w.contains("a second import", again, "Conversations: 0.", "Schedules: 0.")
		for name, content := range old {
			equal(w, name, w.read(name), content)
		}
		equal(w, "an old call ran", w.exists(work("ran")), false)
	})
}

func TestAdminCommandsNeedTheirSwitchAndRestartWorks(t *testing.T) {
	w := onSQLite(t)
	w.configure(`"allow_remote_admin_commands": true, "allowed_remote_admin_commands": ["permissions"]`)
	g := w.start()
	w.reply(owner, "/config set max_turns 1", "add config to allowed_remote_admin_commands")
	w.reply(member, "/permissions full_auto", "Only the owner")
	w.reply(member, "/permissions", "Permission mode: default")
	w.reply(member, "/restart", "Only the owner")
	w.reply(owner, "/plugin", "There are no plugins")
	w.reply(owner, "/plugin trust", "add plugin to allowed_remote_admin_commands")
	w.reply(owner, "/STATS", "Idle")
	w.reply(owner, "/login sk-not-for-the-model", "Use ohmo auth login")
	w.reply(owner, "/permissions full_auto", "Permission mode: full_auto")
	w.model.Queue(bash("touch ran"), modeltest.Say("Ran it."))
	w.reply(owner, "run it", "Ran it.")
	w.print("/config set busy_mode queue")
	w.contains("gateway.json", w.read(".ohmo/gateway.json"), `"queue"`)
	w.reply(owner, "/restart", "Restarting.")
	w.eventually("a second start", func() bool { return strings.Count(g.output(), "is running.") == 2 })
	w.ask(owner)
	equal(w, "starts", strings.Count(g.output(), "is running."), 2)
}
