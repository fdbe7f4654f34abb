package people

import (
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	// LinkLifetime is how long a link code works.
	LinkLifetime = 10 * time.Minute
	// An account's wrong guesses at link codes count for this long.
	guessWindow = time.Hour
)

// OfferLink returns a code that joins the account which sends it to p.
func OfferLink(tx *store.Tx, p store.Person) (string, error) {
	code := newCode()
	return code, setLinkCode(tx, p.ID, code, LinkLifetime)
}

// Linking is the result of sending a link code.
type Linking int

// The results of sending a link code.
const (
	// NoLink means that no code is waiting, or that the account may not guess.
	NoLink Linking = iota
	WrongLink
	Linked
	AlreadyLinked
	// CannotMove is the owner's account, or one that others are linked to: a code
	// passed to them by someone else must not take them over.
	CannotMove
	// StillBusy accounts have a turn under way, which would lose its requester.
	StillBusy
)

// Link joins a sender's account to the person who was given code.
func (d Directory) Link(tx *store.Tx, m channels.Message, code string) (Linking, *store.Person, error) {
	account := store.Account{ID: AccountOf(m.In.Channel, m.From), Via: store.ViaLink, Username: m.From.Username}
	standing, err := StandingOf(tx, account.ID)
	if err != nil || standing == Blocked {
		return NoLink, nil, err
	}
	if waiting, err := anyLinkCode(tx); err != nil || !waiting {
		return NoLink, nil, err
	}
	if guesses, err := countGuess(tx, "link "+account.ID, guessWindow); err != nil || guesses > maxGuesses {
		return NoLink, nil, err
	}
	id, err := useLinkCode(tx, readCode(code))
	if id == nil {
		return WrongLink, nil, err
	}
	p, err := tx.Person(*id)
	if err != nil {
		return NoLink, nil, err
	}
	former, err := tx.PersonWith(account.ID)
	if err != nil {
		return NoLink, nil, err
	}
	if former != nil {
		if result, err := mayLeave(tx, *former, p); result != Linked || err != nil {
			return result, nil, err
		}
		account.Former = former.ID
	}
	return Linked, &p, tx.Attach(p.ID, account)
}

func mayLeave(tx *store.Tx, former, next store.Person) (Linking, error) {
	accounts, err := tx.Accounts(former.ID)
	switch {
	case err != nil:
		return NoLink, err
	case former.ID == next.ID:
		return AlreadyLinked, nil
	case former.Owner || len(accounts) > 1:
		return CannotMove, nil
	}
	if busy, err := tx.BusyConversations(former.ID); len(busy) > 0 || err != nil {
		return StillBusy, err
	}
	return Linked, nil
}

// Unlink takes a linked account from p. It goes back to the person it was
// before, if there was one. It reports false if p has no such linked account.
func Unlink(tx *store.Tx, p *store.Person, account string) (bool, error) {
	accounts, err := tx.Accounts(p.ID)
	i := slices.IndexFunc(accounts, func(a store.Account) bool { return a.Via == store.ViaLink && strings.EqualFold(a.ID, account) })
	if i < 0 {
		return false, err
	}
	tx.LogAccess(store.AccessChange{Kind: store.AccountUnlinked, Holder: p.ID, Accounts: []string{accounts[i].ID}})
	return true, release(tx, p, accounts[i])
}

// release parts an account from p, who must no longer be sought in its chat.
func release(tx *store.Tx, p *store.Person, a store.Account) error {
	if channel, _, _ := strings.Cut(a.ID, ":"); p.Home != nil && p.Home.Channel == channel {
		p.Home = nil
		if err := tx.SavePerson(p); err != nil {
			return err
		}
	}
	if a.Former == "" {
		return tx.Detach(a)
	}
	return tx.Attach(a.Former, store.Account{ID: a.ID, Via: store.ViaContact, Username: a.Username})
}
