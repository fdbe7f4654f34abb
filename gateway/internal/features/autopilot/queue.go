// Package autopilot turns a repository's queue of cards into pull requests. It has
// no engine: each step of a card is a task, and the transaction that ends one
// starts the next.
package autopilot

import (
	"cmp"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	maxQueued    = 200
	maxBodyBytes = 16_000
	tickEvery    = 2 * time.Hour
)

// The states of a card, in OpenHarness's words.
const (
	queued    = "queued"
	preparing = "preparing"
	running   = "running"
	repairing = "repairing"
	verifying = "verifying"
	waitingCI = "waiting_ci"
	prOpen    = "pr_open"
	completed = "completed"
	merged    = "merged"
	failed    = "failed"
	rejected  = "rejected"
)

var states = []string{queued, preparing, running, repairing, verifying, waitingCI, prOpen, completed, merged, failed, rejected}

// The origins of a card.
const (
	Asked     = "ohmo"
	Idea      = "idea"
	fromPull  = "pr"
	fromIssue = "issue"
	suggested = "claude"
)

// scores put the owner's own requests first.
var scores = map[string]int{Asked: 100, fromPull: 85, Idea: 80, fromIssue: 75, suggested: 45}

// Service runs the autopilot's queues, one for each repository.
type Service struct {
	People    people.Directory
	Tasks     *tasks.Service
	Outbox    *outbox.Outbox
	scheduler *schedule.Scheduler
	agents    *agents.Factory
}

// New returns a Service.
func New(directory people.Directory, taskService *tasks.Service, scheduler *schedule.Scheduler, out *outbox.Outbox, factory *agents.Factory) *Service {
	return &Service{directory, taskService, out, scheduler, factory}
}

// Register adds the commands and the tool that asks the owner, and follows the autopilot's tasks and schedules.
func (p *Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, p.commands)
	r.AddTools(func(_ agents.Turn, tools *agents.Tools) { tools.Hidden = append(tools.Hidden, p.agreementTool()) })
	p.Tasks.OnEnd(fromCard, p.taskEnded)
	p.scheduler.AddKind(scheduleKind, p.tick)
}

// OpenQueue is a repository's cards within one transaction, as seen from the chat
// that their requests and reports go to. What cannot be done is a [people.Refusal].
type OpenQueue struct {
	*Service
	lang.Lang
	tx     *store.Tx
	row    Queue
	person store.Person
	chat   *store.Conversation
	target store.Target
}

// Open locks the queue of the repository that dir is in, for a locked conversation.
func (p *Service) Open(tx *store.Tx, chat *store.Conversation, target store.Target, dir string) (*OpenQueue, error) {
	q, err := p.queue(tx, chat, target)
	if err != nil {
		return nil, err
	}
	if !q.person.Owner {
		return nil, people.Refusal(q.T("Only the owner can do that."))
	}
	repo := mainCheckout(dir)
	if repo == "" {
		return nil, people.Refusal(q.T("%s is not in a git repository. Go to one with /cd, or with --cwd in a terminal.", dir))
	}
	q.row, err = queueAt(tx, chat.Actor, repo)
	return q, err
}

// OpenAsOwner is Open from outside any chat. Requests and reports go to the owner's private one.
func (p *Service) OpenAsOwner(tx *store.Tx, dir string) (*OpenQueue, error) {
	chat, target, err := p.ownersChat(tx)
	if err != nil {
		return nil, err
	}
	return p.Open(tx, chat, target, dir)
}

// Reopen is OpenAsOwner for a queue that exists, though its repository may not.
func (p *Service) Reopen(tx *store.Tx, id int64) (q *OpenQueue, _ error) {
	chat, target, err := p.ownersChat(tx)
	if err == nil {
		q, err = p.queue(tx, chat, target)
	}
	if err == nil {
		q.row, err = LockQueue(tx, id)
	}
	return q, err
}

func (p *Service) ownersChat(tx *store.Tx) (*store.Conversation, store.Target, error) {
	owner, err := p.People.Owner(tx)
	if err != nil {
		return nil, store.Target{}, err
	}
	to, reachErr := p.People.Reach(tx, owner)
	_, chat, err := p.People.OwnersChat(tx)
	return chat, store.Target{To: to}, cmp.Or(reachErr, err)
}

