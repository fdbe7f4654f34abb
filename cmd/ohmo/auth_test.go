//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/subscriptiontest"
)

// subscribed is a machine whose subscriptions lead to stand-ins, and whose PATH
// has no other claude.
type subscribed struct {
	*machine
	service *subscriptiontest.Service
	claude  *subscriptiontest.Claude
}

func newSubscribed(t *testing.T) subscribed {
	m := newMachine(t)
	s := subscribed{m, subscriptiontest.New(t, m.model), subscriptiontest.NewClaude(t, m.model)}
	m.setenv("PATH=" + filepath.Dir(m.program) + ":" + s.claude.Dir)
	m.write(".openharness/settings.json", `{"profiles": `+s.service.Profiles()+`}`)
	return s
}

// feed is expect with a secret on standard input.
func (m *machine) feed(secret, line string, code int, texts ...string) {
	m.t.Helper()
	cmd := m.command(strings.Fields(line)...)
	cmd.Stdin = strings.NewReader(secret + "\r\n")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || strings.Contains(string(out), secret) {
		m.t.Fatalf("ohmo %s: %v, want exit code %d and no secret\n%s", line, err, code, out)
	}
	m.contains(string(out), texts...)
}

func TestAKeyIsCheckedStoredUsedAndRemoved(t *testing.T) {
	m := newSubscribed(t)
	m.write(".openharness/settings.json", fmt.Sprintf(`{"profiles": {"qwen": {"base_url": %q}}}`, m.model.BaseURL))
	m.write(".openharness/credentials.json", `{"dashscope": {"api_key": "sk-older"}, "groq": {"api_key": "gsk-other"}}`)
	m.write(".ohmo/gateway.json", `{"provider_profile": "codex"}`)
	m.feed("sk-wrong", "auth login dashscope --stdin", 1, "not saved")
	m.feed(m.model.Key, "auth login dashscope --stdin", 0, "works", "ohmo auth switch qwen")
	m.expect("auth switch dashscope_api_key", 0, "now qwen")
	m.expect("config get provider_profile", 0, "qwen")
	m.expect("auth status", 0, "* qwen", "the key from credentials.json", "not set up")
	m.expect("auth logout", 0, "Logged out of qwen")
	if left := m.read(".openharness/credentials.json"); strings.Contains(left, `"sk-`) || !strings.Contains(left, "gsk-other") {
		t.Errorf("credentials.json holds %s", left)
	}
	m.expect("auth switch moonshot", 1, "ohmo auth login moonshot")
	m.expect("auth switch moonshoot", 1, `did you mean "moonshot"`)
	m.setenv("MOONSHOT_API_KEY=sk-moon-1").expect("auth logout moonshot", 0, "Nothing was removed", "MOONSHOT_API_KEY")
}

func TestWithoutATerminalALoginNamesItsFlags(t *testing.T) {
	m := newSubscribed(t)
	m.expect("auth login", 1, "chatgpt")
	m.expect("auth login groq", 1, "--stdin")
	m.expect("auth login groq --stdin", 1, "nothing was saved")
	m.expect("auth login chatgpt", 1, "--paste")
	m.expect("auth login chatgpt --paste", 1, "copy the whole address")
	m.expect("auth copilot-login", 1, "--client-id", "--stdin")
	m.expect("auth switch", 2)
}

func TestCodexAndClaudeKeepTheirOwnLogins(t *testing.T) {
	m := newSubscribed(t)
	m.expect("auth codex-login", 1, "`codex login`")
	theirs := m.service.LoginFile("codex")
	m.write(".codex/auth.json", theirs)
	m.expect("auth codex-login", 0, "works")
	m.expect("auth logout openai_codex", 0, "left alone")
	m.contains(m.read(".codex/auth.json"), theirs)

	m.expect("auth claude-login", 0, "works")
	m.claude.Set(subscriptiontest.ClaudeState{LoggedOut: true})
	m.expect("auth claude-login", 1, "`claude auth login`")
	m.feed(m.claude.Token, "auth claude-login --stdin", 0, "works")
	m.expect("auth switch claude", 0, "now claude-subscription")
	m.expect("auth claude-login", 0, "works")
	m.expect("auth logout", 0, "Logged out", "left alone")
	m.expect("auth claude-login", 1, "not logged in")
}

func TestCopilotTakesADeviceCodeOrAToken(t *testing.T) {
	m := newSubscribed(t)
	m.expect("auth copilot-login --client-id other", 1, "Enable Device Flow")
	m.expect("auth copilot-login --client-id x --github-domain a.test/b", 1, "not a GitHub domain")
	m.expect("auth copilot-login --github-domain company.ghe.com --client-id "+subscriptiontest.GitHubClientID, 0, "WDJB-MJHT", "works")
	m.feed("gho_wrong", "auth copilot-login --stdin", 1, "not saved")
	m.expect("auth status", 0, "logged in to company.ghe.com")
	m.expect("auth copilot-logout", 0, "Logged out")
	m.expect("auth switch copilot", 1, "ohmo auth copilot-login")
	m.feed(m.service.Token("copilot"), "auth login copilot --stdin", 0, "works")
}

func TestChatGPTTakesAPastedAddressWithoutATerminal(t *testing.T) {
	m := newSubscribed(t)
	cmd := m.command("auth", "login", "chatgpt", "--paste")
	in, _ := cmd.StdinPipe() // Both fail only after the start.
	out, _ := cmd.StdoutPipe()
	m.background(cmd)
	printed := bufio.NewReader(out)
	for line, err := "", error(nil); err == nil; {
		if line, err = printed.ReadString('\n'); strings.HasPrefix(line, "http") {
			fmt.Fprintln(in, m.service.Approve(line))
			break
		}
	}
	rest, _ := io.ReadAll(printed)
	m.contains(string(rest), "The profile chatgpt works.")
	m.expect("auth status", 0, "signed in as "+subscriptiontest.Email)
	m.expect("auth logout chatgpt", 0, "Logged out")
	if slices.ContainsFunc(m.service.Issued(), m.service.Works) {
		t.Error("a token outlived the logout")
	}
}

func TestTheWizardSignsInToASubscription(t *testing.T) {
	for name, comeBack := range map[string]func(*terminal, string){
		"pasted": func(term *terminal, address string) { term.answer("", address+enter) },
		"browser": func(term *terminal, address string) {
			res, err := loopback.Client().Get(address)
			if err != nil {
				term.t.Fatal(err)
			}
			res.Body.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newSubscribed(t)
			m.write(".ohmo/gateway.json", `{"provider_profile": "chatgpt"}`)
			term := m.onTerminal("config")
			term.answer("Which model service?", enter)
			term.answer("The address", "")
			comeBack(term, m.service.Approve(term.screen()))
			term.answer("Which model?", enter)
			term.answer("Which chat app?", enter)
			term.answer("Telegram bot token", wrongToken+enter)
			term.answer("What now?", down+down+enter)
			term.acceptTheRest()
			term.finish(0, "The profile chatgpt is accepted.", "Saved.")
			m.expect("auth status", 0, "* chatgpt", "signed in as")
		})
	}
}
