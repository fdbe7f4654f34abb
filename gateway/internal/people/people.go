// Package people decides who a sender is, who is admitted and who the owner is.
package people

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const maxNameLength = 64

// Local is the chat in the browser and the terminal. Only the owner can reach it.
var Local = channels.Address{Channel: "web", Chat: "owner"}

// Directory knows people by the configuration and the store.
type Directory struct{ Config *config.Config }

// API is the channel of people's other programs, whose senders are persons' ids. No chat app's name has a dot.
const API = "http.api"

// AccountOf returns a sender's account, as the configuration writes it.
func AccountOf(channel string, from channels.Sender) string { return channel + ":" + from.ID }

// NameOf returns what to call a sender.
func NameOf(from channels.Sender) string {
	return cmp.Or(clip.Line(from.Name, maxNameLength), clip.Line(from.Username, maxNameLength), from.ID)
}

// Admit returns the person behind a sender, or nil if they are not admitted.
// allow_from is consulted every time, so removing an entry shuts its person out.
func (d Directory) Admit(tx *store.Tx, channel string, from channels.Sender) (*store.Person, error) {
	if channel == Local.Channel {
		owner, err := d.Owner(tx)
		return &owner, err
	}
	account := store.Account{ID: AccountOf(channel, from), Via: store.ViaContact, Username: from.Username}
	p, err := tx.PersonWith(account.ID)
	if err != nil || p != nil && p.Owner {
		return p, err
	}
	standing, err := StandingOf(tx, account.ID)
	switch {
	case err != nil || standing == Blocked:
		return nil, err
	case d.admits(account, standing) && p == nil:
		return tx.AddPerson(NameOf(from), account)
	case d.admits(account, standing):
		return p, nil
	case p == nil:
		return nil, nil
	}
	// A linked account is admitted for as long as another of its person's is.
	others, err := d.admittedAccounts(tx, *p)
	if !slices.ContainsFunc(others, func(a store.Account) bool { return a.ID != account.ID }) {
		return nil, err
	}
	return p, nil
}

func (d Directory) admits(a store.Account, standing Standing) bool {
	channel, id, _ := strings.Cut(a.ID, ":")
	return standing == Admitted || standing != Blocked && d.Config.Admits(channel, id, a.Username)
}

// admittedAccounts returns those of a member's accounts that are admitted in their own right.
func (d Directory) admittedAccounts(tx *store.Tx, p store.Person) (admitted []store.Account, err error) {
	accounts, err := tx.Accounts(p.ID)
	if err != nil {
		return nil, err
	}
	for _, a := range accounts {
		standing, err := StandingOf(tx, a.ID)
		if err != nil {
			return nil, err
		}
		if d.admits(a, standing) {
			admitted = append(admitted, a)
		}
	}
	return admitted, nil
}

// Admitted reports whether a person is still let in.
func (d Directory) Admitted(tx *store.Tx, p store.Person) (bool, error) {
	if p.Owner {
		return true, nil
	}
	accounts, err := d.admittedAccounts(tx, p)
	return len(accounts) > 0, err
}

// ShutOut reports whether a person has been removed. One whose chat apps are merely
// switched off is not admitted either, but keeps their unfinished work.
func (d Directory) ShutOut(tx *store.Tx, p store.Person) (bool, error) {
	if admitted, err := d.Admitted(tx, p); admitted || err != nil {
		return false, err
	}
	accounts, err := tx.Accounts(p.ID)
	for _, a := range accounts {
		channel, _, _ := strings.Cut(a.ID, ":")
		if standing, err := StandingOf(tx, a.ID); err != nil || standing == Blocked || slices.Contains(d.Config.EnabledChannels, channel) {
			return err == nil, err
		}
	}
	return false, err
}

