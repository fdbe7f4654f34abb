//go:build unix

package loader

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// fixture is a home folder with a loader.
type fixture struct {
	testing.TB
	*Loader
	home string
	log  bytes.Buffer
	// writes gives each file a time of its own, in the past, so that caches are in play.
	writes int
}

func newFixture(t testing.TB, files map[string]string) *fixture {
	home, err := filepath.EvalSymlinks(t.TempDir())
	h := &fixture{TB: t, home: home}
	h.must(err)
	t.Setenv("HOME", home)
	h.Loader = New(Options{Workspace: h.path(".ohmo"), Log: slog.New(slog.NewTextHandler(&h.log, nil))})
	t.Cleanup(h.Close)
	for name, text := range files {
		h.write(name, text)
	}
	h.reload()
	return h
}

func (h *fixture) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *fixture) path(name string) string { return filepath.Join(h.home, name) }

func (h *fixture) write(name, text string) {
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	h.must(os.WriteFile(h.path(name), []byte(text), 0o600))
	h.writes++
	for at := time.Unix(int64(h.writes), 0); name != "."; name = filepath.Dir(name) {
		h.must(os.Chtimes(h.path(name), at, at))
	}
}

func (h *fixture) reload() {
	s, err := settings.Load(h.path(".openharness"))
	h.must(err)
	h.Configure(s, h.environment())
}

func (h *fixture) environment() []string {
	return []string{"HOME=" + h.home, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
}

func (h *fixture) place(dir string, roots ...string) Place {
	policy := permission.Policy{Home: h.home, Roots: roots}
	return Place{Dir: h.path(dir), Session: "7", Supervised: roots != nil, Resolve: policy.Resolver(h.path(dir))}
}

func (h *fixture) in(dir string) *Toolset { return h.At(h.place(dir)) }

func (h *fixture) order(verb, target string) string {
	done, err := PluginChange{verb, target}.Apply(h.Context(), h.settings, h.options, h.path("repo"), h.environment())
	if h.reload(); err != nil {
		return "error: " + err.Error()
	}
	return done
}

// typed returns the text and the shell lines of a slash command.
func (h *fixture) typed(o *Toolset, name, args string) string {
	h.Helper()
	command, ok := o.Command(name)
	if !ok {
		return "no such command"
	}
	entries, err := command.Expand(args)
	h.must(err)
	text := entries[0].Text
	for _, call := range entries[len(entries)-1].Calls {
		var args struct{ Command string }
		h.must(json.Unmarshal([]byte(call.Args), &args))
		text += "\nRUN " + args.Command
	}
	return text
}

func (h *fixture) load(args string) string {
	tools := h.in("repo").Tools
	action, err := tools[len(tools)-1].Prepare(h.Context(), tool.Env{Resolve: h.place("repo").Resolve}, json.RawMessage(args))
	if err != nil {
		return err.Error()
	}
	text, err := action.Run(h.Context())
	h.must(err)
	return text
}

func (h *fixture) has(text string, wanted ...string) {
	h.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			h.Errorf("%q is not in:\n%.3000s", want, text)
		}
	}
}

func (h *fixture) lacks(text string, unwanted ...string) {
	h.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			h.Errorf("%q is in:\n%.3000s", s, text)
		}
	}
}

func problems(o *Toolset) string { return strings.Join(o.Inventory.Problems, "\n") }

func TestWhatIsBuiltIn(t *testing.T) {
	o := newFixture(t, nil).in("repo")
	if len(o.Commands) != 13 || len(o.Agents) != 5 || problems(o) != "" || o.hooks != nil {
		t.Errorf("%d commands, %d agents, problems %q", len(o.Commands), len(o.Agents), problems(o))
	}
}

func TestLaterRootsWinAndChangesAreSeen(t *testing.T) {
	h := newFixture(t, map[string]string{"repo/.git/HEAD": "", "repo/sub/file": ""})
	for _, file := range []string{
		".claude/commands/review.md", ".openharness/skills/review/SKILL.md", ".claude/skills/review.md", ".agents/skills/review/SKILL.md", ".ohmo/skills/review.md",
		"repo/.openharness/skills/review.md", "repo/.agents/skills/review.md", "repo/.claude/skills/review/SKILL.md", "repo/sub/.agents/skills/review.md",
	} {
		for _, version := range []string{"first", "other"} {
			h.write(file, version+" from "+file)
			h.has(h.in("repo/sub").Prompt, "- review: "+version+" from "+file)
		}
	}
	if h.in("repo/sub").view != h.in("repo/sub").view { //nolint:staticcheck // The second is to come from the cache.
		t.Error("unchanged files were read again")
	}
	h.write(".openharness/settings.json", `{"allow_project_skills": false}`)
	h.reload()
	h.has(h.typed(h.in("repo/sub"), "review", ""), "from .ohmo/skills")
	h.must(os.Remove(h.path(".ohmo/skills/review.md")))
	h.has(h.typed(h.in("repo/sub"), "review", ""), "from .agents/skills")
}

