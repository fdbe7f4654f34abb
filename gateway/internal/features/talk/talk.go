// Package talk makes a group one conversation for its readers. Each speaker has a transcript of their
// own, since that holds what their tools saw. Only what was said in the chat, where all could read it,
// is kept here, and each turn is told what it has missed. Reactions reach a turn in the same way.
package talk

import (
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const maxReactedLength = 200

// Service keeps the talk.
type Service struct {
	people  people.Directory
	secrets *redact.Secrets
}

// New returns a Service, which stores none of secrets.
func New(directory people.Directory, secrets *redact.Secrets) *Service {
	return &Service{directory, secrets}
}

// Register adds the hooks that keep the talk and tell it.
func (s *Service) Register(r *feature.Registry) {
	r.Heard, r.Reacted, r.Pruned = append(r.Heard, s.heard), append(r.Reacted, s.reacted), append(r.Pruned, prune)
	r.Deleted = append(r.Deleted, func(tx *store.Tx, in channels.Address, id string) error { return remove(tx, sourceOf(in, id)) })
	r.Turn.Spoke, r.Turn.Read = append(r.Turn.Spoke, s.spoke), append(r.Turn.Read, s.read)
	r.Turn.Echoes = append(r.Turn.Echoes, agentsWords.MatchString)
}

func (s *Service) clean(text string, attachments []channels.Attachment) string {
	return intake.Mention(s.secrets.Remove(text), attachments)
}

// isTop reports whether a message stands in its chat itself. Some apps make a thread of it for the answer.
func isTop(t store.Target) bool { return t.To.Thread == "" || t.To.Thread == t.ReplyTo }

func (s *Service) heard(tx *store.Tx, h feature.Heard) error {
	l := Line{
		Kind: Said, Name: h.Sender.Name, Owner: h.Sender.Owner, Text: s.clean(h.Text, h.Attachments), Edited: !h.Edited.IsZero(),
		Thread: h.In.Thread, Top: isTop(store.Target{To: h.In, ReplyTo: h.ID}),
		Person: h.Sender.ID, Conversation: h.Conversation, source: sourceOf(h.In, h.ID),
	}
	if h.Conversation == 0 {
		l.Kind = Overheard
		if slices.ContainsFunc(h.Attachments, func(a channels.Attachment) bool { return a.Ref != "" }) {
			l.Text += " [not fetched: you get it when someone replies to this message]"
		}
	}
	if !h.Sender.Met {
		l.Name = people.NameOf(h.From)
	}
	if q := h.Quote; q != nil && h.Text == "" {
		l.Text = s.clean(l.Text+" [quoting "+intake.Author(*q)+":] "+q.Text, q.Attachments)
	}
	return errors.Join(Add(tx, h.Holder, l), noteGroup(tx, Group{h.In, clip.Line(h.GroupName, 100)}))
}

func (s *Service) spoke(tx *store.Tx, c *store.Conversation, text string) error {
	if !c.Shared {
		return nil
	}
	to, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	return Add(tx, c.Holder, Line{
		Kind: Answered, Name: to.Name, Owner: to.Owner, Text: s.clean(text, nil), Thread: c.Target.To.Thread, Top: isTop(c.Target),
		Person: to.ID, Conversation: c.ID,
	})
}

func (s *Service) reacted(tx *store.Tx, by store.Person, r channels.Reaction, to *store.Delivery) error {
	l := Line{
		Kind: Reacted, Name: by.Name, Owner: by.Owner, Emoji: clip.Line(r.Emoji, 40), Thread: r.In.Thread, Top: r.In.Thread == "",
		Person: by.ID, source: sourceOf(r.In, strings.Join([]string{r.Message, by.ID, r.Emoji}, ":")),
	}
	if err := remove(tx, l.source); err != nil || r.Removed {
		return err
	}
	holder, err := s.holderOf(tx, by, r, to)
	if holder == "" {
		return err
	}
	if to != nil {
		l.Text, l.Thread, l.Top = clip.Line(to.Message.Text, maxReactedLength), to.Message.To.Thread, isTop(to.Message.Target)
	}
	return Add(tx, holder, l)
}

// holderOf returns whose talk a reaction is part of, or "" if that is not known.
func (s *Service) holderOf(tx *store.Tx, by store.Person, r channels.Reaction, to *store.Delivery) (string, error) {
	if to == nil || to.Message.Conversation == 0 {
		if by.Home == nil || by.Home.Channel != r.In.Channel || by.Home.Chat != r.In.Chat {
			return "", nil
		}
		route, err := tx.RouteOf(by, r.In, false, true)
		return tx.HolderOf(route, r.In), err
	}
	c, err := tx.Conversation(to.Message.Conversation)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil // Its person has been erased.
	}
	// A conversation's prompts also go to other chats, such as the owner's.
	if err != nil || c.Shared && c.Target.To.Chat != r.In.Chat || !c.Shared && c.Actor != by.ID {
		return "", err
	}
	return c.Holder, nil
}
