package commands

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Group returns some commands, with their descriptions in a language.
type Group func(lang.Lang) []Handler

// Core is what the built-in commands are made from. Each group of them gets only the parts that it uses.
type Core struct {
	DB        *store.DB
	Workspace config.Workspace
	People    people.Directory
	Agents    *agents.Factory
	Turns     *turn.Runner
	Approvals *approval.Service
	Outbox    *outbox.Outbox
	Tasks     TaskStopper
	Ledger    Ledger
	Log       *slog.Logger
	// Restart is as in the gateway's options.
	Restart func() (begin func(), err error)
}

// Set is all the commands of chat.
type Set struct {
	groups []Group
	config *config.Config
	agents *agents.Factory
}

// New returns the built-in commands, followed by the features'. A Set that is only listed needs no Core.
func New(c Core, features []Group) *Set {
	return &Set{config: c.People.Config, agents: c.Agents, groups: append([]Group{
		func(l lang.Lang) []Handler { return slash.Adapt(common.Commands(l), c.runCommon) },
		approvalCommands(c.Approvals),
		accounts{c.People, c.Workspace}.commands,
		groupCommands(c.Outbox),
		restartCommands(c.Restart),
	}, features...)}
}

func (s *Set) handlers(l lang.Lang) (all []Handler) {
	for _, group := range s.groups {
		all = append(all, group(l)...)
	}
	return all
}

// List describes the commands in l, in the order of /help.
func (s *Set) List(l lang.Lang) []slash.Command { return slash.Describe(s.handlers(l)) }

// Menu lists the commands for a chat app's menu.
func (s *Set) Menu(l lang.Lang) (menu []channels.Command) {
	for _, c := range s.List(l) {
		menu = append(menu, channels.Command{Name: c.Name, Description: c.Description})
	}
	return menu
}

// Parse returns the built-in command in a message. It leaves unknown commands, and captions, to the model.
func (s *Set) Parse(m channels.Message) (h Handler, args string, ok bool) {
	name, args, ok := split(m)
	if ok {
		h, ok = slash.Lookup(s.handlers(lang.English), name)
	}
	return h, args, ok
}

func split(m channels.Message) (name, args string, ok bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(m.Text), "/")
	name, args = slash.CutWord(clip.Valid(text))
	return name, args, ok && len(m.Attachments) == 0
}

// Run checks who may use a command, so that no handler needs to, and then runs it and sends its answer.
func (s *Set) Run(r *Request, h Handler, args string) error {
	r.Input, r.set = slash.NewInput(r.Lang, h.Command, args), s
	switch needs := h.Needs(args); {
	case needs != slash.Anyone && !r.Sender.Owner:
		return r.Reply(r.T("Only the owner can do that."))
	case h.Private && r.Message.Group:
		return r.Reply(r.T("Ask me that in a private chat."))
	case needs == slash.Admin && r.Message.In != people.Local && !slices.Contains(s.config.RemoteAdmin, h.Name):
		return r.Reply(r.T("Do that on the machine. To allow it from here, turn on `allow_remote_admin_commands` in gateway.json, and add %s to `allowed_remote_admin_commands`.", md.Code(h.Name)))
	}
	answer, err := refusalAsAnswer(h.Run(r))
	if err != nil || answer == "" {
		return err
	}
	return r.Reply(answer)
}

// ConverseOrInvoke starts the skill, plugin command or MCP prompt that a message
// names. Any other message, a caption too, goes to the model as it is.
func (s *Set) ConverseOrInvoke(r *Request) error {
	name, args, ok := split(r.Message)
	return r.InConversation(func(c *store.Conversation) error {
		if !ok || strings.Contains(name, "/") {
			return r.Converse(c)
		}
		place, err := s.agents.PlaceOf(r.Tx, c, r.Sender)
		if err != nil {
			return err
		}
		// If the settings are broken, the turn says so.
		if toolset, err := s.agents.Toolset(c, r.Sender, place); err == nil {
			if command, found := toolset.Command(name); found {
				return invoke(r, command, args)
			}
		}
		// The model would pretend to obey a command of the Python version, or be given the key in "/login KEY".
		switch use, absent := slash.Instead(slash.Chat, name); {
		case use != "":
			return r.Reply(r.T("There is no %s here. Use %s.", md.Code("/"+name), md.Code(use)))
		case absent:
			return r.Reply(r.T("There is no %s here. /help lists my commands.", md.Code("/"+name)))
		}
		return r.Converse(c)
	})
}

// Knows reports whether [Set.ConverseOrInvoke] would take a message for anything but words for the model.
func (s *Set) Knows(tx *store.Tx, c *store.Conversation, sender store.Person, m channels.Message) (bool, error) {
	name, _, ok := split(m)
	if use, absent := slash.Instead(slash.Chat, name); !ok || use != "" || absent {
		return ok, nil
	}
	place, err := s.agents.PlaceOf(tx, c, sender)
	if err != nil {
		return false, err
	}
	var found bool
	if toolset, err := s.agents.Toolset(c, sender, place); err == nil {
		_, found = toolset.Command(name)
	}
	return found, nil
}

func invoke(r *Request, command loader.Command, args string) error {
	entries, refusal := command.Expand(args)
	if refusal != nil {
		return r.Reply(md.Lines(r.Explain(refusal)))
	}
	item := r.Item(store.Alone, entries[1:]...)
	item.Entries[0].Text, item.Entries[0].Outside = entries[0].Text, item.Entries[0].Outside || entries[0].Outside
	item.Entries[0].Expanded, item.Entries[0].Listed = true, entries[0].Listed
	return r.QueueTurn(item)
}
