package store

import (
	"errors"
	"slices"
)

// ConversationsOf returns the ids of those that are part of a holder's memory, or
// of which a person is the actor.
func (tx *Tx) ConversationsOf(holder, actor string) ([]int64, error) {
	return all(tx, column[int64], `SELECT id FROM conversations WHERE holder = $1 OR actor_id = $2 ORDER BY id`, holder, actor)
}

// EraseTraces removes what a conversation keeps beside its transcript, where that
// matches: the titles of its sessions, settled requests, the audit log's
// details, and its task's report.
func (tx *Tx) EraseTraces(c *Conversation, matches func(string) bool) error {
	if err := tx.eraseAuditDetails(c.ID, matches); err != nil {
		return err
	}
	sessions, err := tx.Sessions(c)
	for _, s := range sessions {
		if matches(s.Title) {
			err = errors.Join(err, tx.exec(`UPDATE sessions SET title = '…' WHERE conversation_id = $1 AND number = $2`, c.ID, s.Number))
		}
	}
	if err != nil {
		return err
	}
	settled, err := all(tx, (*Approval).fields, selectApprovals+`a.conversation_id = $1 AND a.ruling <> 'open'`, c.ID)
	for _, a := range settled {
		if matches(a.Request.Call.Args + "\n" + a.Answer) {
			err = errors.Join(err, tx.exec(`UPDATE approvals SET request = '{}', answer = '' WHERE token = $1`, a.Token))
		}
	}
	if err != nil {
		return err
	}
	t, err := tx.TaskOf(c)
	if t == nil || !matches(t.Description+"\n"+t.Result) {
		return err
	}
	t.Description, t.Result = "…", ""
	return tx.SaveTask(t)
}

// EraseLetters empties the copies of letters that have gone, where they match. A
// prompt that is still open keeps its text, which its verdict needs.
func (tx *Tx) EraseLetters(matches func(Letter) bool) error {
	open, err := all(tx, (*Approval).fields, selectApprovals+`a.ruling = 'open'`)
	if err != nil {
		return err
	}
	var doomed []Delivery
	err = each(tx, (*Delivery).fields, func(d Delivery) {
		isOpen := func(a Approval) bool {
			return slices.ContainsFunc(a.Prompts, func(p Prompt) bool { return p.Letter == d.ID })
		}
		if matches(d.Letter) && !slices.ContainsFunc(open, isOpen) {
			doomed = append(doomed, Delivery{ID: d.ID, Letter: Letter{Target: d.Letter.Target}})
		}
	}, selectDeliveries+`state <> 'pending'`)
	for _, d := range doomed {
		err = errors.Join(err, tx.exec(`UPDATE outbox SET letter = $2, unsent = NULL WHERE id = $1`, d.ID, asJSON(&d.Letter)))
	}
	return err
}

// Erase removes all that a person's conversations hold, and all that was kept for
// them but their memory. Their spend stays, under no name. The owner keeps their accounts.
func (tx *Tx) Erase(p Person) error {
	const theirs = ` IN (SELECT id FROM conversations WHERE actor_id = $1)`
	statements := []string{
		`DELETE FROM tasks WHERE person_id = $1`, `DELETE FROM teams WHERE root_id` + theirs, `DELETE FROM approvals WHERE conversation_id` + theirs,
		`DELETE FROM sessions WHERE conversation_id` + theirs, `DELETE FROM transcript WHERE conversation_id` + theirs,
		`DELETE FROM inbox WHERE conversation_id` + theirs, `DELETE FROM conversations WHERE actor_id = $1`,
		`DELETE FROM schedules WHERE person_id = $1`, `DELETE FROM profile_versions WHERE person_id = $1`, `DELETE FROM memories WHERE holder = $1`,
		`DELETE FROM notes WHERE holder = $1`, `DELETE FROM card_queues WHERE person_id = $1`,
		`UPDATE audit SET detail = '' WHERE person = $1 OR detail IN (SELECT id FROM accounts WHERE person_id = $1)`,
		`UPDATE people SET name = '(erased)', met = FALSE, language = '', timezone = '', home = NULL, choice = NULL WHERE id = $1`,
	}
	if !p.Owner {
		statements = append(statements, `UPDATE accounts SET former_id = NULL WHERE former_id = $1`,
			`DELETE FROM admissions WHERE standing <> 'blocked' AND account IN (SELECT id FROM accounts WHERE person_id = $1)`,
			`DELETE FROM accounts WHERE person_id = $1`)
	}
	for _, statement := range statements {
		if err := tx.exec(statement, p.ID); err != nil {
			return err
		}
	}
	return errors.Join(tx.auditAccess(p.ID, "erased", ""), tx.Strip(p.ID), tx.EraseLines(func(string) bool { return p.Owner }))
}
