//go:build linux

package e2e

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/mark3labs/mcp-go/server"
	_ "modernc.org/sqlite"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// TestConsolePages looks at each page of a busy gateway, and uses its buttons.
func TestConsolePages(t *testing.T) {
	w := onSQLite(t)
	b := w.browse()
	w.write(".ohmo/gateway.json", fmt.Sprintf(`{"owner": ["telegram:%d"], "budget": {"daily_usd": 5},
		"channel_configs": {"telegram": {"dm_policy": "pairing", "allow_from": [%d]}}}`, owner, member))
	w.mcpServers(`"notes": {"type": "http", "url": %q}, "broken": {"command": "false"}`, w.serveMCP(server.NewStreamableHTTPServer(mcpNotes())))
	w.write("project/README", "A project.")
	w.inProject("git init -q")
	w.start()
	w.flush()
	b.signIn()

	b.decideForAMember()
	b.managePeople()
	b.steerWork()
	b.steerCards()
	b.retryADelivery()
	b.editPersona()
	b.readSpend()

	w.contains("the audit log", firstOf(w.ohmo("audit")), "signed_in", "decided: always, by User 1001", "revoked, by User 1001", "access: admitted, by User 1001")

	b.open("Health")
	b.see("Telegram", "Connected", "notes", "1 tool", "broken", "Down")
	b.inspect("health")

	b.open("Memory")
	b.see("No notes yet")
	b.inspect("memory-empty")
	for _, text := range []string{"Deploys go out on Tuesdays, never on Fridays.", "Prefers pnpm to npm in every project."} {
		b.press("New note")
		b.write(`dialog [name="text"]`, text)
		b.press("Save")
		b.await(`!document.querySelector("dialog")`)
		b.see(text)
	}
	b.inspect("memory")
	b.press("Remove")
	b.press("Remove")
	b.seeGone("Tuesdays")

	b.open("Chat")
	b.write(messageBox, "/st")
	b.see("Stop what I am doing")
	b.inspect("commands")
	b.emulate(screens[1])
	b.press("Menu")
	b.see("Sign out")
	b.inspect("menu")

	b.press("中文")
	b.see("退出登录")
	for page, words := range map[string]string{
		"approvals": "没有待办", "conversations": "Telegram", "conversations/2": "次模型调用", "memory": "1 条笔记", "persona": "价值观", "secrets": "还没有密钥",
		"schedules": "没有定时任务", "tasks": "已停止", "autopilot": "排队中", "browser": "还没有页面", "people": "主人和成员", "spend": "剩余", "health": "已连接", "deliveries": "没有投递失败",
	} {
		b.visit(page)
		b.see(words)
		b.inspect("zh-" + strings.ReplaceAll(page, "/", "-"))
	}
}

func (b *browser) decideForAMember() {
	w := b.w
	w.model.Queue(bash("touch report.csv"), modeltest.Say("I made **report.csv**. It has:\n\n- no rows\n- no columns"))
	w.tg.Say(member, "Start this week's report, please.")
	b.open("Approvals")
	b.see("touch report.csv")
	b.inspect("approvals")
	b.press("Always allow")
	w.tg.WaitFor(member, "no columns")
	w.tg.WaitFor(owner, "Always allowed by")

	b.open("Conversations")
	b.see("I made report.csv. It has: no rows no columns")
	b.inspect("conversations")
	b.press(perform(b, chromedp.Evaluate[string](`document.querySelector(".row .title").innerText`)))
	b.see("Start this week's report", "Succeeded", "allowed by", "2 model calls")
	b.press("bash")
	b.see(`"command"`)
	b.inspect("trace")
}

