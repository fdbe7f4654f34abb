//go:build goolm

package e2ee

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// Encrypt returns the content of the m.room.encrypted event for another. The room's key is replaced
// whenever its readers' devices differ from those that were given it, which is asked each time.
func (d Device) Encrypt(ctx context.Context, room Room, kind string, content json.RawMessage) (sealed json.RawMessage, err error) {
	err = d.locked(ctx, room.Settings, func(ctx context.Context, m machine) error {
		if !m.GetAccount().Shared {
			if err := m.publish(ctx); err != nil {
				return err
			}
		}
		if err := m.share(ctx, room); err != nil {
			return err
		}
		encrypted, err := m.EncryptMegolmEvent(ctx, id.RoomID(room.ID), event.Type{Type: kind, Class: event.MessageEventType}, content)
		if err == nil {
			sealed, err = json.Marshal(encrypted)
		}
		return err
	})
	return sealed, err
}

func (m machine) share(ctx context.Context, room Room) error {
	var users []id.UserID
	for _, user := range room.Readers {
		users = append(users, id.UserID(user))
	}
	devices, err := m.FetchKeys(ctx, users, true)
	if err != nil {
		return err
	}
	var audience []string
	for user, theirs := range devices {
		for _, device := range theirs {
			audience = append(audience, user.String()+" "+device.IdentityKey.String())
		}
	}
	slices.Sort(audience)
	m.store.audience = digest(audience...)
	if err := m.ShareGroupSession(ctx, id.RoomID(room.ID), users); err != nil {
		return err
	}
	if m.store.shared == nil || len(users) < 2 {
		return nil
	}
	for device, state := range m.store.shared.Users {
		if state == crypto.OGSAlreadyShared && device.UserID != m.Client.UserID {
			return nil
		}
	}
	// Their server may be away. The message waits, since nobody could ever read it.
	return errors.New("no device of anyone in the room could be given the key")
}

// Decrypt returns the type and the content of an encrypted event. It uses only a key that came from the event's own sender.
func (d Device) Decrypt(ctx context.Context, e Event) (kind string, content json.RawMessage, err error) {
	err = d.run(ctx, nil, func(ctx context.Context, m machine) error {
		m.store.sender, m.store.refusesCopies = id.UserID(e.Sender), e.IsNew
		sealed := event.Event{ID: id.EventID(e.ID), RoomID: id.RoomID(e.Room), Sender: m.store.sender, Type: event.EventEncrypted}
		if err := errors.Join(json.Unmarshal(e.Content, &sealed.Content), sealed.Content.ParseRaw(sealed.Type)); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		switch plain, err := m.DecryptMegolmEvent(ctx, &sealed); {
		case errors.Is(err, crypto.ErrNoSessionFound):
			return ErrNoKey
		case errors.Is(err, crypto.ErrDuplicateMessageIndex):
			return ErrReplayed
		case err != nil:
			return fmt.Errorf("%w: %w", ErrUnreadable, err)
		default:
			kind, content = plain.Type.Type, plain.Content.VeryRaw
			return nil
		}
	})
	return kind, content, err
}
