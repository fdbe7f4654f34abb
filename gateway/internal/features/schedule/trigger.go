package schedule

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxTriggerBytes = 1 << 20

var (
	errNoOwner = errors.New("the gateway has no owner yet")
	errBusy    = errors.New("the job's last run has not finished; try again later")
	errNoJob   = errors.New("the trigger has no prompt, and the owner has no schedule of its name")
)

// ServeTrigger serves POST /hooks/{name}. It answers 202 once the job is stored.
func (k *Scheduler) ServeTrigger(w http.ResponseWriter, r *http.Request, name string, accept func(commit func() error) error) {
	trigger, known := k.People.Config.Triggers[name]
	given := sha256.Sum256([]byte(r.Header.Get("Authorization")))
	if wanted := sha256.Sum256([]byte("Bearer " + trigger.Token)); subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 || !known {
		http.Error(w, "send the trigger's token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxTriggerBytes))
	if err != nil {
		http.Error(w, "the body must be whole, and at most 1 MB", http.StatusRequestEntityTooLarge)
		return
	}
	key := cmp.Or(clip.Head(r.Header.Get("Idempotency-Key"), 200), rand.Text())
	err = accept(func() error {
		return k.DB.Update(r.Context(), func(tx *store.Tx) error {
			if isNew, err := tx.FirstSight("trigger:" + name + ":" + key); !isNew {
				return err
			}
			return k.trigger(tx, name, trigger.Prompt, clip.Valid(string(body)))
		})
	})
	switch {
	case err == nil:
		w.WriteHeader(http.StatusAccepted)
	case errors.Is(err, tasks.ErrTooMany), errors.Is(err, errBusy):
		http.Error(w, err.Error(), http.StatusTooManyRequests)
	case errors.Is(err, errNoOwner), errors.Is(err, errNoJob):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		http.Error(w, "the job could not be stored; try again", http.StatusServiceUnavailable)
	}
}

func (k *Scheduler) trigger(tx *store.Tx, name, prompt, body string) error {
	owner, c, err := k.People.OwnersChat(tx)
	if c == nil {
		return cmp.Or(err, errNoOwner)
	}
	if prompt == "" {
		s, err := List{Tx: tx, Person: owner}.Find(name)
		if s == nil {
			return noJob(err)
		}
		if obstacle, err := k.obstacle(tx, s, owner); obstacle != "" || err != nil {
			return cmp.Or(err, errBusy)
		}
		return errors.Join(k.Run(tx, s, tx.Now(), body), Save(tx, s))
	}
	entry := k.prompt(tx, owner, name, prompt, body)
	entry.From = string(store.FromTrigger)
	_, err = k.Tasks.Start(tx, c, tasks.Launch{
		Task: store.Task{Task: work.Task{Kind: work.AgentWork, Description: name}, Source: store.FromTrigger},
		Key:  rand.Text(), Target: store.Target{To: c.Target.To}, Prompt: entry,
	})
	return err
}

func noJob(err error) error {
	if errors.As(err, new(people.Refusal)) {
		return errNoJob
	}
	return err
}
