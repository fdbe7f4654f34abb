//go:build goolm

package e2ee

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// Available reports whether this build can encrypt.
const Available = true

// lockedTimeout bounds how long the bot's lock is held.
const lockedTimeout = time.Minute

// machine is mautrix's, for the length of one call.
type machine struct {
	*crypto.OlmMachine
	store *store
}

// run gives work a machine, and stores what it has changed if it succeeds.
func (d Device) run(ctx context.Context, settings json.RawMessage, work func(context.Context, machine) error) error {
	client, err := mautrix.NewClient(d.Server, id.UserID(d.User), d.Token)
	if err != nil {
		return err
	}
	s := newStore(d)
	client.DeviceID, client.Client = id.DeviceID(d.ID), &http.Client{Transport: storeFirst{s, d.Client}}
	m := machine{crypto.NewOlmMachine(client, nil, s, roomState{settings}), s}
	defer m.Destroy()
	// Keys are filed under their sender, whom the homeserver vouches for, so reading needs no list of devices.
	m.DisableDecryptKeyFetching, m.DisableRatchetTracking, m.IgnorePostDecryptionParseErrors = true, true, true
	if err = m.Load(ctx); err == nil {
		err = guarded(func() error { return work(ctx, m) })
	}
	// mautrix only logs some failures of its store.
	if err := cmp.Or(s.failure, err); err != nil {
		return err
	}
	return s.Flush(ctx)
}

// locked is run for work that changes the device's own keys.
func (d Device) locked(ctx context.Context, settings json.RawMessage, work func(context.Context, machine) error) error {
	ctx, cancel := context.WithTimeout(ctx, lockedTimeout)
	defer cancel()
	unlock, err := d.Services.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return d.run(ctx, settings, work)
}

// guarded keeps a malformed message, which anyone can send, from ending the program.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrUnreadable, cause)
		}
	}()
	return work()
}

// storeFirst commits the keys before a request publishes them or uses a ratchet, so that a crash never leads to a key's reuse.
type storeFirst struct {
	store  *store
	client *http.Client
}

func (t storeFirst) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPut || strings.HasSuffix(req.URL.Path, "/upload") {
		if err := t.store.Flush(req.Context()); err != nil {
			return nil, err
		}
	}
	return cmp.Or(t.client.Transport, http.DefaultTransport).RoundTrip(req)
}

// roomState is the [crypto.StateStore] of the one room that a call is about, if any.
type roomState struct{ settings json.RawMessage }

func (roomState) IsEncrypted(context.Context, id.RoomID) (bool, error) { return true, nil }

func (r roomState) GetEncryptionEvent(context.Context, id.RoomID) (*event.EncryptionEventContent, error) {
	var settings event.EncryptionEventContent
	_ = json.Unmarshal(r.settings, &settings) // The defaults stand in for what is malformed.
	return &settings, nil
}

func (roomState) GetHistoryVisibility(context.Context, id.RoomID) (*event.HistoryVisibilityEventContent, error) {
	return nil, nil
}

func (roomState) FindSharedRooms(context.Context, id.UserID) ([]id.RoomID, error) { return nil, nil }
