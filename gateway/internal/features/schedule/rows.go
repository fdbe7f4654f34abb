package schedule

import (
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// EraseRunDetails empties what a schedule keeps of its runs, where that matches.
func EraseRunDetails(tx *store.Tx, schedule int64, matches func(string) bool) error {
	s, err := Lock(tx, schedule)
	if s != nil && matches(s.Last) {
		s.Last = ""
		err = tx.Exec(`UPDATE schedules SET record = $2 WHERE id = $1`, schedule, store.JSON(s))
	}
	if s != nil && err == nil {
		var seen *sight
		if seen, err = sightOf(tx, s); seen != nil && matches(seen.Seen+seen.Next+seen.Difference) {
			err = tx.Exec(`DELETE FROM watches WHERE schedule_id = $1`, schedule)
		}
	}
	return errors.Join(err, store.EraseMatching[int64](tx, matches, `SELECT id, detail FROM schedule_runs WHERE schedule_id = $1`,
		`UPDATE schedule_runs SET detail = '' WHERE schedule_id = $1 AND id = $2`, schedule))
}

// keptRuns is how much of each schedule's history stays.
const keptRuns = 50

// Schedule is a job with whose it is, and where it reports.
type Schedule struct {
	work.Job
	ID int64 `json:"-"`
	// Person is empty for the heartbeat, and Scope for a private schedule of the default persona.
	Person string `json:"-"`
	Scope  string `json:"-"`
	// Conversation, Turn and Target are those that asked for it.
	Conversation int64        `json:"conversation"`
	Turn         int64        `json:"turn"`
	Target       store.Target `json:"target"`
	// Consented means that a person allowed its command for all its runs.
	Consented bool `json:"consented,omitempty"`
	Swayed    bool `json:"swayed,omitempty"`
	// Failures counts the runs that have failed since one did not.
	Failures int `json:"failures,omitempty"`
}

// Persona returns the one that it was made with.
func (s *Schedule) Persona() string {
	_, persona := store.CutPersona(s.Scope)
	return persona
}

// Group returns the holder of the group that it was made in, or "".
func (s *Schedule) Group() string {
	group, _ := store.CutPersona(s.Scope)
	return group
}

const selectSchedules = `SELECT record, id, person_id, scope FROM schedules WHERE `

func (s *Schedule) fields() []any { return []any{store.JSON(s), &s.ID, &s.Person, &s.Scope} }

// Save stores a new or changed schedule, and sees that it will be woken.
func Save(tx *store.Tx, s *Schedule) (err error) {
	var next *int64
	if s.Enabled && !s.Next.IsZero() {
		next = new(s.Next.UnixMilli())
	}
	s.ID, err = store.One(tx, store.Column[int64], `INSERT INTO schedules (person_id, scope, name, record, next_run) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (person_id, scope, name) DO UPDATE SET record = $4, next_run = $5 RETURNING id`, s.Person, s.Scope, s.Name, store.JSON(s), next)
	if err != nil || next == nil {
		return err
	}
	// Locking the alarm keeps its job from missing this schedule as it sets the next.
	alarm, err := store.One(tx, store.Column[*int64], `SELECT due_at FROM alarm`+tx.ForUpdate())
	if err != nil || alarm != nil && *alarm <= *next {
		return err
	}
	return setAlarm(tx, next)
}

// Of returns a person's, by name. The owner's include the heartbeat.
func Of(tx *store.Tx, p store.Person) ([]Schedule, error) {
	return store.All(tx, (*Schedule).fields, selectSchedules+`person_id = $1 OR person_id = '' AND $2 ORDER BY name, id`, p.ID, p.Owner)
}

// Lock returns a schedule, or nil.
func Lock(tx *store.Tx, id int64) (*Schedule, error) {
	return store.First(tx, (*Schedule).fields, selectSchedules+`id = $1`+tx.ForUpdate(), id)
}

// LockHeldBy returns a person's private schedules, or those made in a group.
func LockHeldBy(tx *store.Tx, holder string) ([]Schedule, error) {
	return store.All(tx, (*Schedule).fields, selectSchedules+`substr(scope || ':', 1, length($2)) = $2 OR scope = '' AND person_id = $1 ORDER BY id`+tx.ForUpdate(),
		holder, holder+":")
}

// lockDue returns the schedule that has been due longest, or nil.
func lockDue(tx *store.Tx) (*Schedule, error) {
	return store.First(tx, (*Schedule).fields, selectSchedules+`next_run <= $1 ORDER BY next_run LIMIT 1`+tx.ForUpdate(), tx.NowMillis())
}

// lockAllDue returns every schedule that is due.
func lockAllDue(tx *store.Tx) ([]Schedule, error) {
	return store.All(tx, (*Schedule).fields, selectSchedules+`next_run <= $1 ORDER BY next_run`+tx.ForUpdate(), tx.NowMillis())
}

// Remove removes a schedule and its history.
func Remove(tx *store.Tx, s Schedule) error {
	return tx.Exec(`DELETE FROM schedules WHERE id = $1`, s.ID)
}

// AlarmJob starts the schedules that are due, if At is still the alarm's time.
type AlarmJob struct {
	At int64 `json:"at"`
}

// Kind implements [jobs.Job].
func (AlarmJob) Kind() string { return "alarm" }

// resetAlarm sets the alarm for the earliest schedule. If job is given, it does so
// only if that is the alarm's own, so that stale jobs die out.
func resetAlarm(tx *store.Tx, job *AlarmJob) error {
	alarm, err := store.One(tx, store.Column[*int64], `SELECT due_at FROM alarm`+tx.ForUpdate())
	if err != nil || job != nil && (alarm == nil || *alarm != job.At) {
		return err
	}
	next, err := store.One(tx, store.Column[*int64], `SELECT min(next_run) FROM schedules WHERE next_run IS NOT NULL`)
	if err != nil {
		return err
	}
	return setAlarm(tx, next)
}

func setAlarm(tx *store.Tx, at *int64) error {
	if err := tx.Exec(`UPDATE alarm SET due_at = $1`, at); err != nil || at == nil {
		return err
	}
	return tx.Enqueue(AlarmJob{*at}, time.UnixMilli(*at).Sub(tx.Now()))
}

// Run is one occurrence of a schedule.
type Run struct {
	ID, Schedule, DueAt, StartedAt int64
	State                          work.State
	Detail                         string
}

// Skipped is the state of an occurrence that did not run.
const Skipped work.State = "skipped"

// addRun records an occurrence, and forgets the oldest.
func addRun(tx *store.Tx, r Run) (id int64, err error) {
	id, err = store.One(tx, store.Column[int64], `INSERT INTO schedule_runs (schedule_id, due_at, started_at, state, detail)
		VALUES ($1, $2, $3, $4, $5) RETURNING id`, r.Schedule, r.DueAt, tx.NowMillis(), r.State, r.Detail)
	if err != nil {
		return 0, err
	}
	return id, tx.Exec(`DELETE FROM schedule_runs WHERE schedule_id = $1 AND state <> 'running' AND id <
		(SELECT id FROM schedule_runs WHERE schedule_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, r.Schedule, keptRuns-1)
}

// endRun records how a run ended.
func endRun(tx *store.Tx, id int64, state work.State, detail string) error {
	return tx.Exec(`UPDATE schedule_runs SET state = $2, detail = $3 WHERE id = $1`, id, state, detail)
}

// scheduleOfRun locks a run's schedule. It returns nil if that is gone.
func scheduleOfRun(tx *store.Tx, run int64) (*Schedule, error) {
	return store.First(tx, (*Schedule).fields, selectSchedules+`id = (SELECT schedule_id FROM schedule_runs WHERE id = $1)`+tx.ForUpdate(), run)
}

// Runs returns a schedule's history, the latest first.
func Runs(tx *store.Tx, s Schedule) ([]Run, error) {
	return store.All(tx, func(r *Run) []any { return []any{&r.ID, &r.Schedule, &r.DueAt, &r.StartedAt, &r.State, &r.Detail} },
		`SELECT id, schedule_id, due_at, started_at, state, detail FROM schedule_runs WHERE schedule_id = $1 ORDER BY id DESC`, s.ID)
}
