package people

import (
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// lockOwnership keeps other transactions from deciding who the owner is.
func lockOwnership(tx *store.Tx) error {
	if !tx.Shared() {
		return nil
	}
	return tx.Exec(`LOCK TABLE owner_code IN EXCLUSIVE MODE`)
}

// setOwner makes a person the owner, or nobody if person is empty. A former
// owner loses their grants and permits.
func setOwner(tx *store.Tx, person string) error {
	err := tx.ExecAll([]string{
		`DELETE FROM grants WHERE person_id IN (SELECT id FROM people WHERE is_owner AND id <> $1)`,
		`DELETE FROM permits WHERE person_id IN (SELECT id FROM people WHERE is_owner AND id <> $1)`,
		`UPDATE people SET is_owner = FALSE WHERE is_owner AND id <> $1`,
	}, person)
	if err != nil {
		return err
	}
	if isNew, err := tx.Changed(`UPDATE people SET is_owner = TRUE WHERE id = $1 AND NOT is_owner`, person); !isNew {
		return err
	}
	return tx.AuditAccess(person, "owner", "")
}

// OwnerCode returns the code that makes its sender the owner, or "".
func OwnerCode(tx *store.Tx) (string, error) {
	return store.One(tx, store.Column[string], `SELECT coalesce(max(code), '') FROM owner_code`)
}

// setOwnerCode replaces the code, or withdraws it if code is empty, and forgets
// the wrong guesses.
func setOwnerCode(tx *store.Tx, code string) error {
	if err := tx.Exec(`DELETE FROM wrong_guesses`); err != nil {
		return err
	}
	if err := tx.Exec(`DELETE FROM owner_code`); err != nil || code == "" {
		return err
	}
	return tx.Exec(`INSERT INTO owner_code (id, code) VALUES (1, $1)`, code)
}

// countGuess records a guess at a code, and returns how many the account has
// made without a pause as long as window.
func countGuess(tx *store.Tx, account string, window time.Duration) (int, error) {
	return store.One(tx, store.Column[int], `INSERT INTO wrong_guesses (account, guesses, last_at) VALUES ($1, 1, $2)
		ON CONFLICT (account) DO UPDATE SET last_at = $2,
		guesses = CASE WHEN wrong_guesses.last_at < $3 THEN 1 ELSE wrong_guesses.guesses + 1 END RETURNING guesses`,
		account, tx.NowMillis(), tx.Now().Add(-window).UnixMilli())
}

// setLinkCode replaces a person's code for joining another account.
func setLinkCode(tx *store.Tx, person, code string, lifetime time.Duration) error {
	return tx.Exec(`INSERT INTO link_codes (person_id, code, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (person_id) DO UPDATE SET code = excluded.code, expires_at = excluded.expires_at`,
		person, code, tx.Now().Add(lifetime).UnixMilli())
}

// anyLinkCode reports whether someone's code is waiting to be used.
func anyLinkCode(tx *store.Tx) (bool, error) {
	return store.One(tx, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM link_codes WHERE expires_at > $1)`, tx.NowMillis())
}

// useLinkCode uses a code up, and returns whose it was, or nil.
func useLinkCode(tx *store.Tx, code string) (person *string, err error) {
	return store.First(tx, store.Column[string], `DELETE FROM link_codes WHERE code = $1 AND expires_at > $2 RETURNING person_id`, code, tx.NowMillis())
}
