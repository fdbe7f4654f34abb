package store

import (
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// Standing is the owner's word on an account, which outranks allow_from.
type Standing string

// The standings of an account.
const (
	Asked    Standing = "asked"
	Admitted Standing = "admitted"
	Blocked  Standing = "blocked"
)

// Admission is an account that the owner has ruled on, or been asked about.
type Admission struct {
	Account  string
	Standing Standing
	// Token, Prompt and Held belong to a stranger's request: its buttons' id, the
	// message that carries them, and the message that waits.
	Token  string
	Prompt int64
	Held   *channels.Message
}

const selectAdmissions = `SELECT account, standing, token, prompt_id, held FROM admissions `

func (a *Admission) fields() []any {
	return []any{&a.Account, &a.Standing, &a.Token, &a.Prompt, asJSON(&a.Held)}
}

// Standing returns the owner's word on an account, or "".
func (tx *Tx) Standing(account string) (Standing, error) {
	return one(tx, column[Standing], `SELECT coalesce(max(standing), '') FROM admissions WHERE account = $1`, account)
}

// SetStanding records the owner's word on an account, and ends its request. Blocking has its person's work ended.
func (tx *Tx) SetStanding(account string, s Standing) error {
	if err := tx.auditAccess("", string(s), account); err != nil {
		return err
	}
	if s == Blocked {
		if err := tx.Enqueue(RevocationJob{}, 0); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO admissions (account, standing) VALUES ($1, $2)
		ON CONFLICT (account) DO UPDATE SET standing = excluded.standing, held = NULL`, account, s)
}

// AddRequest stores a stranger's request.
func (tx *Tx) AddRequest(a Admission) error {
	return tx.exec(`INSERT INTO admissions (account, standing, token, prompt_id, held, asked_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		a.Account, Asked, a.Token, a.Prompt, asJSON(&a.Held), tx.nowMillis())
}

// LockRequest returns the request behind a button, or nil.
func (tx *Tx) LockRequest(token string) (*Admission, error) {
	return first(tx, (*Admission).fields, selectAdmissions+`WHERE token = $1 AND token <> ''`+tx.ForUpdate(), token)
}

// RequestsWithin counts the strangers' requests of the last while.
func (tx *Tx) RequestsWithin(while time.Duration) (int, error) {
	return one(tx, column[int], `SELECT count(*) FROM admissions WHERE asked_at > $1`, tx.Now().Add(-while).UnixMilli())
}

// Admissions returns them all, by account.
func (tx *Tx) Admissions() ([]Admission, error) {
	return all(tx, (*Admission).fields, selectAdmissions+`ORDER BY account`)
}

// SetLinkCode replaces a person's code for joining another account.
func (tx *Tx) SetLinkCode(person, code string, lifetime time.Duration) error {
	return tx.exec(`INSERT INTO link_codes (person_id, code, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (person_id) DO UPDATE SET code = excluded.code, expires_at = excluded.expires_at`,
		person, code, tx.Now().Add(lifetime).UnixMilli())
}

// AnyLinkCode reports whether someone's code is waiting to be used.
func (tx *Tx) AnyLinkCode() (bool, error) {
	return one(tx, column[bool], `SELECT EXISTS (SELECT 1 FROM link_codes WHERE expires_at > $1)`, tx.nowMillis())
}

// UseLinkCode uses a code up, and returns whose it was, or nil.
func (tx *Tx) UseLinkCode(code string) (person *string, err error) {
	return first(tx, column[string], `DELETE FROM link_codes WHERE code = $1 AND expires_at > $2 RETURNING person_id`, code, tx.nowMillis())
}

// GroupHolder names a group as the holder of shared folders. A person's name is their id.
func GroupHolder(in channels.Address) string { return "group:" + in.Channel + ":" + in.Chat }

// Share is a folder that the owner has opened to a member or a group.
type Share struct{ Holder, Dir string }

// Shares returns a holder's folders, or everyone's if holder is empty.
func (tx *Tx) Shares(holder string) ([]Share, error) {
	return all(tx, func(s *Share) []any { return []any{&s.Holder, &s.Dir} },
		`SELECT holder, dir FROM shares WHERE holder = $1 OR $1 = '' ORDER BY holder, dir`, holder)
}

// AddShare opens a folder.
func (tx *Tx) AddShare(s Share) error {
	if err := tx.auditAccess(s.Holder, "shared", s.Dir); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO shares (holder, dir) VALUES ($1, $2) ON CONFLICT DO NOTHING`, s.Holder, s.Dir)
}

// RemoveShare closes a folder, has its holder's work ended, and reports whether it was open.
func (tx *Tx) RemoveShare(s Share) (bool, error) {
	if open, err := tx.changed(`DELETE FROM shares WHERE holder = $1 AND dir = $2`, s.Holder, s.Dir); !open {
		return false, err
	}
	return true, errors.Join(tx.auditAccess(s.Holder, "unshared", s.Dir), tx.Enqueue(RevocationJob(s), 0))
}

// RevokeAll takes away all that a member was given.
func (tx *Tx) RevokeAll(person string) error {
	for _, statement := range []string{
		`DELETE FROM grants WHERE person_id = $1`,
		`DELETE FROM shares WHERE holder = $1`,
		`DELETE FROM link_codes WHERE person_id = $1`,
		`UPDATE people SET is_approver = FALSE WHERE id = $1`,
	} {
		if err := tx.exec(statement, person); err != nil {
			return err
		}
	}
	return nil
}
