package people

import (
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Reapply takes back again the access that was taken back since a time, in a database
// that has been restored to that time. It returns how many changes that was.
func Reapply(tx *store.Tx, since time.Time) (n int, err error) {
	log, err := tx.AccessLog()
	for _, change := range log {
		if change.Kind == store.OwnerSet || change.At.Before(since) {
			continue
		}
		// The restored database may not know the person yet.
		if err := reapply(tx, change); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return n, err
		}
		n++
	}
	return n, err
}

func reapply(tx *store.Tx, change store.AccessChange) error {
	switch change.Kind {
	case store.AccountBlocked:
		p, err := tx.PersonWith(change.Accounts[0])
		if p != nil && !p.Owner {
			err = tx.RevokeAll(p.ID)
		}
		return errors.Join(err, SetStanding(tx, change.Accounts[0], Blocked))
	case store.AccountReturned:
		return SetStanding(tx, change.Accounts[0], Admitted)
	case store.AccountUnlinked:
		p, err := tx.Person(change.Holder)
		if err == nil {
			_, err = Unlink(tx, &p, change.Accounts[0])
		}
		return err
	case store.FolderUnshared:
		_, err := removeShare(tx, Share{change.Holder, change.Dir})
		return err
	case store.ApproverEnded:
		return tx.SetApprover(change.Holder, false)
	case store.PermitRevoked:
		return revokePermits(tx, change.Holder, func(p store.Permit) bool { return change.Permit != nil && change.Permit.Covers(p.Permit) })
	}
	grants, err := tx.Grants(change.Holder, false)
	if i := slices.IndexFunc(grants, func(g store.Grant) bool { return change.Grant != nil && g.Grant == *change.Grant }); i >= 0 {
		return tx.Revoke(grants[i])
	}
	return err
}

func revokePermits(tx *store.Tx, person string, matches func(store.Permit) bool) error {
	held, err := tx.Permits(person, false)
	for _, p := range held {
		if matches(p) {
			err = errors.Join(err, tx.RevokePermit(p))
		}
	}
	return err
}

// loggedOwner returns the accounts that the owner last had, by the access log.
func loggedOwner(tx *store.Tx) (accounts []string, err error) {
	log, err := tx.AccessLog()
	for _, change := range log {
		if change.Kind == store.OwnerSet {
			accounts = change.Accounts
		}
	}
	return accounts, err
}

// logOwner records the accounts that make someone the owner, unless the log already ends with them.
func logOwner(tx *store.Tx, accounts []string) error {
	logged, err := loggedOwner(tx)
	if err == nil && !slices.Equal(logged, accounts) {
		tx.LogAccess(store.AccessChange{Kind: store.OwnerSet, Accounts: accounts})
	}
	return err
}
