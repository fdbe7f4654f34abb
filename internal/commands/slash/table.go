package slash

import (
	"slices"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func all(l lang.Lang) []Command {
	return slices.Concat(ofConversation(l), ofWorkAndSetup(l), ofTerminalAlone())
}

func ofConversation(l lang.Lang) []Command {
	return []Command{
		{Name: "new", Aliases: []string{"clear"}, Description: l.T("Start a new conversation"), Where: Both},
		{Name: "stop", Usage: "[all]", Description: l.T("Stop what I am doing; with all, earlier background tasks too"), Where: Both},
		{
			Name: "status", Aliases: []string{"stats"}, Description: l.T("Show what I am doing, and with which model"), Where: Both, ReadOnly: true,
			inTerminal: [2]string{"", "Show the session, model, mode and folder"},
		},
		{Name: "approve", Usage: "[id] [task|always]", Description: l.T("Allow a waiting request"), Where: Chat},
		{Name: "deny", Usage: "[id]", Description: l.T("Deny a waiting request"), Where: Chat},
		{Name: "grants", Usage: "[revoke N|all]", Description: l.T("List or revoke what is always allowed"), Where: Both},
		{Name: "run", Usage: "COMMAND", Description: l.T("Run a shell command, without the model"), Where: Both},
		{
			Name: "model", Usage: "[NAME|default]", Description: l.T("Show or choose the model"), Where: Both, Who: Owner, Viewers: new(Anyone),
			inTerminal: [2]string{"[NAME|default|add NAME|remove NAME|clear]", "Choose the model"},
		},
		{
			Name: "provider", Usage: "[NAME|default]", Description: l.T("Show or choose the model's profile"), Where: Both, Who: Owner, Viewers: new(Anyone),
			inTerminal: [2]string{"[NAME]", "Choose the model's profile"},
		},
		{Name: "effort", Usage: "[LEVEL|default]", Description: l.T("Show or choose how hard the model thinks"), Where: Both, Who: Owner, Viewers: new(Anyone)},
		{
			Name: "context", Description: l.T("Show how full the model's window is"), Where: Both, ReadOnly: true,
			inTerminal: [2]string{"[prompt]", "Show how full the model's window is, or the system prompt"},
		},
		{Name: "compact", Usage: "[FOCUS]", Description: l.T("Summarise the conversation to make room"), Where: Both},
		{Name: "summary", Usage: "[N]", Description: l.T("Show the summary and the latest messages"), Where: Both, ReadOnly: true},
		{Name: "rewind", Usage: "[N]", Description: l.T("Forget the last turns"), Where: Both},
		{
			Name: "resume", Usage: "[N]", Description: l.T("List earlier conversations, or go back to one"), Where: Both,
			inTerminal: [2]string{"[ID]", "Go back to an earlier session"},
		},
		{
			Name: "export", Aliases: []string{"share"}, Description: l.T("Send this conversation as a file"), Where: Both,
			inTerminal: [2]string{"", "Write this conversation to a Markdown file"},
		},
		{Name: "trace", Description: l.T("Show what the last turn did, who allowed it and what it cost"), Where: Chat, ReadOnly: true},
		{Name: "undo", Description: l.T("Take back the last turn's edits, notes and schedules"), Where: Chat},
		{
			Name: "memory", Usage: "[search|add|edit|remove …]", Description: l.T("List, search and correct what I remember"), Where: Both,
			inTerminal: [2]string{"[search|show|add|edit|remove|team|extract|validate …]", "List, search and correct the project's memory"},
		},
		{Name: "forget", Usage: "WORDS|#NOTE|confirm|cancel", Description: l.T("Erase something from my notes and our past conversations"), Where: Chat},
		{
			Name: "dream", Usage: "[preview|apply|diff|rollback]", Description: l.T("Merge and tidy my notes"), Where: Both,
			inTerminal: [2]string{"[preview|apply|diff|rollback|status]", "Merge and tidy the project's memory"},
		},
		{
			Name: "cost", Description: l.T("Show the cost and the budgets"), Where: Both, ReadOnly: true,
			inTerminal: [2]string{"", "Show this session's cost"},
		},
		{
			Name: "usage", Description: l.T("Show this month's tokens, by model"), Where: Both, ReadOnly: true,
			inTerminal: [2]string{"", "Show this session's tokens, by model"},
		},
	}
}

func ofWorkAndSetup(l lang.Lang) []Command {
	return []Command{
		{Name: "cd", Usage: "[FOLDER]", Description: l.T("Show or change the working folder"), Where: Both},
		{Name: "plan", Usage: "[on|off]", Description: l.T("Turn plan mode on or off: I read and propose, and change nothing"), Where: Both},
		{Name: "diff", Usage: "[full]", Description: l.T("Show the uncommitted changes"), Where: Both, ReadOnly: true},
		{Name: "commit", Usage: "[MESSAGE]", Description: l.T("Commit all changes; with no message, list them"), Where: Both},
		{Name: "branch", Usage: "[list]", Description: l.T("Show the git branch, or list them all"), Where: Both, ReadOnly: true},
		{Name: "ship", Usage: "TITLE :: DETAILS", Description: l.T("Make a change in this repository, and open a pull request (owner)"), Where: Chat, Who: Owner},
		{Name: "autopilot", Usage: "[list|add|run-next|scan|journal …]", Description: l.T("Show or manage this repository's queue of cards (owner)"), Where: Chat, Who: Owner},
		{
			Name: "tasks", Usage: "[output|stop ID]", Description: l.T("List, read or stop background tasks"), Where: Both,
			inTerminal: [2]string{"[run COMMAND|output ID|stop ID|update ID NOTE]", "List, start, read or stop background tasks"},
		},
		{
			Name: "agents", Aliases: []string{"subagents"}, Description: l.T("List the types of subagent, and those at work"), Where: Both, ReadOnly: true,
			inTerminal: [2]string{"[show ID]", "List the types of subagent, and those at work"},
		},
		{Name: "cron", Usage: "[on|off|run|delete|history NAME]", Description: l.T("List or manage your schedules"), Where: Chat},
		{
			Name: "mcp", Description: l.T("Show the MCP servers and their commands (owner)"), Where: Both, Who: Owner, Private: true, ReadOnly: true,
			inTerminal: [2]string{"", "Show the MCP servers"},
		},
		{Name: "skills", Usage: "[NAME]", Description: l.T("List the skills, and any that could not be loaded"), Where: Both, ReadOnly: true},
		{
			Name: "hooks", Description: l.T("List the hooks (owner)"), Where: Both, Who: Owner, Private: true, ReadOnly: true,
			inTerminal: [2]string{"", "List the hooks"},
		},
		{
			Name: "plugin", Usage: "[install|uninstall|enable|disable|trust …]", Description: l.T("List or change the plugins (owner)"),
			Where: Both, Who: Admin, Viewers: new(Owner), Private: true,
			inTerminal: [2]string{"[install|uninstall|enable|disable|trust …]", "List or change the plugins"},
		},
		{Name: "whoami", Description: l.T("Show who I take you for"), Where: Chat, ReadOnly: true},
		{Name: "link", Usage: "[CODE]", Description: l.T("Join your account on another app to this one"), Where: Chat},
		{Name: "unlink", Usage: "[ACCOUNT]", Description: l.T("Undo a link"), Where: Chat},
		{Name: "language", Usage: "en|zh", Description: l.T("Choose the language of my buttons and notices"), Where: Chat},
		{Name: "timezone", Usage: "NAME", Description: l.T("Set your time zone"), Where: Chat},
		{Name: "people", Description: l.T("Admit people, name approvers and share folders (owner)"), Where: Chat, Who: Owner},
		{Name: "group", Usage: "NAME [FOLDER]", Description: l.T("Create a Feishu group that works in a folder (owner)"), Where: Chat, Who: Owner},
		{Name: "continue", Description: l.T("Go on with what was cut short"), Where: Both},
		{
			Name: "permissions", Usage: "[MODE]", Description: l.T("Show or set the permission mode"), Where: Both, Who: Admin, Viewers: new(Anyone),
			inTerminal: [2]string{"[default|plan|full_auto]", "Choose the permission mode"},
		},
		{
			Name: "config", Usage: "show|set KEY [VALUE]", Description: l.T("Show or change a setting (owner)"), Where: Both, Who: Admin, Private: true,
			inTerminal: [2]string{"[show [KEY]|set KEY VALUE]", "Show or change a setting"},
		},
		{Name: "restart", Description: l.T("Restart the gateway (owner)"), Where: Chat, Who: Owner},
		{Name: "version", Description: l.T("Show my version"), Where: Both, ReadOnly: true},
		{Name: "help", Description: l.T("List the commands"), Where: Both, ReadOnly: true},
	}
}

func ofTerminalAlone() []Command {
	return []Command{
		{Name: "exit", Aliases: []string{"quit"}, Description: "Leave; the conversation is kept", Where: Terminal | Screen},
		{Name: "session", Usage: "[ls|path|tag NAME|clear]", Description: "Show or manage this folder's saved sessions", Where: Terminal},
		{Name: "tag", Usage: "NAME", Description: "Save a copy of this session under a name", Where: Terminal},
		{Name: "copy", Usage: "[TEXT]", Description: "Copy the last answer to the clipboard", Where: Terminal},
		{Name: "stats", Description: "Count this session's messages, calls and tasks", Where: Terminal, ReadOnly: true},
		{Name: "files", Usage: "[dirs|N|FILTER]", Description: "List the working folder's files", Where: Terminal, ReadOnly: true},
		{Name: "init", Description: "Have the agent write CLAUDE.md for this project", Where: Terminal},
		{Name: "issue", Usage: "[set TITLE :: BODY|clear]", Description: "Keep an issue in the prompt", Where: Terminal},
		{Name: "pr_comments", Usage: "[add FILE:LINE :: TEXT|clear]", Description: "Keep review comments in the prompt", Where: Terminal},
		{Name: "turns", Usage: "[1-512|unlimited]", Description: "Limit the model calls of a turn", Where: Terminal},
		{Name: "theme", Usage: "[NAME]", Description: "Choose the colours", Where: Terminal | Screen},
		{Name: "vim", Usage: "[on|off]", Description: "Turn vim keys on or off", Where: Terminal | Screen},
		{Name: "doctor", Description: "Check the settings, the model and the extensions", Where: Terminal, ReadOnly: true},
		{Name: "login", Usage: "[[PROFILE] KEY]", Description: "Show the logins, or store an API key", Where: Terminal},
		{Name: "logout", Usage: "[PROFILE]", Description: "Remove a stored key or login", Where: Terminal},
		{Name: "reload-plugins", Description: "Read the plugins and skills again", Where: Terminal},
	}
}
