package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/slash"
)

// handlers has the code of each command in [slash.InChat]. All but those that queue
// a turn, such as /run and /compact, act at once.
func handlers() map[string]func(o *Order, args string) error {
	return map[string]func(*Order, string) error{
		"new": (*Order).startOver, "stop": (*Order).stop, "status": (*Order).status, "approve": (*Order).approve,
		"deny": (*Order).deny, "grants": (*Order).grants, "run": (*Order).runDirectly, "model": (*Order).chooseModel,
		"provider": (*Order).chooseProvider, "effort": (*Order).chooseEffort, "context": (*Order).showContext, "compact": (*Order).compact,
		"summary": (*Order).showSummary, "rewind": (*Order).rewind, "resume": (*Order).resume, "export": (*Order).export,
		"trace": (*Order).trace, "undo": (*Order).undo, "memory": (*Order).memory, "forget": (*Order).forget,
		"dream": (*Order).dream, "cost": (*Order).showCost, "usage": (*Order).showUsage, "cd": (*Order).changeFolder,
		"plan": (*Order).setPlan, "diff": (*Order).gitDiff, "commit": (*Order).gitCommit, "branch": (*Order).gitBranch,
		"ship": (*Order).ship, "autopilot": (*Order).autopilot, "tasks": (*Order).tasks, "agents": (*Order).listAgents,
		"cron": (*Order).cron, "mcp": (*Order).showMCP, "skills": (*Order).listSkills, "hooks": (*Order).listHooks,
		"plugin": (*Order).managePlugins, "whoami": (*Order).whoami, "link": (*Order).link, "unlink": (*Order).unlink,
		"language": (*Order).setLanguage, "timezone": (*Order).setTimezone, "people": (*Order).managePeople, "group": (*Order).createGroup,
		"continue": (*Order).goOn, "permissions": (*Order).permissions, "config": (*Order).configure, "restart": (*Order).restart,
		"version": (*Order).showVersion, "help": (*Order).help,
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
func (o *Order) Run(c slash.Command, args string) error {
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
func (o *Order) converseOrAdvise(c *store.Conversation, name string) error {
	switch use, absent := slash.Instead(slash.Chat, name); {
	case use != "":
		return o.Reply(o.T("There is no %s here. Use %s.", md.Code("/"+name), md.Code(use)))
	case absent:
		return o.Reply(o.T("There is no %s here. /help lists my commands.", md.Code("/"+name)))
	}
	return o.Converse(c)
}

func (o *Order) help(string) error {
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
