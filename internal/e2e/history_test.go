//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestCompactRewindResumeAndExport(t *testing.T) {
	onBoth(t, func(w *world) {
		g := w.configure(`"memory": {"extract": false}`).start()
		w.reply(owner, "/compact", "nothing to summarise")
		w.reply(owner, "/new", "Started a new")
		w.ask(owner)
		w.model.Queue(modeltest.Say("They own a blue tin."))
		w.reply(owner, "/compact the tin", "Summarised")
		w.contains("the summary's request", w.model.Wait(2).Last().Text, "question 1.", "the tin")
		w.ask(owner)
		w.ask(owner)
		w.reply(owner, "/rewind", "Turns forgotten: 1.")
		w.contains("the summary", w.reply(owner, "/summary", "blue tin"), "question 2.")
		w.reply(owner, "/context", "I make room at")
		w.tg.Say(owner, "/export")
		file := w.tg.WaitMessage(owner, "the export", func(m telegramtest.Message) bool { return m.File != nil }).File
		for _, text := range []string{"\nquestion 1.", "blue tin", "\nquestion 2.", "answer 3."} {
			equal(w, "times the export has "+text, strings.Count(string(file.Data), text), 1)
		}
		w.reply(owner, "/new", "Started a new")
		equal(w, "messages in a new conversation", len(w.ask(owner).Messages), 2)
		g.stop()
		w.start()
		w.contains("the list", w.reply(owner, "/resume", "Go back"), "2: question 1.")
		w.reply(member, "/resume 2", "no earlier conversation")
		w.reply(owner, "/resume 2", "We are back")
		resumed := w.ask(owner)
		w.contains("the request", resumed.Text("user"), "blue tin", "question 2.")
		equal(w, "the answers", resumed.Text("assistant"), "answer 2.")
		w.reply(owner, "/rewind 9", "Turns forgotten: 2.")
		w.contains("the usage", w.reply(owner, "/usage", "This month"), "(summary)")
	})
}

// profile is a member of "profiles" for a stand-in, whose key goes in a variable.
func (w *world) profile(name string, m *modeltest.Server) string {
	w.env = append(w.env, strings.ToUpper(name)+"_API_KEY="+m.Key)
	return fmt.Sprintf(`%q: {"base_url": %q, "default_model": "%[1]s-model", "auth_source": "%[1]s_api_key"}`, name, m.BaseURL)
}

func TestTheOwnerChoosesTheirModelInChat(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"profiles": {` + w.profile("lab", w.model) + `}}`)
	g := w.start()
	w.contains("the choices", w.reply(owner, "/provider", "Add one of these"), "lab")
	w.reply(owner, "/provider labb", `did you mean "lab"`)
	w.reply(owner, "/provider lab", "lab-model")
	w.reply(owner, "/model large", "large")
	w.reply(owner, "/effort huge", "The levels are")
	w.reply(owner, "/effort HIGH", "Effort: high")
	w.reply(member, "/model large", "Only the owner")
	g.stop()
	w.start()
	request := w.ask(owner)
	equal(w, "the owner's model and effort", request.Model+" "+request.Effort, "large high")
	equal(w, "the member's model", w.ask(member).Model, "gpt-6.2-sol")
	w.reply(owner, "/provider default", "Effort: high")
	equal(w, "the model again", w.ask(owner).Model, "gpt-6.2-sol")
}

func TestAFallbackTakesOverWithOneNotice(t *testing.T) {
	w := onSQLite(t)
	spare := modeltest.New(t)
	w.settings(`{"fallback_profiles": ["spare"], "profiles": {` + w.profile("spare", spare) + `}}`)
	w.model.Script(func(modeltest.Request) modeltest.Reply {
		return modeltest.Fail(429, "insufficient_quota", "No credit.")
	})
	spare.Queue(modeltest.Say("First."), modeltest.Say("Second."))
	w.start()
	w.reply(owner, "one", "First.")
	w.reply(owner, "two", "Second.")
	w.shownOnce("I am using spare: spare-model")
}

func TestASubscriptionServesOnlyTheOwner(t *testing.T) {
	w := onSQLite(t)
	w.configure(`"provider_profile": "codex"`)
	g := w.start()
	w.reply(member, "hello", "serves only them")
	w.settings(`{"fallback_profiles": ["openai-compatible"]}`)
	w.ask(member)
	g.stop()
	w.configure(`"provider_profile": "codex", "share_subscription": true`).start()
	w.reply(member, "/model", "from the profile codex")
}

func TestFlagsMakeAProfileOnTheSpot(t *testing.T) {
	w := onSQLite(t)
	w.env = append(w.env, "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	w.Cleanup(func() { w.ohmo("gateway", "stop") })
	out, ok := w.ohmo("gateway", "start", "--api-format", "responses", "--base-url", w.model.BaseURL, "--api-key", w.model.Key, "--model", "spot")
	if !ok {
		w.Fatal(out)
	}
	request := w.ask(owner)
	equal(w, "the model", request.Model, "spot")
	w.contains("the request", request.Body, `"input"`)
}
