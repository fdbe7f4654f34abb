// Package accounts is what the mail and calendar tools share: whose accounts a turn may use, and
// how their calls are checked and named.
package accounts

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

// User is the person for whom a turn's tools act.
type User struct {
	Vault  *vault.Vault
	Holder string
	// Program is the one that sets accounts up: "oh" or "ohmo".
	Program string
	// InGroup closes the accounts, since others read the conversation.
	InGroup bool
	// Zone returns their time zone. If it is nil, that is the machine's.
	Zone func() *time.Location
	// Turn names the turn, if a call of it could be repeated after a restart.
	Turn string
}

// Location returns the user's time zone.
func (u User) Location() *time.Location {
	if u.Zone == nil {
		return time.Local
	}
	return u.Zone()
}

// AddCommand is the line that sets up, or mends, an account of this user.
func (u User) AddCommand(kind vault.Kind) string {
	if u.Holder == vault.Owner {
		return fmt.Sprintf("%s %s add", u.Program, kind)
	}
	return fmt.Sprintf("%s %s add --person %s", u.Program, kind, u.Holder)
}

// Find returns the account with a name, or with that in its name, or all if name is empty. Its error is for the model.
func (u User) Find(kind vault.Kind, name string) ([]vault.Account, error) {
	if u.InGroup {
		return nil, fmt.Errorf("%s accounts are closed in groups; ask the user to write to you in private", kind)
	}
	all, err := u.Vault.Accounts(u.Holder, kind)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, fmt.Errorf("no %s account is set up. This command sets one up, and the machine's owner must run it in a terminal: `%s`. Never ask for a password in chat", kind, u.AddCommand(kind))
	case name == "":
		return all, nil
	}
	if one, ok := Named(all, name, func(a vault.Account) string { return a.Name }); ok {
		return []vault.Account{one}, nil
	}
	return nil, fmt.Errorf("%.80q does not name one account; they are %s", name, names(all))
}

// One is [User.Find] for a call that needs a single account.
func (u User) One(kind vault.Kind, name string) (vault.Account, error) {
	found, err := u.Find(kind, name)
	if err == nil && len(found) > 1 {
		err = fmt.Errorf(`say which "account": %s`, names(found))
	}
	if err != nil {
		return vault.Account{}, err
	}
	return found[0], nil
}

func names(all []vault.Account) string {
	var names []string
	for _, a := range all {
		names = append(names, a.Name)
	}
	return strings.Join(names, ", ")
}

// Named returns the item with a name, in any letter case, or else the only one whose name holds it.
func Named[T any](all []T, name string, nameOf func(T) string) (found T, ok bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	matches := 0
	for _, one := range all {
		if own := strings.ToLower(nameOf(one)); own == name {
			return one, true
		} else if strings.Contains(own, name) {
			found, matches = one, matches+1
		}
	}
	return found, matches == 1
}

// NewID names what a call makes, and is the same if that call is repeated. A call's own id is not
// enough, since some models number their calls from zero in every conversation.
func (u User) NewID(call, content string) string {
	return Tag(32, cmp.Or(u.Turn, rand.Text()), call, content)
}

// Tag returns n letters, up to 52, that stand for some values.
func Tag(n int, values ...any) string {
	sum := sha256.New()
	for _, value := range values {
		fmt.Fprint(sum, value, "\x00")
	}
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum.Sum(nil))[:n])
}

// CheckFields refuses an unknown action, and a field that would have no effect in it. fields lists those of
// each action, between spaces, with "!" after one that it needs. args must leave out empty fields in JSON.
func CheckFields(args any, action string, fields map[string]string) error {
	listed, known := fields[action]
	if !known {
		return fmt.Errorf(`invalid arguments: "action" must be one of %s`, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
	}
	var given map[string]json.RawMessage
	encoded, err := json.Marshal(args)
	if err = cmp.Or(err, json.Unmarshal(encoded, &given)); err != nil {
		return err
	}
	delete(given, "action")
	for field := range strings.FieldsSeq(listed) {
		name, needed := strings.CutSuffix(field, "!")
		if needed && given[name] == nil {
			return fmt.Errorf("invalid arguments: %s needs %q", action, name)
		}
		delete(given, name)
	}
	if len(given) > 0 {
		return fmt.Errorf("invalid arguments: %s does not take %q; it takes %s", action, slices.Min(slices.Collect(maps.Keys(given))),
			strings.NewReplacer("!", "", " ", ", ").Replace(listed))
	}
	return nil
}

// PasswordError is a server's refusal of a sign-in.
type PasswordError struct {
	// Said is the server's own words.
	Said string
}

func (e PasswordError) Error() string { return "the server refused the password (" + e.Said + ")" }

// Explain words a failure of an account for the model, with its remedy.
func (u User) Explain(a vault.Account, err error) error {
	if _, refused := errors.AsType[PasswordError](err); refused {
		return fmt.Errorf("%s: %w. Do not try again; the user can enter a new one with `%s`", a.Name, err, u.AddCommand(a.Kind))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	return nil
}
