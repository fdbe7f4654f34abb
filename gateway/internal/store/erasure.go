package store

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PromptsOf returns the messages that have asked for consent in a conversation.
func (tx *Tx) PromptsOf(conversation int64) (messages []int64, err error) {
	err = Each(tx, WholeJSON[[]Prompt], func(prompts []Prompt) {
		for _, p := range prompts {
			messages = append(messages, p.Delivery)
		}
	}, `SELECT prompts FROM approvals WHERE conversation_id = $1`, conversation)
	return messages, err
}

// EraseMatching runs a statement on the key of each row that a query gives with a matching text.
// The statement's $1 is the query's too, and its $2 is the key.
func EraseMatching[Key any](tx *Tx, matches func(string) bool, query, statement string, parent int64) error {
	type row struct {
		key  Key
		text string
	}
	var doomed []Key
	err := Each(tx, func(r *row) []any { return []any{&r.key, &r.text} }, func(r row) {
		if matches(r.text) {
			doomed = append(doomed, r.key)
		}
	}, query, parent)
	for _, key := range doomed {
		err = errors.Join(err, tx.Exec(statement, parent, key))
	}
	return err
}

// ConversationsOf returns the ids of those that are part of a holder's memory, or
// of which a person is the actor.
func (tx *Tx) ConversationsOf(holder, actor string) ([]int64, error) {
	return All(tx, Column[int64], `SELECT id FROM conversations WHERE holder = $1 OR actor_id = $2 ORDER BY id`, holder, actor)
}

// EraseTraces removes what a conversation keeps beside its transcript, where that
// matches: the titles of its sessions, settled requests, the audit log's
// details, its teams, the schedules that /undo would restore, and its task's report.
func (tx *Tx) EraseTraces(c *Conversation, matches func(string) bool) error {
	err := errors.Join(tx.eraseAuditDetails(c.ID, matches),
		tx.EraseTitles(c, matches),
		EraseMatching[string](tx, matches, `SELECT name, name || ' ' || description FROM teams WHERE root_id = $1`, `DELETE FROM teams WHERE root_id = $1 AND name = $2`, c.ID),
		EraseMatching[string](tx, matches, `SELECT name, record FROM former_schedules WHERE conversation_id = $1`, `DELETE FROM former_schedules WHERE conversation_id = $1 AND name = $2`, c.ID))
	if err != nil {
		return err
	}
	settled, err := All(tx, (*Approval).fields, selectApprovals+`a.conversation_id = $1 AND a.ruling <> 'open'`, c.ID)
	for _, a := range settled {
		if request, _ := json.Marshal(a.Request); matches(string(request)) || matches(a.Request.Call.Args) || matches(a.Answer) {
			err = errors.Join(err, tx.Exec(`UPDATE approvals SET request = '{}', answer = '' WHERE token = $1`, a.Token))
		}
	}
	if err != nil {
		return err
	}
	t, err := tx.TaskOf(c)
	if t == nil || !matches(strings.Join([]string{t.Description, t.Result, t.Note, t.Consented}, "\n")) {
		return err
	}
	t.Description, t.Result, t.Note = "…", "", ""
	if c.State == Idle {
		t.Consented = ""
	}
	return tx.SaveTask(t)
}

// EraseDeliveries empties the messages that match, and removes their files. A prompt that is
// still open keeps its text, which its verdict needs.
func (tx *Tx) EraseDeliveries(matches func(Delivery) bool) error {
	open, err := All(tx, (*Approval).fields, selectApprovals+`a.ruling = 'open'`)
	if err != nil {
		return err
	}
	var doomed []Delivery
	err = Each(tx, (*Delivery).fields, func(d Delivery) {
		isOpen := func(a Approval) bool {
			return slices.ContainsFunc(a.Prompts, func(p Prompt) bool { return p.Delivery == d.ID })
		}
		if matches(d) && !slices.ContainsFunc(open, isOpen) {
			doomed = append(doomed, Delivery{ID: d.ID, Message: OutboxMessage{Target: d.Message.Target, Spooled: d.Message.Spooled}})
		}
	}, selectDeliveries+`TRUE ORDER BY id`)
	for _, d := range doomed {
		if err = errors.Join(err, tx.EraseDelivery(d.ID, d.Message.Target)); d.Message.Spooled != "" {
			err = errors.Join(err, os.RemoveAll(filepath.Dir(d.Message.Spooled)))
		}
	}
	return err
}

