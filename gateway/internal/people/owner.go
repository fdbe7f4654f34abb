package people

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// SettleOwner applies the configuration at start-up. It returns the code that
// makes its sender the owner, if there is no owner yet.
func (d Directory) SettleOwner(tx *store.Tx) (code string, err error) {
	if err := tx.LockOwnership(); err != nil {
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
	listed := d.Config.Owner
	if len(listed) == 0 {
		// A code outranks inference, or admitting a friend would make them the owner.
		if slices.ContainsFunc(accounts, func(a store.Account) bool { return a.Via == store.ViaCode }) {
			return "", nil
		}
		inferred := d.Config.InferredOwner()
		if inferred == "" {
			return offerCode(tx)
		}
		listed = []string{inferred}
	}
	if !slices.ContainsFunc(accounts, func(a store.Account) bool { return slices.Contains(listed, a.ID) }) {
		if owner, err = holderOf(tx, listed); err != nil {
			return "", err
		}
	}
	return "", appoint(tx, owner, listed)
}

// Owner returns the owner, for a command that may come before the gateway's first start.
func (d Directory) Owner(tx *store.Tx) (store.Person, error) {
	owner, err := tx.Owner()
	if owner == nil && err == nil && (len(d.Config.Owner) > 0 || d.Config.InferredOwner() != "") {
		if _, err = d.SettleOwner(tx); err == nil {
			owner, err = tx.Owner()
		}
	}
	if owner == nil {
		return store.Person{}, cmp.Or(err, errors.New("there is no owner yet; run `ohmo config`, or start the gateway and send it its code"))
	}
	return *owner, nil
}

// holderOf returns the first person who has one of accounts, or a new one.
func holderOf(tx *store.Tx, accounts []string) (*store.Person, error) {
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
	if err := tx.SetOwnerCode(""); err != nil {
		return err
	}
	return tx.SetOwner(p.ID)
}
