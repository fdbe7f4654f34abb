//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const owner = 1001

// owned has its secrets in the environment alone, and runs commands without asking.
func (m *machine) owned() *machine {
	m.write(".ohmo/gateway.json", fmt.Sprintf(`{"owner": ["telegram:%d"], "permission_mode": "full_auto"}`, owner))
	return m.withKeys()
}

func TestStartStatusRestartStop(t *testing.T) {
	m := newMachine(t).withKeys()
	m.expect("gateway stop", 0, "No gateway is running.")
	m.expect("gateway status", 0, `"running": false`, `"pid": null`, `"active_sessions": 0`,
		`"provider_profile": "openai-compatible"`, `"telegram"`, `"last_error": null`)

	said := m.expect("gateway start", 0, "The gateway is ready")
	first := m.status()
	if !first.Ready || first.OwnerCode == "" || !strings.Contains(said, first.OwnerCode) {
		t.Fatalf("status %+v after:\n%s", first, said)
	}
	m.expect("gateway start", 1, "already running")
	m.expect("gateway run", 1, "another gateway")
	m.expect("doctor", 0, "- gateway: ok", "send the code "+first.OwnerCode)

	m.expect("gateway restart", 0, "has stopped", "The gateway is ready")
	if second := m.status(); !second.Ready || second.PID == first.PID {
		t.Errorf("process %d became %+v", first.PID, second)
	}
	m.expect("gateway stop", 0, "has stopped")
	if m.status().Running {
		t.Error("it still runs")
	}
	m.noSecretIn(m.read(".ohmo/logs/gateway.log"))
	if info, err := os.Stat(m.path(".ohmo/logs/gateway.log")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the log: %v, %v", info, err)
	}
}

func TestStartGivesTheReasonForAFailure(t *testing.T) {
	m := newMachine(t).withKeys()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	m.setenv("OHMO_HTTP_LISTEN="+taken.Addr().String()).expect("gateway start", 1, "could not start", taken.Addr().String())
	m.write(".ohmo/gateway.json", `{"busy_mode": 3}`)
	m.expect("gateway start", 1, "gateway.json:1: busy_mode")
	m.contains(m.status().LastError, "gateway.json:1: busy_mode")
}

func TestARejectedTokenIsNamedAndTheGatewayLeftRunning(t *testing.T) {
	m := newMachine(t).withKeys().setenv("TELEGRAM_BOT_TOKEN=" + wrongToken)
	m.expect("gateway start", 1, "telegram is failing", "rejected", "left running")
	m.expect("gateway status", 0, `"running": true`, "rejected")
	m.expect("doctor", 0, "telegram: PROBLEM: the token was rejected", "gateway: PROBLEM")
}

func TestStopLeavesAProcessThatOnlyHasTheRecordedID(t *testing.T) {
	m := newMachine(t)
	bystander := exec.Command("sleep", "600")
	m.background(bystander)
	address := strings.TrimPrefix(m.telegram.URL, "http://")
	m.write(".ohmo/run.json", fmt.Sprintf(`{"pid": %d, "address": %q, "token": "old"}`, bystander.Process.Pid, address))
	m.expect("gateway stop", 0, "No gateway is running.")
	_ = bystander.Process.Kill()
	if err := bystander.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("the bystander ended with %v", err)
	}
}

func TestRestartKeepsAGatewayThatCouldNotComeBack(t *testing.T) {
	m := newMachine(t).withKeys()
	m.expect("gateway start", 0)
	before := m.status().PID
	m.setenv("TELEGRAM_BOT_TOKEN=").expect("gateway restart", 1, "this shell lacks")
	m.write(".ohmo/gateway.json", "{")
	m.expect("gateway restart", 1, "not valid JSON", "left running")
	if after := m.status(); !after.Ready || after.PID != before {
		t.Errorf("process %d became %+v", before, after)
	}
	m.expect("gateway stop", 0, "has stopped")
}

func TestTheAgentCanRestartItsOwnGateway(t *testing.T) {
	m := newMachine(t).owned()
	m.expect("config set sandbox_enabled false", 0)
	m.expect("gateway start", 0)
	before := m.read(".ohmo/run.json")
	m.model.Queue(modeltest.Use("bash", `{"command": "ohmo gateway restart"}`), modeltest.Say("Restarted."))
	m.telegram.Say(owner, "Restart yourself.")
	m.telegram.WaitFor(owner, "Restarted.")
	m.contains(m.model.Wait(2).Last().Text, "is restarting")
	m.eventually("the new gateway", func() bool { return m.read(".ohmo/run.json") != before && m.status().Ready })

	m.model.Queue(modeltest.Say("Still here."))
	m.telegram.Say(owner, "Are you there?")
	m.telegram.WaitFor(owner, "Still here.")
}

// busy starts a turn that waits on the model, which holds up a drain.
func (m *machine) busy() *modeltest.Hold {
	hold := m.model.Hold(0)
	m.model.Queue(modeltest.Say("Late.").Held(hold))
	m.telegram.Say(owner, "Take your time.")
	hold.Wait()
	return hold
}

func TestARestartOutlivesItsCaller(t *testing.T) {
	m := newMachine(t).owned()
	m.expect("gateway start", 0)
	before := m.status().PID
	hold := m.busy()
	caller := m.command("gateway", "restart")
	m.background(caller)
	m.eventually("the drain", func() bool { return !m.status().Ready })
	_ = syscall.Kill(-caller.Process.Pid, syscall.SIGKILL)
	hold.Release()
	m.eventually("the new gateway", func() bool { s := m.status(); return s.Ready && s.PID != before })
}

func TestOneSignalDrainsAndASecondEndsAtOnce(t *testing.T) {
	m := newMachine(t).owned()
	for signals, code := range []int{0, 1} {
		gateway := m.command("gateway", "run")
		m.background(gateway)
		m.eventually("the gateway", func() bool { return m.status().Ready })
		if signals > 0 {
			m.busy()
			_ = gateway.Process.Signal(syscall.SIGTERM)
			m.eventually("the drain", func() bool { return !m.status().Ready })
		}
		_ = gateway.Process.Signal(os.Interrupt)
		if err := gateway.Wait(); gateway.ProcessState.ExitCode() != code {
			t.Errorf("after %d signals it ended with %v", signals+1, err)
		}
	}
}

func TestCwdBeatsTheConfiguredFolder(t *testing.T) {
	m := newMachine(t).owned()
	m.write("project/only-here.txt", "")
	m.expect("gateway start --cwd project", 0)
	m.telegram.Say(owner, "/run ls")
	m.telegram.WaitFor(owner, "only-here.txt")
}