func (p *Service) queue(tx *store.Tx, chat *store.Conversation, target store.Target) (*OpenQueue, error) {
	person, err := tx.Person(chat.Actor)
	return &OpenQueue{Service: p, Lang: p.People.Language(person), tx: tx, person: person, chat: chat, target: store.Target{To: target.To}}, err
}

// Dir is the repository's main checkout.
func (q *OpenQueue) Dir() string { return q.row.Dir }

// Add queues a card.
func (q *OpenQueue) Add(origin, title, body string) (*Card, error) {
	switch {
	case scores[origin] == 0:
		return nil, people.Refusal(q.T("A card's source is idea, ohmo, issue, pr or claude, not %q.", origin))
	case strings.TrimSpace(title) == "":
		return nil, people.Refusal(q.T("A card needs a title, as in: Fix the login :: It fails when the password is empty."))
	case len(title) > 250 || len(body) > maxBodyBytes:
		return nil, people.Refusal(q.T("A card's title may have 250 bytes, and its details %d. Put :: between them.", maxBodyBytes))
	}
	card := &Card{Title: title, Body: body, Origin: origin, Score: scores[origin], Outside: origin != Asked && origin != Idea}
	return card, q.enqueue(card)
}

func (q *OpenQueue) enqueue(card *Card) error {
	waiting, err := q.cards(queued)
	if err != nil {
		return err
	}
	if len(waiting) >= maxQueued {
		return people.Refusal(q.T("%d cards are waiting, which is the limit. Drop some first.", maxQueued))
	}
	// The name is also the branch's, so it must not come again in another database.
	card.Name, card.State = "ap-"+strings.ToLower(rand.Text()[:8]), queued
	card.Title, card.Body = clip.Line(card.Title, 250), clip.Head(clip.Valid(strings.TrimSpace(card.Body)), maxBodyBytes)
	return errors.Join(saveCard(q.tx, q.row, card), q.note(card.Name+" queued: "+card.Title))
}

func (q *OpenQueue) note(line string) error { return addJournalLine(q.tx, q.row, clip.Line(line, 300)) }

// cards returns those in a state, or all, in the order in which they would start.
func (q *OpenQueue) cards(state string) ([]Card, error) {
	all, err := Cards(q.tx, q.row)
	SortToStart(all)
	return slices.DeleteFunc(all, func(c Card) bool { return state != "" && c.State != state }), err
}

// SortToStart puts cards that are oldest first into the order in which they would start.
func SortToStart(cards []Card) {
	slices.SortStableFunc(cards, func(a, b Card) int { return cmp.Compare(b.Score, a.Score) })
}

// Ended reports whether nothing more will happen to a card, unless it is tried again.
func (c Card) Ended() bool { return c.State != queued && !underWay(c) }

func underWay(c Card) bool { return c.Progress != nil && c.Progress.Task != 0 }

// atWork leaves out a card that only waits to be merged, which may take days.
func atWork(c Card) bool { return underWay(c) && c.State != prOpen }

// Ship starts a card now, or as soon as the repository is free. It returns what to tell the owner.
func (q *OpenQueue) Ship(title, body string) (string, error) {
	if _, err := q.policy(); err != nil {
		return "", err
	}
	card, err := q.Add(Asked, title, body)
	if err != nil {
		return "", err
	}
	return q.StartCard(card.Name)
}

// StartCard starts a waiting card now, or as soon as the repository is free. It returns what to tell the owner.
func (q *OpenQueue) StartCard(name string) (string, error) {
	card, err := q.find(name)
	if err != nil {
		return "", err
	}
	if card.State != queued {
		return "", people.Refusal(q.T("Only a card that is waiting can be started."))
	}
	card.Wanted, card.Score = true, max(card.Score, scores[Asked])
	if err := saveCard(q.tx, q.row, card); err != nil {
		return "", err
	}
	started, _, err := q.startNext(true, Limits{})
	if started == nil || started.Name != card.Name {
		return q.T("Queued %s. It starts when the cards ahead of it are done.", card.Name), err
	}
	return q.T("Started %s: %s", card.Name, card.Title), err
}

// RunNext starts the card with the highest score. It returns what to tell the owner.
func (q *OpenQueue) RunNext(limits Limits) (string, error) {
	started, busy, err := q.startNext(false, limits)
	switch {
	case busy:
		return q.T("A card is already under way here."), err
	case started == nil:
		return q.T("No card is waiting."), err
	}
	return q.T("Started %s: %s", started.Name, started.Title), err
}

