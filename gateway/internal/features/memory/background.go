package memory

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// minSaidBytes spares a model call for a "thanks".
	minSaidBytes = 24
	// minDreamNotes is how many changed notes make a consolidation due.
	minDreamNotes = 10
	modelWait     = 5 * time.Minute
)

// Models returns the model for a person's background work.
type Models interface {
	Background(p store.Person, persona string) model.Provider
}

// Budget admits and records the model calls of background work.
type Budget interface {
	// Check returns the first budget that a person has used up, or nil.
	Check(tx *store.Tx, person string) (*store.Hold, error)
	Charge(tx *store.Tx, c *store.Conversation, spend model.Spend) error
}

// extractNow takes facts from a chat's messages when a summary has replaced them.
func extractNow(tx *store.Tx, c *store.Conversation) error {
	if c.Background {
		return nil
	}
	return enqueue(tx, c, extractJob, 0)
}

// tidyLater sees that a chat's conversation is tidied once it goes quiet. The caller saves c.
func (k *Service) tidyLater(tx *store.Tx, c *store.Conversation) error {
	if c.Background {
		return nil
	}
	waiting := c.Memory.Active != 0
	if c.Memory.Active = tx.Now().UnixMilli(); waiting {
		return nil
	}
	return enqueue(tx, c, tidyJob, k.People.Config.Memory.QuietAfter)
}

// worker does one job. Models are asked outside any transaction.
type worker struct {
	*Service
	conversation *store.Conversation
	person       store.Person
	owed         []model.Spend
}

func (w *worker) spent(s model.Spend) { w.owed = append(w.owed, s) }

// update commits a change together with what has been spent on it.
func (w *worker) update(ctx context.Context, change func(Memory) error) error {
	return w.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
		if w.conversation, err = tx.Conversation(w.conversation.ID); err != nil {
			return err
		}
		if w.person, err = tx.Person(w.conversation.Actor); err != nil {
			return err
		}
		for _, s := range w.owed {
			err = errors.Join(err, w.Budget.Charge(tx, w.conversation, s))
		}
		tx.AfterCommit(func() { w.owed = nil })
		return errors.Join(err, change(w.In(tx, w.conversation, w.person)), tx.Save(w.conversation))
	})
}

