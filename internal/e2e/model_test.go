//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// Each test ends with one more message: the stand-in refuses a damaged history.

func read(path string) modeltest.Call {
	return modeltest.Calling("read_file", map[string]string{"path": path})
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	w := onSQLite(t)
	w.write(work("a"), "apples")
	w.write(work("b"), "pears")
	a, b := read("a"), read("b")
	a.Index, b.Index = new(0), new(0)
	w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{a, b}}, modeltest.Say("Read both."))
	w.start()
	w.tg.Say(owner, "read them")
	w.tg.WaitFor(owner, "Read both.")
	results := w.ask(owner).ByRole("tool")
	equal(w, "results", len(results), 2)
	w.contains("the first", results[0].Text, "apples")
	w.contains("the second", results[1].Text, "pears")
}

func TestAReusedCallIDNeitherMixesResultsNorInheritsConsent(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		for i := range 3 {
			call := bashCall(fmt.Sprint("printf output", i))
			call.ID = "run_0"
			w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{call}}, modeltest.Say(fmt.Sprint("Done ", i)))
			w.tg.Say(owner, "run it")
			w.tg.Click(owner, w.prompt(owner, fmt.Sprint("printf output", i)), "Allow once")
			w.tg.WaitFor(owner, fmt.Sprint("Done ", i))
		}
		results := w.ask(owner).ByRole("tool")
		equal(w, "results", len(results), 3)
		for i, result := range results {
			w.contains("a result", result.Text, fmt.Sprint("output", i))
		}
	})
}

func TestAKillAmongThreeCallsLeavesEachWithAResult(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{
			bashCall("echo 1 >> ledger"), bashCall("echo 2 >> ledger; " + notePID("pid") + "; sleep 300"), bashCall("echo 3 >> ledger"),
		}}, modeltest.Say("Went on."))
		g := w.start()
		w.tg.Say(owner, "three things")
		w.waitFile(work("pid"))
		g.kill()
		w.waitGone(work("pid"))
		w.start()
		w.tg.WaitFor(owner, "Went on.")
		equal(w, "the ledger", w.read(work("ledger")), "1\n2\n3\n")
		w.contains("the second result", w.ask(owner).ByRole("tool")[1].Text, "Outcome unknown")
	})
}

func TestEmptyRepliesEndInANoticeOfWhatRan(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.model.Queue(modeltest.Use("write_file", `{"path": "plan.md", "content": "Monday"}`))
	w.model.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{} })
	w.start()
	w.tg.Say(owner, "write the plan")
	w.contains("the notice", w.tg.WaitFor(owner, "empty reply").Text, "plan.md")
	next := w.ask(owner)
	equal(w, "requests", next.N, 6)
	equal(w, "times the tool ran", len(next.ByRole("tool")), 1)
}

func TestACutStreamRunsNothingAndIsRetriedOrMarked(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	cutByLimit := modeltest.Use("write_file", `{"path": "plan.md", "content": "Mon"}`)
	cutByLimit.Finish = "length"
	w.model.Queue(
		modeltest.Use("write_file", `{"path":"plan.md","content":"Monday"}`).Cut(`"Mon`),
		cutByLimit,
		modeltest.Say("The plan is to leave on Monday.").Cut("is to"),
		modeltest.Reply{Pieces: []string{"We leave on"}, Finish: "length"})
	w.start()
	w.tg.Say(owner, "write the plan")
	w.contains("the answer", w.tg.WaitFor(owner, "cut off").Text, "We leave on")
	w.lacks("the history", w.ask(owner).Text("assistant"), "The plan is to")
	equal(w, "the cut call ran", w.exists(work("plan.md")), false)
}

func TestAProviderFailureIsOneSentenceWithTheFix(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(modeltest.RateLimit(1), modeltest.Fail(503, "", "overloaded"),
		modeltest.Fail(401, "invalid_api_key", "Incorrect API key provided: "+w.model.Key))
	w.start()
	w.tg.Say(owner, "hello")
	notice := w.tg.WaitFor(owner, "OPENAI_API_KEY").Text
	w.lacks("the notice", notice, "{", "\n", w.model.Key)
	equal(w, "requests", w.ask(owner).N, 4)
	w.waitRoute("/metrics", 200, `ohmo_model_errors_total{kind="rate_limited"} 1`)
}

func TestAMissingKeyStopsNothingAndIsPickedUpWhenAdded(t *testing.T) {
	w := onSQLite(t)
	w.env = append(w.env, "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	w.start()
	w.tg.Say(owner, "hello")
	w.tg.WaitFor(owner, "ohmo config")
	w.write(".openharness/credentials.json", fmt.Sprintf(`{"profile:lab": {"api_key": %q}}`, w.model.Key))
	w.settings(fmt.Sprintf(`{"active_profile": "lab", "profiles": {"lab": {"label": "Lab", "provider": "openai", "api_format": "openai",
		"auth_source": "openai_api_key", "default_model": "lab-model", "credential_slot": "lab", "base_url": %q}}}`, w.model.BaseURL))
	equal(w, "the model", w.ask(owner).Model, "lab-model")
}

func TestATimeoutEndsTheWholeProcessGroup(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.model.Queue(modeltest.Use("bash", `{"command": "sh -c '`+notePID("child")+`; sleep 900' & `+notePID("shell")+`; sleep 900", "timeout_seconds": 3}`))
	w.start()
	w.tg.Say(owner, "sleep")
	w.contains("the result", w.result(2), "time")
	w.waitGone(work("child"))
	w.waitGone(work("shell"))
}

func TestLargeAndInvalidOutputIsCutBetweenCharactersAndStored(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.write(work("faces"), "x"+strings.Repeat("😀", 10_000)+"y")
		w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{bashCall("cat faces"), bashCall(`printf 'a\377\000b'`)}},
			modeltest.Say("Seen \x00 it."))
		w.start()
		w.tg.Say(owner, "show \x00 me")
		w.tg.WaitFor(owner, "Seen")
		results := w.ask(owner).ByRole("tool")
		w.lacks("the cut output", results[0].Text, "\uFFFD")
		w.contains("the cut output", results[0].Text, "x😀", "😀\n[…", "…]\n😀", "😀y")
		saved := regexp.MustCompile(`is in (\S+)`).FindStringSubmatch(results[0].Text)[1]
		equal(w, "the saved output is whole", strings.TrimSpace(w.read(strings.TrimPrefix(saved, w.home))) == w.read(work("faces")), true)
		w.contains("the invalid output", results[1].Text, "a\uFFFD\uFFFDb")
	})
}

func TestRepeatsEndTheTurnWithTheReason(t *testing.T) {
	w := onSQLite(t)
	w.write(work("todo.md"), "nothing")
	w.model.Script(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Calls: []modeltest.Call{read("todo.md")}}
	})
	w.start()
	w.tg.Say(owner, "what is next?")
	w.tg.WaitFor(owner, "repeated the same read_file call")
	equal(w, "requests", w.ask(owner).N, 5)
}
