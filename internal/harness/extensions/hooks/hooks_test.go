//go:build unix

package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
)

func runner(t *testing.T, config string) *Runner {
	t.Helper()
	var files source.Reader
	dir := t.TempDir()
	r := &Runner{
		Hooks: Parse(&files, json.RawMessage(config), Origin{File: "settings.json"}), Dir: dir, RunIn: dir, Session: "7",
		Environ: []string{"PATH=/usr/bin:/bin"}, Log: slog.New(slog.DiscardHandler),
	}
	if files.Problems != nil {
		t.Fatal(files.Problems)
	}
	return r
}

func flat(event, command, more string) string {
	return fmt.Sprintf(`{%q: [{"type": "command", "command": %q%s}]}`, event, command, more)
}

func grouped(command, more string) string {
	return fmt.Sprintf(`{"PreToolUse": [{"hooks": [{"type": "command", "command": %q%s}]}]}`, command, more)
}

func calling(tool, args string) harness.HookEvent {
	return harness.HookEvent{Name: harness.PreToolUse, Call: model.Call{Name: tool, Args: args}}
}

func (r *Runner) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return strings.TrimSpace(string(text))
}

func wantAll(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
}

func TestMatchers(t *testing.T) {
	failed := harness.HookEvent{Name: harness.PostToolUse, Failed: true, Call: model.Call{Name: "bash"}}
	group := func(event, matcher string) string {
		return fmt.Sprintf(`{%q: [{"matcher": %q, "hooks": [{"command": "x"}]}]}`, event, matcher)
	}
	for _, tc := range []struct {
		config string
		event  harness.HookEvent
		want   bool
	}{
		{flat("pre_tool_use", "x", `, "matcher": "*_file"`), calling("edit_file", ""), true},
		{flat("pre_tool_use", "x", `, "matcher": "*_file"`), calling("edit_files", ""), false},
		{flat("pre_tool_use", "x", `, "matcher": "Bash"`), calling("bash", ""), true},
		{flat("user_prompt_submit", "x", `, "matcher": "*deploy*"`), harness.HookEvent{Name: harness.UserPromptSubmit, Text: "a/b\ndeploy it"}, true},
		{flat("stop", "x", `, "matcher": "st*"`), harness.HookEvent{Name: harness.Stop}, true},
		{flat("post_tool_use", "x", ""), failed, true},
		{group("PreToolUse", "Edit|Write"), calling("write_file", ""), true},
		{group("PreToolUse", "Edit|Write"), calling("todo_write", ""), false},
		{group("PreToolUse", "mcp__.*__delete.*"), calling("mcp__db__delete_row", ""), true},
		{group("PreCompact", "auto"), harness.HookEvent{Name: harness.PreCompact, Trigger: "manual"}, false},
		{group("SessionStart", "startup|resume"), harness.HookEvent{Name: harness.SessionStart}, true},
		{group("SessionStart", "startup|resume"), harness.HookEvent{Name: harness.SessionStart, Trigger: "compact"}, false},
		{group("SessionStart", "compact"), harness.HookEvent{Name: harness.SessionStart, Trigger: "compact"}, true},
		{flat("session_start", "x", ""), harness.HookEvent{Name: harness.SessionStart, Trigger: "compact"}, false},
		{group("PostToolUse", ""), failed, false},
		{group("PostToolUseFailure", ""), failed, true},
		{grouped("x", `, "if": "Bash(git push *)"`), calling("bash", `{"command": "make && git push"}`), true},
		{grouped("x", `, "if": "Bash(git push *)"`), calling("bash", `{"command": "git pull"}`), false},
	} {
		if got := runner(t, tc.config).Match(tc.event); got != tc.want {
			t.Errorf("%s on %+v: %v", tc.config, tc.event, got)
		}
	}
}

