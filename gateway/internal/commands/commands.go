package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// handlers has the code of each command in [slash.InChat]. All but those that queue
// a turn, such as /run and /compact, act at once.
func handlers() map[string]func(o *Request, args string) error {
	return map[string]func(*Request, string) error{
		"new": (*Request).startOver, "stop": (*Request).stop, "status": (*Request).status, "approve": (*Request).approve,
		"deny": (*Request).deny, "grants": (*Request).grants, "run": (*Request).runDirectly, "model": (*Request).chooseModel,
		"provider": (*Request).chooseProvider, "effort": (*Request).chooseEffort, "context": (*Request).showContext, "compact": (*Request).compact,
		"summary": (*Request).showSummary, "rewind": (*Request).rewind, "resume": (*Request).resume, "export": (*Request).export,
		"trace": (*Request).trace, "undo": (*Request).undo, "memory": (*Request).memory, "forget": (*Request).forget,
		"dream": (*Request).dream, "cost": (*Request).showCost, "usage": (*Request).showUsage, "cd": (*Request).changeFolder,
		"plan": (*Request).setPlan, "diff": (*Request).gitDiff, "commit": (*Request).gitCommit, "branch": (*Request).gitBranch,
		"ship": (*Request).ship, "autopilot": (*Request).autopilot, "tasks": (*Request).tasks, "agents": (*Request).listAgents,
		"cron": (*Request).cron, "mcp": (*Request).showMCP, "skills": (*Request).listSkills, "hooks": (*Request).listHooks,
		"plugin": (*Request).managePlugins, "whoami": (*Request).whoami, "link": (*Request).link, "unlink": (*Request).unlink,
		"language": (*Request).setLanguage, "timezone": (*Request).setTimezone, "people": (*Request).managePeople, "group": (*Request).createGroup,
		"continue": (*Request).goOn, "permissions": (*Request).permissions, "config": (*Request).configure, "restart": (*Request).restart,
		"version": (*Request).showVersion, "help": (*Request).help,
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

// Parse returns the built-in command in a message. It leaves unknown commands, and captions, to the model.
func Parse(m channels.Message) (c slash.Command, args string, ok bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(m.Text), "/")
	if !ok || len(m.Attachments) > 0 {
		return c, "", false
	}
	name, args := slash.CutWord(text)
	c, ok = slash.Find(slash.InChat(lang.English), name)
	return c, args, ok
}

// Run is the one way to a handler, so none needs to check who is asking.
func (o *Request) Run(c slash.Command, args string) error {
	switch needs := c.Needs(args); {
	case needs != slash.Anyone && !o.sender.Owner:
		return o.Reply(o.T("Only the owner can do that."))
	case c.Private && o.message.Group:
		return o.Reply(o.T("Ask me that in a private chat."))
	case needs == slash.Admin && o.message.In != people.Local && !slices.Contains(o.Config.RemoteAdmin, c.Name):
		return o.Reply(o.T("Do that on the machine. To allow it from here, turn on `allow_remote_admin_commands` in gateway.json, and add %s to `allowed_remote_admin_commands`.", md.Code(c.Name)))
	}
	return handlers()[c.Name](o, args)
}

// converseOrAdvise keeps a command of the Python version from the model, which
// would pretend to obey it, or be given the key in "/login KEY".
func (o *Request) converseOrAdvise(c *store.Conversation, name string) error {
	switch use, absent := slash.Instead(slash.Chat, name); {
	case use != "":
		return o.Reply(o.T("There is no %s here. Use %s.", md.Code("/"+name), md.Code(use)))
	case absent:
		return o.Reply(o.T("There is no %s here. /help lists my commands.", md.Code("/"+name)))
	}
	return o.Converse(c)
}

func (o *Request) help(string) error {
	lines := []string{o.T("Tell me what you need. I ask before I change anything, and you can write while I work."), ""}
	for _, c := range slash.InChat(o.Lang) {
		usage := ""
		if c.Usage != "" {
			usage = " " + md.Code(c.Usage)
		}
		lines = append(lines, fmt.Sprintf("%s%s%s: %s", slash.Sign(o.message.In.Channel), c.Name, usage, c.Description))
	}
	return o.Reply(strings.Join(lines, "\n"))
}
