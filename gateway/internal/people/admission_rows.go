package people

import (
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// RevocationJob ends the work that rested on access which the owner has taken back. It is
// a job because the command line, which can take access back too, runs in another process.
type RevocationJob struct {
	// Holder and Dir are set if a shared folder has been closed.
	Holder string `json:"holder,omitempty"`
	Dir    string `json:"dir,omitempty"`
	// Turns are the holder's turns that were under way then. Later ones never had the folder.
	Turns []store.TurnRef `json:"turns,omitempty"`
}

// Kind implements [jobs.Job].
func (RevocationJob) Kind() string { return "revocation" }

// RulingJob follows the owner's word on a stranger who was waiting. It is a job for the same reason.
type RulingJob struct {
	Account string `json:"account"`
}

// Kind implements [jobs.Job].
func (RulingJob) Kind() string { return "ruling" }

// Standing is the owner's decision on an account, which outranks allow_from.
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
	return []any{&a.Account, &a.Standing, &a.Token, &a.Prompt, store.JSON(&a.Held)}
}

// StandingOf returns the owner's decision on an account, or "".
func StandingOf(tx *store.Tx, account string) (Standing, error) {
	return store.One(tx, store.Column[Standing], `SELECT coalesce(max(standing), '') FROM admissions WHERE account = $1`, account)
}

// SetStanding records the owner's word on an account, and has its request answered. Blocking has its person's work ended.
func SetStanding(tx *store.Tx, account string, s Standing) error {
	if err := tx.AuditAccess("", string(s), account); err != nil {
		return err
	}
	if before, err := StandingOf(tx, account); err != nil {
		return err
	} else if before == Blocked && s == Admitted {
		tx.LogAccess(store.AccessChange{Kind: store.AccountReturned, Accounts: []string{account}})
	} else if before == Asked {
		if err := tx.Enqueue(RulingJob{account}, 0); err != nil {
			return err
		}
	}
	if s == Blocked {
		tx.LogAccess(store.AccessChange{Kind: store.AccountBlocked, Accounts: []string{account}})
		if err := tx.Enqueue(RevocationJob{}, 0); err != nil {
			return err
		}
	}
	return tx.Exec(`INSERT INTO admissions (account, standing) VALUES ($1, $2)
		ON CONFLICT (account) DO UPDATE SET standing = excluded.standing`, account, s)
}

// AddRequest stores a stranger's request.
func AddRequest(tx *store.Tx, a Admission) error {
	return tx.Exec(`INSERT INTO admissions (account, standing, token, prompt_id, held, asked_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		a.Account, Asked, a.Token, a.Prompt, store.JSON(&a.Held), tx.NowMillis())
}

// LockRequest returns the request behind a button, or nil.
func LockRequest(tx *store.Tx, token string) (*Admission, error) {
	return store.First(tx, (*Admission).fields, selectAdmissions+`WHERE token = $1 AND token <> ''`+tx.ForUpdate(), token)
}

// TakeRuled returns an account's request, if that has been ruled on and not yet answered. The message is then no longer held.
func TakeRuled(tx *store.Tx, account string) (*Admission, error) {
	a, err := store.First(tx, (*Admission).fields, selectAdmissions+`WHERE account = $1 AND standing <> $2`+tx.ForUpdate(), account, Asked)
	if a == nil || a.Held == nil {
		return nil, err
	}
	return a, tx.Exec(`UPDATE admissions SET held = NULL WHERE account = $1`, account)
}

// RequestsWithin counts the strangers' requests of the last while.
func RequestsWithin(tx *store.Tx, while time.Duration) (int, error) {
	return store.One(tx, store.Column[int], `SELECT count(*) FROM admissions WHERE asked_at > $1`, tx.Now().Add(-while).UnixMilli())
}

// Admissions returns every account that the owner has ruled on or been asked about, sorted by account.
func Admissions(tx *store.Tx) ([]Admission, error) {
	return store.All(tx, (*Admission).fields, selectAdmissions+`ORDER BY account`)
}