func TestWhatBlocks(t *testing.T) {
	const strict = `, "block_on_failure": true`
	for config, reason := range map[string]string{
		flat("pre_tool_use", "exit 2", ""):                                    "",
		flat("pre_tool_use", "echo no; exit 1", strict):                       "no",
		flat("pre_tool_use", "sleep 300", strict+`, "timeout_seconds": 0.05`): "the hook took more than 50ms",
		grouped("echo no >&2; exit 2", ""):                                    "no",
		grouped("exit 1", ""):                                                 "",
		grouped("sleep 300", `, "timeout": "0.05"`):                           "",
		grouped("head -c 20000000 /dev/zero", ""):                             "",

		grouped(`echo '{"decision": "block", "reason": "old form", "systemMessage": 1}'`, ""):                                "old form",
		grouped(`echo '{"hookSpecificOutput": {"permissionDecision": "deny"}, "systemMessage": "for all"}'`, ""):             "for all",
		grouped(`echo '{"decision": "block", "reason": "first"}'; echo '{"metrics": {}}'`, ""):                               "first",
		grouped(`echo '{"reason": "in JSON"}'; exit 2`, ""):                                                                  "in JSON",
		grouped(`echo '{"continue": false, "stopReason": "enough"}'`, ""):                                                    "enough",
		grouped(`echo '{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "new form"}}'`, ""): "new form",
	} {
		if o := runner(t, config).Fire(t.Context(), calling("bash", "{}")); o.Block != (reason != "") || o.Reason != reason {
			t.Errorf("%s: %+v", config, o)
		}
	}
	if o := runner(t, flat("stop", "exit 1", strict)).Fire(t.Context(), harness.HookEvent{Name: harness.Stop}); o.Block {
		t.Error("a failure in OpenHarness's shape kept a turn from ending")
	}
}

func TestAPayloadStaysText(t *testing.T) {
	const prompt = "it's  * $(touch ran) `touch ran` '; touch ran; ' \"; touch ran; \" <&>"
	r := runner(t, flat("user_prompt_submit", `printf %s $ARGUMENTS > a; printf %s "$ARGUMENTS" > b; printf %s '$ARGUMENTS' > c
		sh -c 'printf %s "$ARGUMENTS"' > d; printenv OPENHARNESS_HOOK_PAYLOAD > e; cat > f`, ""))
	r.Fire(t.Context(), harness.HookEvent{Name: harness.UserPromptSubmit, Text: prompt})
	for _, name := range strings.Fields("a b c d e f") {
		var got struct{ Event, Prompt string }
		if err := json.Unmarshal([]byte(r.file(name)), &got); err != nil || got.Prompt != prompt || got.Event != "user_prompt_submit" {
			t.Errorf("%s: %s (%v)", name, r.file(name), err)
		}
	}
	if _, err := os.Stat(filepath.Join(r.Dir, "ran")); err == nil {
		t.Error("the prompt was run")
	}
}

func TestALargePayloadArrivesWholeOrBlocks(t *testing.T) {
	large := calling("write_file", `{"content": "`+strings.Repeat("x", 300_000)+`"}`)
	r := runner(t, grouped("cat > in", ""))
	if r.Fire(t.Context(), large); len(r.file("in")) < 300_000 {
		t.Errorf("the hook read %d bytes", len(r.file("in")))
	}
	if !runner(t, flat("pre_tool_use", "true", `, "block_on_failure": true`)).Fire(t.Context(), large).Block {
		t.Error("a guard passed what it could not see")
	}
}

