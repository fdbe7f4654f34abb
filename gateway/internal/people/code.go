package people

import (
	"crypto/rand"
	"crypto/subtle"
	"regexp"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	// codeAlphabet has no pairs that look alike. Eight of it make 40 bits.
	codeAlphabet = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
	// maxGuesses is for each account, so that a stranger cannot lock the owner out.
	maxGuesses = 5
)

// codeShape also takes the form in which a t.me link delivers a code.
var codeShape = regexp.MustCompile(`^(?:/START +)?([A-Z0-9]{4})[- ]?([A-Z0-9]{4})$`)

// offerCode keeps an earlier code, which may be on its way.
func offerCode(tx *store.Tx) (string, error) {
	if err := tx.SetOwner(""); err != nil {
		return "", err
	}
	code, err := tx.OwnerCode()
	if err != nil {
		return "", err
	}
	if code == "" {
		letters := make([]byte, 8)
		_, _ = rand.Read(letters) // never fails
		for i, b := range letters {
			letters[i] = codeAlphabet[int(b)%len(codeAlphabet)]
		}
		code = string(letters[:4]) + "-" + string(letters[4:])
	}
	return code, tx.SetOwnerCode(code)
}

// Claim is what came of a message that might be the owner's code.
type Claim int

// The results of a claim.
const (
	// NoClaim is any message that is not about the code.
	NoClaim Claim = iota
	// NeedsCode is a stranger opening the chat while there is no owner.
	NeedsCode
	WrongCode
	// LastWrongCode uses up the account's guesses until the next start.
	LastWrongCode
	Claimed
)

// TryCode makes the sender of the right code, in a private chat, the owner.
func (d Directory) TryCode(tx *store.Tx, m channels.Message) (Claim, error) {
	text := strings.ToUpper(strings.TrimSpace(m.Text))
	guess := codeShape.FindStringSubmatch(text)
	if m.Group || guess == nil && text != "/START" {
		return NoClaim, nil
	}
	if err := tx.LockOwnership(); err != nil {
		return NoClaim, err
	}
	code, err := tx.OwnerCode()
	if err != nil || code == "" {
		return NoClaim, err
	}
	// What a member writes is a message, even if it looks like a code.
	member := d.Config.Admits(m.In.Channel, m.From.ID, m.From.Username)
	if guess == nil {
		if member {
			return NoClaim, nil
		}
		return NeedsCode, nil
	}
	account := store.Account{ID: accountOf(m.In.Channel, m.From), Via: store.ViaCode}
	guesses, err := tx.CountGuess(account.ID)
	switch {
	case err != nil || guesses > maxGuesses:
		return NoClaim, err
	case subtle.ConstantTimeCompare([]byte(guess[1]+"-"+guess[2]), []byte(code)) == 1:
		return Claimed, claim(tx, m, account)
	case member:
		return NoClaim, nil
	case guesses == maxGuesses:
		return LastWrongCode, nil
	}
	return WrongCode, nil
}

func claim(tx *store.Tx, m channels.Message, account store.Account) error {
	p, err := holderOf(tx, []string{account.ID})
	if err != nil {
		return err
	}
	if err := tx.Attach(p.ID, account); err != nil {
		return err
	}
	if err := Notice(tx, p, m); err != nil {
		return err
	}
	if err := tx.SetOwnerCode(""); err != nil {
		return err
	}
	return tx.SetOwner(p.ID)
}