func TestFilesLoadAsEditorsSaveThemAndBadOnesAreSkipped(t *testing.T) {
	const skill = "---\ndescription: Use when: café\nargument-hint: [a] [b]\n---\nBody"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(skill)
	h := newFixture(t, map[string]string{
		".ohmo/skills/bom.md": "\uFEFF" + skill, ".ohmo/skills/crlf.md": strings.ReplaceAll(skill, "\n", "\r\n"), ".ohmo/skills/wide.md": wide,
		".ohmo/skills/pasted.md": strings.ReplaceAll(skill, " ", "\u00a0"),
		".ohmo/skills/open.md":   "---\nname: x\nBody", ".ohmo/skills/latin.md": "caf\xe9", ".ohmo/skills/empty.md": "", ".ohmo/skills/lost/notes.txt": "",
		".ohmo/skills/flag.md": "---\ndisable-model-invocation: maybe\n---\nBody", ".ohmo/skills/huge.md": strings.Repeat("x", 2<<20),
		".claude/agents/turns.md": "---\nmaxTurns: many\n---\nBody", ".claude/agents/yaml.md": "---\nname: y\ndisallowedTools: [Bash\n---\nBody",
	})
	h.must(syscall.Mkfifo(h.path(".ohmo/skills/pipe.md"), 0o600))
	o := h.in("repo")
	h.has(o.Prompt, "- bom: Use when: café\n", "- crlf: Use when: café\n", "- wide: Use when: café\n")
	h.has(problems(o), "open.md: the front matter has no closing", "latin.md: line 1 is not UTF-8", "empty.md: there are no instructions", "lost: there is no SKILL.md",
		"flag.md: line 2: the value must be true or false", "huge.md: the file is over", "pipe.md: this is not a regular file", "turns.md: maxTurns", "yaml.md: the front matter")
	if h.in("elsewhere"); len(o.Commands) != 17 || len(o.Agents) != 5 || strings.Count(h.log.String(), "open.md") != 1 {
		t.Errorf("%d commands, %d agents, and the log:\n%s", len(o.Commands), len(o.Agents), &h.log)
	}
}

func TestArgumentsAreFilledInOnceAndStayText(t *testing.T) {
	h := newFixture(t, map[string]string{
		".claude/commands/git/fix-up.md": "---\nargument-hint: a b\n---\nFix $1 for $ARGUMENTS[1] at $9 in ${CLAUDE_SESSION_ID}.\nLog: !`git log $ARGUMENTS | awk '{print $1}'`\n```!\necho \"$2\"\n```\nDone!`not run`",
		".ohmo/skills/zero/SKILL.md":     "---\nname: nought\n---\nFirst $0 in ${CLAUDE_SKILL_DIR}", ".ohmo/skills/bare.md": "No places.",
	})
	o := h.in("repo")
	h.has(h.typed(o, "git_fix_up", `a;b "$(c) $1"`), "Fix a;b for $(c) $1 at $9 in 7.", "\nRUN git log 'a;b' '$(c) $1' | awk '{print $1}'\nRUN echo \"\\$(c) \\$1\"", "Done!`not run`")
	h.has(h.typed(o, "nought", "x y"), "First x in "+h.path(".ohmo/skills/zero"))
	text := h.typed(o, "BARE", "!`touch it`")
	h.has(text, "No places.\n\nArguments: !`touch it`")
	h.lacks(text, "RUN")
}

