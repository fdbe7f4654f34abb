//go:build linux

package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/githubtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const checksFile = ".openharness/autopilot/verification_policy.yaml"

// withAutopilot is withProject with policy files. more holds further keys under github.
func (w *world) withAutopilot(more string) *githubtest.Server {
	hub := w.withProject()
	w.write("project/"+checksFile, "commands:\n- sh test.sh\n")
	w.write("project/.openharness/autopilot/autopilot_policy.yaml",
		"execution: {max_attempts: 3}\ngithub: {ci_poll_interval_seconds: 1, checks_settle_seconds: 0, no_checks_grace_seconds: 0, "+more+"}\n")
	w.inProject("git add -A && git commit -q -m policy && git push -q origin main")
	return hub
}

// attempts scripts a card's agent, by the first of the texts that its prompt has.
func (w *world) attempts(texts []string, calls ...[]modeltest.Reply) {
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		for i, text := range texts {
			if step := len(r.ByRole("assistant")); strings.Contains(r.Text("user"), text) {
				return append(calls[i], modeltest.Say("Done."))[step]
			}
		}
		return modeltest.Say("OK.")
	})
}

func (w *world) autopilot(args ...string) string {
	w.Helper()
	output, ok := w.ohmo(append([]string{"autopilot", "--cwd", w.path("project")}, args...)...)
	if !ok {
		w.Fatalf("autopilot %v: %s", args, output)
	}
	return output
}

func (w *world) reached(held <-chan struct{}) {
	w.Helper()
	select {
	case <-held:
	case <-time.After(patience):
		w.Fatalf("the remote was not reached\n%s", w.tg)
	}
}

func writeFile(path, content string) modeltest.Reply {
	return modeltest.Use("write_file", map[string]string{"path": path, "content": content})
}

func TestACardIsRepairedAndThenPushedOpenedAndMergedOnceAcrossKills(t *testing.T) {
	w := onSQLite(t)
	hub := w.withAutopilot("")
	hub.CI(func(commit string) []githubtest.Check {
		if hub.Git("show", commit+":CHANGES") == "" {
			return []githubtest.Check{{Name: "build", Status: "COMPLETED", Conclusion: "FAILURE"}}
		}
		return []githubtest.Check{{Name: "build", Status: "COMPLETED", Conclusion: "SUCCESS"}}
	})
	w.attempts([]string{githubtest.FailedLog, "FAIL: got 6", "Add, don't"},
		[]modeltest.Reply{writeFile("CHANGES", "It adds.\n")},
		[]modeltest.Reply{editSum("*", "+"), bash("sh test.sh")},
		[]modeltest.Reply{editSum("-", "*"), writeFile(checksFile, "commands: []\n")})
	before := hub.Count("push")
	push, create, merge := hub.Hold("push"), hub.Hold("pr create"), hub.Hold("pr merge")
	g := w.start()
	restart := func(held <-chan struct{}) {
		w.reached(held)
		w.flush()
		g.kill()
		g = w.start()
	}
	w.reply(member, "/ship Anything", "Only the owner")
	w.reply(owner, "/ship Anything", "is not in a git repository")
	w.reply(owner, "/cd ~/project", "Folder")
	w.tg.Say(owner, "/ship Add, don't $(subtract) :: See `test.sh`.\nThanks.")
	consent := w.prompt(owner, "Without asking again")
	w.contains("the prompt", consent.Text, "sh test.sh", "open a pull request into main", "autopilot:merge")
	equal(w, "a worktree before consent", w.exists("project/.openharness/worktrees"), false)
	w.tg.Click(owner, consent, "Allow once")
	restart(push)
	restart(create)
	offer := w.prompt(owner, "Squash and merge")
	equal(w, "merges before the button", hub.Count("pr merge"), 0)
	w.tg.Click(owner, offer, "Allow once")
	restart(merge)
	w.tg.WaitFor(owner, "The pull request is merged.")
	w.flush()

	w.shownOnce("The pull request is merged.")
	equal(w, "prompts", w.prompts(), 2)
	equal(w, "pushes, pull requests and merges", [3]int{hub.Count("push") - before, hub.Count("pr create"), hub.Count("pr merge")}, [3]int{2, 1, 1})
	equal(w, "the title", hub.Pulls()[0].Title, "Add, don't $(subtract)")
	w.contains("the description", hub.Pulls()[0].Body, "See `test.sh`.\nThanks.")
	equal(w, "the fix", hub.Git("show", "main:sum.sh"), "echo $(($1 + $2))")
	equal(w, "the owner's checkout", w.inProject("git status --porcelain; ls .openharness/worktrees"), "")
	w.contains("the journal", w.autopilot("journal", "-n", "50"), "This check failed: sh test.sh", "CI failed", "find-push", "find-pull", "merged")
}

