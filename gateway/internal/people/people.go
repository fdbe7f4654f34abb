// Package people decides who a sender is, who is admitted and who the owner is.
package people

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/workspace"
)

const maxNameLength = 64

// Directory knows people by the configuration and the store.
type Directory struct{ Config *workspace.Config }

func accountOf(channel string, from channels.Sender) string { return channel + ":" + from.ID }

func nameOf(from channels.Sender) string {
	for _, name := range []string{from.Name, from.Username} {
		if name = clip.Line(name, maxNameLength); name != "" {
			return name
		}
	}
	return from.ID
}

// Admit returns the person behind a sender, or nil if they are not admitted.
// allow_from is consulted every time, so removing an entry shuts its person out.
func (d Directory) Admit(tx *store.Tx, channel string, from channels.Sender) (*store.Person, error) {
	p, err := tx.PersonWith(accountOf(channel, from))
	switch {
	case err != nil:
		return nil, err
	case p != nil && p.Owner:
		return p, nil
	case !d.Config.Admits(channel, from.ID, from.Username):
		return nil, nil
	case p != nil:
		return p, nil
	}
	return tx.AddPerson(nameOf(from), store.Account{ID: accountOf(channel, from), Via: store.ViaContact})
}

// Notice keeps a person's name, and the private chat where they last wrote.
func Notice(tx *store.Tx, p *store.Person, m channels.Message) error {
	changed := p.Name != nameOf(m.From)
	p.Name = nameOf(m.From)
	if !m.Group && (p.Home == nil || *p.Home != m.In) {
		p.Home, changed = &m.In, true
	}
	if !changed {
		return nil
	}
	return tx.SaveContact(p)
}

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

// holderOf returns the first person who has one of accounts, or a new one.
func holderOf(tx *store.Tx, accounts []string) (*store.Person, error) {
	for _, account := range accounts {
		if p, err := tx.PersonWith(account); p != nil || err != nil {
			return p, err
		}
	}
	return tx.AddPerson("the owner", store.Account{ID: accounts[0], Via: store.ViaConfig})
}

// appoint makes p the owner, with exactly the listed accounts.
func appoint(tx *store.Tx, p *store.Person, listed []string) error {
	held, err := tx.Accounts(p.ID)
	if err != nil {
		return err
	}
	for _, a := range held {
		if slices.Contains(listed, a.ID) {
			continue
		}
		if err := tx.Detach(a); err != nil {
			return err
		}
		// Their last chat may have been this account's.
		p.Home = nil
		if err := tx.SaveContact(p); err != nil {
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

// Reach returns the private chat in which to ask something of a person.
func Reach(tx *store.Tx, p store.Person) (channels.Address, error) {
	if p.Home != nil {
		return *p.Home, nil
	}
	accounts, err := tx.Accounts(p.ID)
	if err != nil {
		return channels.Address{}, err
	}
	if len(accounts) == 0 {
		return channels.Address{}, fmt.Errorf("person %s has no account", p.ID)
	}
	channel, user, _ := strings.Cut(accounts[0].ID, ":")
	return channels.Address{Channel: channel, User: user}, nil
}
