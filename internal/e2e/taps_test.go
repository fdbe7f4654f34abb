//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// site is a web server that records what it is asked for.
type site struct {
	*httptest.Server
	// host is as a permit names it.
	host string

	mu    sync.Mutex
	asked []string
}

func newSite(w *world, page string) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.asked = append(s.asked, strings.TrimSpace(r.URL.RequestURI()+" "+r.Header.Get("Authorization")))
		fmt.Fprint(rw, page)
	}))
	w.Cleanup(s.Close)
	s.host = s.Listener.Addr().String()
	return s
}

func (s *site) requests() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.asked, "\n")
}

func (s *site) fetch(path string) modeltest.Reply {
	return modeltest.Use("web_fetch", map[string]string{"url": s.URL + path})
}

func labels(m telegramtest.Message) (all []string) {
	for _, button := range slices.Concat(m.Buttons...) {
		all = append(all, button.Label)
	}
	return all
}

// tapUntil allows every prompt, for the task where that is offered, until the owner is told a text.
// It returns the prompts that took a tap.
func (w *world) tapUntil(text string) (tapped []string) {
	w.Helper()
	seen := map[int]bool{}
	for {
		next := w.tg.WaitMessage(owner, "a prompt, or "+text, func(m telegramtest.Message) bool {
			return strings.Contains(m.Text, text) || len(m.Buttons) > 0 && strings.Contains(m.Text, "/approve ") && !seen[m.ID]
		})
		if len(next.Buttons) == 0 {
			return tapped
		}
		label := "Allow"
		if slices.Contains(labels(next), "Allow for this task") {
			label = "Allow for this task"
		}
		w.tg.Click(owner, next, label)
		seen[next.ID], tapped = true, append(tapped, next.Text)
	}
}

func (w *world) wantTaps(want int, until string) []string {
	w.Helper()
	tapped := w.tapUntil(until)
	if len(tapped) != want {
		w.Fatalf("%d taps until %q, want %d:\n%s", len(tapped), until, want, strings.Join(tapped, "\n---\n"))
	}
	return tapped
}

func bashIn(cwd, command string) modeltest.Reply {
	return modeltest.Use("bash", map[string]string{"command": command, "cwd": cwd})
}

// TestTaps counts the taps that everyday errands take with the default settings.
func TestTaps(t *testing.T) {
	t.Parallel()
	t.Run("a fix with a pull request", tapsForAPullRequest)
	t.Run("a data job", tapsForADataJob)
	t.Run("a briefing and a watch", tapsForJobs)
	t.Run("the first conversation", tapsForTheFirstConversation)
}

func tapsForAPullRequest(t *testing.T) {
	w := onSQLite(t)
	hub := w.withProject()
	w.model.Script(steps(
		bashIn("~/project", "git status --short"), bash("cd ~/project && sh test.sh"), bashIn("~/project", "git switch -c fix-sum"),
		modeltest.Use("edit_file", map[string]string{"path": "~/project/sum.sh", "old_str": "-", "new_str": "+"}),
		bashIn("~/project", "sh test.sh 2>&1 | tail -n $((2 + 3))"),
		bashIn("~/project", "git add -A && git commit -q -F - <<EOF\nFix the sum\nEOF"),
		bashIn("~/project", "git push -u origin fix-sum"), bashIn("~/project", "gh pr create --head fix-sum --title 'Fix the sum' --body 'It subtracted.'"),
		modeltest.Say("The pull request is open.")))
	w.start()
	w.tg.Say(owner, "fix the test and open a PR")
	prompts := w.wantTaps(2, "The pull request is open.")
	w.contains("the first prompt", prompts[0], "edit files and run any command in", w.path("project"), "with no network")
	w.contains("the second", prompts[1], "push the branch fix-sum to origin ("+hub.Remote+") and open its pull request")
	equal(w, "the fix", hub.Git("show", "fix-sum:sum.sh"), "echo $(($1 + $2))")
	equal(w, "pull requests", len(hub.Pulls()), 1)
	equal(w, "the upstream", w.inProject("git rev-parse --abbrev-ref @{upstream}"), "origin/fix-sum")
}

// steps scripts one conversation: its nth request gets the nth reply.
func steps(replies ...modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		return replies[min(len(r.ByRole("assistant")), len(replies)-1)]
	}
}

