//go:build goolm

package e2ee

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/id"

	"github.com/ohmo-dev/ohmo/channels"
)

// The account's identity and the keys of messages come back with a backup. What belongs to a device does not.
const (
	identityNote = channels.Kept + "identity"
	roomKeyNote  = channels.Kept + "room-key:"
	usedNote     = channels.Kept + "used:"
	accountNote  = "account:"
	sessionsNote = "sessions:"
	outboundNote = "outbound:"
)

// store is the [crypto.Store] of one call. Keys are notes, whose changes wait for Flush.
// The rest, such as lists of devices, is fetched anew and stays in memory.
type store struct {
	*crypto.MemoryStore
	device Device
	// sender is the user whose room keys are looked for.
	sender id.UserID
	// refusesCopies makes each position in a room key's ratchet good for one event.
	refusesCopies bool
	// audience stands for the devices that are to read the next message. shared is the session that this call has given to them.
	audience string
	shared   *crypto.OutboundGroupSession

	changes map[string]string
	// added lists those of the changes that are new notes, and are another user's doing.
	added []addedNote
	// failure is the first, after which nothing is stored.
	failure error
}

func newStore(d Device) *store {
	return &store{MemoryStore: crypto.NewMemoryStore(nil), device: d, sender: id.UserID(d.User), changes: map[string]string{}}
}

// Flush commits the changes so far.
func (s *store) Flush(ctx context.Context) error {
	s.fail(limitStrangers(ctx, s.device.Services, s.added, s.changes))
	if s.added = nil; s.failure == nil && len(s.changes) > 0 {
		s.fail(s.device.Services.SetNotes(ctx, s.changes))
		s.changes = map[string]string{}
	}
	return s.failure
}

func (s *store) fail(err error) { s.failure = cmp.Or(s.failure, err) }

func load[T any](ctx context.Context, s *store, key string) (value T, found bool) {
	note, changed := s.changes[key]
	if !changed {
		var err error
		note, err = s.device.Services.Note(ctx, key)
		s.fail(err)
	}
	if note != "" {
		s.fail(json.Unmarshal([]byte(note), &value))
	}
	return value, note != "" && s.failure == nil
}

func (s *store) save(key string, value any) {
	note, err := json.Marshal(value)
	s.fail(err)
	s.changes[key] = string(note)
}

// adding is called before a note is saved, and records whose doing it is if it is new.
func (s *store) adding(ctx context.Context, note string) {
	if user := s.sender.String(); user != s.device.User {
		if _, found := load[json.RawMessage](ctx, s, note); !found {
			s.added = append(s.added, addedNote{note, user})
		}
	}
}

// digest turns ids, which other people choose, into a key of fixed length.
func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// pickleKey is no secret. The library's format demands one, and the database is what guards the keys.
const pickleKey = "ohmo"

type pickler interface {
	Pickle(key []byte) ([]byte, error)
	Unpickle(pickled, key []byte) error
}

func (s *store) pickle(p pickler) string {
	pickled, err := p.Pickle([]byte(pickleKey))
	s.fail(err)
	return string(pickled)
}

func unpickle[T pickler](s *store, blank T, pickled string) T {
	s.fail(blank.Unpickle([]byte(pickled), []byte(pickleKey)))
	return blank
}
