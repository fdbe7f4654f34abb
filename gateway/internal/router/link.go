package router

import (
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// tryLink serves "/link CODE", which may come from an account that is not
// admitted. It reports whether it answered.
func (v *incoming) tryLink(code string) (bool, error) {
	account := people.AccountOf(v.message.In.Channel, v.message.From)
	former, err := v.tx.PersonWith(account)
	if err != nil {
		return false, err
	}
	result, p, err := v.People.Link(v.tx, v.message, code)
	switch {
	case err != nil || result == people.NoLink:
		return false, err
	case result == people.WrongLink:
		return true, v.Reply(v.T("That code is wrong, or has expired. Send /link from your other account for a new one."))
	case result == people.AlreadyLinked:
		return true, v.Reply(v.T("This account is already yours. Send a new code from the account that you want to add."))
	case result == people.CannotMove:
		return true, v.Reply(v.T("This account cannot be joined to another. Send /link here, and give that code from the other account."))
	case result == people.StillBusy:
		return true, v.Reply(v.T("I am still working for this account. Let that finish or /stop it, then try a new code."))
	}
	if former != nil {
		if err := v.mergeWith(*p, *former); err != nil {
			return false, err
		}
	}
	// The account that gave the code hears of it, in case the code went astray.
	home, err := v.People.Reach(v.tx, *p)
	if err != nil {
		return false, err
	}
	v.Lang = v.People.Language(*p)
	if err := v.Outbox.Say(v.tx, store.Target{To: home},
		v.T("%s is now linked to you. If that was not you, send %s.", md.Code(account), md.Code(v.People.Config.Sign(home.Channel)+"unlink "+account))); err != nil {
		return false, err
	}
	return true, v.Reply(v.T("Linked. You are %s here too, and we can carry on where we were.", md.Text(p.Name)))
}

// mergeWith lets the features pass on to p what they keep for the person whose account p has linked.
func (v *incoming) mergeWith(p, former store.Person) error {
	for _, linked := range v.Features.Linked {
		note, err := linked(v.tx, p, former)
		if err == nil && note != "" {
			err = v.Reply(note)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
