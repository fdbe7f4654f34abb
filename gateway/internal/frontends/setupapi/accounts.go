package setupapi

import (
	"github.com/ohmo-dev/ohmo/internal/harness/accounts/setup"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// accountState has the owner's mail and calendars.
type accountState struct {
	Stored    []account  `json:"stored"`
	Providers []provider `json:"providers"`
}

type account struct {
	Kind     vault.Kind `json:"kind"`
	Name     string     `json:"name"`
	Host     string     `json:"host"`
	ReadOnly bool       `json:"read_only"`
}

type provider struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Domains []string `json:"domains"`
	// Mail and Calendar say what a password opens there.
	Mail     bool `json:"mail"`
	Calendar bool `json:"calendar"`
	// PasswordHelp and FeedHelp say where to get a password, and an ICS address.
	PasswordHelp string `json:"password_help,omitempty"`
	FeedHelp     string `json:"feed_help,omitempty"`
}

func (c *call) accounts() (accountState, error) {
	state := accountState{Stored: []account{}}
	for _, p := range setup.Providers(c.Lang) {
		state.Providers = append(state.Providers, provider{p.ID, p.Name, p.Domains, p.IMAP != "", p.CalDAV != "", p.Password, p.Feed})
	}
	all, err := c.Vault.AllAccounts()
	for _, a := range all {
		if a.Holder == vault.Owner {
			state.Stored = append(state.Stored, account{a.Kind, a.Name, setup.Host(a), a.Feed != ""})
		}
	}
	return state, err
}

// newAccount is a [setup.Form] with its password.
type newAccount struct {
	Kind     vault.Kind `json:"kind"`
	Address  string     `json:"address"`
	Provider string     `json:"provider"`
	User     string     `json:"user"`
	Name     string     `json:"name"`
	IMAP     string     `json:"imap"`
	SMTP     string     `json:"smtp"`
	Password string     `json:"password"`
}

func (c *call) addAccount(in newAccount) (saved, error) {
	if in.Kind != vault.Mail && in.Kind != vault.Calendar {
		return saved{}, lang.Errorf("the kind must be mail or calendar")
	}
	form := setup.Form{Kind: in.Kind, Address: in.Address, Provider: in.Provider, User: in.User, Name: in.Name, IMAP: in.IMAP, SMTP: in.SMTP}
	if c.hide(in.Password); form.IsURL() && in.User == "" {
		a, _, _ := form.Account() // Try reports any fault.
		c.hide(in.Address, a.Feed)
	}
	entered, err := form.Try(c.ctx, in.Password)
	if err != nil {
		return saved{}, err
	}
	c.Secrets.Add(entered.Secret())
	err = entered.Save(c.Vault, vault.Owner)
	return saved{Text: c.show(c.T("Saved: %s works.", entered.Name))}, err
}

func (c *call) removeAccount() (saved, error) {
	query := c.request.URL.Query()
	return saved{Text: c.T("Removed %s.", query.Get("name"))}, c.Vault.RemoveAccount(vault.Owner, vault.Kind(query.Get("kind")), query.Get("name"))
}
