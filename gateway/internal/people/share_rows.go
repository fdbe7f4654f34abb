package people

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Share is a folder that the owner has opened to a member or a group.
type Share struct{ Holder, Dir string }

// Shares returns a holder's folders, or everyone's if holder is empty.
func Shares(tx *store.Tx, holder string) ([]Share, error) {
	return store.All(tx, func(s *Share) []any { return []any{&s.Holder, &s.Dir} },
		`SELECT holder, dir FROM shares WHERE holder = $1 OR $1 = '' ORDER BY holder, dir`, holder)
}

// addShare opens a folder.
func addShare(tx *store.Tx, s Share) error {
	if err := tx.AuditAccess(s.Holder, "shared", s.Dir); err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO shares (holder, dir) VALUES ($1, $2) ON CONFLICT DO NOTHING`, s.Holder, s.Dir)
}

// removeShare closes a folder, has its holder's work ended, and reports whether it was open.
func removeShare(tx *store.Tx, s Share) (bool, error) {
	if open, err := tx.Changed(`DELETE FROM shares WHERE holder = $1 AND dir = $2`, s.Holder, s.Dir); !open {
		return false, err
	}
	tx.LogAccess(store.AccessChange{Kind: store.FolderUnshared, Holder: s.Holder, Dir: s.Dir})
	turns, err := tx.TurnsUnder(s.Holder)
	return true, errors.Join(err, tx.AuditAccess(s.Holder, "unshared", s.Dir), tx.Enqueue(RevocationJob{s.Holder, s.Dir, turns}, 0))
}
