package store

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// Person is someone with one or more chat accounts.
type Person struct {
	// ID is safe as a folder name.
	ID   string
	Name string
	// An Approver decides other members' actions on the host.
	Owner, Approver bool
	// Met is set by their first message. An empty Language or Timezone means the
	// configured one.
	Met                bool
	Language, Timezone string
	// Home is their private chat, if one is known.
	Home   *channels.Address
	Choice Choice
}

// Choice is what a person has chosen in chat. Empty fields mean the configured ones.
type Choice struct {
	Profile string `json:"profile,omitempty"`
	Model   string `json:"model,omitempty"`
	Effort  string `json:"effort,omitempty"`
}

// Via is what ties an account to its person.
type Via string

// The ties of an account.
const (
	ViaContact Via = "contact"
	ViaConfig  Via = "config"
	ViaCode    Via = "code"
	ViaLink    Via = "link"
)

// Account is one identity on one channel.
type Account struct {
	// ID is the channel's name, a colon and the sender's id.
	ID       string
	Via      Via
	Username string
	// Former is the person who held it before it was linked, if any.
	Former string
}

const selectPeople = `SELECT p.id, p.name, p.is_owner, p.is_approver, p.met, p.language, p.timezone, p.home, p.choice FROM people p `

func (p *Person) fields() []any {
	return []any{&p.ID, &p.Name, &p.Owner, &p.Approver, &p.Met, &p.Language, &p.Timezone, asJSON(&p.Home), asJSON(&p.Choice)}
}

// Person returns a person by id.
func (tx *Tx) Person(id string) (Person, error) {
	return one(tx, (*Person).fields, selectPeople+`WHERE p.id = $1`, id)
}

// PersonWith returns the holder of an account, or nil.
func (tx *Tx) PersonWith(account string) (*Person, error) {
	return first(tx, (*Person).fields, selectPeople+`JOIN accounts a ON a.person_id = p.id WHERE a.id = $1`, account)
}

// PersonAt returns the person whose private chat an address is, or nil.
func (tx *Tx) PersonAt(chat channels.Address) (*Person, error) {
	return first(tx, (*Person).fields, selectPeople+`WHERE p.home = $1`, asJSON(&chat))
}

// ActorOf returns a conversation's person, or nil if it has been erased.
func (tx *Tx) ActorOf(conversation int64) (*Person, error) {
	return first(tx, (*Person).fields, selectPeople+`JOIN conversations c ON c.actor_id = p.id WHERE c.id = $1`, conversation)
}

// Owner returns the owner, or nil.
func (tx *Tx) Owner() (*Person, error) {
	return first(tx, (*Person).fields, selectPeople+`WHERE p.is_owner`)
}

// People returns everyone, the owner first.
func (tx *Tx) People() ([]Person, error) {
	return all(tx, (*Person).fields, selectPeople+`ORDER BY p.is_owner DESC, p.created_at, p.id`)
}

// Deciders returns the owner and the approvers.
func (tx *Tx) Deciders() ([]Person, error) {
	return all(tx, (*Person).fields, selectPeople+`WHERE p.is_owner OR p.is_approver ORDER BY p.is_owner DESC, p.id`)
}

// SetApprover names a member as an approver, or ends that.
func (tx *Tx) SetApprover(person string, on bool) error {
	change := "approver_off"
	if on {
		change = "approver_on"
	}
	return errors.Join(tx.exec(`UPDATE people SET is_approver = $2 WHERE id = $1`, person, on), tx.auditAccess(person, change, ""))
}

