package router

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/slash"
)

// handlers has the code of each command in [slash.InChat]. All but those that queue
// a turn, such as /run and /compact, act at once.
func handlers() map[string]func(v *visit, args string) error {
	return map[string]func(*visit, string) error{
		"new": (*visit).startOver, "stop": (*visit).stop, "status": (*visit).status, "approve": (*visit).approve,
		"deny": (*visit).deny, "grants": (*visit).grants, "run": (*visit).runDirectly, "model": (*visit).chooseModel,
		"provider": (*visit).chooseProvider, "effort": (*visit).chooseEffort, "context": (*visit).showContext, "compact": (*visit).compact,
		"summary": (*visit).showSummary, "rewind": (*visit).rewind, "resume": (*visit).resume, "export": (*visit).export,
		"trace": (*visit).trace, "undo": (*visit).undo, "memory": (*visit).memory, "forget": (*visit).forget,
		"dream": (*visit).dream, "cost": (*visit).showCost, "usage": (*visit).showUsage, "cd": (*visit).changeFolder,
		"plan": (*visit).setPlan, "diff": (*visit).gitDiff, "commit": (*visit).gitCommit, "branch": (*visit).gitBranch,
		"ship": (*visit).ship, "autopilot": (*visit).autopilot, "tasks": (*visit).tasks, "agents": (*visit).listAgents,
		"cron": (*visit).cron, "mcp": (*visit).showMCP, "skills": (*visit).listSkills, "hooks": (*visit).listHooks,
		"plugin": (*visit).managePlugins, "whoami": (*visit).whoami, "link": (*visit).link, "unlink": (*visit).unlink,
		"language": (*visit).setLanguage, "timezone": (*visit).setTimezone, "people": (*visit).managePeople, "group": (*visit).createGroup,
		"continue": (*visit).goOn, "permissions": (*visit).permissions, "config": (*visit).configure, "restart": (*visit).restart,
		"version": (*visit).showVersion, "help": (*visit).help,
	}
}

// Menu lists the commands for a chat app's menu.
func Menu(l lang.Lang) []channels.Command {
	var menu []channels.Command
	for _, c := range slash.InChat(l) {
		menu = append(menu, channels.Command{Name: c.Name, Description: c.Description})
	}
	return menu
}

// parseCommand leaves unknown commands, and captions, to the model.
func parseCommand(m channels.Message) (c slash.Command, args string, ok bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(m.Text), "/")
	if !ok || len(m.Attachments) > 0 {
		return c, "", false
	}
	name, args := cutWord(text)
	c, ok = slash.Find(slash.InChat(lang.English), name)
	return c, args, ok
}

// runCommand is the one way to a handler, so none needs to check who is asking.
func (v *visit) runCommand(c slash.Command, args string) error {
	switch needs := c.Needs(args); {
	case needs != slash.Anyone && !v.sender.Owner:
		return v.reply(v.T("Only the owner can do that."))
	case c.Private && v.message.Group:
		return v.reply(v.T("Ask me that in a private chat."))
	case needs == slash.Admin && v.message.In != people.Local && !slices.Contains(v.Config.RemoteAdmin, c.Name):
		return v.reply(v.T("Do that on the machine. To allow it from here, turn on `allow_remote_admin_commands` in gateway.json, and add %s to `allowed_remote_admin_commands`.", md.Code(c.Name)))
	}
	return handlers()[c.Name](v, args)
}

// converseOrAdvise keeps a command of the Python version from the model, which
// would pretend to obey it, or be given the key in "/login KEY".
func (v *visit) converseOrAdvise(c *store.Conversation, name string) error {
	switch use, absent := slash.Instead(slash.Chat, name); {
	case use != "":
		return v.reply(v.T("There is no %s here. Use %s.", md.Code("/"+name), md.Code(use)))
	case absent:
		return v.reply(v.T("There is no %s here. /help lists my commands.", md.Code("/"+name)))
	}
	return v.converse(c)
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func (v *visit) help(string) error {
	lines := []string{v.T("Tell me what you need. I ask before I change anything, and you can write while I work."), ""}
	for _, c := range slash.InChat(v.Lang) {
		usage := ""
		if c.Usage != "" {
			usage = " " + md.Code(c.Usage)
		}
		lines = append(lines, fmt.Sprintf("/%s%s: %s", c.Name, usage, c.Description))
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
		if room, err := v.hasRoom(c); !room {
			return err
		}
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