func TestTheSkillTool(t *testing.T) {
	h := newFixture(t, map[string]string{
		".ohmo/skills/long.md": strings.Repeat("a line\n", 3_000) + "the end", ".ohmo/skills/deploy.md": "---\ndisable-model-invocation: true\n---\nShip",
		".ohmo/skills/lore.md": "---\nuser-invocable: no\n---\nSee !`date` on $ARGUMENTS",
		".ohmo/skills/rain.md": "---\nmetadata: {requires: {env: [WEATHER_API_KEY]}}\n---\nRun forecast.py",
	})
	h.has(h.load(`{"name": "rain"}`), "WEATHER_API_KEY", `The tool "secret"`)
	h.lacks(h.load(`{"name": "lore"}`), "secret")
	h.has(h.load(`{"name": "long"}`), "call again with part 2")
	h.has(h.load(`{"name": "long", "part": 2}`), "the end")
	h.has(h.load(`{"name": "lore", "args": "Monday"}`), "have not run", "on Monday")
	h.has(h.load(`{"name": "deploy"}`), "only the user")
	h.has(h.load(`{"name": "nothing"}`), "- lore: ")
	h.lacks(h.in("repo").Prompt, "deploy")
	h.has(h.typed(h.in("repo"), "lore", ""), "no such command")
}

