//go:build unix

package main

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// A container gets each line of .env, the empty ones too.
func TestTheExampleVariablesAreAllThatAGatewayNeeds(t *testing.T) {
	m := newMachine(t)
	example, err := envfile.Read("../../.env.example")
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"TELEGRAM_BOT_TOKEN": m.telegram.Token, "TELEGRAM_ALLOW_FROM": "1001, 1002", "OHMO_DM_POLICY": "pairing", "OHMO_TIMEZONE": "Asia/Kathmandu",
		"OPENAI_API_KEY": m.model.Key, "OPENAI_BASE_URL": m.model.BaseURL, "OPENHARNESS_MODEL": "chosen-model",
	} {
		if _, listed := example[name]; !listed {
			t.Errorf("the example lacks %s", name)
		}
		example[name] = value
	}
	for name, value := range example {
		m.setenv(name + "=" + value)
	}
	m.expect("gateway start", 0, "The gateway is ready")
	m.model.Queue(modeltest.Say("Hello, member."))
	m.telegram.Say(1002, "Hello.")
	m.telegram.WaitFor(1002, "Hello, member.")
	m.contains(m.model.Wait(1).Last().Text, "+0545")
	m.contains(m.read(".ohmo/logs/gateway.log"), "chosen-model")
	m.telegram.Say(1003, "Let me in.")
	m.telegram.WaitFor(1003, "I have asked my owner")
}

// The image sets these two variables.
func TestInAContainerTheRecordIsItsOwnAndARestartKeepsTheProcess(t *testing.T) {
	m := newMachine(t).owned()
	m.setenv("OHMO_SUPERVISED=1", "OHMO_RUN_DIR="+m.path("run"))
	gateway := m.command("gateway", "run")
	m.background(gateway)
	m.eventually("the gateway", func() bool { return m.status().Ready })
	before := m.read("run/run.json")
	m.expect("gateway restart", 0, "has restarted")
	if after := m.status(); after.PID != gateway.Process.Pid || m.read("run/run.json") == before || m.read(".ohmo/run.json") != "" {
		t.Errorf("process %d became %+v", gateway.Process.Pid, after)
	}
	m.model.Queue(modeltest.Use("read_file", `{"path": "~/run/run.json"}`), modeltest.Say("Tried."))
	m.telegram.Say(owner, "Read your token.")
	m.telegram.WaitFor(owner, "Tried.")
	m.contains(m.model.Wait(2).Last().Text, "closed")
	m.setenv("OHMO_RUN_DIR="+m.path("another")).expect("gateway health", 1, "no gateway is running")
}
