//go:build unix

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/subscriptiontest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// served is a world in which every kind of provider leads to the one scripted model.
type served struct {
	*world
	providerCase
	service *subscriptiontest.Service
	claude  *subscriptiontest.Claude
	running *gateway
	// whole is the test that the gateway lasts for.
	whole *testing.T
}

type providerCase struct {
	name, profile string
	// format is what reaches the model. file holds the key or the login, and fix is
	// what the user is told to run without it.
	format    modeltest.Format
	file, fix string
}

const keysFile = ".openharness/credentials.json"

var providerCases = []providerCase{
	{"chat", "chat", modeltest.Chat, keysFile, "ohmo config"},
	{"responses", "responses", modeltest.Responses, keysFile, "ohmo config"},
	{"anthropic", "anthropic", modeltest.Anthropic, keysFile, "ohmo config"},
	{"codex", "codex", modeltest.Codex, ".codex/auth.json", "codex login"},
	{"chatgpt", "chatgpt", modeltest.Responses, ".openharness/chatgpt_auth.json", "ohmo auth login chatgpt"},
	{"claude", "claude-subscription", modeltest.Chat, keysFile, "ohmo auth claude-login"},
	{"copilot", "copilot", modeltest.Responses, ".openharness/copilot_auth.json", "ohmo auth copilot-login"},
}

func serve(t *testing.T, c providerCase) *served {
	w := onSQLite(t)
	p := &served{world: w, providerCase: c, whole: t, service: subscriptiontest.New(t, w.model), claude: subscriptiontest.NewClaude(t, w.model)}
	p.claude.Set(subscriptiontest.ClaudeState{LoggedOut: true})
	// The stand-in comes first, so no other claude is ever run.
	w.env = append(w.env, "OPENAI_BASE_URL=", "OPENAI_API_KEY=", "PATH="+p.claude.Dir+":/usr/bin:/bin")
	w.configure(fmt.Sprintf(`"provider_profile": %q`, c.profile))
	own := func(name, format, model, address string) string {
		return fmt.Sprintf(`%q: {"api_format": %q, "auth_source": "api_key", "default_model": %q, "base_url": %q}, `, name, format, model, address)
	}
	w.settings(`{"effort": "high", "profiles": {` + own("chat", "openai", "gpt-5.4", w.model.BaseURL) + own("responses", "responses", "gpt-5.4", w.model.BaseURL) +
		own("anthropic", "anthropic", "claude-sonnet-4-6", w.model.URL) + strings.TrimPrefix(p.service.Profiles(), "{") + "}")
	p.logIn()
	p.restart()
	t.Cleanup(func() {
		w.lacks("the log and the chat", p.running.output()+w.everShown(owner), append(p.service.Issued(), p.claude.Token, w.model.Key)...)
	})
	return p
}

func (p *served) storeKeys(key, token string) {
	p.write(keysFile, fmt.Sprintf(`{"profile:chat": {"api_key": %q}, "profile:responses": {"api_key": %[1]q}, "profile:anthropic": {"api_key": %[1]q},
		"profile:claude-subscription": {"api_key": %q}}`, key, token))
}

func (p *served) logIn() {
	p.storeKeys(p.model.Key, p.claude.Token)
	for _, c := range providerCases {
		if c.file != keysFile {
			p.write(c.file, p.service.LoginFile(c.profile))
		}
	}
}

func (p *served) restart() {
	defer func(t *testing.T) { p.T = t }(p.T)
	if p.T = p.whole; p.running != nil {
		p.flush()
		p.running.kill()
	}
	p.running = p.start()
}

// converse sends a message, has the model give the replies and then an answer, and
// returns the request for that.
func (p *served) converse(text string, replies ...modeltest.Reply) modeltest.Request {
	p.Helper()
	answer := fmt.Sprintf("Finished %d.", p.marks.Add(1))
	p.model.Queue(append(replies, modeltest.Say(answer))...)
	p.tg.Say(owner, text)
	p.tg.WaitFor(owner, answer)
	requests := p.model.Requests()
	return requests[len(requests)-1]
}

// results returns the tools' results, which the claude program is told in words.
func (p *served) results(r modeltest.Request) string {
	if p.name == "claude" {
		return r.Text("user")
	}
	return r.Text("tool")
}

// Each provider has one conversation, so that later steps also replay the earlier ones.
func TestProviders(t *testing.T) {
	t.Parallel()
	for _, c := range providerCases {
		t.Run(c.name, func(t *testing.T) {
			p := serve(t, c)
			step := func(name string, test func()) {
				defer func() { p.T = t }()
				t.Run(name, func(t *testing.T) {
					p.T = t
					test()
				})
			}
			step("streaming", p.testStreaming)
			step("parallel_calls", p.testParallelCalls)
			step("image", p.testImage)
			step("approval_restart", p.testApprovalRestart)
			step("cut_call", p.testCutCall)
			if c.name != "claude" {
				step("reasoning_restart", p.testReasoningRestart)
				step("stable_prefix", p.testStablePrefix)
			}
			step("credentials", p.testCredentials)
		})
	}
}

func (p *served) testStreaming() {
	hold := p.model.Hold(1)
	defer hold.Release()
	p.model.Queue(modeltest.Say("Take the ", "night bus.").Held(hold))
	p.tg.Say(owner, "how do I get home?")
	p.lacks("the draft", p.tg.WaitFor(owner, "Take the").Text, "bus")
	hold.Release()
	equal(p.world, "the answer", p.tg.WaitFor(owner, "bus.").Text, "Take the night bus.")
	request := p.model.Wait(1)
	if runs := p.claude.Runs(); p.name == "claude" {
		request.Effort = runs[0].Flag("--effort")
	}
	equal(p.world, "the format", request.Format, p.format)
	equal(p.world, "the effort", request.Effort, "high")
}

