//go:build unix

package main

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
)

func (term *terminal) acceptTheRest() {
	term.t.Helper()
	term.answer("Another chat app?", enter)
	term.answer("Show replies", enter)
	term.answer("Show which tools", enter)
	term.answer("Connect your mail", enter)
}

func (term *terminal) ownerCode() string {
	term.t.Helper()
	term.answer("Go on without", "")
	return regexp.MustCompile(`in a private chat: (\w+)`).FindStringSubmatch(term.screen())[1]
}

func TestTheWizardChecksEachSecretAndSavesAWorkingSetUp(t *testing.T) {
	m := newMachine(t)
	term := m.onTerminal("init")
	term.answer("Which model service?", enter)
	term.answer("API key", "sk-wrong"+enter)
	term.answer("The model's name", clearLine+"small"+enter)
	term.answer("What now?", enter)
	term.answer("Which model service?", enter)
	term.answer("API key", m.model.Key+enter)
	term.answer("Which model?", enter)
	term.answer("Which chat app?", enter)
	term.answer("Telegram bot token", wrongToken+enter)
	term.answer("What now?", enter)
	term.answer("Telegram bot token", m.telegram.Token+enter)
	code := term.ownerCode()
	m.telegram.Say(3003, "not the code")
	m.telegram.Say(1001, code)
	term.answer("Who may write", "2002, @sam"+enter)
	term.answer("When a stranger writes", "y")
	term.answer("Another chat app?", enter)
	term.answer("Show replies", "n")
	term.answer("Show which tools", enter)
	term.answer("Connect your mail", enter)
	term.finish(0, "token was rejected", "The bot is @ohmo_bot", "ohmo gateway start")

	m.expect("doctor", 0, "small, from the profile openai-compatible, with the key in credentials.json", "telegram:1001", "No problems found.")
	m.expect("config get send_progress", 0, "false")
	m.expect("config get channel_configs.telegram.dm_policy", 0, "pairing")
}

func TestTheWizardKeepsWhatThereIsAndRestartsTheGateway(t *testing.T) {
	m := newMachine(t)
	m.setenv("OPENAI_API_KEY="+m.model.Key, "CHAT_TOKEN="+m.telegram.Token, "ME=1001")
	m.write(".ohmo/gateway.json", `{"channel_configs": {"telegram": {"token": "${CHAT_TOKEN}", "allow_from": ["${ME}"]}}}`)
	m.expect("gateway start", 0)
	before := m.status().PID

	term := m.onTerminal("config")
	term.answer("Which model service?", enter)
	term.answer("keep the one in OPENAI_API_KEY", enter)
	term.answer("Which model?", enter)
	term.answer("Which chat app?", enter)
	term.answer("keep the saved one", enter)
	term.answer("Who may write", ", 1002"+enter)
	term.answer("When a stranger writes", enter)
	term.acceptTheRest()
	term.answer("Restart the gateway now?", enter)
	term.finish(0, "The gateway is ready")

	if after := m.status(); !after.Ready || after.PID == before {
		t.Errorf("process %d became %+v", before, after)
	}
	m.contains(m.read(".ohmo/gateway.json"), "${CHAT_TOKEN}", `["${ME}", "1002"]`)
	m.noSecretIn(m.read(".ohmo/gateway.json") + m.read(".openharness/settings.json") + m.read(".openharness/credentials.json"))
}

func TestTheWizardAddsAnotherService(t *testing.T) {
	m := newMachine(t)
	term := m.onTerminal("config")
	term.answer("Which model service?", end+up+enter)
	term.answer("Its address", strings.TrimSuffix(m.model.BaseURL, "v1")+enter)
	term.answer("Which API", enter)
	term.answer("API key", m.model.Key+enter)
	term.answer("Which model?", down+enter)
	term.answer("Which chat app?", enter)
	term.answer("Telegram bot token", wrongToken+enter)
	term.answer("What now?", down+down+enter)
	term.acceptTheRest()
	term.finish(0, "Saved.")
	m.expect("doctor", 0, "- model: ok (gpt-6.2-sol, from the profile 127.0.0.1-", "chat apps: note: none is set up")
}

func TestACancelledWizardSavesNothing(t *testing.T) {
	m := newMachine(t)
	term := m.onTerminal("config")
	term.answer("Which model service?", enter)
	term.answer("API key", m.model.Key+enter)
	term.answer("Which model?", enter)
	term.answer("Which chat app?", enter)
	term.answer("Telegram bot token", interrupt)
	term.finish(1, "nothing was saved")
	if got := m.read(".openharness/credentials.json"); got != "" {
		t.Errorf("credentials.json holds %s", got)
	}
}

