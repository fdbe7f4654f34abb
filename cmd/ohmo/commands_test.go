//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestMisuseExitsWithTwo(t *testing.T) {
	m := newMachine(t)
	m.expect("--version", 0, "ohmo 0.")
	m.expect("gatway", 2, `did you mean "gateway"?`)
	m.expect("gateway startt", 2, `did you mean "start"?`)
	m.expect("config sett a b", 2, `did you mean "set"?`)
	m.expect("init --frob", 2, "ohmo init --help")
	m.expect("config set busy_mode", 2)
	m.expect("doctor --cwd nowhere", 1, "no folder nowhere")
}

func TestCompletionOffersKeys(t *testing.T) {
	m := newMachine(t)
	m.expect("completion bash", 0, "__start_ohmo")
	m.expect("__complete config set permission.d", 0, "permission.denied_tools\npermission.denied_commands\n")
}

func TestInitNeedsNoTerminalAndOverwritesNothing(t *testing.T) {
	m := newMachine(t)
	m.write("other/soul.md", "Mine.")
	m.expect("init", 0, "Created "+m.path(".ohmo/BOOTSTRAP.md"))
	m.expect("init --no-interactive --workspace other", 0, "Created "+m.path("other/user.md"))
	m.setenv("OHMO_WORKSPACE=~/other").expect("soul show", 0, "Mine.")
	m.expect("config", 1, "needs a terminal")
}

func TestSetFindsTheFileAndKeepsReferences(t *testing.T) {
	m := newMachine(t)
	m.setenv("CHAT_TOKEN=" + m.telegram.Token)
	m.write(".ohmo/gateway.json", "{\n  // mine\n  \"channel_configs\": {\"telegram\": {\"token\": \"${CHAT_TOKEN}\"}}\n}\n")
	m.expect("config set send_progress no", 0)
	m.expect("config set max_turns 5", 0)
	want := "{\n  // mine\n  \"channel_configs\": {\"telegram\": {\"token\": \"${CHAT_TOKEN}\"}},\n  \"send_progress\": false\n}\n"
	if got := m.read(".ohmo/gateway.json"); got != want {
		t.Errorf("gateway.json is:\n%s", got)
	}
	m.contains(m.read(".ohmo/settings.json"), `"max_turns": 5`)
	m.expect("config get max_turns", 0, "5\n")
	m.expect("config get channel_configs.telegram.token", 0, "${CHAT_TOKEN}\n")
}

func TestASecretIsReadFromInputAndMasked(t *testing.T) {
	m := newMachine(t)
	set := m.command("config", "set", "channel_configs.telegram.token", "-")
	set.Stdin = strings.NewReader(m.telegram.Token + "\n")
	if err := set.Run(); err != nil {
		t.Fatal(err)
	}
	m.contains(m.read(".ohmo/gateway.json"), `"`+m.telegram.Token+`"`)
	m.expect("config get channel_configs", 0, `"token": "[redacted]"`)
}

func TestSetRefusesMistakesAndBrokenFiles(t *testing.T) {
	m := newMachine(t)
	m.expect("config set busy_mod queue", 2, `did you mean "busy_mode"?`)
	m.expect("config get allow_from", 2, `did you mean "channel_configs.telegram.allow_from"?`)
	m.expect("config set profiles.lab.base_ulr x", 2, `did you mean "profiles.lab.base_url"?`)
	m.expect("config set busy_mode quue", 1, `did you mean "queue"?`)
	m.expect("config set provider_profile monshot", 0, `did you mean "moonshot"?`)
	const broken = "{\n\"log_level\": \"INFO\"\n\"language\": \"en\"}"
	m.write(".ohmo/gateway.json", broken)
	m.expect("config set busy_mode queue", 1, `gateway.json:3: not valid JSON after the key "log_level"`)
	if got := m.read(".ohmo/gateway.json"); got != broken {
		t.Errorf("gateway.json became:\n%s", got)
	}
}

func TestPersonaFilesAreSetAndEdited(t *testing.T) {
	m := newMachine(t)
	m.expect("user edit --set Mara", 0)
	m.write("my editor", "echo \"$1\" >> \"$2\"; echo closed\n")
	m.setenv("EDITOR=false", "VISUAL=sh '"+m.path("my editor")+"' potter").onTerminal("user", "edit").finish(0, "closed")
	m.expect("user show", 0, "Mara\npotter\n")
	m.expect("user edit", 0, "only shown", "Mara")
}