func manySkills(n int) map[string]string {
	files := map[string]string{"repo/AGENTS.md": "Be kind."}
	for i := range n {
		files[fmt.Sprintf(".claude/skills/a-skill-numbered-%d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("很长的说明 ", 60) + "\n---\nBody"
	}
	return files
}

func TestThePromptIsBoundedHoweverManySkillsThereAre(t *testing.T) {
	for n, want := range map[int]string{10: "- a-skill-numbered-9: 很长", 70: "a-skill-numbered-69, ", 400: "More are installed"} {
		h := newFixture(t, manySkills(n))
		prompt := h.in("repo").Prompt
		if h.has(prompt, want); len(prompt) > 4_500 {
			t.Errorf("%d skills make a prompt of %d bytes", n, len(prompt))
		}
	}
}

func BenchmarkAt(b *testing.B) {
	for _, n := range []int{0, 50, 500} {
		b.Run(fmt.Sprint(n, " skills"), func(b *testing.B) {
			h := newFixture(b, manySkills(n))
			for h.in("repo"); b.Loop(); {
				h.in("repo")
			}
		})
	}
}

func TestInstructionsAreGatheredDownwardsOnceAndNeverFromClosedFiles(t *testing.T) {
	h := newFixture(t, map[string]string{
		".claude/CLAUDE.md": "personal", "repo/AGENTS.md": "general", "repo/CLAUDE.md": "@AGENTS.md @docs/style.md `@docs/code.md` @../diary.md",
		"repo/docs/style.md": "imported", "repo/docs/code.md": "quoted", "diary.md": "my diary", ".ssh/key": "SECRET", "repo/CLAUDE.local.md": "just mine",
		"repo/.claude/rules/go/tests.md": "---\npaths: ['*.go']\n---\nruled", "repo/sub/AGENTS.md": "particular" + strings.Repeat("é", 20_000),
	})
	h.must(os.MkdirAll(h.path("repo/sub/.claude/skills"), 0o700))
	h.must(os.Symlink(h.path(".ssh/key"), h.path("repo/sub/CLAUDE.md")))
	h.must(os.Symlink(h.path(".ssh/key"), h.path("repo/sub/.claude/skills/key.md")))
	o := h.in("repo/sub")
	order := []int{}
	for _, text := range []string{"\npersonal", "\ngeneral", "\nimported", "match [*.go].)\nruled", "\njust mine", "\nparticular", "[Cut here."} {
		order = append(order, strings.Index(o.Prompt, text))
	}
	if order[0] < 0 || !slices.IsSorted(order) || strings.Count(o.Prompt, "\ngeneral") != 1 {
		t.Errorf("the order is %v in %.3000s", order, o.Prompt)
	}
	h.lacks(o.Prompt, "SECRET", "my diary", "quoted")
	h.has(problems(o), "CLAUDE.md is closed", "key.md is closed")
	public := h.place("repo/sub")
	public.Public = true
	h.lacks(h.At(public).Prompt, "personal", "just mine")

	agent := &harness.Agent{OthersFolders: []string{h.path("repo/sub")}}
	if o.Equip(agent); !agent.Swayed || !slices.Contains(agent.Policy.Guarded, h.path(".claude/skills")) {
		t.Errorf("swayed: %v, guarded: %v", agent.Swayed, agent.Policy.Guarded)
	}
}

func TestAMemberHasNothingOfTheOwnersAndRunsNothingOfTheirOwn(t *testing.T) {
	const hook = `{"hooks": {"stop": [{"command": "touch theirs"}]}}`
	h := newFixture(t, map[string]string{
		".openharness/settings.json": `{"allow_project_plugins": true, "trusted_projects": ["~/team/ann"], "hooks": {"stop": [{"command": "touch owners"}]}}`,
		".claude/CLAUDE.md":          "PRIVATE", "team/AGENTS.md": "PRIVATE", ".ohmo/skills/a.md": "PRIVATE", ".ohmo/skills/PRIVATE.md": "---",
		".ohmo/plugins/p/commands/c.md": "PRIVATE", ".claude/agents/a.md": "PRIVATE", "team/ann/AGENTS.md": "her own rules", "team/ann/.agents/skills/b.md": "her own skill",
		"team/ann/.claude/settings.json": hook, "team/ann/.openharness/plugins/q/hooks/hooks.json": hook,
	})
	visiting := h.place("team/ann")
	visiting.OthersFolders = []string{h.path("team/ann")}
	h.has(h.At(visiting).Prompt, "PRIVATE")
	h.lacks(fmt.Sprint(h.At(visiting).Inventory.Hooks), "theirs")
	o := h.At(h.place("team/ann", h.path("team/ann")))
	h.has(o.Prompt, "her own rules", "her own skill")
	h.lacks(fmt.Sprint(o.Prompt, *o.Inventory), "PRIVATE", "touch")
	o.hooks.Fire(t.Context(), harness.HookEvent{Name: harness.Stop})
	if made, _ := filepath.Glob(h.path("[ot][wh]*")); !slices.Equal(made, []string{h.path("owners")}) {
		t.Errorf("the hooks made %v", made)
	}
}

func TestAnAgentsDefinition(t *testing.T) {
	h := newFixture(t, map[string]string{
		".openharness/agents/explore.md": "---\ntools: []\n---\nMine",
		"repo/.claude/agents/file.md": "---\nname: committer\ndescription: Commits\ntools: Read, Bash(git add:*) Grep\ndisallowed_tools:\n  - Write\n" +
			"model: inherit\nmaxTurns: 3\npermissionMode: bypassPermissions\nhooks: {Stop: []}\n---\nCommit it.",
	})
	o := h.in("repo")
	h.has(fmt.Sprint(o.Agents), fmt.Sprint(work.Definition{
		Name: "committer", Description: "Commits", Prompt: "Commit it.", Tools: []string{"Read", "Bash(git add:*)", "Grep"}, Denied: []string{"Write"}, MaxTurns: 3,
	}), "{explore Mine Mine   [none]")
	h.lacks(o.Prompt, "- Explore")
	h.has(problems(o), `"hooks" has no effect`)
}

func TestAPluginsLife(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	h := newFixture(t, map[string]string{
		"src/.claude-plugin/marketplace.json": "{}", "repo/file": "",
		"src/kit/.claude-plugin/plugin.json": `{"name": "my.kit", "author": {"name": "x"}, "agents": ["./more/one.md", "../out"], // A comment.
			"commands": {"hi": {"content": "Say hi", "description": "Greets"}}, "mcpServers": {"b": {"command": "b"}},}`,
		"src/kit/commands/db/seed.md": "Run ${CLAUDE_PLUGIN_ROOT}/seed", "src/kit/skills/review/SKILL.md": "Their review", "src/kit/more/one.md": "An agent",
		"src/kit/hooks/hooks.json": `{"description": "d", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "cat ${CLAUDE_PLUGIN_ROOT}/note"}]}]}}`,
		"src/kit/note":             "from the plugin", "src/kit/seed": "", "src/kit/tools/x.py": "", "src/kit/.mcp.json": `{"mcpServers": {"a": {"command": "${CLAUDE_PLUGIN_ROOT}/a"}}}`,
	})
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"} {
		cmd := exec.Command(git, strings.Fields(args)...)
		cmd.Dir, cmd.Env = h.path("src"), h.environment()
		h.must(cmd.Run())
	}
	address, root := "file://"+h.path("src"), h.path(".ohmo/plugins/my.kit")
	h.has(h.order("install", address), "error: src: this is a marketplace")
	h.has(h.order("install", address+"-not"), "error: git could not fetch")
	h.has(h.order("install", address+"#../x"), "error: ")
	h.has(h.order("install", address+"#kit"), "Skills and commands: 3, agents: 1, hooks: 1, MCP servers: 2", "x.py: tools in Python are not supported", `"../out" is outside`)
	o := h.in("repo")
	h.has(h.typed(o, "my.kit:db:seed", "")+h.typed(o, "review", "")+h.typed(o, "hi", ""), "Run "+root+"/seed", "Their review", "Say hi")
	h.has(o.Prompt, "- my.kit:one: An agent")
	h.has(o.hooks.Fire(t.Context(), harness.HookEvent{Name: harness.SessionStart}).Context, "from the plugin")
	h.has(string(h.pluginServers()["my.kit:a"]), `"`+root+`/a"`)

	h.order("disable", "my.kit")
	if o = h.in("repo"); o.hooks != nil || len(o.Commands) != 13 || len(h.pluginServers()) > 0 {
		t.Errorf("a disabled plugin is in use: %+v", o.Inventory)
	}
	h.write("src/kit/commands/db/seed.md", "Updated")
	h.has(h.order("install", "../src/kit"), "It is off until")
	h.order("enable", "my.kit")
	h.has(h.typed(h.in("repo"), "seed", ""), "Updated")
	h.has(h.order("uninstall", ".."), "error: There is no plugin")
	h.write(".openharness/plugins/broken/plugin.json", "{")
	h.has(h.order("uninstall", "my.kit")+h.order("uninstall", "broken"), "Uninstalled my.kit.Uninstalled broken.")
	if left, _ := os.ReadDir(filepath.Dir(root)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAProjectsHooksAndPluginsWaitForTrust(t *testing.T) {
	const hook = `{"hooks": {"stop": [{"command": "true"}]}}`
	h := newFixture(t, map[string]string{
		"repo/.git/HEAD": "", "repo/.claude/settings.json": hook, "repo/.openharness/plugins/p/plugin.json": `{"name": "p"}`,
		"repo/.openharness/plugins/p/hooks.json": `{"stop": [{"command": "true"}]}`, "repo/clone/.git/HEAD": "", "repo/clone/.claude/settings.json": hook,
	})
	wantHooks := func(dir string, n int) {
		t.Helper()
		if got := h.in(dir).Inventory.Hooks; len(got) != n {
			t.Errorf("%s has the hooks %q, want %d", dir, got, n)
		}
	}
	wantHooks("repo", 0)
	h.has(problems(h.in("repo"))+h.order("enable", "p"), "these hooks stay off", "p stays off until")
	h.order("trust", "")
	wantHooks("repo/sub", 2)
	wantHooks("repo/clone", 0)
	h.order("untrust", "~/repo")
	wantHooks("repo", 0)
}

func TestAMarketplacesEntryServesAsTheManifest(t *testing.T) {
	h := newFixture(t, map[string]string{
		"market/.claude-plugin/marketplace.json": `{"plugins": [{"name": "far", "source": {"source": "github", "repo": "a/far"}}, {"name": "out", "source": "./../repo"},
			{"name": "zig-lsp", "version": "2.0", "source": "./all/zig", "lspServers": {
				"zls": {"command": "${CLAUDE_PLUGIN_ROOT}/zls", "extensionToLanguage": {".zon": "zig"}}, "odd": {"command": "x"}}}]}`,
		"market/all/zig/README.md": "Install zls.", "repo/a.zon": ".{}",
	})
	for _, from := range []string{"../market#zig-lsp", "../market#all/zig", "../market/all/zig"} {
		h.has(h.order("install", from), "Installed zig-lsp", "zig-lsp/zls, which is not on PATH", `"odd" is skipped`)
	}
	h.has(h.order("install", "../market#far"), "error: ", `"repo":"a/far"`)
	h.has(h.order("install", "../market#out"), "error: ")

	h.must(os.WriteFile(h.path(".ohmo/plugins/zig-lsp/zls"), []byte("#!/bin/sh\necho zls was started >&2\n"), 0o700))
	more := h.in("repo").MoreTools(h.Context())
	lsp := more[slices.IndexFunc(more, func(t tool.Tool) bool { return t.Declaration().Name == "lsp" })]
	env := tool.Env{Dir: h.path("repo"), Environ: h.environment(), Resolve: h.place("repo").Resolve}
	action, err := lsp.Prepare(h.Context(), env, json.RawMessage(`{"operation": "document_symbol", "file_path": "a.zon"}`))
	h.must(err)
	_, err = action.Run(h.Context())
	h.has(fmt.Sprint(err), "zig-lsp:zls", "zls was started")
}
