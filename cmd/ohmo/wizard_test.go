//go:build unix

package main

import (
	"strings"
	"testing"
)

func (term *terminal) acceptTheRest() {
	term.t.Helper()
	term.answer("Show replies", enter)
	term.answer("Show which tools", enter)
}

func TestTheWizardChecksEachSecretAndSavesAWorkingSetUp(t *testing.T) {
	m := newMachine(t)
	term := m.onTerminal("init")
	term.answer("Which model service?", enter)
	term.answer("Which model?", clearLine+"small"+enter)
	term.answer("API key", "sk-wrong"+enter)
	term.answer("What now?", enter)
	term.answer("Which model service?", enter)
	term.answer("Which model?", enter)
	term.answer("API key", m.model.Key+enter)
	term.answer("Telegram bot token", wrongToken+enter)
	term.answer("What now?", enter)
	term.answer("Telegram bot token", m.telegram.Token+enter)
	term.answer("Who may write", "1001, @sam"+enter)
	term.answer("Show replies", "n")
	term.answer("Show which tools", enter)
	term.finish(0, "token was rejected", "The bot is @ohmo_bot", "ohmo gateway start")

	m.expect("doctor", 0, "small, from the profile openai-compatible, with the key in credentials.json", "telegram:1001", "No problems found.")
	m.expect("config get send_progress", 0, "false")
}

func TestTheWizardKeepsWhatThereIsAndRestartsTheGateway(t *testing.T) {
	m := newMachine(t)
	m.setenv("OPENAI_API_KEY="+m.model.Key, "CHAT_TOKEN="+m.telegram.Token, "ME=1001")
	m.write(".ohmo/gateway.json", `{"channel_configs": {"telegram": {"token": "${CHAT_TOKEN}", "allow_from": ["${ME}"]}}}`)
	m.expect("gateway start", 0)
	before := m.status().PID

	term := m.onTerminal("config")
	term.answer("Which model service?", enter)
	term.answer("Which model?", enter)
	term.answer("keep the one in OPENAI_API_KEY", enter)
	term.answer("keep the saved one", enter)
	term.answer("Who may write", ", 1002"+enter)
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
	term.answer("Which model?", "small"+enter)
	term.answer("API key", m.model.Key+enter)
	term.answer("Telegram bot token", wrongToken+enter)
	term.answer("What now?", down+down+enter)
	term.acceptTheRest()
	term.finish(0, "Saved.")
	m.expect("doctor", 0, "- model: ok (small, from the profile 127.0.0.1-", "telegram: PROBLEM: it is not set up")
}

func TestACancelledWizardSavesNothing(t *testing.T) {
	m := newMachine(t)
	term := m.onTerminal("config")
	term.answer("Which model service?", enter)
	term.answer("Which model?", enter)
	term.answer("API key", m.model.Key+enter)
	term.answer("Telegram bot token", interrupt)
	term.finish(1, "nothing was saved")
	if got := m.read(".openharness/credentials.json"); got != "" {
		t.Errorf("credentials.json holds %s", got)
	}
}
