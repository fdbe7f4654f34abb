package router

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// incoming is one message, within its transaction.
type incoming struct {
	*Router
	lang.Lang
	tx      *store.Tx
	message channels.Message
	// sender is set once they are admitted.
	sender store.Person
	// limited marks a message that a limit has turned away, and muted a command that acts but gets no reply.
	limited, muted bool
	// toOthers marks a message that is no follow-up, whoever its sender is talking to.
	toOthers bool
	// continues is the waiting item whose text the message goes on with, if any.
	continues *store.Item
	// correction, if set, tells the model what the message is an edit of.
	correction string
}

func (r *Router) incoming(tx *store.Tx, m channels.Message) *incoming {
	return &incoming{Router: r, Lang: r.People.GuessLanguage(m), tx: tx, message: m}
}

// accept acts on the message, and returns a word for what became of it.
func (v *incoming) accept() (result string, err error) {
	m := v.message
	if m.Unaddressed || m.ForAnyBot {
		isMeant := v.isFollowUp
		if m.ForAnyBot {
			isMeant = v.isOwnCommand
		}
		if meant, err := isMeant(); err != nil {
			return "", err
		} else if !meant {
			return "overheard", v.overhear()
		}
	}
	if isNew, err := v.tx.FirstSightOf(v.key(), digestOf(m)); err != nil || !isNew {
		return "repeated", err
	}
	if m.In == people.Local {
		return v.admit()
	}
	// Codes come from accounts that are not admitted yet.
	claim, err := v.People.TryCode(v.tx, m)
	if err != nil {
		return "", err
	}
	if claim != people.NoClaim {
		return "code", v.Reply(v.claimReply(claim))
	}
	if command, code, ok := v.Commands.Parse(m); ok && command.Name == "link" && code != "" && !m.Group {
		if answered, err := v.tryLink(code); answered || err != nil {
			return "code", err
		}
	}
	return v.admit()
}

func (v *incoming) admit() (result string, err error) {
	m := v.message
	sender, err := v.People.Admit(v.tx, m.In.Channel, m.From)
	switch {
	case err != nil:
		return "", err
	case sender == nil:
		if asked, err := v.askToAdmit(); asked || err != nil {
			return "pairing", err
		}
		return "refused", nil
	case !m.Group && !sender.Owner && !v.Config.AllowsDM(m.In.Channel, m.From.ID):
		return "refused", nil
	}
	if err := people.Notice(v.tx, sender, m); err != nil {
		return "", err
	}
	v.sender, v.Lang = *sender, v.People.Language(*sender)
	v.tx.ActFor(sender.ID)
	command, args, isCommand := v.Commands.Parse(m)
	request := &commands.Request{Input: slash.Input{Lang: v.Lang}, Incoming: v, Tx: v.tx, Message: m, Sender: v.sender}
	refusal := v.excess(command.Name)
	// A cut can leave a path such as /new at the start of a text's next part.
	if strings.HasPrefix(m.Text, "/") && !alwaysHeard(command.Name) {
		if err := v.findUnfinished(); err != nil {
			return "", err
		}
	}
	switch {
	case refusal != "" && !alwaysHeard(command.Name):
		err = v.refuse(refusal)
	case v.continues != nil:
		result, err = "accepted", v.InConversation(v.Converse)
	case isCommand:
		v.muted = refusal != ""
		result, err = "command", v.Commands.Run(request, command, args)
	default:
		for _, claim := range v.Features.Claims {
			if claimed, err := claim(request); claimed || err != nil {
				return "command", err
			}
		}
		if decided, err := v.Approvals.Yes(v.tx, v.sender, m); decided || err != nil {
			return "command", err
		}
		result, err = "accepted", v.Commands.ConverseOrInvoke(request)
	}
	if v.limited {
		result = "limited"
	}
	return result, err
}

// key names the message among those of all channels.
func (v *incoming) key() string { return v.message.In.Channel + ":" + v.message.Key }

// isFollowUp reports whether a message that addresses nobody is for the bot: its
// sender is talking to it in this thread, or it is more of an album or a long text that was.
func (v *incoming) isFollowUp() (bool, error) {
	m := v.message
	sender, err := v.tx.PersonWith(people.AccountOf(m.In.Channel, m.From))
	if sender == nil {
		return false, err
	}
	v.sender = *sender
	c, err := v.findConversation()
	if c == nil || c.Following && !v.toOthers || c.State == store.Idle {
		return c != nil && c.Following && !v.toOthers, err
	}
	waiting, err := v.tx.Inbox(c.ID)
	inAlbum := m.Album != "" && slices.ContainsFunc(waiting, func(item store.Item) bool { return item.Album == m.Album })
	return inAlbum || v.unfinishedIn(waiting) != nil, err
}

// isOwnCommand reports whether a command that names no bot is one of ohmo's, or the rest of a text that an app has cut.
func (v *incoming) isOwnCommand() (bool, error) {
	m := v.message
	if _, _, ok := v.Commands.Parse(m); ok {
		return true, nil
	}
	sender, err := v.People.Admit(v.tx, m.In.Channel, m.From)
	if sender == nil {
		return false, err
	}
	v.sender = *sender
	if err := v.findUnfinished(); err != nil || v.continues != nil {
		return true, err
	}
	route, err := v.route()
	if err != nil {
		return false, err
	}
	c, err := v.tx.ConversationAt(route, v.Target())
	if err != nil {
		return false, err
	}
	return v.Commands.Knows(v.tx, c, v.sender, m)
}

func (v *incoming) claimReply(claim people.Claim) string {
	switch claim {
	case people.NeedsCode:
		return v.T("I have no owner yet. If that is you, send me the code that `ohmo gateway status` shows.")
	case people.WrongCode:
		return v.T("That is not the code. `ohmo gateway status` shows it.")
	case people.LastWrongCode:
		return v.T("That is not the code, and it was your last try until the gateway is restarted.")
	}
	return v.T("You are now my owner. Say hello, or give me something to do. %s lists my commands.", v.Config.Sign(v.message.In.Channel)+"help")
}

func (v *incoming) Target() store.Target {
	return store.Target{To: v.message.In, ReplyTo: v.message.ID}
}

func (v *incoming) Reply(text string) error {
	if v.muted {
		return nil
	}
	return v.Outbox.Say(v.tx, v.Target(), text)
}

func (v *incoming) route() (store.Route, error) {
	return v.tx.RouteOf(v.sender, v.message.In, v.message.Group, v.Config.SessionRouting == "person")
}

// findConversation locks the message's conversation, or returns nil if there is none yet.
func (v *incoming) findConversation() (*store.Conversation, error) {
	route, err := v.route()
	if err != nil {
		return nil, err
	}
	return v.tx.FindConversation(route)
}

// InConversation locks the message's conversation for change, and saves it.
func (v *incoming) InConversation(change func(*store.Conversation) error) error {
	route, err := v.route()
	if err != nil {
		return err
	}
	c, err := v.tx.ConversationAt(route, v.Target())
	if err != nil {
		return err
	}
	for _, addressed := range v.Features.Addressed {
		if err := addressed(v.tx, c, v.message); err != nil {
			return err
		}
	}
	if err := change(c); err != nil {
		return err
	}
	return v.tx.Save(c)
}