// Deciders returns who may allow a member's action on the host: the owner, and
// the approvers other than that member.
func (d Directory) Deciders(tx *store.Tx, requester store.Person) (deciders []store.Person, err error) {
	candidates, err := tx.Deciders()
	if err != nil {
		return nil, err
	}
	for _, p := range candidates {
		admitted, err := d.admittedAccounts(tx, p)
		if err != nil {
			return nil, err
		}
		if p.Owner || len(admitted) > 0 && p.ID != requester.ID {
			deciders = append(deciders, p)
		}
	}
	return deciders, nil
}

// Notice keeps a person's name and the private chat where they last wrote. At
// first contact it also learns their language and time zone.
func Notice(tx *store.Tx, p *store.Person, m channels.Message) error {
	before := *p
	if !p.Met {
		p.Met, p.Language = true, string(spokenIn(m))
		if zone, err := config.ParseTimezone(m.From.Timezone); err == nil && m.From.Timezone != "" {
			p.Timezone = zone.String()
		}
	}
	// Some platforms give a name only now and then.
	if name := NameOf(m.From); name != m.From.ID || !before.Met && m.In != Local {
		p.Name = name
	}
	if !m.Group && m.In.Thread == "" && m.In != Local && (p.Home == nil || *p.Home != m.In) {
		persona, err := tx.PersonaAt(m.In)
		if err != nil {
			return err
		}
		if persona == "" || p.Home == nil {
			p.Home = &m.In
		}
	}
	if *p == before {
		return nil
	}
	return tx.SavePerson(p)
}

func spokenIn(m channels.Message) lang.Lang {
	if lang.LooksChinese(m.Text) {
		return lang.Chinese
	}
	known, _ := lang.Parse(m.From.Language)
	return known
}

// Language returns the language in which to speak to a person.
func (d Directory) Language(p store.Person) lang.Lang {
	return lang.Lang(cmp.Or(p.Language, d.Config.Language))
}

// GuessLanguage is Language for a sender who is not known yet.
func (d Directory) GuessLanguage(m channels.Message) lang.Lang {
	return cmp.Or(spokenIn(m), lang.Lang(d.Config.Language))
}

// Location returns a person's time zone.
func (d Directory) Location(p store.Person) *time.Location {
	if p.Timezone != "" {
		if zone, err := time.LoadLocation(p.Timezone); err == nil {
			return zone
		}
	}
	return d.Config.Location
}

// Reach returns the private chat in which to ask something of a person, on a
// channel that is enabled if they have one.
func (d Directory) Reach(tx *store.Tx, p store.Person) (channels.Address, error) {
	accounts, err := tx.Accounts(p.ID)
	if err != nil {
		return channels.Address{}, err
	}
	var places []channels.Address
	if p.Home != nil {
		places = append(places, *p.Home)
	}
	for _, a := range accounts {
		channel, user, _ := strings.Cut(a.ID, ":")
		places = append(places, channels.Address{Channel: channel, User: user})
	}
	if p.Owner && p.Home != nil {
		// A chat that has been given to another persona, such as one at work, is the last resort.
		if persona, err := tx.PersonaAt(*p.Home); err != nil {
			return channels.Address{}, err
		} else if persona != "" {
			places = append(slices.DeleteFunc(places, func(a channels.Address) bool { return a.Channel == p.Home.Channel }), *p.Home)
		}
	}
	if p.Owner {
		places = append(places, Local)
	}
	if len(places) == 0 {
		return channels.Address{}, fmt.Errorf("person %s has no account", p.ID)
	}
	enabled := slices.IndexFunc(places, func(a channels.Address) bool { return slices.Contains(d.Config.EnabledChannels, a.Channel) })
	return places[max(0, enabled)], nil
}

// ReachNow is Reach for what must not wait for a chat app to be switched on: an owner with none gets it in the console.
func (d Directory) ReachNow(tx *store.Tx, p store.Person) (channels.Address, error) {
	to, err := d.Reach(tx, p)
	if err == nil && p.Owner && !slices.Contains(d.Config.EnabledChannels, to.Channel) {
		return Local, nil
	}
	return to, err
}
