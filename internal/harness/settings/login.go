package settings

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

func (p profile) login() Login {
	switch {
	case p.AuthSource == "codex_subscription":
		return CodexLogin
	case p.AuthSource == "chatgpt_subscription":
		return ChatGPTLogin
	case p.AuthSource == "claude_subscription":
		return ClaudeLogin
	case p.AuthSource == "copilot_oauth", p.APIFormat == CopilotFormat:
		return CopilotLogin
	}
	return ""
}

// LoginFile returns where a subscription's tokens are kept. The files of Codex
// and Claude belong to those programs: ours never writes either, nor reads Claude's.
func (s *Settings) LoginFile(l Login) string {
	home, _ := os.UserHomeDir() // Without one, no such file is found.
	switch l {
	case CodexLogin:
		return filepath.Join(cmp.Or(env("CODEX_HOME"), filepath.Join(home, ".codex")), "auth.json")
	case ClaudeLogin:
		return filepath.Join(cmp.Or(env("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), ".credentials.json")
	}
	return filepath.Join(s.store.Dir, string(l)+"_auth.json")
}

// Ready reports whether the endpoint has a key, or a login as far as can be seen
// without using it.
func (e Endpoint) Ready() bool {
	if e.Login == "" || e.APIKey != "" && e.Login != ClaudeLogin {
		return e.APIKey != ""
	}
	_, err := os.Stat(e.LoginFile)
	if e.Login == ClaudeLogin && (err == nil || e.APIKey != "") {
		_, err = exec.LookPath("claude")
	}
	return err == nil
}

// loginVariables name the variables that may hold a subscription's token.
var loginVariables = map[Login]string{ClaudeLogin: "CLAUDE_CODE_OAUTH_TOKEN", CopilotLogin: "COPILOT_GITHUB_TOKEN"}
