// Package relay has tell_someone, which passes a user's message to another admitted person or to
// a group, now or on a schedule. The sender always sees it first, and the reader who it is from.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/talk"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	toolDoc = "Send a chat message to another person who uses you, or to a group that you are in, now or later: tell or remind someone. " +
		"The user sees it first, and it is marked as theirs, so write it in their voice."
	maxTextBytes = 8_000
	// minInterval keeps one consent from flooding someone else's chat.
	minInterval = time.Hour
)

// scheduled is the kind of the schedules that hold a message.
const scheduled work.Kind = "message"

type arguments struct {
	To       string `json:"to" jsonschema:"a person's or a group's name, or owner"`
	Text     string `json:"text" jsonschema:"plain text"`
	Schedule string `json:"schedule,omitempty" jsonschema:"to send it later: in 20m, 07:15, 2031-03-01 07:15, or cron such as 0 9 * * 1-5"`
}

// Service passes messages on.
type Service struct {
	people    people.Directory
	outbox    *outbox.Outbox
	scheduler *schedule.Scheduler
	secrets   *redact.Secrets
}

// New returns a Service, which passes on none of secrets.
func New(directory people.Directory, out *outbox.Outbox, scheduler *schedule.Scheduler, secrets *redact.Secrets) *Service {
	return &Service{directory, out, scheduler, secrets}
}

// Register adds the tool, and its kind of schedule.
func (s *Service) Register(r *feature.Registry) {
	s.scheduler.AddKind(scheduled, s.sendScheduled)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		tools.Deferred = append(tools.Deferred, tool.New("tell_someone", toolDoc, sendTool{s, schedule.TurnSchedules{Scheduler: s.scheduler, Turn: t}}.prepare))
	})
}

type sendTool struct {
	*Service
	turn schedule.TurnSchedules
}

func (t sendTool) prepare(ctx context.Context, env tool.Env, a arguments) (tool.Action, error) {
	sender, text := t.turn.Person, t.secrets.Remove(strings.TrimSpace(a.Text))
	if text == "" || len(text) > maxTextBytes {
		return tool.Action{}, fmt.Errorf("a message needs a text, of up to %d bytes", maxTextBytes)
	}
	all, err := t.recipientsOf(t.scheduler.DB.Read(ctx), sender)
	if err != nil {
		return tool.Action{}, err
	}
	seesEveryone := sender.Owner && !t.turn.Conversation.Shared
	to, err := find(all, a.To, seesEveryone)
	if err != nil {
		return tool.Action{}, err
	}
	if to.id == sender.ID && !t.turn.Conversation.Shared {
		return tool.Action{}, errors.New("that is the user; answer them, or use cron_create for a reminder")
	}
	l := lang.From(ctx)
	action := tool.Action{Summary: l.T("Writing to %s", clip.Line(to.name, 60)), Heading: l.T("Send this message?"), Own: true}
	action.Proposal = l.T("To: %s", to.label(l, seesEveryone)) + "\n"
	action.Run = func(ctx context.Context) (string, error) {
		err := t.turn.Commit(ctx, func(tx *store.Tx, c *store.Conversation) error { return t.send(tx, c, sender, to, text) })
		if err != nil {
			return "", err
		}
		return "It is on its way. The user is told if it cannot be delivered.", nil
	}
	if a.Schedule != "" {
		job, err := newJob(to, text, a.Schedule, t.turn.Now())
		if err != nil {
			return tool.Action{}, err
		}
		// The moment that "in 20m" means changes with the clock, and consent lapses when the words do.
		when := a.Schedule
		if job.When.Cron != "" {
			when = job.When.InWords(l)
		}
		action.Proposal += l.T("When: %s", when) + "\n"
		action.Run = func(ctx context.Context) (string, error) {
			if err := t.turn.Save(ctx, env.Call, job); err != nil {
				return "", err
			}
			return fmt.Sprintf("Scheduled as %q, which cron_delete cancels. Tell the user that it goes at %s.", job.Name, job.Next.Format("Mon 2006-01-02 15:04 MST")), nil
		}
	}
	action.Proposal += "\n" + text
	return action, nil
}

func newJob(to recipient, text, when string, now time.Time) (job work.Job, err error) {
	job = work.Job{Kind: scheduled, To: to.id, Text: text, Enabled: true}
	if job.When, err = work.ParseWhen(when, now); err != nil {
		return job, err
	}
	job.Next = job.When.Next(now).In(now.Location())
	// A cron line's gaps differ, and one that is too short comes within a day's worth of them.
	for at, i := job.Next, 0; i <= 24; i++ {
		after := job.When.Next(at)
		if after.IsZero() {
			break
		}
		if after.Sub(at) < minInterval {
			return job, errors.New("a message to someone else may repeat at most once an hour")
		}
		at = after
	}
	// A schedule replaces its namesake, so only the same message at the same times may have this name.
	job.Name = fmt.Sprintf("to %s %06x", clip.Line(to.name, 24), crc32.ChecksumIEEE([]byte(to.id+job.When.String()+text))>>8)
	return job, nil
}

// sendScheduled finds the recipient anew, since either of them may have been removed.
func (s *Service) sendScheduled(tx *store.Tx, c *store.Conversation, job *schedule.Schedule) (obstacle string, _ error) {
	sender, err := tx.Person(job.Person)
	all, allErr := s.recipientsOf(tx, sender)
	if err := cmp.Or(err, allErr); err != nil {
		return "", err
	}
	if i := slices.IndexFunc(all, func(r recipient) bool { return r.id == job.To }); i >= 0 {
		return "", s.send(tx, c, sender, all[i], job.Text)
	}
	job.Enabled = false
	notice := s.people.Language(sender).T("⚠️ I did not send %s, since I can no longer reach its recipient.", md.Code(job.Name))
	return "its recipient is no longer admitted", s.outbox.Tell(tx, c, store.Target{To: job.Target.To}, notice)
}

// send posts the text as a quotation, so that nothing in it can pass for the agent's own words.
func (s *Service) send(tx *store.Tx, c *store.Conversation, sender store.Person, to recipient, text string) error {
	route, err := tx.RouteOf(to.person, to.chat, to.isGroup(), true)
	if err != nil {
		return err
	}
	l := s.people.Language(to.person)
	if to.isGroup() {
		l = s.people.Language(sender)
	}
	from := recipient{name: sender.Name, person: sender}.label(l, false)
	_, err = s.outbox.Post(tx, store.OutboxMessage{
		Target: store.Target{To: to.chat}, Text: l.T("✉️ From %s:", md.Text(from)) + "\n\n" + md.Quote(text),
		Asker:     &store.Target{To: c.Target.To},
		IfRefused: s.people.Language(sender).T("⚠️ Your message to %s could not be delivered. They may have to write to me first.", md.Text(to.name)),
	})
	line := talk.Line{Kind: talk.PassedOn, Name: sender.Name, Owner: sender.Owner, Text: text, Top: true, Person: sender.ID}
	return cmp.Or(err, talk.Add(tx, tx.HolderOf(route, to.chat), line))
}
