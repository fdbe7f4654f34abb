package self

import (
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/docs"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func TestTheManualAnswersWhatPeopleAsk(t *testing.T) {
	for query, want := range map[string]string{
		"how do I add Slack?":                   "[slack:",
		"check my inbox every morning":          "[schedules:",
		"heartbeat.md":                          "[schedules:",
		"share a folder with my sister":         "[people:",
		"add an MCP server":                     "[mcp:",
		"connect Gmail":                         "[mail:",
		"transcribe voice notes":                "transcription",
		"use a local model with Ollama":         "[models:",
		"limit how much I spend a day":          "[costs:",
		"restore a backup":                      "[backups:",
		"make it forget something":              "[memory:",
		"open the web console from my phone":    "[console:",
		"take back the changes made to my file": "[undo:",
		"zzzqqq":                                "Nothing was found. The pages are: ",
	} {
		answer, err := manualArgs{Query: query}.consult(docs.Pages)
		if err != nil || !strings.Contains(answer, want) || len(answer) > answerBytes+1500 {
			found := slices.DeleteFunc(strings.Split(answer, "\n"), func(line string) bool { return !strings.HasSuffix(line, "]") })
			t.Errorf("%s: want %q in %d bytes of %q, %v", query, want, len(answer), found, err)
		}
	}
	if answer, _ := (manualArgs{Page: "docs/Slack.md"}).consult(docs.Pages); !strings.HasPrefix(answer, "[slack: Slack]") {
		t.Errorf("the page starts with %.80q", answer)
	}
}

func TestOnlyWhatIsNoSafetyRuleOrSecretIsProposed(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"heartbeat.every", "1h", "Now: (unset)\nNew: 1h"},
		{"prices.gpt-6.2.input", "2", "New: 2"},
		{"mcp_servers.notes", `{"command": "npx", "args": ["-y", "a b"], "env": {"NODE_OPTIONS": "-r x"}}`, "outside the sandbox and with all of your rights:\n" + `"NODE_OPTIONS=-r x" npx -y "a b"`},
		{"mcp_servers.notes", `{"url": "https://mcp.example.com/mcp"}`, "at this address:\nhttps://mcp.example.com/mcp"},
		{"mcp_servers.notes", "null", "New: null"},
		{"mcp_servers.notes", `{"url": "https://example.com/\u0024{HOME}"}`, "cannot take in"},
		{"mcp_servers.notes", `{"url": "https://example.com", "headers": {"X": "y"}}`, "mcp_auth"},
		{"mcp_servers.notes", `{"command": "x", "env": {"GH_TOKEN": "0123456789abcdef"}}`, "mcp_auth"},
		{"mcp_servers.notes", `{"args": []}`, `it needs a "command"`},
		{"mcp_servers._x", `{"command": "x"}`, "cannot name a server"},
		{"memory.learn", "false", "New: false"},
		{"model", "${OPENAI_API_KEY}", "cannot take in"},
	} {
		proposal, err := judge(lang.English, c.key, "(unset)", c.value)
		if err != nil {
			proposal = err.Error()
		}
		if !strings.Contains(proposal, c.want) {
			t.Errorf("%s = %s gives %q, want %q", c.key, c.value, proposal, c.want)
		}
	}
	for key := range strings.FieldsSeq(`owner permission_mode permission.mode Permission.Mode permission sandbox.enabled sandbox_enabled dm_policy hooks working_dir system_prompt
		channel_configs.x channel_configs.x.allow_from channel_configs.x.token transcription transcription.base_url transcription.api_key memory memory.embeddings
		mcp_servers mcp_servers.x.command mcp_servers.x.env.disabled profiles.x.base_url trusted_projects web.allow_private http.listen triggers.x.token`) {
		if proposal, err := judge(lang.English, key, "", "1"); err == nil {
			t.Errorf("%s is proposed: %s", key, proposal)
		}
	}
}
