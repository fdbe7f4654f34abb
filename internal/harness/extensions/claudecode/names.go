// Package claudecode maps Claude Code's tool names and fields to ours.
package claudecode

import (
	"slices"
	"strings"
)

// theirNames lists, for each of our tools, the names that Claude Code has or had for it.
var theirNames = map[string][]string{
	"bash": {"Bash"}, "read_file": {"Read"}, "write_file": {"Write"}, "edit_file": {"Edit", "MultiEdit"},
	"notebook_edit": {"NotebookEdit"}, "glob": {"Glob", "LS"}, "grep": {"Grep"}, "lsp": {"LSP"},
	"web_fetch": {"WebFetch"}, "web_search": {"WebSearch"}, "todo_write": {"TodoWrite"}, "skill": {"Skill", "SlashCommand"},
	"ask_user_question": {"AskUserQuestion"}, "tool_search": {"ToolSearch"}, "agent": {"Agent", "Task"},
	"enter_plan_mode": {"EnterPlanMode"}, "exit_plan_mode": {"ExitPlanMode"},
	"enter_worktree": {"EnterWorktree"}, "exit_worktree": {"ExitWorktree"}, "send_message": {"SendMessage"},
	"task_output": {"TaskOutput", "BashOutput"}, "task_stop": {"TaskStop", "KillShell"},
	"cron_create": {"CronCreate"}, "cron_list": {"CronList"}, "cron_delete": {"CronDelete"},
	"list_mcp_resources": {"ListMcpResourcesTool"}, "read_mcp_resource": {"ReadMcpResourceTool"},
}

// Names returns Claude Code's names for one of our tools, the current one first.
func Names(ours string) []string { return theirNames[ours] }

// Tool returns our name for a tool, given theirs or ours.
func Tool(name string) string {
	for ours, theirs := range theirNames {
		if strings.EqualFold(ours, name) || slices.ContainsFunc(theirs, func(n string) bool { return strings.EqualFold(n, name) }) {
			return ours
		}
	}
	return name
}

// Rule splits an entry of a tool list, such as "Bash(git add:*)", into our tool's
// name and what stands in the brackets.
func Rule(entry string) (tool, specifier string) {
	name, rest, _ := strings.Cut(strings.TrimSpace(entry), "(")
	return Tool(strings.TrimSpace(name)), strings.TrimSuffix(rest, ")")
}