// EraseDelivery leaves of a message only where it was going. If it still waits, nothing is sent.
func (tx *Tx) EraseDelivery(id int64, target Target) error {
	return tx.Exec(`UPDATE outbox SET letter = $2, unsent = NULL, trouble = NULL, last_error = '',
		state = CASE state WHEN 'failed' THEN 'dismissed' ELSE state END WHERE id = $1`,
		id, JSON(&OutboxMessage{Target: target}))
}

// Erase removes all that a person's conversations hold, and all that was kept for
// them but their memory. Their spend stays, under no name. The owner keeps their accounts.
func (tx *Tx) Erase(p Person) error {
	const theirs = ` IN (SELECT id FROM conversations WHERE actor_id = $1)`
	// This takes in what each persona keeps for them.
	held := func(column string) string {
		return ` WHERE substr(` + column + ` || ':', 1, length($1) + 1) = $1 || ':'`
	}
	statements := []string{
		`DELETE FROM tasks WHERE person_id = $1`, `DELETE FROM teams WHERE root_id` + theirs, `DELETE FROM approvals WHERE conversation_id` + theirs,
		`DELETE FROM sessions WHERE conversation_id` + theirs, `DELETE FROM transcript WHERE conversation_id` + theirs,
		`DELETE FROM inbox WHERE conversation_id` + theirs, `DELETE FROM conversations WHERE actor_id = $1`,
		`DELETE FROM schedules WHERE person_id = $1`, `DELETE FROM profile_versions` + held("person_id"), `DELETE FROM memories` + held("holder"),
		`DELETE FROM notes` + held("holder"), `DELETE FROM client_tokens WHERE person_id = $1`, `DELETE FROM client_requests WHERE person_id = $1`,
		`DELETE FROM questions WHERE person_id = $1`, `DELETE FROM card_queues WHERE person_id = $1`, `DELETE FROM lessons WHERE person_id = $1`,
		`UPDATE audit SET detail = '' WHERE person = $1 OR detail IN (SELECT id FROM accounts WHERE person_id = $1)`,
		`UPDATE people SET name = '(erased)', met = FALSE, language = '', timezone = '', home = NULL, choice = NULL WHERE id = $1`,
	}
	if !p.Owner {
		statements = append(statements, `UPDATE accounts SET former_id = NULL WHERE former_id = $1`,
			`DELETE FROM admissions WHERE standing <> 'blocked' AND account IN (SELECT id FROM accounts WHERE person_id = $1)`,
			`UPDATE admissions SET held = NULL WHERE account IN (SELECT id FROM accounts WHERE person_id = $1)`,
			`DELETE FROM accounts WHERE person_id = $1`)
	}
	if err := tx.ExecAll(statements, p.ID); err != nil {
		return err
	}
	return errors.Join(tx.AuditAccess(p.ID, "erased", ""), tx.RevokeAll(p.ID))
}

// ErasePrefaceLines removes the lines that match from the prefaces that have a header, in a holder's conversations or, if holder is "", in all.
func (tx *Tx) ErasePrefaceLines(holder, header string, matches func(line string) bool) error {
	type entry struct {
		conversation int64
		Stored
	}
	var changed []entry
	err := Each(tx, func(e *entry) []any { return []any{&e.conversation, &e.Seq, JSON(&e.Entry)} }, func(e entry) {
		if kept := strings.Join(slices.DeleteFunc(strings.Split(e.Preface, "\n"), matches), "\n"); kept != e.Preface {
			e.Preface = kept
			changed = append(changed, e)
		}
	}, `SELECT conversation_id, seq, entry FROM transcript WHERE entry LIKE $1
		AND conversation_id IN (SELECT id FROM conversations WHERE $2 = '' OR holder = $2)`, "%"+header+"%", holder)
	for _, e := range changed {
		err = errors.Join(err, tx.Rewrite(e.conversation, e.Stored))
	}
	return err
}
