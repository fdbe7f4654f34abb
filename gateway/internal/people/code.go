package people

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	// codeAlphabet has no pairs that look alike. Eight of it make 40 bits.
	codeAlphabet = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
	// maxGuesses is for each account, so that a stranger cannot lock the owner out.
	maxGuesses = 5
	// untilRestart outlasts any run. Start-up forgets the guesses.
	untilRestart = 100 * 365 * 24 * time.Hour
)

// codeShape also takes the form in which a t.me link delivers a code.
var codeShape = regexp.MustCompile(`^(?:/START +)?([A-Z0-9]{4})[- ]?([A-Z0-9]{4})$`)

func newCode() string {
	messages := make([]byte, 8)
	_, _ = rand.Read(messages) // never fails
	for i, b := range messages {
		messages[i] = codeAlphabet[int(b)%len(codeAlphabet)]
	}
	return string(messages[:4]) + "-" + string(messages[4:])
}

// readCode returns a code as newCode writes it, or "" if text is none.
func readCode(text string) string {
	halves := codeShape.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if halves == nil {
		return ""
	}
	return halves[1] + "-" + halves[2]
}

// offerCode keeps an earlier code, which may be on its way.
func offerCode(tx *store.Tx) (string, error) {
	code, err := OwnerCode(tx)
	if err != nil {
		return "", err
	}
	if code == "" {
		code = newCode()
	}
	return code, setOwnerCode(tx, code)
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
	guess := readCode(m.Text)
	if m.Group || guess == "" && m.Text != "/start" {
		return NoClaim, nil
	}
	if err := lockOwnership(tx); err != nil {
		return NoClaim, err
	}
	code, err := OwnerCode(tx)
	if err != nil || code == "" {
		return NoClaim, err
	}
	// What a member writes is a message, even if it looks like a code.
	member := d.Config.Admits(m.In.Channel, m.From.ID, m.From.Username)
	if guess == "" {
		if member {
			return NoClaim, nil
		}
		return NeedsCode, nil
	}
	account := store.Account{ID: AccountOf(m.In.Channel, m.From), Via: store.ViaCode}
	guesses, err := countGuess(tx, account.ID, untilRestart)
	switch {
	case err != nil || guesses > maxGuesses:
		return NoClaim, err
	case subtle.ConstantTimeCompare([]byte(guess), []byte(code)) == 1:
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
	// A code says nothing of its sender's language, so their next message is the first.
	p.Name, p.Home = NameOf(m.From), &m.In
	if err := tx.SavePerson(p); err != nil {
		return err
	}
	if err := errors.Join(setOwnerCode(tx, ""), logOwner(tx, []string{account.ID})); err != nil {
		return err
	}
	return setOwner(tx, p.ID)
}