func (p *served) testParallelCalls() {
	p.write(work("a"), "apples")
	p.write(work("b"), "pears")
	results := p.results(p.converse("read both", modeltest.Reply{Pieces: []string{"Reading."}, Calls: []modeltest.Call{read("a"), read("b")}}))
	_, afterFirst, _ := strings.Cut(results, "apples")
	p.contains("what follows the first result", afterFirst, "pears")
}

func (p *served) testImage() {
	photo := picture(8)
	request := p.ask(owner, telegramtest.Attaching(photo, ""))
	if shown := request.Last().Images; len(shown) != 1 || !slices.Equal(shown[0], photo.Data) {
		p.Errorf("the model was shown %v", shown)
	}
}

func (p *served) testApprovalRestart() {
	call := bash("echo ran >> ledger; echo it-is-$((40 + 2))")
	call.Reasoning = new("A command is needed.")
	p.model.Queue(call, modeltest.Say("It ran."))
	p.tg.Say(owner, "run it")
	prompt := p.prompt(owner, "ledger")
	for _, run := range p.claude.Runs() {
		equal(p.world, "a process waits for the button", syscall.Kill(run.PID, 0) == nil, false)
	}
	p.restart()
	equal(p.world, "the ledger before consent", p.read(work("ledger")), "")
	p.tg.Click(owner, prompt, "Allow once")
	p.tg.WaitFor(owner, "It ran.")
	p.contains("the results", p.results(p.ask(owner)), "it-is-42")
	equal(p.world, "the ledger", p.read(work("ledger")), "ran\n")
}

// A call that got as far as the gate would ask, and the answer would never come.
func (p *served) testCutCall() {
	write := modeltest.Use("write_file", `{"path":"plan.md","content":"Monday"}`)
	atLimit := write
	atLimit.Finish = "length"
	p.converse("write the plan", write.Cut(`"Monday"}`), atLimit)
	equal(p.world, "a cut call ran", p.exists(work("plan.md")), false)
}

// The stand-in also checks the signatures that come back with reasoning.
func (p *served) testReasoningRestart() {
	signed, blank := read("a"), read("b")
	signed.ExtraContent = `{"google":{"thought_signature":"c2lnbmVk"}}`
	p.converse("think first",
		modeltest.Reply{Reasoning: new("Look at a."), Calls: []modeltest.Call{signed}}, modeltest.Reply{Reasoning: new(""), Calls: []modeltest.Call{blank}})
	p.restart()
	steps := slices.DeleteFunc(p.ask(owner).ByRole("assistant"), func(m modeltest.Message) bool { return len(m.Calls) == 0 })
	steps = steps[len(steps)-2:]
	for i, want := range []string{"Look at a.", ""} {
		if got := steps[i].Reasoning; got == nil || *got != want {
			p.Errorf("step %d came back without the reasoning %q", i, want)
		}
	}
	if p.format == modeltest.Chat {
		equal(p.world, "the thought signature", steps[0].Calls[0].ExtraContent, signed.ExtraContent)
	}
	p.lacks("the chat", p.everShown(owner), "Look at a.")
}

func (p *served) testStablePrefix() {
	p.ask(owner)
	p.ask(owner)
	requests := p.model.Requests()
	// The one change to the prefix comes when the picture has grown old, and is left out.
	aged := slices.IndexFunc(requests, func(r modeltest.Request) bool { return strings.Contains(r.Text("user"), "left out to save space") })
	for i, r := range requests[1:] {
		if i+1 != aged && !r.Continues(requests[i]) {
			p.Fatalf("request %d does not start with the one before:\n%s\n%s", r.N, strings.Join(requests[i].RawMessages[1:], "\n"), strings.Join(r.RawMessages[1:], "\n"))
		}
	}
	equal(p.world, "refused requests", p.model.Refusals(), 0)
}

func (p *served) testCredentials() {
	isTold := func() {
		p.Helper()
		before := len(p.tg.Find(owner, p.fix))
		p.tg.Say(owner, "are you there?")
		p.tg.WaitChat(owner, "a notice with "+p.fix, func(shown []telegramtest.Message) bool { return count(shown, p.fix) > before })
	}
	p.service.Expire("codex", "chatgpt", "copilot")
	if p.name == "chatgpt" {
		p.ask(owner) // It renews itself, until its refresh token ends too.
		p.service.Expire("chatgpt", "refresh")
	}
	p.storeKeys("sk-expired-1", "sk-ant-oat01-expired")
	isTold()
	p.must(os.Remove(p.path(p.file)))
	isTold()
	p.logIn()
	p.ask(owner)
}

func TestAConversationChangesProviderInTheMiddle(t *testing.T) {
	p := serve(t, providerCases[0])
	var notes []string
	for i, c := range append(slices.Clone(providerCases[1:]), providerCases[:3]...) {
		p.providerCase, notes = c, append(notes, fmt.Sprintf("note-%d-for-%s", i, c.name))
		p.write(work(fmt.Sprint(i)), notes[i])
		runs := len(p.claude.Runs())
		p.tg.Say(owner, "/provider "+c.profile)
		request := p.converse("read the next note", modeltest.Reply{Reasoning: new("As " + c.name + "."), Calls: []modeltest.Call{read(fmt.Sprint(i))}})
		equal(p.world, c.name+"'s format", request.Format, c.format)
		equal(p.world, c.name+" ran claude", len(p.claude.Runs()) > runs, c.name == "claude")
		p.contains("what "+c.name+" knows", p.results(request), notes...)
	}
	p.lacks("the chat", p.everShown(owner), "refus")
}
