package store

import (
	"encoding/json"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

// TaskScope is the work that "for this task" stands for: one turn of a chat, or with Turn 0 one run
// of a job, together with the tasks that it starts. The zero value stands for always.
type TaskScope struct{ Conversation, Turn int64 }

// Permit is a permit with its holder.
type Permit struct {
	permit.Permit
	ID                 int64
	Person, PersonName string
	Scope              TaskScope
	// Schedule is set if a run of that schedule has it.
	Schedule int64
}

// Lasts reports whether it holds until it is revoked.
func (p Permit) Lasts() bool { return p.Scope == TaskScope{} }

// ScopeOf returns the scope of what a conversation is doing now.
func (tx *Tx) ScopeOf(c *Conversation) (TaskScope, error) {
	scope := TaskScope{c.ID, c.TurnSeq}
	t, err := tx.TaskOf(c)
	for t != nil {
		if t.Source != FromTask {
			return TaskScope{Conversation: t.Conversation}, nil
		}
		scope = TaskScope{t.Parent, t.Turn}
		t, err = tx.PeekTask(t.Parent)
	}
	return scope, err
}

// Permits returns a person's permits, or everyone's, oldest first.
func (tx *Tx) Permits(person string, everyone bool) ([]Permit, error) {
	condition, args := `WHERE p.id = $1`, []any{person}
	if everyone {
		condition, args = "", nil
	}
	return All(tx, func(p *Permit) []any {
		return []any{&p.ID, &p.Person, &p.PersonName, &p.Scope.Conversation, &p.Scope.Turn, &p.Schedule, JSON(&p.Permit)}
	}, `SELECT m.id, p.id, p.name, m.conversation_id, m.turn_seq, m.schedule_id, m.record
		FROM permits m JOIN people p ON p.id = m.person_id `+condition+` ORDER BY m.id`, args...)
}

// AddPermit stores a permit, in place of those of its scope that it covers.
func (tx *Tx) AddPermit(p Permit) error {
	held, err := tx.Permits(p.Person, false)
	if err != nil || p.IsZero() {
		return err
	}
	for _, old := range held {
		if old.Scope == p.Scope && old.Schedule == p.Schedule && p.Covers(old.Permit) {
			if err := tx.dropPermit(old); err != nil {
				return err
			}
		}
	}
	event := Audit{Event: WasGranted, Person: p.Person, Decider: tx.decider, Conversation: p.Scope.Conversation, Tool: "permit", Result: "task", Detail: auditDetail(p.Permit)}
	if p.Lasts() {
		event.Result = "always"
	}
	if err := tx.Audit(event); err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO permits (person_id, conversation_id, turn_seq, schedule_id, record, created_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		p.Person, p.Scope.Conversation, p.Scope.Turn, p.Schedule, JSON(&p.Permit), tx.NowMillis())
}

// KeepPermit makes the permit of a task last until it is revoked.
func (tx *Tx) KeepPermit(p Permit) error {
	if err := tx.Audit(Audit{Event: WasGranted, Person: p.Person, Decider: tx.decider, Tool: "permit", Result: "always", Detail: auditDetail(p.Permit)}); err != nil {
		return err
	}
	return tx.Exec(`UPDATE permits SET conversation_id = 0, turn_seq = 0, schedule_id = 0 WHERE id = $1`, p.ID)
}

// RevokePermit removes a permit, and records that.
func (tx *Tx) RevokePermit(p Permit) error {
	if err := tx.dropPermit(p); err != nil {
		return err
	}
	if p.Lasts() {
		tx.LogAccess(AccessChange{Kind: PermitRevoked, Holder: p.Person, Permit: &p.Permit})
	}
	return tx.Audit(Audit{Event: WasRevoked, Person: p.Person, Decider: tx.decider, Tool: "permit", Detail: auditDetail(p.Permit)})
}

func (tx *Tx) dropPermit(p Permit) error { return tx.Exec(`DELETE FROM permits WHERE id = $1`, p.ID) }

func auditDetail(p permit.Permit) string {
	text, _ := json.Marshal(p) // Strings always encode.
	return string(text)
}

// EndPermits removes the permits of a person's tasks that are done. ended is a conversation whose
// turn has just ended, and which may not be saved yet.
func (tx *Tx) EndPermits(ended *Conversation) error {
	held, err := tx.Permits(ended.Actor, false)
	if held = slices.DeleteFunc(held, Permit.Lasts); len(held) == 0 {
		return err
	}
	running, err := tx.RunningTasks(ended.Actor)
	for _, p := range held {
		goesOn := slices.ContainsFunc(running, func(t Task) bool {
			return p.Scope == TaskScope{Conversation: t.Conversation} || t.Source == FromTask && p.Scope == TaskScope{t.Parent, t.Turn}
		})
		if !goesOn && err == nil && p.Scope.Conversation != ended.ID {
			goesOn, err = One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM conversations WHERE id = $1 AND turn_seq = $2 AND NOT background)`,
				p.Scope.Conversation, p.Scope.Turn)
		}
		if !goesOn && err == nil {
			err = tx.dropPermit(p)
		}
	}
	return err
}

// PermitsIn returns a person's permit within a scope, and those that last.
func (tx *Tx) PermitsIn(person string, scope TaskScope) (ofTask permit.Permit, lasting []permit.Permit, err error) {
	held, err := tx.Permits(person, false)
	for _, p := range held {
		if p.Lasts() {
			lasting = append(lasting, p.Permit)
		} else if p.Scope == scope {
			ofTask = ofTask.With(p.Permit)
		}
	}
	return ofTask, lasting, err
}
