// Package router takes what channels hear to the right conversation. Each event
// is one transaction, and the platform is acknowledged only after it.
package router

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/metrics"
	"github.com/ohmo-dev/ohmo/internal/config"
)

// Router accepts messages and clicks.
type Router struct {
	DB        *store.DB
	Workspace config.Workspace
	Config    *config.Config
	People    people.Directory
	Agents    *agents.Factory
	Turns     *turn.Runner
	Approvals *approval.Service
	Outbox    *outbox.Outbox
	Log       *slog.Logger
	Commands  *commands.Set
	Features  *feature.Registry
	Metrics   *metrics.Metrics
	// AfterCrash reports whether a gateway has just crashed.
	AfterCrash func() bool

	// failures counts them for each event that has not gone through yet.
	failures sync.Map
	floods   floods
}

// Message deduplicates a message, admits its sender and acts on it.
func (r *Router) Message(ctx context.Context, m channels.Message) error {
	return r.take(ctx, m, (*incoming).accept)
}

// Overheard is Message for one that is not for the bot. It may yet be the rest of one that was.
func (r *Router) Overheard(ctx context.Context, m channels.Message) error {
	m.Unaddressed = true
	return r.take(ctx, m, func(v *incoming) (string, error) {
		v.toOthers = true
		return v.accept()
	})
}

// Edited is Message for one that its sender has changed.
func (r *Router) Edited(ctx context.Context, m channels.Message) error {
	return r.take(ctx, m, (*incoming).edit)
}

// FromClient is Message for one from a person's own program, which has shown its token. It is never a
// command or a decision, so that such a program cannot give the consent that it has led the agent to ask for.
func (r *Router) FromClient(ctx context.Context, sender store.Person, m channels.Message) error {
	return r.take(ctx, m, func(v *incoming) (string, error) {
		if isNew, err := v.tx.FirstSight(v.key()); !isNew {
			return "repeated", err
		}
		v.sender, v.Lang = sender, v.People.Language(sender)
		v.tx.ActFor(sender.ID)
		if refusal := v.excess(""); refusal != "" {
			return "limited", v.refuse(refusal)
		}
		return "accepted", v.InConversation(v.Converse)
	})
}

// take runs act, which returns a word for what became of the message, in a transaction.
func (r *Router) take(ctx context.Context, m channels.Message, act func(*incoming) (string, error)) error {
	var result string
	err := r.commit(ctx, m.In.Channel+":"+m.Key, func(tx *store.Tx) (err error) {
		v := r.incoming(tx, m)
		if m.Group {
			if v.message.In, err = tx.FirstAddress(m.In); err != nil {
				return err
			}
		}
		result, err = act(v)
		return err
	}, func(tx *store.Tx) error {
		if result = "failed"; m.Unaddressed {
			return nil
		}
		return r.incoming(tx, m).apologise()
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

// Click settles the request behind a button.
func (r *Router) Click(ctx context.Context, channel string, click channels.Click) (toast string, err error) {
	err = r.commit(ctx, channel+":"+click.Data, func(tx *store.Tx) error {
		clicker, err := r.People.Admit(tx, channel, click.From)
		if err != nil || clicker == nil {
			toast = r.People.GuessLanguage(channels.Message{From: click.From}).T("This is not yours to decide.")
			return err
		}
		tx.ActFor(clicker.ID)
		// The verdict names them, and this may be the first we hear of them.
		if !clicker.Met && channel != people.Local.Channel {
			clicker.Name = people.NameOf(click.From)
		}
		if name, data, _ := strings.Cut(click.Data, ":"); name+":" == pairingPrefix {
			toast, err = r.rule(tx, *clicker, data)
		} else if serve := r.Features.Buttons[name]; serve != nil {
			toast, err = serve(tx, *clicker, data)
		} else {
			toast, err = r.Approvals.Click(tx, *clicker, click.Data)
		}
		return err
	}, func(*store.Tx) error {
		toast = r.People.GuessLanguage(channels.Message{From: click.From}).T("That failed. The gateway's log says why.")
		return nil
	})
	return toast, err
}
