package store

import (
	"crypto/rand"
	"errors"
	"strings"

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
	// Voice has their voice notes answered with voice notes too.
	Voice bool `json:"voice,omitempty"`
}

// Via says how an account came to belong to its person.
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
	return []any{&p.ID, &p.Name, &p.Owner, &p.Approver, &p.Met, &p.Language, &p.Timezone, JSON(&p.Home), JSON(&p.Choice)}
}

// Person returns a person by id.
func (tx *Tx) Person(id string) (Person, error) {
	return One(tx, (*Person).fields, selectPeople+`WHERE p.id = $1`, id)
}

// PersonWith returns the holder of an account, or nil.
func (tx *Tx) PersonWith(account string) (*Person, error) {
	return First(tx, (*Person).fields, selectPeople+`JOIN accounts a ON a.person_id = p.id WHERE a.id = $1`, account)
}

// PersonAt returns the person whose private chat an address is, or nil.
func (tx *Tx) PersonAt(chat channels.Address) (*Person, error) {
	return First(tx, (*Person).fields, selectPeople+`WHERE p.home = $1`, JSON(&chat))
}

// ActorOf returns a conversation's person, or nil if it has been erased.
func (tx *Tx) ActorOf(conversation int64) (*Person, error) {
	return First(tx, (*Person).fields, selectPeople+`JOIN conversations c ON c.actor_id = p.id WHERE c.id = $1`, conversation)
}

// Owner returns the owner, or nil.
func (tx *Tx) Owner() (*Person, error) {
	return First(tx, (*Person).fields, selectPeople+`WHERE p.is_owner`)
}

// People returns everyone, the owner first.
func (tx *Tx) People() ([]Person, error) {
	return All(tx, (*Person).fields, selectPeople+`ORDER BY p.is_owner DESC, p.created_at, p.id`)
}

// Deciders returns the owner and the approvers.
func (tx *Tx) Deciders() ([]Person, error) {
	return All(tx, (*Person).fields, selectPeople+`WHERE p.is_owner OR p.is_approver ORDER BY p.is_owner DESC, p.id`)
}

// SetApprover names a member as an approver, or ends that.
func (tx *Tx) SetApprover(person string, on bool) error {
	change := "approver_off"
	if on {
		change = "approver_on"
	} else {
		tx.LogAccess(AccessChange{Kind: ApproverEnded, Holder: person})
	}
	return errors.Join(tx.Exec(`UPDATE people SET is_approver = $2 WHERE id = $1`, person, on), tx.AuditAccess(person, change, ""))
}

// AddPerson stores a new member.
func (tx *Tx) AddPerson(name string, accounts ...Account) (*Person, error) {
	p := &Person{ID: strings.ToLower(rand.Text()[:12]), Name: name}
	if err := tx.Exec(`INSERT INTO people (id, name, created_at) VALUES ($1, $2, $3)`, p.ID, name, tx.NowMillis()); err != nil {
		return nil, err
	}
	for _, a := range accounts {
		if err := tx.Exec(`INSERT INTO accounts (id, person_id, via, username) VALUES ($1, $2, $3, $4)`, a.ID, p.ID, a.Via, a.Username); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// SavePerson writes back what a person has told of themselves, but not their role.
func (tx *Tx) SavePerson(p *Person) error {
	return tx.Exec(`UPDATE people SET name = $2, home = $3, met = $4, language = $5, timezone = $6, choice = $7 WHERE id = $1`,
		p.ID, p.Name, JSON(&p.Home), p.Met, p.Language, p.Timezone, JSON(&p.Choice))
}

// Accounts returns a person's accounts.
func (tx *Tx) Accounts(person string) ([]Account, error) {
	return All(tx, func(a *Account) []any { return []any{&a.ID, &a.Via, &a.Username, &a.Former} },
		`SELECT id, via, username, coalesce(former_id, '') FROM accounts WHERE person_id = $1 ORDER BY id`, person)
}

// Attach gives an account to a person, whoever held it before.
func (tx *Tx) Attach(person string, a Account) error {
	return tx.Exec(`INSERT INTO accounts (id, person_id, via, username, former_id) VALUES ($1, $2, $3, $4, nullif($5, ''))
		ON CONFLICT (id) DO UPDATE SET person_id = excluded.person_id, via = excluded.via, former_id = excluded.former_id`,
		a.ID, person, a.Via, a.Username, a.Former)
}

// Detach forgets whose an account is.
func (tx *Tx) Detach(a Account) error { return tx.Exec(`DELETE FROM accounts WHERE id = $1`, a.ID) }

// GroupHolder names a group as the holder of shared folders. A person's name is their id.
func GroupHolder(in channels.Address) string { return "group:" + in.Channel + ":" + in.Chat }

// RevokeAll takes away all that a member was given.
func (tx *Tx) RevokeAll(person string) error {
	return tx.ExecAll([]string{
		`DELETE FROM grants WHERE person_id = $1`,
		`DELETE FROM permits WHERE person_id = $1`,
		`DELETE FROM shares WHERE holder = $1`,
		`DELETE FROM link_codes WHERE person_id = $1`,
		`DELETE FROM secret_links WHERE person_id = $1`,
		`DELETE FROM client_tokens WHERE person_id = $1`,
		`UPDATE people SET is_approver = FALSE WHERE id = $1`,
	}, person)
}