func TestTheWizardSetsUpEachOtherChatApp(t *testing.T) {
	for i, app := range []struct {
		platform func(testing.TB) chattest.Platform
		// prints is part of the instructions. The questions are answered from the variables, in order.
		prints               string
		questions, variables []string
	}{
		{slacktest.Platform, "app_mentions:read", []string{"Slack bot token", "Slack app token"}, []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"}},
		{discordtest.Platform, "oauth2/authorize", []string{"Discord bot token"}, []string{"DISCORD_BOT_TOKEN"}},
		{feishutest.Platform, "im:message", []string{"App ID", "App Secret"}, []string{"FEISHU_APP_ID", "FEISHU_APP_SECRET"}},
	} {
		t.Run(app.variables[0], func(t *testing.T) {
			m, p, values := newMachine(t), app.platform(t), map[string]string{}
			for _, pair := range p.Environ() {
				name, value, _ := strings.Cut(pair, "=")
				if values[name] = value; !slices.Contains(app.variables, name) {
					m.setenv(pair)
				}
			}
			term := m.setenv("OPENAI_API_KEY=" + m.model.Key).onTerminal("config")
			term.answer("Which model service?", end+enter)
			term.answer("Which chat app?", strings.Repeat(down, i+1)+enter)
			if p.Name() == "feishu" {
				// The questions serve where the QR code is refused.
				p.(*feishutest.Server).Refuse("register", http.StatusForbidden)
				term.answer("scanning a QR code?", enter)
				term.answer("create the bot by hand", "")
			}
			for n, question := range app.questions {
				term.answer(question, values[app.variables[n]]+enter)
			}
			code := term.ownerCode()
			p.WaitListening()
			p.Say(chattest.Post{User: 1001, In: p.Private(1001), Text: code})
			term.answer("Who may write", enter)
			term.answer("When a stranger writes", enter)
			term.acceptTheRest()
			term.finish(0, app.prints, "is the owner")
			m.expect("doctor", 0, "- "+p.Name()+": ok", p.Name()+":"+p.UserID(1001), "No problems found.")
		})
	}
}

func TestTheWizardCreatesABotByQRCode(t *testing.T) {
	m, feishu := newMachine(t), feishutest.New(t)
	term := m.setenv("OPENAI_API_KEY="+m.model.Key, "FEISHU_API_BASE_URL="+feishu.URL).onTerminal("config")
	term.answer("Which model service?", end+enter)
	term.answer("Which chat app?", strings.Repeat(down, 3)+enter)
	term.answer("scanning a QR code?", enter)
	term.answer("Set it up by hand", "")
	feishu.Refuse("bot", http.StatusBadGateway)
	if err := feishu.Scan(regexp.MustCompile(`http\S+addons=\S+`).FindString(term.screen()), "feishu"); err != nil {
		t.Fatal(err)
	}
	// A check that fails does not lose the new keys.
	term.answer("What now?", enter)
	term.answer("App ID", enter)
	term.answer("App Secret", enter)
	code := term.ownerCode()
	feishu.WaitListening()
	feishu.Say(chattest.Post{User: 1001, In: feishu.Private(1001), Text: code})
	term.answer("Who may write", enter)
	term.answer("When a stranger writes", enter)
	term.acceptTheRest()
	term.finish(0, "█▀▀▀▀▀█", "The bot is created", "is the owner")
	if strings.Contains(term.screen(), feishutest.AppSecret) {
		t.Error("the secret was shown")
	}
	m.expect("doctor", 0, "- feishu: ok", "feishu:ou_1001", "No problems found.")
	feishu.SpendQuota()
	m.expect("doctor", 0, "feishu: PROBLEM", "spent this month's API calls")
}

func TestTheWizardOffersAStoredKeyOnlyInItsRegion(t *testing.T) {
	m := newMachine(t)
	m.write(".ohmo/gateway.json", `{"provider_profile": "moonshot"}`)
	m.write(".openharness/credentials.json", `{"profile:moonshot": {"api_key": "sk-moon-12345"}}`)
	for region, help := range map[string]string{enter: "keep the one in", down + enter: "may need none"} {
		term := m.onTerminal("config")
		term.answer("Which model service?", enter)
		term.answer("Which region", region)
		term.answer(help, interrupt)
		term.finish(1, "nothing was saved")
	}
}