func TestClaudeCodesFieldsAreMappedBothWays(t *testing.T) {
	updating := func(input string) *Runner {
		return runner(t, grouped(`cat > in; echo '{"hookSpecificOutput": {"updatedInput": `+input+`}}'`, ""))
	}
	r := updating(`{"file_path": "/b", "new_string": "z"}`)
	o := r.Fire(t.Context(), calling("edit_file", `{"path": "a.go", "old_str": "x \u0026\u0026 y", "new_str": "y"}`))
	wantAll(t, r.file("in"), `"tool_name":"Edit"`, `"file_path":"`+r.Dir+`/a.go"`, `"old_string":"x && y"`, `"hook_event_name":"PreToolUse"`, `"session_id":"7"`)
	wantAll(t, o.Args, `{"new_str":"z","old_str":"x && y","path":"/b"}`)

	r = updating(`{"command": "pnpm i", "timeout": 9000, "description": "d"}`)
	o = r.Fire(t.Context(), calling("bash", `{"command": "npm i", "cwd": "web", "timeout_seconds": 5}`))
	wantAll(t, r.file("in"), `"timeout":5000`)
	wantAll(t, o.Args, `{"command":"pnpm i","cwd":"web","timeout_seconds":9}`)
}

func TestHTTPHooks(t *testing.T) {
	t.Setenv("HOOK_KEY", "sesame")
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies <- r.Header.Get("X-Key") + string(body); r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, `{"hookSpecificOutput": {"permissionDecision": "ask"}}`)
	}))
	defer server.Close()
	o := runner(t, `{"pre_tool_use": {"type": "http", "url": "`+server.URL+`/refuse", "headers": {"X-Key": "${HOOK_KEY}"}, "block_on_failure": "true"}}`).Fire(t.Context(), calling("bash", "{}"))
	wantAll(t, <-bodies+o.Reason, `sesame{"event":"pre_tool_use","payload":{`, "403")

	var files source.Reader
	r := runner(t, "{}")
	r.Hooks = Parse(&files, json.RawMessage(`{"PreToolUse": [{"hooks": [{"type": "http", "url": "`+server.URL+`", "headers": {"X-Key": "${HOOK_KEY}"}}]}]}`), Origin{Plugin: "/p"})
	o = r.Fire(t.Context(), calling("bash", "{}"))
	wantAll(t, <-bodies+string(o.Permission), `${HOOK_KEY}{"cwd"`, "}ask")
}

func TestPromptHooksPassOnlyAClearYes(t *testing.T) {
	for reply, reason := range map[string]string{
		"Yes.": "", "```json\n{\"ok\": true}\n```": "", `{"ok": false, "reason": "risky"}`: "risky", "perhaps": "perhaps",
		"": "the hook's model could not be asked: down",
	} {
		e := calling("bash", `{"command": "make"}`)
		e.Ask = func(_ context.Context, req model.Request) (string, error) {
			if wantAll(t, req.Messages[0].Text, "Is it safe? {", `"command":"make"`); reply == "" {
				return "", errors.New("down")
			}
			return reply, nil
		}
		if o := runner(t, `{"pre_tool_use": [{"type": "agent", "prompt": "Is it safe? $ARGUMENTS"}]}`).Fire(t.Context(), e); o.Reason != reason {
			t.Errorf("%q: %+v", reply, o)
		}
	}
}

func TestAMalformedHookIsSkippedAlone(t *testing.T) {
	var files source.Reader
	found := Parse(&files, json.RawMessage(`{"pre_tool_usee": [], "stop": [{"command": "ok"}, 7, {"type": "http"}, {"command": {}}, {"command": "echo '"}],
		"PreToolUse": [{"matcher": "(?!x)", "hooks": [{"command": "x"}]}, {"hooks": [{"command": "ok"}, {"command": "x", "timeout": -1}]}]}`), Origin{File: "f.json"})
	if len(found) != 2 {
		t.Errorf("loaded %v", found)
	}
	wantAll(t, strings.Join(files.Problems, "\n"), `did you mean "pre_tool_use"?`, "f.json: hook 2 of stop is skipped: it must be an object",
		`"url" must start`, `"command" must be a single value`, "not valid shell", `"matcher" cannot be used`, "above 0")
}