func TestIssuesAndPullRequestsBecomeCardsThatAskInAnyModeAndMergeByPolicy(t *testing.T) {
	onBoth(t, func(w *world) {
		hub := w.withAutopilot("auto_merge: {mode: fully_auto}")
		w.fullAuto()
		w.inProject("git checkout -q -b theirs && echo 'echo 5' > sum.sh && git commit -q -am five && git push -q origin theirs && git checkout -q main")
		hub.AddIssue(githubtest.Issue{Title: "<b>Sums</b> are wrong", Body: strings.Repeat("Very wrong. ", 2_000), Labels: []githubtest.Label{{Name: "bug"}}})
		hub.AddPull(githubtest.Pull{Issue: githubtest.Issue{Title: "Always five"}, Head: "theirs", Base: "main"})
		hub.AddPull(githubtest.Pull{Issue: githubtest.Issue{Title: "From a fork"}, Head: "main", Base: "main", Fork: true})
		var looks atomic.Int32
		hub.CI(func(string) []githubtest.Check {
			if looks.Add(1) < 3 {
				return []githubtest.Check{{Name: "build", Status: "IN_PROGRESS"}}
			}
			return []githubtest.Check{{Name: "build", Status: "COMPLETED", Conclusion: "SUCCESS"}}
		})
		w.attempts([]string{"It is from outside"}, []modeltest.Reply{editSum("-", "+")})
		w.tg.Open(owner)
		w.contains("the command's answer", w.autopilot("tick", "--model", "small"), "Scanning", "No gateway is running")
		w.start()
		w.tg.Click(owner, w.tg.WaitButton(owner, "Allow once"), "Allow once")
		w.tg.WaitFor(owner, "The pull request is merged.")
		equal(w, "the model", w.asked("It is from outside").Model, "small")
		equal(w, "looks at CI", looks.Load(), 4) // The last is for the merge.
		w.contains("the description", hub.Pulls()[2].Body, "Closes #1.")

		w.contains("the schedule", w.autopilot("install-cron"), "autopilot-project")
		w.tg.Say(owner, "/cron run autopilot-project")
		w.tg.Click(owner, w.prompt(owner, "Always five"), "Allow once")
		w.tg.Click(owner, w.prompt(owner, "Squash and merge"), "Deny")
		w.tg.WaitFor(owner, "stays open")
		equal(w, "merges", hub.Count("pr merge"), 1)
		equal(w, "cards", strings.Count(w.autopilot("list"), "\n"), 2)
		w.autopilot("export-dashboard", "--output", w.path("site"))
		w.contains("the dashboard", w.read("site/index.html"), "<td>merged<td>&lt;b&gt;Sums", "<td>completed<td>Always five")
	})
}

func TestACardEndsAtADenialAtItsLimitOrAtStop(t *testing.T) {
	w := onSQLite(t)
	hub := w.withAutopilot("")
	w.settings(`{"permission": {"denied_commands": ["git push*"]}}`)
	w.attempts([]string{"Hopeless", "Unpushable", "Curious"},
		[]modeltest.Reply{writeFile("notes", "No idea.\n")}, []modeltest.Reply{editSum("-", "+")},
		[]modeltest.Reply{modeltest.Use("browser", `{"action": "read"}`), bash("sh test.sh; touch more")})
	before := hub.Count("push")
	w.start()
	w.reply(owner, "/cd ~/project", "Folder")
	w.reply(owner, "/ship Unwanted", "Started")
	for _, title := range []string{"Hopeless", "Unpushable", "Curious", "Late"} {
		w.reply(owner, "/ship "+title, "It starts when")
	}
	w.tg.Click(owner, w.prompt(owner, "Unwanted"), "Deny")
	w.tg.Click(owner, w.prompt(owner, "Hopeless"), "Allow once")
	w.contains("the report", w.tg.WaitFor(owner, "Attempts made: 3.").Text, "FAIL: got -1", "Its work stays in")
	w.tg.Click(owner, w.prompt(owner, "Unpushable"), "Allow once")
	w.tg.WaitFor(owner, "in denied_commands")
	w.tg.Click(owner, w.prompt(owner, "Curious"), "Allow once")
	w.prompt(owner, "touch more")
	w.contains("a card's use of the owner's sign-ins", w.resultWith("browser"), "Not run", "denied")
	w.reply(owner, "/stop", "Stopped.")
	w.contains("the status", w.reply(owner, "/autopilot", "queued: 1"), "failed: 3", "rejected: 1", "[queued] Late")
	equal(w, "pushes", hub.Count("push"), before)

	name, _, _ := strings.Cut(w.autopilot("list", "rejected"), " ")
	w.reply(owner, "/autopilot retry "+name, ": Unwanted")
	name, _, _ = strings.Cut(w.autopilot("list", "queued"), " ")
	w.reply(owner, "/autopilot drop "+name, "Noted.")
	w.write("project/"+checksFile, "commands: [")
	w.reply(owner, "/autopilot run-next", "verification_policy.yaml cannot be read")
	w.contains("the queue", w.autopilot("status"), "queued: 1", "[queued] Unwanted")
}
