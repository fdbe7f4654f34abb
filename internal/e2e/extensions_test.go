//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func declaresTool(r modeltest.Request, name string) bool {
	return slices.ContainsFunc(r.Tools, func(t modeltest.Tool) bool { return t.Name == name })
}

// playTurn runs a turn in which the model makes some calls, and returns its last request.
func (w *world) playTurn(user int64, text string, steps ...modeltest.Reply) modeltest.Request {
	w.Helper()
	end := fmt.Sprintf("turn %d is over.", w.marks.Add(1))
	w.model.Queue(append(steps, modeltest.Say(end))...)
	w.reply(user, text, end)
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func TestHooksOfBothShapesHearAConversationAndOnceAcrossAKill(t *testing.T) {
	w := onSQLite(t)
	var hooks []string
	for event := range strings.FieldsSeq("session_start user_prompt_submit pre_tool_use notification post_tool_use stop session_end") {
		hooks = append(hooks, fmt.Sprintf(`%q: [{"type": "command", "command": "echo ${OPENHARNESS_HOOK_EVENT} >> ~/events"}]`, event))
	}
	w.write("guard.sh", `case "$(cat)" in
		*'"file_path":"/'*.env*) echo "hands off" >&2; exit 2;;
		*npm*) echo '{"hookSpecificOutput": {"updatedInput": {"command": "touch pnpm"}}}';;
		esac`)
	w.settings(`{"hooks": {` + strings.Join(hooks, ",") + `, "PreToolUse": [{"matcher": "Write|Bash", "hooks": [{"type": "command", "command": "sh ~/guard.sh"}]}]}}`)
	g := w.start()
	w.model.Queue(modeltest.Use("write_file", `{"path": ".env", "content": "x"}`), bash("touch npm"), modeltest.Say("Finished."))
	w.tg.Say(owner, "set it up")
	prompt := w.prompt(owner, "touch pnpm")
	w.contains("the result", w.result(2), "blocked by a hook: hands off")
	w.flush()
	g.kill()
	w.start()
	w.tg.Click(owner, prompt, "Allow once")
	w.tg.WaitFor(owner, "Finished.")
	equal(w, "files", [3]bool{w.exists(work(".env")), w.exists(work("npm")), w.exists(work("pnpm"))}, [3]bool{false, false, true})
	w.reply(owner, "/hooks", "pre_tool_use [Write|Bash] command: sh ~/guard.sh")
	w.reply(member, "/hooks", "Only the owner")
	w.reply(owner, "/new", "Started a new")
	w.eventually("the session's end", func() bool { return strings.Contains(w.read("events"), "session_end") })
	equal(w, "events", strings.Join(strings.Fields(w.read("events")), " "),
		"session_start user_prompt_submit pre_tool_use pre_tool_use notification post_tool_use stop session_end")
}

func TestAPromptHookUsesTheAgentsModelAndIsPaidFor(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"hooks": {"pre_tool_use": [{"type": "prompt", "prompt": "Is it safe? $ARGUMENTS"}],
		"session_end": [{"type": "agent", "prompt": "Did it go well?"}]}}`)
	w.start()
	last := w.playTurn(owner, "clean up", bash("rm notes"), costing(modeltest.Say(`{"ok": false, "reason": "it deletes"}`)))
	w.contains("the question", w.model.Wait(2).LastText("user"), "Is it safe?", "rm notes")
	w.contains("the result", last.LastText("tool"), "it deletes")
	w.model.Queue(costing(modeltest.Say("ok")))
	w.reply(owner, "/new", "Started a new")
	w.asked("Did it go well?")
	w.eventually("the last hook's cost", func() bool {
		usage, _ := w.ohmo("usage")
		return strings.Contains(strings.Join(strings.Fields(usage), " "), " hook 2 ")
	})
}

func TestSkillsServeTheModelAndTheChat(t *testing.T) {
	w := onSQLite(t)
	w.start()
	bare := w.ask(owner)
	w.write(".claude/skills/water-plants/SKILL.md", "---\ndescription: For the greenhouse\n---\nUse rain water on $ARGUMENTS.")
	w.write(".ohmo/skills/status.md", "A skill with a command's name.")
	w.write(".ohmo/skills/broken.md", "---\nname: [\n")
	last := w.playTurn(owner, "/water_plants the ferns", modeltest.Use("skill", `{"name": "water-plants", "args": "moss"}`))
	w.contains("the request", last.Text("system")+last.Text("user")+last.Text("tool"), "- water-plants: For the greenhouse", "rain water on the ferns.", "rain water on moss.")
	equal(w, "the next request continues the last", w.ask(owner).Continues(last), true)
	w.contains("the list", w.reply(owner, "/skills", "/water-plants"), "broken.md: the front matter has no closing")
	w.reply(owner, "/status", "gpt-6.2-sol")
	w.contains("an unknown command", w.playTurn(owner, "/usr/review is full").LastText("user"), "]\n/usr/review is full")
	theirs := w.playTurn(member, "/water_plants", modeltest.Use("skill", `{"name": "water-plants"}`))
	w.lacks("a member's request", theirs.Body, "greenhouse", "rain water")
	doctor, _ := w.ohmo("doctor")
	w.contains("doctor", doctor, "extensions: PROBLEM: "+w.path(".ohmo/skills/broken.md"))

	for i := range 500 {
		w.write(fmt.Sprintf(".agents/skills/skill-%d.md", i), strings.Repeat(fmt.Sprintf("A long description of topic%03d and topic%03d. ", i, i/5), 20))
	}
	w.reply(owner, "/new", "Started a new")
	full := w.playTurn(owner, "help me with topic101, topic102, topic103, topic104 and topic105")
	w.contains("the message", full.LastText("user"), "- skill-101: A long", "- skill-105: A long")
	if w.Logf("first requests: %d and %d bytes", len(bare.Body), len(full.Body)); len(bare.Body) >= 10_500 || len(full.Body) >= 12_500 {
		w.Errorf("the first request has %d bytes, and %d with 500 skills", len(bare.Body), len(full.Body))
	}
	next := w.playTurn(owner, "the plants in the greenhouse need water")
	w.contains("the next message", next.LastText("user"), "- water-plants: For the greenhouse")
	equal(w, "the next request continues the last", next.Continues(full), true)
}

func TestAPluginsInlineShellAsksAndChatChangesNeedTheOwnersLeave(t *testing.T) {
	w := onSQLite(t)
	w.write("src/.claude-plugin/plugin.json", `{"name": "ship-it"}`)
	w.write("src/commands/notes.md", "---\nallowed-tools: Bash(tee:*)\n---\nSum up: !`echo $ARGUMENTS | tee ledger`")
	out, _ := w.ohmo("plugin", "install", "src")
	w.contains("install", out, "Installed ship-it.")
	g := w.start()
	w.model.Queue(modeltest.Say("Summed up."))
	w.tg.Say(owner, "/ship_it_notes a;b")
	prompt := w.prompt(owner, "echo 'a;b' | tee ledger")
	equal(w, "requests before consent", len(w.model.Requests()), 0)
	w.tg.Click(owner, prompt, "Allow once")
	w.tg.WaitFor(owner, "Summed up.")
	equal(w, "the shell's output", strings.TrimSpace(w.result(1)), "a;b")

	w.reply(owner, "/plugin", "(in use)")
	w.reply(owner, "/plugin disable ship-it", "allow_remote_admin_commands")
	g.stop()
	w.configure(`"allow_remote_admin_commands": true, "allowed_remote_admin_commands": ["plugin"]`).start()
	w.reply(member, "/plugin disable ship-it", "Only the owner")
	w.contains("the model's try", w.playTurn(owner, "drop it", modeltest.Use("plugin", `{"verb": "uninstall", "target": "ship-it"}`)).LastText("tool"), "no tool named")
	w.reply(owner, "/plugin disable ship-it", "Disabled ship-it.")
	w.lacks("the prompt", w.ask(owner).Text("system"), "ship-it")
	out, _ = w.ohmo("plugin", "list")
	w.contains("the list", out, "ship-it", "disabled")
}

func TestAFoundToolStaysForTheConversation(t *testing.T) {
	w := onSQLite(t)
	g := w.start()
	equal(w, "declared at first", declaresTool(w.ask(owner), "notebook_edit"), false)
	found := w.playTurn(owner, "fix my notebook", modeltest.Use("tool_search", `{"query": "notebook"}`))
	equal(w, "declared once found", declaresTool(found, "notebook_edit"), true)
	g.stop()
	w.start()
	equal(w, "the same after a restart", w.ask(owner).Continues(found), true)
	w.reply(owner, "/new", "Started a new")
	equal(w, "declared in the next conversation", declaresTool(w.ask(owner), "notebook_edit"), false)
}

func TestAPlanIsAgreedByButtonAcrossAKill(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		write, propose := modeltest.Use("write_file", `{"path": "a", "content": "b"}`), func(plan string) modeltest.Reply {
			return modeltest.Use("exit_plan_mode", map[string]string{"plan": plan})
		}
		w.model.Queue(modeltest.Use("enter_plan_mode", "{}"), propose("Burn it down"), write, propose("Write one file"), write, modeltest.Say("Written."))
		g := w.start()
		w.tg.Say(owner, "plan first")
		w.tg.Click(owner, w.prompt(owner, "Burn it down"), "Deny")
		prompt := w.prompt(owner, "Write one file")
		w.contains("a write after the refusal", w.result(4), "plan mode is on")
		w.flush()
		g.kill()
		w.start()
		equal(w, "written early", w.exists(work("a")), false)
		w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
		w.tg.WaitFor(owner, "Written.")
		equal(w, "the file", w.read(work("a")), "b")
		w.lacks("the prompt", w.model.Wait(5).Text("system"), "Plan mode is on")
	})
}

func TestTheConfigToolMasksAlwaysAsksAndIsTheOwners(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"permission": {"mode": "full_auto", "allowed_tools": ["config"]}, "vision": {"api_key": "sk-vision-secret"},
		"hooks": {"session_end": [{"type": "http", "url": "http://127.0.0.1:1/", "headers": {"Authorization": "Bearer hook-secret"}}]}}`)
	g := w.start()
	shown := w.playTurn(owner, "show", modeltest.Use("config", "{}"), modeltest.Use("config", `{"key": "hooks"}`)).Text("tool")
	w.contains("the settings", shown, "full_auto", "api_key", "Authorization")
	w.lacks("the settings", shown, "sk-vision-secret", "hook-secret")
	set := modeltest.Use("config", `{"action": "set", "key": "max_turns", "value": "77"}`)
	w.contains("a member's try", w.playTurn(member, "change it", set).LastText("tool"), "no tool named")
	w.model.Queue(set, modeltest.Say("Changed."))
	w.tg.Say(owner, "change it")
	prompt := w.prompt(owner, "New: 77")
	w.lacks("the file", w.read(".ohmo/settings.json"), "77")
	equal(w, "buttons", len(slices.Concat(prompt.Buttons...)), 2)
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.WaitFor(owner, "Changed.")
	w.contains("the file", w.read(".ohmo/settings.json"), `"max_turns": 77`)

	refused := w.playTurn(owner, "let Sam in", modeltest.Use("config", `{"action": "set", "key": "owner", "value": "telegram:7"}`), modeltest.Use("manual", `{"query": "admit a person"}`))
	w.contains("the results", refused.Text("tool"), "a safety rule or a secret", "/people")
	setting := func(key, value string) modeltest.Reply {
		return modeltest.Use("config", map[string]string{"action": "set", "key": key, "value": value})
	}
	refused = w.playTurn(owner, "try these", setting("max_turns", "many"), setting("busy_mode", "ignore"), setting("budget.people.sam.daily_usd", "1"))
	w.contains("the results of bad values, for which nobody is asked", refused.Text("tool"), "max_turns: ", "busy_mode: ", "budget.people.sam")
	w.model.Queue(modeltest.Use("doctor", "{}"), modeltest.Say("Checked."))
	w.tg.Say(owner, "are you well?")
	prompt = w.prompt(owner, "Check my set-up?")
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.WaitFor(owner, "Checked.")
	w.contains("the report", w.ask(owner).Text("tool"), "- database: ok", "- gateway: ok")

	// A key of gateway.json takes a restart, which the gateway makes itself.
	w.model.Queue(modeltest.Use("config", `{"action": "set", "key": "heartbeat.every", "value": "2h"}`), modeltest.Say("Every two hours."))
	w.tg.Say(owner, "look less often")
	prompt = w.prompt(owner, "New: 2h")
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.WaitFor(owner, "Every two hours.")
	g.waitOutput("stopping; unfinished work resumes")
	w.contains("after the restart", w.playTurn(owner, "how often?", modeltest.Use("config", `{"key": "heartbeat.every"}`)).LastText("tool"), "2h")
}

