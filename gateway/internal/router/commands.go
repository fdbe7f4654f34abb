package router

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// command is a slash command. All but /run, /group and /compact act at once, ahead of any turn.
type command struct {
	name, usage, description string
	run                      func(v *visit, args string) error
}

func commands(l lang.Lang) []command {
	return []command{
		{"new", "", l.T("Start a new conversation"), (*visit).startOver},
		{"stop", "", l.T("Stop what I am doing"), (*visit).stop},
		{"status", "", l.T("Show what I am doing, and with which model"), (*visit).status},
		{"approve", "[id] [task|always]", l.T("Allow a waiting request"), (*visit).approve},
		{"deny", "[id]", l.T("Deny a waiting request"), (*visit).deny},
		{"grants", "[revoke N|all]", l.T("List or revoke what is always allowed"), (*visit).grants},
		{"run", "COMMAND", l.T("Run a shell command, without the model"), (*visit).runDirectly},
		{"model", "[NAME|default]", l.T("Show or choose the model"), (*visit).chooseModel},
		{"provider", "[NAME|default]", l.T("Show or choose the model's profile"), (*visit).chooseProvider},
		{"effort", "[LEVEL|default]", l.T("Show or choose how hard the model thinks"), (*visit).chooseEffort},
		{"context", "", l.T("Show how full the model's window is"), (*visit).showContext},
		{"compact", "[FOCUS]", l.T("Summarise the conversation to make room"), (*visit).compact},
		{"summary", "[N]", l.T("Show the summary and the latest messages"), (*visit).showSummary},
		{"rewind", "[N]", l.T("Forget the last turns"), (*visit).rewind},
		{"resume", "[N]", l.T("List earlier conversations, or go back to one"), (*visit).resume},
		{"export", "", l.T("Send this conversation as a file"), (*visit).export},
		{"trace", "", l.T("Show what the last turn did, who allowed it and what it cost"), (*visit).trace},
		{"undo", "", l.T("Take back the last turn's edits, notes and schedules"), (*visit).undo},
		{"memory", "[search|add|edit|remove …]", l.T("List, search and correct what I remember"), (*visit).memory},
		{"forget", "WORDS|#NOTE", l.T("Erase something from my notes and our past conversations"), (*visit).forget},
		{"dream", "[preview|apply|diff|rollback]", l.T("Merge and tidy my notes"), (*visit).dream},
		{"cost", "", l.T("Show the cost and the budgets"), (*visit).showCost},
		{"usage", "", l.T("Show this month's tokens, by model"), (*visit).showUsage},
		{"cd", "[FOLDER]", l.T("Show or change the working folder"), (*visit).changeFolder},
		{"plan", "[on|off]", l.T("Turn plan mode on or off: I read and propose, and change nothing"), (*visit).setPlan},
		{"diff", "[full]", l.T("Show the uncommitted changes"), (*visit).gitDiff},
		{"commit", "[MESSAGE]", l.T("Commit all changes; with no message, list them"), (*visit).gitCommit},
		{"branch", "[list]", l.T("Show the git branch, or list them all"), (*visit).gitBranch},
		{"ship", "TITLE :: DETAILS", l.T("Make a change in this repository, and open a pull request (owner)"), (*visit).ship},
		{"autopilot", "[list|add|run-next|scan|journal …]", l.T("Show or manage this repository's queue of cards (owner)"), (*visit).autopilot},
		{"tasks", "[output|stop ID]", l.T("List, read or stop background tasks"), (*visit).tasks},
		{"agents", "", l.T("List the types of subagent, and those at work"), (*visit).listAgents},
		{"cron", "[on|off|run|delete|history NAME]", l.T("List or manage your schedules"), (*visit).cron},
		{"mcp", "", l.T("Show the MCP servers and their commands (owner)"), (*visit).showMCP},
		{"skills", "[NAME]", l.T("List the skills, and any that could not be loaded"), (*visit).listSkills},
		{"hooks", "", l.T("List the hooks (owner)"), (*visit).listHooks},
		{"plugin", "[install|uninstall|enable|disable|trust …]", l.T("List or change the plugins (owner)"), (*visit).managePlugins},
		{"whoami", "", l.T("Show who I take you for"), (*visit).whoami},
		{"link", "[CODE]", l.T("Join your account on another app to this one"), (*visit).link},
		{"unlink", "[ACCOUNT]", l.T("Undo a link"), (*visit).unlink},
		{"language", "en|zh", l.T("Choose the language of my buttons and notices"), (*visit).setLanguage},
		{"timezone", "NAME", l.T("Set your time zone"), (*visit).setTimezone},
		{"people", "", l.T("Admit people, name approvers and share folders (owner)"), (*visit).managePeople},
		{"group", "NAME [FOLDER]", l.T("Create a Feishu group that works in a folder (owner)"), (*visit).createGroup},
		{"continue", "", l.T("Go on with what was cut short"), (*visit).goOn},
		{"permissions", "[MODE]", l.T("Show or set the permission mode"), (*visit).permissions},
		{"config", "show|set KEY [VALUE]", l.T("Show or change a setting (owner)"), (*visit).configure},
		{"restart", "", l.T("Restart the gateway (owner)"), (*visit).restart},
		{"version", "", l.T("Show my version"), (*visit).showVersion},
		{"help", "", l.T("List the commands"), (*visit).help},
	}
}