// work does a background job. A model's failure is no error: the next quiet spell tries again.
func (k *Service) work(ctx context.Context, job job) error {
	w := &worker{Service: k, conversation: &store.Conversation{ID: job.Conversation}}
	due := true
	err := w.update(ctx, func(m Memory) error {
		c := m.Conversation
		if job.Work != tidyJob {
			return nil
		}
		if wait := time.UnixMilli(c.Memory.Active).Add(k.People.Config.Memory.QuietAfter).Sub(m.Tx.Now()); wait > 0 {
			due = false
			return enqueue(m.Tx, c, tidyJob, wait)
		}
		c.Memory.Active = 0
		return errors.Join(m.Refresh(), m.Index(0))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil // Its person has been erased.
	}
	if err != nil || !due {
		return err
	}
	switch job.Work {
	case dreamJob, previewJob:
		return w.dream(ctx, job.Work == previewJob, true)
	case findJob:
		return w.askToForget(ctx)
	case scrubJob:
		return w.scrub(ctx)
	case embedJob:
		return w.embedNotes(ctx)
	case extractJob:
		return w.extract(ctx)
	}
	return errors.Join(w.extract(ctx), w.dreamIfDue(ctx), w.embedNotes(ctx))
}

var errOverBudget = lang.Errorf("The budget is used up.")

func (w *worker) ask(ctx context.Context, purpose string, req model.Request, known []notes.Numbered) (notes.Plan, error) {
	if hold, err := w.Budget.Check(w.DB.Read(ctx), w.person.ID); hold != nil || err != nil {
		return notes.Plan{}, cmp.Or(err, errOverBudget)
	}
	ctx, cancel := context.WithTimeout(lang.With(ctx, w.People.Language(w.person)), modelWait)
	defer cancel()
	provider := w.Models.Background(w.person, w.conversation.Persona)
	reply, err := provider.Stream(ctx, req, nil)
	if err != nil {
		return notes.Plan{}, err
	}
	used := cmp.Or(reply.Usage, model.Usage{Input: (len(req.System) + len(req.Messages[0].Text)) / 3, Output: len(reply.Text) / 3})
	w.spent(provider.Info().Spend(purpose, used))
	return notes.ParsePlan(reply, known)
}

func numbered(all []Note) (known []notes.Numbered) {
	for _, n := range all {
		known = append(known, notes.Numbered{ID: n.ID, Note: n.Note})
	}
	return known
}

// extract takes facts from what the person has said since last time, and from nothing else.
func (w *worker) extract(ctx context.Context) error {
	for w.People.Config.Memory.Extract {
		m, from := w.In(w.DB.Read(ctx), w.conversation, w.person), w.conversation.Memory.Extracted
		said, first, next, err := m.saidSince(from)
		if err != nil || len(strings.Join(said, "")) < minSaidBytes+len(said)*len(time.DateOnly+": ") {
			return err
		}
		related, err := m.FindNotes(Query{Text: strings.Join(said, "\n"), Limit: 30})
		if err != nil {
			return err
		}
		known := append(notes.Batches(numbered(related)), nil)[0]
		plan, failure := w.ask(ctx, "extraction", notes.Extraction(m.now(), known, said), known)
		err = w.update(ctx, func(m Memory) error {
			// What was said may have been forgotten, or taken by another job, meanwhile.
			still, _, _, err := m.saidSince(from)
			if failure != nil || err != nil || m.Conversation.Memory.Extracted != from || len(still) < len(said) || !slices.Equal(still[:len(said)], said) {
				failure = cmp.Or(failure, errors.New("the conversation has changed"))
				return err
			}
			source := *m.Conversation
			m.Conversation.Memory.Extracted = next
			m.Batch, m.Conversation, source.TurnSeq, plan.Remove = "extraction", &source, first, nil
			return m.apply(plan)
		})
		if failure != nil && err == nil {
			w.Log.Warn("no facts were extracted", "error", failure)
		}
		if failure != nil || err != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// saidSince returns as many of the person's messages as fit a request, the place
// of the first if it is the only one, and the place to go on from.
func (m Memory) saidSince(from int64) (said []string, only, next int64, err error) {
	size := 0
	for next = from; next < m.Conversation.NextSeq; {
		entries, err := m.Tx.StoredEntries(m.Conversation.ID, next, indexBatch)
		if err != nil || len(entries) == 0 {
			return said, only, next, err
		}
		for _, e := range entries {
			if e.Kind == harness.UserEntry && isSpeech(e) {
				text := m.Secrets.Remove(clip.Head(e.Text, 4_000))
				if size += len(text); size > notes.PromptBytes {
					return said, only, next, nil
				}
				if only = 0; said == nil {
					only = e.Seq
				}
				said = append(said, time.UnixMilli(e.CreatedAt).In(m.now().Location()).Format(time.DateOnly)+": "+text)
			}
			next = e.Seq + 1
		}
	}
	return said, only, next, nil
}

// apply carries out a plan. A draft keeps the pin of what it replaces.
func (m Memory) apply(plan notes.Plan) (err error) {
	doomed := plan.Remove
	for _, d := range plan.Write {
		note, replaces := d.Note(m.now()), append(d.Replaces, 0)[0]
		for _, id := range d.Replaces {
			old, err := m.Get(id)
			if err != nil {
				return unlessRefusal(err)
			}
			note.Pinned, note.Importance = note.Pinned || old.Pinned, max(note.Importance, old.Importance)
		}
		saved, err := m.Save(note, replaces)
		if unlessRefusal(err) != nil {
			return err
		}
		if err == nil {
			doomed = append(doomed, slices.DeleteFunc(slices.Clone(d.Replaces), func(id int64) bool { return id == saved.ID || id == replaces })...)
		}
	}
	for _, id := range doomed {
		err = errors.Join(err, unlessRefusal(m.Remove(id)))
	}
	return err
}

// job is background work on a conversation's memory.
type job struct {
	Conversation int64   `json:"conversation"`
	Work         jobKind `json:"chore"`
}

// jobKind is the work that a background job does.
type jobKind string

// The background jobs. Tidy extracts, dreams and embeds, as they are due, once the conversation is quiet.
const (
	tidyJob    jobKind = "tidy"
	extractJob jobKind = "extract"
	embedJob   jobKind = "embed"
	dreamJob   jobKind = "dream"
	previewJob jobKind = "preview"
	findJob    jobKind = "find_to_forget"
	scrubJob   jobKind = "scrub"
)

// Kind implements [jobs.Job].
func (job) Kind() string { return "memory" }

// RunsLocally implements [jobs.Local].
func (job) RunsLocally() {}

// enqueue queues a background job.
func enqueue(tx *store.Tx, c *store.Conversation, kind jobKind, delay time.Duration) error {
	return tx.Enqueue(job{c.ID, kind}, delay)
}