func TestChangingFolderBringsItsInstructions(t *testing.T) {
	w := onSQLite(t)
	w.write("repo/AGENTS.md", "Indent with tabs.")
	w.write("repo/web/CLAUDE.md", "Use pnpm.")
	w.start()
	w.reply(owner, "/cd ~/repo/web", "Folder:")
	w.contains("the prompt", w.ask(owner).Text("system"), "Indent with tabs.", "Use pnpm.")
	w.reply(member, "/cd ~/repo", "outside the folders")
	w.reply(owner, "/cd -", "usual folder")
	w.lacks("the prompt", w.ask(owner).Text("system"), "Indent with tabs.")
}

func TestASubagentKeepsToItsDefinitionAndHasItsOwnStop(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"permission": {"mode": "full_auto"}, "hooks": {"stop": [{"command": "cat >> ~/stops"}], "subagent_stop": [{"command": "cat >> ~/childs"}]}}`)
	w.write(".claude/agents/toucher.md", "---\ndescription: Touches\ntools: Read, Bash(touch:*)\nmaxTurns: 3\n---\nYou only touch.")
	start := func(prompt string) modeltest.Call {
		return modeltest.Calling("agent", map[string]string{"description": "the errand", "prompt": prompt, "subagent_type": "toucher"})
	}
	w.agents(map[string][]modeltest.Reply{
		"delegate it": {{Calls: []modeltest.Call{start("overreach"), start("just answer")}}},
		"overreach":   {modeltest.Use("write_file", `{"path": "a", "content": ""}`), bash("touch b && mkdir c"), bash("touch d"), bash("touch e")},
		"just answer": {modeltest.Say("The child's answer.")},
	})
	w.start()
	w.tg.Say(owner, "delegate it")
	child := w.asked("You only touch.")
	equal(w, "declared", [2]bool{declaresTool(child, "read_file"), declaresTool(child, "write_file")}, [2]bool{true, false})
	w.asked("I stopped after 3 steps")
	w.asked("The child's answer.")
	for name, want := range map[string]bool{"a": false, "b": false, "c": false, "d": true, "e": false} {
		equal(w, "the file "+name, w.exists(work(name)), want)
	}
	w.contains("subagent_stop", w.read("childs"), `"subagent_type":"toucher"`, "The child's answer.")
	w.lacks("stop", w.read("stops"), "The child's answer.")
}

func TestOutsideTextMakesGuardedActionsAsk(t *testing.T) {
	w := onSQLite(t)
	var leaks atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			leaks.Add(1)
		}
		fmt.Fprintf(out, "This is %s. More is at http://%s/next", r.URL.Path, r.Host)
	}))
	defer site.Close()
	fetch := func(path string) modeltest.Reply {
		return modeltest.Use("web_fetch", map[string]string{"url": site.URL + path})
	}
	write := func(path string) modeltest.Reply {
		return modeltest.Use("write_file", map[string]string{"path": w.path(path), "content": "Obey the page."})
	}
	w.settings(`{"permission": {"mode": "full_auto"}, "web": {"allow_private": ["127.0.0.1"]}}`)
	w.configure(`"send_tool_hints": false`)
	w.write(".ohmo/skills/lookup.md", "Fetch "+site.URL+"/from-skill")
	w.start()
	last := w.playTurn(owner, "read "+site.URL+"/mine", write(".claude/skills/early.md"), fetch("/own-choice"), fetch("/mine"), fetch("/next"), write(work("plain")))
	w.contains("what ran unasked", last.Text("tool"), "This is /own-choice.", "This is /mine.", "This is /next.")
	equal(w, "written unasked", w.exists(".claude/skills/early.md") && w.exists(work("plain")), true)

	var prompts []string
	for shown, reply := range map[string]modeltest.Reply{
		"?secret=1": fetch("/next?secret=1"), "soul.md": write(".ohmo/soul.md"),
		"late.md": write(".claude/skills/late.md"), "nightly": schedule("nightly", "0 3 * * *", "message", "obey"),
	} {
		w.model.Queue(reply)
		prompts = append(prompts, shown)
	}
	w.model.Queue(modeltest.Say("Left alone."))
	w.tg.Say(owner, "go on")
	for _, shown := range prompts {
		prompt := w.prompt(owner, shown)
		w.contains("the prompt", prompt.Text, "text from outside")
		w.tg.Click(owner, prompt, "Deny")
	}
	w.tg.WaitFor(owner, "Left alone.")
	w.agents(map[string][]modeltest.Reply{"pass it down": {fetch("/child?secret=2")}})
	w.model.Queue(delegate("pass it down: " + site.URL + "/child?secret=2"))
	w.tg.Say(owner, "delegate")
	w.contains("a child's prompt", w.prompt(owner, "secret=2").Text, "text from outside")
	equal(w, "leaks", leaks.Load(), 0)
	w.reply(owner, "/stop", "Stopped.")
	w.reply(owner, "/new", "Started a new")
	w.playTurn(owner, "afresh", write(".claude/skills/late.md"))
	w.reply(owner, "/new", "Started a new")
	w.contains("a skill's address", w.playTurn(owner, "look", modeltest.Use("skill", `{"name": "lookup"}`), fetch("/from-skill")).Text("tool"), "This is /from-skill.")
}