func TestAMatchersNamesMayBeTypedInAnyWay(t *testing.T) {
	for _, matcher := range []string{"Bash|Edit", "BASH | edit", "Ｂａｓｈ｜Edit", "Edit，Bash"} {
		found := Parse(new(source.Reader), json.RawMessage(`{"PreToolUse": [{"matcher": "`+matcher+`", "hooks": [{"command": "x"}]}]}`), Origin{})
		if len(found) != 1 || !found[0].matches("Bash") || found[0].matches("Read") {
			t.Errorf("%s does not pick out Bash", matcher)
		}
	}
}

func TestACommandReadsTheConversationFromAFileThatThenGoes(t *testing.T) {
	r := runner(t, `{"Stop": [{"hooks": [{"command": "sed 's/.*\"transcript_path\":\"\\([^\"]*\\).*/\\1/' > path; cp -p \"$(cat path)\" copy"}]}]}`)
	r.Fire(t.Context(), harness.HookEvent{Name: harness.Stop, Transcript: []harness.Entry{
		{Kind: harness.UserEntry, Text: "test it"},
		{Kind: harness.AssistantEntry, Calls: []model.Call{{ID: "c", Name: "bash", Args: `{"command": "make && make check"}`}}},
		{Kind: harness.StartEntry, CallID: "c", Text: "Running make"},
		{Kind: harness.ResultEntry, CallID: "c", Text: "ok", Outcome: harness.Succeeded},
		{Kind: harness.AssistantEntry, Text: "<promise>DONE</promise>"},
	}})
	lines := strings.Split(r.file("copy"), "\n")
	if len(lines) != 4 {
		t.Fatalf("the hook read %q", lines)
	}
	wantAll(t, lines[0], `"type":"user"`, `"message":{"role":"user","content":"test it"}`)
	wantAll(t, lines[1], `{"type":"tool_use","id":"c","name":"Bash","input":{"command":"make && make check"}}`)
	wantAll(t, lines[2], `{"type":"tool_result","tool_use_id":"c","content":"ok"}`)
	wantAll(t, lines[3], `"message":{"role":"assistant","content":[{"type":"text","text":"<promise>DONE</promise>"}]}`)
	if info, err := os.Stat(filepath.Join(r.Dir, "copy")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others could read the file: %v, %v", info, err)
	}
	if _, err := os.Stat(r.file("path")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file was left: %v", err)
	}
}

func TestAHookThatSaysAsyncIsNotWaitedForAndOutlivesTheTurn(t *testing.T) {
	start := func(command string) (*Runner, *sync.WaitGroup) {
		r, background := runner(t, fmt.Sprintf(`{"SessionStart": [{"hooks": [{"command": %q}]}]}`, command)), new(sync.WaitGroup)
		r.Background = func(work func(context.Context)) { background.Go(func() { work(t.Context()) }) }
		turn, end := context.WithCancel(t.Context())
		defer end()
		if o := r.Fire(turn, harness.HookEvent{Name: harness.SessionStart}); o != (harness.HookOutcome{}) {
			t.Errorf("%s gave %+v", command, o)
		}
		return r, background
	}
	r, background := start(`mkfifo go; echo '{"async": true}'; cat go > done; echo '{"metrics": {}}'`)
	if err := os.WriteFile(filepath.Join(r.Dir, "go"), []byte("finished"), 0o600); err != nil {
		t.Fatal(err)
	}
	background.Wait()
	wantAll(t, r.file("done"), "finished")

	_, background = start(`echo '{"async": true, "asyncTimeout": 20}'; sleep 3000`)
	background.Wait()
}

func TestContextAtAStopKeepsTheTurnGoing(t *testing.T) {
	r := runner(t, flat("Stop", `echo '{"hookSpecificOutput": {"additionalContext": "two tests fail"}}'`, ""))
	if o := r.Fire(t.Context(), harness.HookEvent{Name: harness.Stop}); !o.Block || o.Reason != "two tests fail" {
		t.Errorf("got %+v", o)
	}
}
