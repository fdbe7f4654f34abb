package vault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxAccounts bounds the servers that one call may contact.
const maxAccounts = 20

// Kind is what an account is for. It is also the name of its tool and of its subcommand.
type Kind string

// The kinds of account.
const (
	Mail     Kind = "mail"
	Calendar Kind = "calendar"
)

// Account is a sign-in that only its own tool uses. Its JSON form is stored.
type Account struct {
	Holder string `json:"holder,omitempty"`
	Kind   Kind   `json:"kind"`
	// Name is a mail account's address, or what a calendar account is called.
	Name     string `json:"name"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`

	// Sender is the name on outgoing mail. IMAP and SMTP are URLs such as imaps://host:993.
	Sender string `json:"sender,omitempty"`
	IMAP   string `json:"imap,omitempty"`
	SMTP   string `json:"smtp,omitempty"`

	// URL is a CalDAV server. Feed, in its place, is the address of an ICS file, which is as good as a password.
	URL  string `json:"url,omitempty"`
	Feed string `json:"feed,omitempty"`
}

// Secret is what must not be shown of it.
func (a Account) Secret() string { return cmp.Or(a.Password, a.Feed) }

// AllAccounts returns everyone's accounts, in the order of their adding.
func (v *Vault) AllAccounts() ([]Account, error) {
	c, err := v.read()
	return c.Accounts, err
}

// Accounts returns a holder's accounts of one kind.
func (v *Vault) Accounts(holder string, kind Kind) ([]Account, error) {
	all, err := v.AllAccounts()
	return slices.DeleteFunc(all, func(a Account) bool { return a.Holder != holder || a.Kind != kind }), err
}

func (a Account) sameAs(b Account) bool {
	return a.Holder == b.Holder && a.Kind == b.Kind && strings.EqualFold(a.Name, b.Name)
}

// SetAccount stores an account, in place of its holder's of that kind and name.
func (v *Vault) SetAccount(a Account) error {
	return v.rewrite(func(c *contents) error {
		if i := slices.IndexFunc(c.Accounts, a.sameAs); i >= 0 {
			c.Accounts[i] = a
			return nil
		}
		if theirs := slices.DeleteFunc(slices.Clone(c.Accounts), func(old Account) bool { return old.Holder != a.Holder }); len(theirs) >= maxAccounts {
			return Refusal{fmt.Errorf("one person may have %d accounts; remove one first", maxAccounts)}
		}
		c.Accounts = append(c.Accounts, a)
		return nil
	})
}

// RemoveAccount deletes an account.
func (v *Vault) RemoveAccount(holder string, kind Kind, name string) error {
	return v.rewrite(func(c *contents) error {
		i := slices.IndexFunc(c.Accounts, Account{Holder: holder, Kind: kind, Name: name}.sameAs)
		if i < 0 {
			return Refusal{fmt.Errorf("there is no %s account named %.80q", kind, name)}
		}
		c.Accounts = slices.Delete(c.Accounts, i, i+1)
		return nil
	})
}