// Menu lists the commands for a chat app's menu.
func Menu(l lang.Lang) []channels.Command {
	var menu []channels.Command
	for _, c := range commands(l) {
		menu = append(menu, channels.Command{Name: c.name, Description: c.description})
	}
	return menu
}

var aliases = map[string]string{"clear": "new", "share": "export", "subagents": "agents", "stats": "status"}

// parseCommand leaves unknown commands, and captions, to the model.
func parseCommand(m channels.Message) (c command, args string, ok bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(m.Text), "/")
	if !ok || len(m.Attachments) > 0 {
		return c, "", false
	}
	name, args := cutWord(text)
	for _, c := range commands(lang.English) {
		if c.name == cmp.Or(aliases[strings.ToLower(name)], strings.ToLower(name)) {
			return c, args, true
		}
	}
	return c, "", false
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func (v *visit) help(string) error {
	lines := []string{v.T("Tell me what you need. I ask before I change anything, and you can write while I work."), ""}
	for _, c := range commands(v.Lang) {
		usage := ""
		if c.usage != "" {
			usage = " " + md.Code(c.usage)
		}
		lines = append(lines, fmt.Sprintf("/%s%s: %s", c.name, usage, c.description))
	}
	return v.reply(strings.Join(lines, "\n"))
}

func (v *visit) stop(string) error {
	return v.inConversation(func(c *store.Conversation) error {
		stopped, err := v.Turns.Tasks.StopChildren(v.tx, c)
		if err != nil {
			return err
		}
		if c.State == store.Idle && stopped > 0 {
			return v.reply(v.T("Stopped."))
		}
		if c.State == store.Idle && c.Following {
			c.Following = false
			return v.reply(v.T("Nothing is running. I will keep quiet in this thread until you mention me."))
		}
		if c.State == store.Idle {
			return v.reply(v.T("Nothing is running."))
		}
		return v.Turns.Stop(v.tx, c, v.sender, v.target())
	})
}

func (v *visit) startOver(string) error {
	return v.inConversation(func(c *store.Conversation) error {
		if c.State != store.Idle {
			if err := v.Turns.Stop(v.tx, c, v.sender, v.target()); err != nil {
				return err
			}
		}
		if err := v.endSession(c); err != nil {
			return err
		}
		if err := v.tx.CloseSession(c); err != nil {
			return err
		}
		return v.reply(v.T("Started a new conversation."))
	})
}

func (v *visit) runDirectly(line string) error {
	if line == "" {
		return v.reply(v.T("Say what to run, as in `/run git status`."))
	}
	return callDirectly(v, "bash", struct {
		Command string `json:"command"`
	}{line})
}

// callDirectly queues a turn that is one call of the user's own.
func callDirectly[T any](v *visit, tool string, arguments T) error {
	args, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	return v.queueTurn(v.item(store.Alone, harness.DirectCall(tool, string(args))))
}

func (v *visit) queueTurn(item store.Item) error {
	return v.inConversation(func(c *store.Conversation) error {
		if c.State == store.Parked {
			if err := v.reply(v.T("That will run once the open request is settled.")); err != nil {
				return err
			}
		}
		return v.tx.Accept(c, item)
	})
}

func (v *visit) approve(args string) error {
	ruling, id := store.AllowedOnce, ""
	for word := range strings.FieldsSeq(strings.ToLower(args)) {
		switch r := store.Ruling(word); {
		case r == store.AllowedOnce || r == store.AllowedForTask || r == store.AllowedAlways:
			ruling = r
		case id == "":
			id = word
		default:
			return v.reply(v.T("Type `/approve`, then the request's id if several are open, then `task` or `always` if you mean that."))
		}
	}
	return v.decide(id, ruling)
}

func (v *visit) deny(args string) error { return v.decide(strings.ToLower(args), store.Denied) }

func (v *visit) decide(id string, ruling store.Ruling) error {
	reply, err := v.Desk.Typed(v.tx, v.sender, v.message, id, ruling)
	if err != nil || reply == "" {
		return err
	}
	return v.reply(reply)
}
