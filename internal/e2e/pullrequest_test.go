//go:build linux

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/githubtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// withProject gives the owner ~/project: a clone from a
// remote that demands credentials, whose test fails.
func (w *world) withProject() *githubtest.Server {
	w.needSandbox()
	hub := githubtest.New(w.T, w.home)
	w.env, w.secrets = append(w.env, "PATH="+hub.Bin+":/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"), append(w.secrets, hub.Token)
	w.write("project/sum.sh", "echo $(($1 - $2))\n")
	w.write("project/test.sh", `got=$(sh sum.sh 2 3); [ "$got" = 5 ] && echo PASS || { echo "FAIL: got $got"; exit 1; }`+"\n")
	w.inProject("git init -q -b main && git add -A && git commit -q -m first && git remote add origin " + hub.Remote + " && git push -q origin main")
	return hub
}

func (w *world) inProject(line string) string {
	w.Helper()
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Dir, cmd.Env = w.path("project"), w.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

func editSum(from, to string) modeltest.Reply {
	return modeltest.Use("edit_file", map[string]string{"path": "sum.sh", "old_str": from, "new_str": to})
}

// prompts counts those that the owner has been sent.
func (w *world) prompts() (n int) {
	for _, m := range w.tg.History(owner) {
		if strings.Contains(m.Versions()[0].Text, "/approve ") {
			n++
		}
	}
	return n
}

func TestPullRequestFromChat(t *testing.T) {
	onBoth(t, func(w *world) {
		hub := w.withProject()
		w.settings(`{"permission": {"allowed_tools": ["enter_worktree", "exit_worktree", "Edit", "Bash(git commit:*)"]}}`)
		const publish = "git push origin fix-sum && gh pr create --head fix-sum --title 'Fix the sum' --body 'It subtracted.'"
		working, pushed := w.model.Hold(0), hub.Count("push")
		subagent := []modeltest.Reply{bash("sh test.sh"), editSum("-", "+"), bash("sh test.sh").Held(working), modeltest.Say("It subtracted; now it adds.")}
		parent := []modeltest.Reply{
			modeltest.Use("tool_search", `{"query": "worktree"}`), modeltest.Use("enter_worktree", `{"branch": "fix-sum", "cwd": "~/project"}`),
			delegate("make test.sh pass"), modeltest.Say("On it."),
			bash("git commit -am 'Fix the sum'"),
			bash(publish), modeltest.Use("exit_worktree", `{}`),
		}
		w.model.Script(func(r modeltest.Request) modeltest.Reply {
			step := len(r.ByRole("assistant"))
			if strings.Contains(r.ByRole("user")[0].Text, "make test.sh pass") {
				return subagent[step]
			}
			if step < len(parent) {
				return parent[step]
			}
			_, link, _ := strings.Cut(r.Text("tool"), "https://")
			link, _, _ = strings.Cut(link, "\n")
			return modeltest.Say("It is ready: https://" + link)
		})

		g := w.start()
		w.reply(owner, "fix the flaky test in my repo and open a PR", "On it.")
		w.tg.Click(owner, w.prompt(owner, "The task “the errand” asks"), "Allow for this task")
		working.Wait()
		w.flush()
		g.kill()
		working.Release()

		g = w.start()
		prompt := w.prompt(owner, "gh pr create")
		w.contains("the prompt", prompt.Text, publish, ".openharness/worktrees/fix-sum")
		w.flush()
		g.kill()
		equal(w, "pushes before consent", hub.Count("push"), pushed)

		w.start()
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "It is ready: ")
		w.contains("the branch after leaving", w.reply(owner, "/branch list", "* main"), "fix-sum")

		equal(w, "the remote's branches", hub.Git("branch", "--format=%(refname:short)"), "fix-sum\nmain")
		equal(w, "its commits", hub.Git("log", "--format=%s", "main..fix-sum"), "Fix the sum")
		equal(w, "the fix", hub.Git("show", "fix-sum:sum.sh"), "echo $(($1 + $2))")
		equal(w, "pushes", hub.Count("push"), pushed+1)
		equal(w, "tries at a pull request", hub.Count("pr create"), 1)
		w.shownOnce("It is ready: " + hub.Pulls()[0].URL)
		equal(w, "prompts", w.prompts(), 2)
		w.contains("the subagent's test runs", w.model.WaitFor(func(r modeltest.Request) bool { return r.LastText("tool") == "PASS\n" }).Text("tool"), "FAIL: got -1")
		last := w.resultWithin("Removed. ")
		equal(w, "the subagent's reports", strings.Count(last.Text("user"), "now it adds"), 1)
		w.lacks("the results", last.Text("tool"), hub.Token, "outside_sandbox")
		equal(w, "the owner's checkout", w.inProject("git status --short --branch; ls .openharness/worktrees; cat sum.sh"), "## main\necho $(($1 - $2))")
	})
}

func (w *world) resultWithin(text string) modeltest.Request {
	w.Helper()
	return w.model.WaitFor(func(r modeltest.Request) bool { return strings.Contains(r.LastText("tool"), text) })
}

func TestGitCommandsWorkInTheConversationsFolder(t *testing.T) {
	w := onSQLite(t)
	w.withProject()
	w.write("project/sum.sh", "echo $(($1 + $2))\n")
	w.start()
	w.reply(owner, "/cd ~/project", "Folder")
	w.reply(owner, "/diff", "1 file changed")
	w.reply(owner, "/diff full", "+echo $(($1 + $2))")
	const message = "--amend it's $(touch made) `id`\n\nA \"second\" line"
	w.tg.Say(owner, "/commit "+message)
	w.tg.Click(owner, w.prompt(owner, "git commit"), "Allow for this task")
	w.tg.WaitFor(owner, "[main ")
	equal(w, "the message", w.inProject("git log -1 --format=%B; ls"), message+"\n\nsum.sh\ntest.sh")
}
