// Package router takes what channels hear to the right conversation. Each event
// is one transaction, and the platform is acknowledged only after it.
package router

import (
	"context"
	"log/slog"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/metrics"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/workspace"
)

// Router accepts messages and clicks.
type Router struct {
	DB      *store.DB
	Config  *workspace.Config
	People  people.Directory
	Agents  *agents.Factory
	Turns   *turn.Runner
	Desk    *approval.Desk
	Outbox  *outbox.Outbox
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Message deduplicates a message, admits its sender and acts on it.
func (r *Router) Message(ctx context.Context, m channels.Message) error {
	var result string
	err := r.DB.Update(ctx, func(tx *store.Tx) (err error) {
		result, err = r.accept(tx, m)
		return err
	})
	if err != nil {
		return err
	}
	r.Metrics.Messages.WithLabelValues(m.In.Channel, result).Inc()
	if result == "refused" {
		r.Log.Info("ignored a sender who is not in allow_from", "channel", m.In.Channel, "id", m.From.ID)
	}
	return nil
}

func (r *Router) accept(tx *store.Tx, m channels.Message) (result string, err error) {
	if isNew, err := tx.FirstSight(m.In.Channel + ":" + m.Key); err != nil || !isNew {
		return "repeated", err
	}
	v := &visit{Router: r, tx: tx, message: m}
	claim, err := r.People.TryCode(tx, m)
	if err != nil {
		return "", err
	}
	if claim != people.NoClaim {
		return "owner_code", v.reply(claimReplies[claim])
	}
	sender, err := r.People.Admit(tx, m.In.Channel, m.From)
	if err != nil || sender == nil {
		return "refused", err
	}
	if err := people.Notice(tx, sender, m); err != nil {
		return "", err
	}
	v.sender = *sender
	if command, args, ok := parseCommand(m); ok {
		return "command", command.run(v, args)
	}
	return "accepted", v.inConversation(v.converse)
}

var claimReplies = map[people.Claim]string{
	people.NeedsCode:     "I have no owner yet. If that is you, send me the code that `ohmo gateway status` shows.",
	people.WrongCode:     "That is not the code. `ohmo gateway status` shows it.",
	people.LastWrongCode: "That is not the code, and it was your last try until the gateway is restarted.",
	people.Claimed:       "You are now my owner. Say hello, or give me something to do. /help lists my commands.",
}

// Click settles the approval behind a button.
func (r *Router) Click(ctx context.Context, channel string, click channels.Click) (toast string, err error) {
	err = r.DB.Update(ctx, func(tx *store.Tx) error {
		clicker, err := r.People.Admit(tx, channel, click.From)
		if err != nil || clicker == nil {
			toast = approval.NotYours
			return err
		}
		toast, err = r.Desk.Click(tx, *clicker, click.Data)
		return err
	})
	return toast, err
}

// visit is one admitted message, within its transaction.
type visit struct {
	*Router
	tx      *store.Tx
	message channels.Message
	sender  store.Person
}

func (v *visit) target() store.Target { return store.Target{To: v.message.In, ReplyTo: v.message.ID} }

func (v *visit) reply(text string) error { return v.Outbox.Say(v.tx, v.target(), text) }

// route names the message's conversation. It holds the person, so that nobody
// inherits a conversation along with an account.
func (v *visit) route() string {
	in := v.message.In
	if v.Config.SessionRouting == "person" && !v.message.Group && in.Thread == "" {
		return v.sender.ID
	}
	return strings.Join([]string{v.sender.ID, in.Channel, in.Chat, in.Thread}, ":")
}

// inConversation locks the message's conversation for change, and saves it.
func (v *visit) inConversation(change func(*store.Conversation) error) error {
	c, err := v.tx.ConversationAt(v.route(), v.sender.ID, v.message.Group, v.target())
	if err != nil {
		return err
	}
	if err := change(c); err != nil {
		return err
	}
	return v.tx.Save(c)
}
