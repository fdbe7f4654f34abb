// Package setup turns what a person types into a mail or a calendar account, and tries it.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/calendar"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/mail"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const maxPasswordBytes = 1000

// ErrUnknownProvider means that an address does not say which servers to use.
var ErrUnknownProvider = lang.Errorf("the settings for that address are not known")

// Form is what a person has typed. Only Kind and Address are always needed.
type Form struct {
	Kind vault.Kind
	// Address is a mail address or, for a calendar, also the URL of a server or of an ICS file.
	Address, Provider string
	// User is the name to sign in with, if that is not the address. A calendar's URL without one is that of an ICS file.
	User string
	// Name is the sender's name for mail, and what a calendar account is called.
	Name       string
	IMAP, SMTP string
}

// IsURL reports whether the address is a calendar's URL, and not a mail address.
func (f Form) IsURL() bool {
	return f.Kind == vault.Calendar && (strings.Contains(f.Address, "/") || !strings.Contains(textfile.Plain(f.Address), "@"))
}

// Account returns the account that a form describes, without its password. It contacts nothing.
func (f Form) Account() (a vault.Account, p Provider, err error) {
	address := textfile.Plain(f.Address)
	a = vault.Account{Kind: f.Kind, User: textfile.Plain(f.User)}
	if f.IsURL() {
		if a.URL, err = calendar.ParseURL(address); a.User == "" {
			a.URL, a.Feed = "", a.URL
		}
		a.Name = clip.Line(f.Name, 60)
		return a, p, err
	}
	if address, err = mail.Address(address); err != nil {
		return a, p, lang.Errorf("that is not a mail address, such as ann@example.com") // It could be a password in the wrong place.
	}
	p, known := ProviderOf(f.Provider, address)
	if a.Name, a.User = address, cmp.Or(a.User, address); !known && f.Provider != "" {
		return a, p, fmt.Errorf("the provider must be one of %s", strings.Join(IDs(f.Kind), ", "))
	}
	if f.Kind == vault.Calendar {
		switch a.Name, a.URL = cmp.Or(clip.Line(f.Name, 60), address), p.CalDAV; {
		case p.Feed != "":
			err = fmt.Errorf("%s opens its calendars to no password, so they can only be read, from an ICS address. %s", p.Name, p.Feed)
		case p.CalDAV == "":
			err = ErrUnknownProvider
		}
		return a, p, err
	}
	imap, smtp := cmp.Or(textfile.Plain(f.IMAP), p.IMAP), cmp.Or(textfile.Plain(f.SMTP), p.SMTP)
	if imap == "" && known {
		return a, p, lang.Errorf("%s takes no password over IMAP, and its own sign-in is not supported; have it forward your mail to another account", p.Name)
	} else if imap == "" || smtp == "" {
		return a, p, ErrUnknownProvider
	}
	a.Sender = clip.Line(textfile.Unquote(f.Name), 80)
	if a.IMAP, err = mail.ServerURL("imap", imap); err == nil {
		a.SMTP, err = mail.ServerURL("smtp", smtp)
	}
	return a, p, err
}

// Offered returns the providers at which a password opens that kind of account.
func Offered(l lang.Lang, kind vault.Kind) []Provider {
	return slices.DeleteFunc(Providers(l), func(p Provider) bool { return p.IMAP == "" || kind == vault.Calendar && p.CalDAV == "" })
}

// IDs lists those of [Offered].
func IDs(kind vault.Kind) (ids []string) {
	for _, p := range Offered(lang.English, kind) {
		ids = append(ids, p.ID)
	}
	return ids
}

// Password returns a password as it was meant, without what came along when it was pasted.
func Password(p Provider, typed string) (string, error) {
	password := textfile.Trim(typed)
	if p.ID == "gmail" {
		password = strings.Join(strings.Fields(password), "") // Google shows it in groups of four letters.
	}
	switch {
	case password == "":
		return "", lang.Errorf("the password is empty")
	case len(password) > maxPasswordBytes || strings.ContainsFunc(password, unicode.IsControl):
		return "", lang.Errorf("the password must be one line")
	}
	return password, nil
}

// Check tries an account, and words what it found. It gives a calendar account that has no name one.
func Check(ctx context.Context, a *vault.Account) (found string, err error) {
	var names []string
	if a.Kind == vault.Mail {
		found, err = mail.Check(ctx, *a)
	} else {
		names, err = calendar.Check(ctx, *a)
	}
	if _, refused := errors.AsType[accounts.PasswordError](err); refused {
		all := Providers(lang.From(ctx))
		if i := slices.IndexFunc(all, func(p Provider) bool { return p.IMAP != "" && p.IMAP == a.IMAP || p.CalDAV != "" && p.CalDAV == a.URL }); i >= 0 {
			err = fmt.Errorf("%w. %s", err, all[i].Password)
		}
	}
	switch {
	case err != nil:
	case a.Feed != "":
		found, a.Name = "it can be read", cmp.Or(a.Name, names[0], Host(*a))
	case a.URL != "":
		found, a.Name = "calendars: "+strings.Join(names, ", "), cmp.Or(a.Name, a.User+" at "+Host(*a))
	}
	return found, err
}

// Host is an account's server, which is no secret.
func Host(a vault.Account) string {
	u, err := url.Parse(cmp.Or(a.IMAP, a.URL, a.Feed))
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// Entered is an account that has been tried, and is yet to be stored.
type Entered struct {
	vault.Account
	// Found words what the trial found.
	Found string
	// named means that the person chose its name.
	named bool
}

// Try checks the form's account with a password as it was typed. An ICS address takes none.
func (f Form) Try(ctx context.Context, password string) (*Entered, error) {
	a, provider, err := f.Account()
	if err == nil && a.Feed == "" {
		a.Password, err = Password(provider, password)
	}
	if err != nil {
		return nil, err
	}
	found, err := Check(ctx, &a)
	if err != nil {
		return nil, err
	}
	return &Entered{a, found, f.Name != ""}, nil
}

// Save stores the account. One with the same name is replaced, unless it is
// another calendar that only happens to have that name.
func (e *Entered) Save(v *vault.Vault, holder string) error {
	a := &e.Account
	a.Holder = holder
	theirs, err := v.Accounts(a.Holder, a.Kind)
	if err != nil {
		return err
	}
	for n, name := 2, a.Name; !e.named && slices.ContainsFunc(theirs, func(old vault.Account) bool {
		return strings.EqualFold(old.Name, a.Name) && (old.URL != a.URL || old.Feed != a.Feed)
	}); n++ {
		a.Name = fmt.Sprint(name, " ", n)
	}
	for _, old := range theirs {
		if strings.EqualFold(old.Name, a.Name) {
			a.Sender = cmp.Or(a.Sender, old.Sender)
		}
	}
	return v.SetAccount(*a)
}
