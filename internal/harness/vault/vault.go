// Package vault stores what the model never sees: the secrets that commands use, and the accounts
// for mail and calendars. They are kept in one file, encrypted with age, which any number of
// processes may share.
package vault

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"filippo.io/age"
	"github.com/gofrs/flock"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	dataFile = "secrets.age"
	keyFile  = "key.txt"
	// maxPerHolder bounds the file, and the work of masking every value in all output.
	maxPerHolder = 200
)

// Owner is the holder of the owner's secrets. Anyone else's holder is their id.
const Owner = ""

// Secret is one stored value. Its JSON form is stored.
type Secret struct {
	Holder string    `json:"holder,omitempty"`
	Name   string    `json:"name"`
	Value  string    `json:"value"`
	Hosts  []string  `json:"hosts"`
	Set    time.Time `json:"set_at"`
}

type contents struct {
	Secrets  []Secret  `json:"secrets"`
	Accounts []Account `json:"accounts,omitempty"`
}

// Vault is a folder of secrets. It is safe for concurrent use.
type Vault struct {
	dir string

	mu sync.Mutex
	// sealed is the file from which plain was last decrypted.
	sealed []byte
	plain  contents
}

// Open reads and writes nothing yet.
func Open(dir string) *Vault { return &Vault{dir: dir} }

// Create makes the folder. A sandbox can hide only what exists when its command starts.
func (v *Vault) Create() error { return os.MkdirAll(v.dir, 0o700) }

// All returns everyone's secrets as they are now, by holder and name.
func (v *Vault) All() ([]Secret, error) {
	c, err := v.read()
	return c.Secrets, err
}

func (v *Vault) read() (contents, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	sealed, err := os.ReadFile(filepath.Join(v.dir, dataFile))
	if errors.Is(err, fs.ErrNotExist) {
		return contents{}, nil
	}
	if err == nil && (v.sealed == nil || !bytes.Equal(sealed, v.sealed)) {
		var plain contents
		if plain, err = v.unseal(sealed); err == nil {
			v.sealed, v.plain = sealed, plain
		}
	}
	if err != nil {
		return contents{}, fmt.Errorf("the secrets in %s cannot be read (%w); put back its two files, or delete that folder and set the secrets again", v.dir, err)
	}
	return contents{slices.Clone(v.plain.Secrets), slices.Clone(v.plain.Accounts)}, nil
}

// Of returns one holder's secrets.
func (v *Vault) Of(holder string) ([]Secret, error) {
	all, err := v.All()
	return slices.DeleteFunc(all, func(s Secret) bool { return s.Holder != holder }), err
}

// Values returns a holder's values and passwords, for masking. If they cannot be read, nothing can use them either.
func (v *Vault) Values(holder string) (values []string) {
	c, _ := v.read()
	for _, s := range c.Secrets {
		if s.Holder == holder {
			values = append(values, s.Value)
		}
	}
	for _, a := range c.Accounts {
		if a.Holder == holder {
			values = append(values, a.Secret())
		}
	}
	return values
}

// Set checks and stores a secret, in place of its holder's of that name. It returns it as stored.
func (v *Vault) Set(s Secret) (_ Secret, err error) {
	if s.Name, s.Hosts, err = Check(s.Name, s.Hosts); err != nil {
		return s, err
	}
	if s.Value, err = checkValue(s.Value); err != nil {
		return s, err
	}
	s.Set = time.Now().UTC().Truncate(time.Second)
	return s, v.change(func(all []Secret) ([]Secret, error) {
		all = slices.DeleteFunc(all, func(old Secret) bool { return old.Holder == s.Holder && old.Name == s.Name })
		if theirs := slices.DeleteFunc(slices.Clone(all), func(old Secret) bool { return old.Holder != s.Holder }); len(theirs) >= maxPerHolder {
			return nil, Refusal{lang.Errorf("one person may have %d secrets; remove one first", maxPerHolder)}
		}
		return append(all, s), nil
	})
}

// Remove deletes a secret.
func (v *Vault) Remove(holder, name string) error {
	return v.change(func(all []Secret) ([]Secret, error) {
		i := slices.IndexFunc(all, func(s Secret) bool { return s.Holder == holder && strings.EqualFold(s.Name, name) })
		if i < 0 {
			return nil, Refusal{lang.Errorf("there is no secret named %.80q", name)}
		}
		return slices.Delete(all, i, i+1), nil
	})
}

// Erase deletes all of a holder's secrets and accounts.
func (v *Vault) Erase(holder string) error {
	if _, err := v.read(); err != nil || len(v.Values(holder)) == 0 {
		return err
	}
	return v.rewrite(func(c *contents) error {
		c.Secrets = slices.DeleteFunc(c.Secrets, func(s Secret) bool { return s.Holder == holder })
		c.Accounts = slices.DeleteFunc(c.Accounts, func(a Account) bool { return a.Holder == holder })
		return nil
	})
}

func (v *Vault) change(edit func([]Secret) ([]Secret, error)) error {
	return v.rewrite(func(c *contents) (err error) {
		c.Secrets, err = edit(c.Secrets)
		return err
	})
}

func (v *Vault) rewrite(edit func(*contents) error) error {
	if err := v.Create(); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(v.dir, "lock"), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	all, err := v.read()
	if err == nil {
		err = edit(&all)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(all.Secrets, func(a, b Secret) int { return cmp.Or(cmp.Compare(a.Holder, b.Holder), cmp.Compare(a.Name, b.Name)) })
	key, err := v.key()
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = age.GenerateHybridIdentity(); err == nil {
			err = atomicfile.Write(filepath.Join(v.dir, keyFile), []byte(key.String()+"\n"), 0o600)
		}
	}
	if err != nil {
		return err
	}
	return atomicfile.Stream(filepath.Join(v.dir, dataFile), func(file io.Writer) error {
		sealing, err := age.Encrypt(file, key.Recipient())
		if err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(sealing).Encode(all), sealing.Close())
	})
}

func (v *Vault) key() (*age.HybridIdentity, error) {
	text, err := os.ReadFile(filepath.Join(v.dir, keyFile))
	if err != nil {
		return nil, err
	}
	key, err := age.ParseHybridIdentity(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, errors.New(keyFile + " is damaged") // The library's error may quote the key.
	}
	return key, nil
}

func (v *Vault) unseal(sealed []byte) (c contents, _ error) {
	key, err := v.key()
	if err != nil {
		return c, err
	}
	plain, err := age.Decrypt(bytes.NewReader(sealed), key)
	if err == nil {
		err = json.NewDecoder(plain).Decode(&c)
	}
	return c, err
}
