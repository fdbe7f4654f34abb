package clients

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Token is what is known of one, since the token itself is shown only when it is made.
type Token struct {
	Name, PersonName string
	created          int64
}

// Created is when it was made.
func (t Token) Created() time.Time { return time.UnixMilli(t.created) }

// Digest hashes some texts, so that no two lists have the same input.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// AddToken makes a token with which a program talks to the agent as a person.
func AddToken(tx *store.Tx, p store.Person, name string) (string, error) {
	isForeign := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && !strings.ContainsRune("._-", r) }
	if name == "" || name[0] == '-' || utf8.RuneCountInString(name) > 40 || strings.ContainsFunc(name, isForeign) {
		return "", people.Refusal("A token's name is one word of up to 40 letters, digits, dots and dashes.")
	}
	token := "ohmo_" + rand.Text()
	added, err := tx.Changed(`INSERT INTO client_tokens (hash, person_id, name, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		Digest(token), p.ID, name, tx.NowMillis())
	if !added && err == nil {
		return "", people.Refusal(fmt.Sprintf("There is already a token %q. Revoke it, or choose another name.", name))
	}
	if err != nil {
		return "", err
	}
	return token, tx.AuditAccess(p.ID, "token added", name)
}

// Tokens lists them by name.
func Tokens(tx *store.Tx) ([]Token, error) {
	return store.All(tx, func(t *Token) []any { return []any{&t.Name, &t.PersonName, &t.created} },
		`SELECT t.name, p.name, t.created_at FROM client_tokens t JOIN people p ON p.id = t.person_id ORDER BY t.name`)
}

// RevokeToken ends one at once.
func RevokeToken(tx *store.Tx, name string) error {
	person, err := store.First(tx, store.Column[string], `DELETE FROM client_tokens WHERE name = $1 RETURNING person_id`, name)
	if err != nil {
		return err
	}
	if person == nil {
		return people.Refusal(fmt.Sprintf("There is no token %q.", name))
	}
	return tx.AuditAccess(*person, "token revoked", name)
}

// HolderOf returns the person whose token it is, or nil if there is none or they are no longer admitted.
func (s *Service) HolderOf(tx *store.Tx, token string) (*store.Person, error) {
	id, err := store.First(tx, store.Column[string], `SELECT person_id FROM client_tokens WHERE hash = $1`, Digest(token))
	if id == nil {
		return nil, err
	}
	p, err := tx.Person(*id)
	if err != nil {
		return nil, err
	}
	if admitted, err := s.people.Admitted(tx, p); !admitted {
		return nil, err
	}
	return &p, nil
}