// AddPerson stores a new member.
func (tx *Tx) AddPerson(name string, accounts ...Account) (*Person, error) {
	p := &Person{ID: strings.ToLower(rand.Text()[:12]), Name: name}
	if err := tx.exec(`INSERT INTO people (id, name, created_at) VALUES ($1, $2, $3)`, p.ID, name, tx.nowMillis()); err != nil {
		return nil, err
	}
	for _, a := range accounts {
		if err := tx.exec(`INSERT INTO accounts (id, person_id, via, username) VALUES ($1, $2, $3, $4)`, a.ID, p.ID, a.Via, a.Username); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// SavePerson writes back what a person has told of themselves, but not their role.
func (tx *Tx) SavePerson(p *Person) error {
	return tx.exec(`UPDATE people SET name = $2, home = $3, met = $4, language = $5, timezone = $6, choice = $7 WHERE id = $1`,
		p.ID, p.Name, asJSON(&p.Home), p.Met, p.Language, p.Timezone, asJSON(&p.Choice))
}

// LockOwnership keeps other transactions from deciding who the owner is.
func (tx *Tx) LockOwnership() error {
	if !tx.Shared() {
		return nil
	}
	return tx.exec(`LOCK TABLE owner_code IN EXCLUSIVE MODE`)
}

// SetOwner makes a person the owner, or nobody if person is empty. A former
// owner loses their grants.
func (tx *Tx) SetOwner(person string) error {
	for _, statement := range []string{
		`DELETE FROM grants WHERE person_id IN (SELECT id FROM people WHERE is_owner AND id <> $1)`,
		`UPDATE people SET is_owner = FALSE WHERE is_owner AND id <> $1`,
	} {
		if err := tx.exec(statement, person); err != nil {
			return err
		}
	}
	if isNew, err := tx.changed(`UPDATE people SET is_owner = TRUE WHERE id = $1 AND NOT is_owner`, person); !isNew {
		return err
	}
	return tx.auditAccess(person, "owner", "")
}

// Accounts returns a person's accounts.
func (tx *Tx) Accounts(person string) ([]Account, error) {
	return all(tx, func(a *Account) []any { return []any{&a.ID, &a.Via, &a.Username, &a.Former} },
		`SELECT id, via, username, coalesce(former_id, '') FROM accounts WHERE person_id = $1 ORDER BY id`, person)
}

// Attach gives an account to a person, whoever held it before.
func (tx *Tx) Attach(person string, a Account) error {
	return tx.exec(`INSERT INTO accounts (id, person_id, via, username, former_id) VALUES ($1, $2, $3, $4, nullif($5, ''))
		ON CONFLICT (id) DO UPDATE SET person_id = excluded.person_id, via = excluded.via, former_id = excluded.former_id`,
		a.ID, person, a.Via, a.Username, a.Former)
}

// Detach forgets whose an account is.
func (tx *Tx) Detach(a Account) error { return tx.exec(`DELETE FROM accounts WHERE id = $1`, a.ID) }

// OwnerCode returns the code that makes its sender the owner, or "".
func (tx *Tx) OwnerCode() (string, error) {
	return one(tx, column[string], `SELECT coalesce(max(code), '') FROM owner_code`)
}

// SetOwnerCode replaces the code, or withdraws it if code is empty, and forgets
// the wrong guesses.
func (tx *Tx) SetOwnerCode(code string) error {
	if err := tx.exec(`DELETE FROM wrong_guesses`); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM owner_code`); err != nil || code == "" {
		return err
	}
	return tx.exec(`INSERT INTO owner_code (id, code) VALUES (1, $1)`, code)
}

// CountGuess records a guess at a code, and returns how many the account has
// made without a pause as long as window.
func (tx *Tx) CountGuess(account string, window time.Duration) (int, error) {
	return one(tx, column[int], `INSERT INTO wrong_guesses (account, guesses, last_at) VALUES ($1, 1, $2)
		ON CONFLICT (account) DO UPDATE SET last_at = $2,
		guesses = CASE WHEN wrong_guesses.last_at < $3 THEN 1 ELSE wrong_guesses.guesses + 1 END RETURNING guesses`,
		account, tx.nowMillis(), tx.Now().Add(-window).UnixMilli())
}
