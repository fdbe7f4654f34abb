package learning

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const modelWait = 5 * time.Minute

// job reviews a lesson that has been noted.
type job struct {
	Lesson string `json:"lesson"`
}

// Kind implements [jobs.Job].
func (job) Kind() string { return "learn" }

// review is a noted lesson with all that its model is shown.
type review struct {
	Lesson
	all          lessons
	conversation *store.Conversation
	person       store.Person
	entries      []harness.Entry
	// reaction is what the person said next, which may be that it did not work.
	reaction string
	skills   []skills.Skill
}

// open returns nil if a lesson is no longer noted. It locks the conversation first, as a turn does.
func open(tx *store.Tx, id string) (*review, error) {
	l, err := store.First(tx, (*Lesson).fields, selectLessons+`id = $1`, id)
	if l == nil {
		return nil, err
	}
	r := &review{}
	if r.conversation, err = tx.Conversation(l.Conversation); errors.Is(err, sql.ErrNoRows) {
		return nil, nil // It is pruned in time.
	} else if err != nil {
		return nil, err
	}
	if r.all, err = lock(tx, l.Person); err != nil {
		return nil, err
	}
	if l = r.all.find(func(l Lesson) bool { return l.ID == id && l.State == Noted }); l == nil {
		return nil, nil
	}
	r.Lesson = *l
	if r.person, err = tx.Person(l.Person); err != nil {
		return nil, err
	}
	r.entries, err = tx.EntriesBetween(l.Conversation, l.From, l.Until)
	return r, err
}

// begin returns a review for a model to be asked about. If it is too early it queues the job again, and if it is no use it drops the lesson.
func (s *Service) begin(tx *store.Tx, j job) (*review, error) {
	r, err := open(tx, j.Lesson)
	if r == nil || err != nil {
		return nil, err
	}
	c, quiet := r.conversation, s.people.Config.Memory.QuietAfter
	last, err := tx.StoredEntries(c.ID, c.NextSeq-1, 1)
	if err != nil {
		return nil, err
	}
	if c.State != store.Idle {
		return nil, tx.Enqueue(j, quiet)
	}
	for _, e := range last {
		if wait := time.UnixMilli(e.CreatedAt).Add(quiet).Sub(tx.Now()); wait > 0 {
			return nil, tx.Enqueue(j, wait)
		}
	}
	next, nextErr := tx.EntriesBetween(c.ID, r.Until, r.Until+1)
	admitted, admittedErr := s.people.Admitted(tx, r.person)
	hold, holdErr := s.ledger.Check(tx, r.Person)
	place, placeErr := s.agents.PlaceOf(tx, c, r.person)
	if err := errors.Join(nextErr, admittedErr, holdErr, placeErr); err != nil {
		return nil, err
	}
	if len(next) > 0 && isOwnWords(next[0]) && !next[0].Outside && !next[0].Expanded {
		r.reaction = next[0].Text
	}
	// Broken settings are reported by the next turn.
	if toolset, err := s.agents.Toolset(c, r.person, place); err == nil && admitted && hold == nil && r.all.mayAsk(tx.Now()) && s.people.Config.Memory.Learn &&
		!hasOutsideText(r.entries) && !toolset.DrawsOn(s.agents.OthersFolders(r.person, place)) {
		r.skills = toolset.Skills()
		return r, nil
	}
	return nil, tx.Exec(`DELETE FROM lessons WHERE id = $1`, r.ID)
}

// review asks a model, outside any transaction, and commits the cost together with the offer.
func (s *Service) review(ctx context.Context, j job) error {
	var r *review
	if err := s.db.Update(ctx, func(tx *store.Tx) (err error) {
		r, err = s.begin(tx, j)
		return err
	}); r == nil || err != nil {
		return err
	}
	known := r.knownSkills()
	provider, request := s.agents.Background(r.person, r.Persona), r.request(known, s.secrets.Remove)
	asking, cancel := context.WithTimeout(lang.With(ctx, s.people.Language(r.person)), modelWait)
	defer cancel()
	reply, failure := provider.Stream(asking, request, nil)
	if failure != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	var proposed skills.Learned
	var spends []model.Spend
	if failure == nil {
		used := cmp.Or(reply.Usage, model.Usage{Input: (len(request.System) + len(request.Messages[0].Text)) / 3, Output: len(reply.Text) / 3})
		spends = append(spends, provider.Info().Spend("learning", used))
		proposed, failure = parseProposal(reply, known, r.skills, s.secrets.Remove)
	}
	if failure != nil {
		s.log.Warn("no skill was offered", "error", failure)
	}
	return s.db.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error { return s.conclude(tx, r, proposed, spends) })
}

func (s *Service) conclude(tx *store.Tx, asked *review, proposed skills.Learned, spends []model.Spend) error {
	r, err := open(tx, asked.ID)
	if r == nil || err != nil {
		return err
	}
	for _, spend := range spends {
		if err := s.ledger.Charge(tx, r.conversation, spend); err != nil {
			return err
		}
	}
	r.AskedAt = tx.NowMillis()
	if r.Until != asked.Until {
		// More has been noted meanwhile, such as a correction, so it is reviewed again.
		again := &Lesson{Person: r.Person, Persona: r.Persona, Record: Record{Conversation: r.Conversation, From: r.From, Until: r.Until}}
		if err := errors.Join(r.all.move(tx, again, Noted), tx.Enqueue(job{again.ID}, s.people.Config.Memory.QuietAfter)); err != nil {
			return err
		}
	}
	// Some of it may have been forgotten meanwhile, or another chat may have had today's offer.
	isSame := slices.EqualFunc(r.entries, asked.entries, func(a, b harness.Entry) bool { return a.Text == b.Text && slices.Equal(a.Calls, b.Calls) })
	if proposed.Name == "" || !isSame || !r.all.mayAsk(tx.Now()) {
		return r.all.move(tx, &r.Lesson, Passed)
	}
	r.Skill, r.Follows, r.OfferedAt = proposed, asked.all.versions(r.Persona, proposed.Name).latest().ID, tx.NowMillis()
	if r.Prompt, err = s.offer(tx, r); err != nil {
		return err
	}
	return r.all.move(tx, &r.Lesson, Offered)
}
