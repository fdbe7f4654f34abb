package people

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// SettleOwner applies the configuration at start-up. It returns the code that
// makes its sender the owner, if there is no owner yet or they have no chat account.
func (d Directory) SettleOwner(tx *store.Tx) (code string, err error) {
	if err := lockOwnership(tx); err != nil {
		return "", err
	}
	owner, err := tx.Owner()
	if err != nil {
		return "", err
	}
	var accounts []store.Account
	if owner != nil {
		if accounts, err = tx.Accounts(owner.ID); err != nil {
			return "", err
		}
	}
	listed, err := d.ownersAccounts(tx, owner != nil, accounts)
	if err != nil {
		return "", err
	}
	if len(listed) == 0 {
		return offerCode(tx)
	}
	if !slices.ContainsFunc(accounts, func(a store.Account) bool { return slices.Contains(listed, a.ID) }) {
		if owner, err = holderOf(tx, listed); err != nil {
			return "", err
		}
	}
	return "", appoint(tx, owner, listed)
}

// ownersAccounts returns those that make someone the owner. held are the present owner's.
// allow_from names only a workspace's first owner, since its first id may later be a friend's.
func (d Directory) ownersAccounts(tx *store.Tx, hasOwner bool, held []store.Account) (listed []string, err error) {
	logged, err := loggedOwner(tx)
	if err == nil && !hasOwner && len(logged) > 0 {
		_, err = Reapply(tx, time.Time{}) // The workspace has been given a new database.
	}
	for _, a := range held {
		if a.Via != store.ViaLink {
			listed = append(listed, a.ID)
		}
	}
	switch inferred := d.Config.InferredOwner(); {
	case len(d.Config.Owner) > 0 && (!hasOwner || slices.ContainsFunc(d.Config.Owner, d.Config.HasChannel)):
		// Accounts on no channel of this program, as after a typo, do not replace an owner.
		return d.Config.Owner, err
	case len(logged) > 0:
		return logged, err
	case hasOwner || inferred == "":
		return listed, err
	default:
		return []string{inferred}, err
	}
}

// Owner returns the owner, for someone who has proved that they can read the
// workspace. If there is none, they become it, and can add an account later.
func (d Directory) Owner(tx *store.Tx) (store.Person, error) {
	owner, err := tx.Owner()
	if owner == nil && err == nil {
		if _, err = d.SettleOwner(tx); err == nil {
			owner, err = tx.Owner()
		}
	}
	if owner == nil && err == nil {
		if owner, err = tx.AddPerson("the owner"); err == nil {
			owner.Owner, err = true, setOwner(tx, owner.ID)
		}
	}
	return *cmp.Or(owner, &store.Person{}), err
}

// localOwner returns the owner if they have no account yet, having been met only
// in the terminal or the browser.
func localOwner(tx *store.Tx) (*store.Person, error) {
	owner, err := tx.Owner()
	if owner == nil {
		return nil, err
	}
	if accounts, err := tx.Accounts(owner.ID); len(accounts) > 0 || err != nil {
		return nil, err
	}
	return owner, nil
}

// holderOf returns who is to be the owner with some accounts: the local owner, or
// the first person who has one of them, or a new one.
func holderOf(tx *store.Tx, accounts []string) (*store.Person, error) {
	if local, err := localOwner(tx); local != nil || err != nil {
		return local, err
	}
	for _, account := range accounts {
		if p, err := tx.PersonWith(account); p != nil || err != nil {
			return p, err
		}
	}
	return tx.AddPerson("the owner", store.Account{ID: accounts[0], Via: store.ViaConfig})
}

// appoint makes p the owner, with the listed accounts and those they have linked.
func appoint(tx *store.Tx, p *store.Person, listed []string) error {
	held, err := tx.Accounts(p.ID)
	if err != nil {
		return err
	}
	for _, a := range held {
		if slices.Contains(listed, a.ID) || a.Via == store.ViaLink {
			continue
		}
		if err := release(tx, p, a); err != nil {
			return err
		}
	}
	for _, account := range listed {
		if err := tx.Attach(p.ID, store.Account{ID: account, Via: store.ViaConfig}); err != nil {
			return err
		}
	}
	if err := errors.Join(setOwnerCode(tx, ""), logOwner(tx, listed)); err != nil {
		return err
	}
	return setOwner(tx, p.ID)
}

// OwnersChat locks the owner's private conversation with the default persona, which is nil while there is no owner.
func (d Directory) OwnersChat(tx *store.Tx) (p store.Person, c *store.Conversation, err error) {
	owner, err := tx.Owner()
	if owner == nil {
		return p, nil, err
	}
	to, err := d.Reach(tx, *owner)
	if err != nil {
		return p, nil, err
	}
	c, err = tx.ConversationAt(store.DefaultRoute(owner.ID, to, false, d.Config.SessionRouting == "person"), store.Target{To: to})
	if err != nil {
		return *owner, nil, err
	}
	// The chat in which it last spoke may since have been given to another persona.
	persona, err := tx.PersonaAt(c.Target.To)
	if persona != "" && c.State == store.Idle {
		c.Target = store.Target{To: to}
	}
	return *owner, c, err
}
