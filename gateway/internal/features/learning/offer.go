package learning

import (
	"database/sql"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// button starts the data of an offer's buttons: a verb and the lesson follow.
const button = "lesson"

func (l Lesson) button(label, verb string) channels.Button {
	return channels.Button{Label: label, Data: button + ":" + verb + ":" + l.ID}
}

func show(skill skills.Learned) string { return md.Block("", skill.Description+"\n\n"+skill.Text) }

// offer posts the whole text, and then the buttons in a message of their own, which is short enough to be written over.
func (s *Service) offer(tx *store.Tx, r *review) (prompt int64, err error) {
	l, name := s.people.Language(r.person), md.Code(r.Skill.Name)
	heading := l.T("I could keep what we just did as the skill %s:", name)
	if r.Skill.Amends {
		heading = l.T("I could add these corrections to the skill %s, for you alone:", name)
	} else if r.all.versions(r.Persona, r.Skill.Name).latest().Skill.Text != "" {
		heading = l.T("I could change the skill %s to this:", name)
	}
	message := store.OutboxMessage{Target: store.Target{To: r.conversation.Target.To}, Conversation: r.Conversation, Silent: true, Leads: true, Text: heading + "\n" + show(r.Skill)}
	if _, err := s.outbox.Post(tx, message); err != nil {
		return 0, err
	}
	message.Leads, message.Text = false, l.T("Keep %s for next time?", name)
	message.Buttons = [][]channels.Button{{r.button(l.T("Keep it"), "keep"), r.button(l.T("No, thanks"), "no")}}
	return s.outbox.Post(tx, message)
}

func (s *Service) click(tx *store.Tx, by store.Person, data string) (string, error) {
	say := s.people.Language(by)
	verb, id, _ := strings.Cut(data, ":")
	all, err := lock(tx, by.ID)
	l := all.find(func(l Lesson) bool { return l.ID == id })
	if l == nil {
		return say.T("That offer has lapsed, or is not yours."), err
	}
	name, latest := md.Code(l.Skill.Name), all.versions(l.Persona, l.Skill.Name).latest()
	switch {
	case verb == "undo" && l.ID == latest.ID:
		return say.T("Undone."), s.settle(tx, all, l, Undone, say.T("I have taken back that version of %s.", name))
	case verb == "undo" && l.State == Kept, verb == "keep" && l.State == Offered && l.Follows != latest.ID:
		return say.T("That skill has been changed since. /learned shows it."), nil
	case verb == "keep" && l.State == Offered:
		return say.T("Kept."), s.settle(tx, all, l, Kept, say.T("I have kept %s. /learned shows what you have taught me.", name), l.button(say.T("Undo"), "undo"))
	case verb == "no" && l.State == Offered:
		l.Skill = skills.Learned{}
		return say.T("Not kept."), s.settle(tx, all, l, Declined, say.T("I have not kept %s.", name))
	}
	return say.T("That offer is already settled."), nil
}

// settle stores a decision, and writes it over the offer's buttons.
func (s *Service) settle(tx *store.Tx, all lessons, l *Lesson, to State, text string, buttons ...channels.Button) error {
	if err := all.move(tx, l, to); err != nil || l.Prompt == 0 {
		return err
	}
	prompt, err := tx.Delivery(l.Prompt)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // It has been pruned.
	} else if err != nil {
		return err
	}
	message := store.OutboxMessage{Target: store.Target{To: prompt.Message.To}, Conversation: l.Conversation, Amends: l.Prompt, Silent: true, Text: text}
	if len(buttons) > 0 {
		message.Buttons = [][]channels.Button{buttons}
	}
	_, err = s.outbox.Post(tx, message)
	return err
}
