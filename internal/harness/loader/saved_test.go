//go:build unix

package loader

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func TestEveryKindOfFileIsReadRightOrRefused(t *testing.T) {
	prompt := func(o *Toolset) string { return o.Prompt }
	hooks := func(o *Toolset) string { return fmt.Sprint(o.Inventory.Hooks) }
	const plugin = ".ohmo/plugins/kit/"
	for _, tc := range []struct {
		file, content, want string
		show                func(*Toolset) string
	}{
		{"repo/AGENTS.md", "Say café.\nTwice.\n", "Say café.\nTwice.", prompt},
		{".ohmo/skills/brew/Skill.MD", "---\ndescription：“A café”\n---\nBody\n", "- brew: A café\n", prompt},
		{".claude/commands/brew.md", "```markdown\n---\nDescription: A café\n---\nBody\n```\n", "- brew: A café\n", prompt},
		{
			".claude/agents/brew.md", "---\nname: café\npermissionMode: “Plan”\ndisallowed_tools: bash，grep\n---\nBody\n", `café true ["bash" "grep"]`,
			func(o *Toolset) (shown string) {
				for _, d := range o.Agents {
					shown += fmt.Sprintf("%s %t %q\n", d.Name, d.Plan, d.Denied)
				}
				return shown
			},
		},
		{
			plugin + "plugin.json", "```json\n{ // mine\n" + `"Name": " kit ", "version": 1.2, "enabled_by_default": "Yes", "commands": {"brew": {"Content": "A café"}},}` + "\n```",
			"- kit:brew: A café\n", prompt,
		},
		{
			plugin + "hooks/hooks.json", `{"Hooks": {"pretooluse": {"matcher": " Bash ", "hooks": [{"Type": "Command", "command": "echo café", "timeout": "5", "async": "No"},]}}}`,
			"pre_tool_use [Bash] command: echo café", hooks,
		},
	} {
		in := func(saved string) *Toolset {
			return newFixture(t, map[string]string{plugin + "skills/.keep": "", tc.file: saved}).in("repo")
		}
		for form, saved := range savedtest.Alike(tc.content) {
			if o := in(saved); !strings.Contains(tc.show(o), tc.want) || problems(o) != "" {
				t.Errorf("%s, %s: problems %q, and %q is not in:\n%s", tc.file, form, problems(o), tc.want, tc.show(o))
			}
		}
		for cause, saved := range savedtest.Refused(tc.content) {
			if o := in(saved); strings.Contains(tc.show(o), "caf") || !strings.Contains(problems(o), cause) {
				t.Errorf("%s, %s: problems %q, and:\n%s", tc.file, cause, problems(o), tc.show(o))
			}
		}
	}
}