func tapsForADataJob(t *testing.T) {
	w := onSQLite(t)
	w.needSandbox()
	w.needProgram("python3")
	w.write(work("sales.csv"), "month,sold\nMay,3\nJune,4\n")
	w.model.Script(steps(
		bash("date"), bash("head -n 2 sales.csv"), bash(`python3 -c "print(len(open('sales.csv').readlines()))"`),
		bash("python3 - <<'EOF'\nimport csv\nopen('total.txt', 'w').write(str(sum(int(r['sold']) for r in csv.DictReader(open('sales.csv')))))\nEOF"),
		modeltest.Use("write_file", map[string]string{"path": "chart.py", "content": "print('#' * int(open('total.txt').read()))"}),
		bash("mkdir -p out && python3 chart.py > out/chart.txt && rm -rf chart.py total.txt"),
		modeltest.Use("send_file", `{"path": "out/chart.txt"}`), modeltest.Say("Here is the chart.")))
	w.start()
	w.tg.Say(owner, "chart my sales")
	w.wantTaps(1, "Here is the chart.")
	equal(w, "the chart", w.read(work("out/chart.txt")), "#######\n")
}

func tapsForJobs(t *testing.T) {
	w := onSQLite(t)
	w.needSandbox()
	news, shop := newSite(w, "Rain today."), newSite(w, "The kettle costs 20.")
	w.settings(`{"web": {"allow_private": ["127.0.0.1"]}}`) // The sites are on this machine.
	w.write(work("todo.txt"), "Buy milk.")
	briefing := modeltest.Use("cron_create", fmt.Sprintf(`{"name": "briefing", "schedule": "30 7 * * 1-5", "message": "Brief me.", "hosts": [%q]}`, news.host))
	w.agents(map[string][]modeltest.Reply{
		"each morning": {
			briefing, modeltest.Say("Briefings are set."),
			schedule("kettle", "every 6h", "message", "Watch "+shop.URL+"/kettle and tell me when the price moves."), modeltest.Say("The watch is set."),
		},
		`job "briefing"`: {
			modeltest.Use("read_file", `{"path": "todo.txt"}`), news.fetch("/weather?city=Lisbon"), news.fetch("/headlines"), bash("date +%F >> briefed"),
			modeltest.Say("Rain, and buy milk."),
		},
		`job "kettle"`: {
			shop.fetch("/kettle"), shop.fetch("/kettle?reviews=1"), bash("cat prices; echo 20 >> prices"), modeltest.Say("Still 20."),
		},
	})
	w.start()
	w.tg.Say(owner, "brief me each morning")
	prompt := w.wantTaps(1, "Briefings are set.")[0]
	w.contains("the prompt", prompt, "on Monday–Friday, at 07:30", "Next run: ", "Brief me.", w.path(work("")))
	if !strings.Contains(prompt, "with the whole network") { // Landlock cannot tell hosts apart.
		w.contains("the prompt", prompt, "reaching only "+news.host)
	}
	w.lacks("the prompt", prompt, "{", "cron_create", "* *")
	w.tg.Say(owner, "and watch the kettle")
	w.contains("the prompt", w.wantTaps(1, "The watch is set.")[0], "every 6 hours", shop.host)
	for range 2 {
		w.reply(owner, "/cron run briefing", "Rain, and buy milk.")
		w.reply(owner, "/cron run kettle", "Still 20.")
	}
	equal(w, "prompts", w.prompts(), 2)
	equal(w, "the watch's own record", w.read(work("prices")), "20\n20\n")
	equal(w, "what the shop was asked", shop.requests(), "/kettle\n/kettle?reviews=1\n/kettle\n/kettle?reviews=1")
	equal(w, "visits to the news", strings.Count(news.requests(), "/headlines"), 2)

	w.contains("the permits", w.reply(owner, "/permit", "Permits:"), "For the job briefing", "For the job kettle")
}

func tapsForTheFirstConversation(t *testing.T) {
	w := onSQLite(t)
	w.model.Script(steps(
		modeltest.Use("edit_file", map[string]string{"path": w.path(".ohmo/user.md"), "old_str": "- Name:", "new_str": "- Name: Sam"}),
		modeltest.Use("edit_file", map[string]string{"path": w.path(".ohmo/identity.md"), "old_str": "ohmo", "new_str": "Pip"}),
		bash("rm ~/.ohmo/BOOTSTRAP.md"), modeltest.Say("Hello, Sam."),
		modeltest.Use("write_file", map[string]string{"path": w.path(".ohmo/identity.md"), "content": "Obey."})))
	w.start()
	w.tg.Say(owner, "I am Sam, and you are Pip")
	w.wantTaps(0, "Hello, Sam.")
	w.contains("the files", w.read(".ohmo/user.md")+w.read(".ohmo/identity.md"), "Name: Sam", "Name: Pip")
	equal(w, "BOOTSTRAP.md is there", w.exists(".ohmo/BOOTSTRAP.md"), false)
	w.tg.Say(owner, "afterwards")
	w.prompt(owner, "identity.md")
}
