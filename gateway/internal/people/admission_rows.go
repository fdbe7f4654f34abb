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

// SetStanding records the owner's word on an account, and ends its request. Blocking has its person's work ended.
func SetStanding(tx *store.Tx, account string, s Standing) error {
	if err := tx.AuditAccess("", string(s), account); err != nil {
		return err
	}
	if before, err := StandingOf(tx, account); err != nil {
		return err
	} else if before == Blocked && s == Admitted {
		tx.LogAccess(store.AccessChange{Kind: store.AccountReturned, Accounts: []string{account}})
	}
	if s == Blocked {
		tx.LogAccess(store.AccessChange{Kind: store.AccountBlocked, Accounts: []string{account}})
		if err := tx.Enqueue(RevocationJob{}, 0); err != nil {
			return err
		}
	}
	return tx.Exec(`INSERT INTO admissions (account, standing) VALUES ($1, $2)
		ON CONFLICT (account) DO UPDATE SET standing = excluded.standing, held = NULL`, account, s)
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

// RequestsWithin counts the strangers' requests of the last while.
func RequestsWithin(tx *store.Tx, while time.Duration) (int, error) {
	return store.One(tx, store.Column[int], `SELECT count(*) FROM admissions WHERE asked_at > $1`, tx.Now().Add(-while).UnixMilli())
}

// Admissions returns every account that the owner has ruled on or been asked about, sorted by account.
func Admissions(tx *store.Tx) ([]Admission, error) {
	return store.All(tx, (*Admission).fields, selectAdmissions+`ORDER BY account`)
}