func (b *browser) managePeople() {
	w := b.w
	w.tg.Say(stranger, "Hello, I am new on the team.")
	b.open("People")
	b.see("Hello, I am new on the team.", "telegram:2002", "Revoke")
	b.inspect("people")
	b.press("Revoke")
	b.seeGone("Revoke")
	w.reply(member, "/grants", "Nothing is always allowed")

	b.press("Share")
	b.write("dialog input", "nowhere"+kb.Enter)
	b.see("Give the folder's full path")
	b.write("dialog input", w.path("project")+kb.Enter)
	b.see("Unshare")
	w.contains("the list", w.people("list"), w.path("project"))

	w.model.Queue(modeltest.Say("Welcome aboard."))
	b.press("Admit")
	w.tg.WaitFor(stranger, "Welcome aboard.")
}

func (b *browser) steerWork() {
	w := b.w
	hold := w.model.Hold(0)
	w.model.Queue(schedule("stand-up", "0 9 * * 1-5", "reminder", "Stand-up is in ten minutes."), modeltest.Say("Will do."))
	w.reply(owner, "Remind me of stand-up.", "Will do.")
	b.open("Schedules")
	b.press("Run now")
	w.tg.WaitFor(owner, "Stand-up is in ten minutes.")
	b.press("Latest runs")
	b.inspect("schedules")
	b.press("Pause")
	b.see("Paused", "Resume")
	w.reply(owner, "/cron", "paused")
	b.press("Delete")
	b.press("Delete")
	b.see("Nothing is scheduled")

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
	b.open("Tasks")
	b.see("the errand", "Running")
	b.inspect("tasks")
	b.press("Stop")
	hold.WaitAbandoned()
	b.await(`document.querySelector(".row .badge").innerText === "Stopped"`)
}

func (b *browser) steerCards() {
	b.w.autopilot("add", "idea", "Reject an empty password")
	b.open("Autopilot")
	b.press("Drop")
	b.press("Drop")
	b.see("Rejected")
	b.press("New card")
	b.write(`dialog [name="title"]`, "Add a dark theme to the site"+kb.Enter)
	b.await(`document.querySelector(".lane").innerText.includes("Add a dark theme")`)
	b.press("Journal")
	b.inspect("autopilot")
	b.w.contains("the queue", b.w.autopilot("list"), "Add a dark theme to the site")
}

func (b *browser) retryADelivery() {
	w := b.w
	fault := w.tg.On(telegramtest.Match{Method: "sendMessage", Chat: member}).Fail(telegramtest.Blocked)
	w.model.Queue(modeltest.Say("Your report is ready."))
	w.tg.Say(member, "And now?")
	b.open("Deliveries")
	b.see("Your report is ready.", "bot was blocked")
	b.inspect("deliveries")
	fault.Clear()
	b.press("Retry")
	w.tg.WaitFor(member, "Your report is ready.")
	b.seeGone("Your report is ready.")
}

func (b *browser) editPersona() {
	w := b.w
	b.open("Persona")
	b.see("How ohmo behaves")
	b.inspect("persona")
	b.write(".document", "Be brief.")
	b.press("Save")
	b.seeGone("Not saved yet")
	equal(w, "soul.md", w.read(".ohmo/soul.md"), "Be brief.")
}

func (b *browser) readSpend() {
	db, err := sql.Open("sqlite", b.w.path(".ohmo/ohmo.db")+"?_pragma=busy_timeout(60000)")
	b.w.must(err)
	defer db.Close()
	for ago := 2; ago < 22; ago++ {
		_, err := db.Exec(`INSERT INTO daily_spend SELECT date('now', $1), id, 'earlier', 'turn', 9, 90000, 60000, 3000, 100000 + rowid * $2 % 7 * 90000, 0, 0 FROM people`, fmt.Sprintf("-%d days", ago), ago)
		b.w.must(err)
	}
	b.open("Spend")
	b.await(`document.querySelectorAll(".day").length === 30 && document.querySelectorAll(".day:has(i)").length === 21 && document.querySelectorAll(".legend i").length === 3`)
	b.inspect("spend")
	b.press("7 days")
	b.await(`document.querySelectorAll(".day").length === 7`)
}