func (q *OpenQueue) policy() (Policy, error) {
	if mainCheckout(q.row.Dir) == "" {
		return Policy{}, people.Refusal(q.T("The repository is no longer at %s. Drop its cards, and add them where it is now.", q.row.Dir))
	}
	policy, err := readPolicy(q.row.Dir)
	if err != nil {
		return policy, people.Refusal(q.Explain(err))
	}
	return policy, nil
}

func (q *OpenQueue) startNext(onlyWanted bool, limits Limits) (started *Card, busy bool, err error) {
	all, err := q.cards("")
	i := slices.IndexFunc(all, func(c Card) bool { return c.State == queued && (c.Wanted || !onlyWanted) })
	if busy = slices.ContainsFunc(all, atWork); busy || i < 0 || err != nil {
		return nil, busy, err
	}
	policy, err := q.policy()
	if err != nil {
		return nil, false, err
	}
	policy.Model, policy.MaxTurns = cmp.Or(limits.Model, policy.Model), cmp.Or(limits.MaxTurns, policy.MaxTurns)
	card := &all[i]
	card.Progress, card.Branch = &Progress{Policy: policy}, cmp.Or(card.Branch, policy.Prefix+card.Name)
	return card, false, cardRun{q, card, card.Progress}.agree()
}

func (q *OpenQueue) find(name string) (*Card, error) {
	card, err := cardNamed(q.tx, q.row, strings.ToLower(name))
	if card == nil && err == nil {
		err = people.Refusal(q.T("There is no card %q here.", name))
	}
	return card, err
}

// Drop stops a card, or takes it out of the queue. Either way it ends as rejected.
func (q *OpenQueue) Drop(name string) error {
	card, err := q.find(name)
	if err != nil {
		return err
	}
	if card.Ended() {
		return people.Refusal(q.T("%s has already ended.", card.Name))
	}
	run := cardRun{q, card, cmp.Or(card.Progress, &Progress{})}
	// The card goes first, so that the end of its task finds nothing to go on with.
	task := run.Task
	if err := run.close(rejected, q.T("Dropped.")); err != nil || task == 0 {
		return err
	}
	return q.Tasks.Stop(q.tx, task, false)
}

// Retry queues a failed or rejected card again under a new name, so that what it left stays.
// One that has a pull request goes on with that.
func (q *OpenQueue) Retry(name string) (*Card, error) {
	card, err := q.find(name)
	if err != nil {
		return nil, err
	}
	if card.State != failed && card.State != rejected {
		return nil, people.Refusal(q.T("Only a card that failed or was rejected can be tried again."))
	}
	if card.Adopted, card.Progress, card.Note, card.Wanted = card.Pull != 0, nil, "", false; !card.Adopted {
		card.Branch = ""
	}
	return card, q.enqueue(card)
}

// InstallCron has the queue tick every two hours. It returns what to tell the owner.
func (q *OpenQueue) InstallCron() (string, error) {
	schedules := schedule.ListOf(q.tx, q.chat, q.person, q.Lang)
	all, err := schedules.All()
	if err != nil {
		return "", err
	}
	name := "autopilot-" + strings.Join(strings.Fields(filepath.Base(q.row.Dir)), "-")
	for slices.ContainsFunc(all, func(s schedule.Schedule) bool { return strings.EqualFold(s.Name, name) && s.Dir != q.row.Dir }) {
		name += "+"
	}
	when := work.When{Every: tickEvery, At: q.tx.Now(), Zone: q.People.Location(q.person).String()}
	job := work.Job{Name: name, When: when, Kind: scheduleKind, Text: q.row.Dir, Dir: q.row.Dir, Enabled: true, Next: when.Next(q.tx.Now())}
	// It belongs to no turn, so /undo leaves it alone.
	err = schedules.Save(schedule.Schedule{Job: job, Conversation: q.chat.ID, Turn: -1, Target: q.target})
	return q.T("The schedule %s now scans and starts a card every two hours. /cron manages it.", name), err
}

// post says something in the chat, and lets its conversation know without a model call.
func (q *OpenQueue) post(text string, outside bool) error {
	record := harness.Entry{Kind: harness.NoticeEntry, Ending: harness.Posted, Text: "The autopilot posted this: " + text, Outside: outside}
	return errors.Join(q.Outbox.Say(q.tx, q.target, text),
		q.tx.Accept(q.chat, store.Item{Source: store.FromSchedule, Pace: store.Alone, Entries: []harness.Entry{record}}), q.tx.Save(q.chat))
}
