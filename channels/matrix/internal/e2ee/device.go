//go:build goolm

package e2ee

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/ssss"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// enoughOneTimeKeys is how many mautrix keeps on the server.
const enoughOneTimeKeys = 50

var errNeedsRecoveryKey = errors.New("this account's encryption was set up elsewhere, so some apps will not talk to the bot in encrypted rooms; " +
	"set recovery_key to the account's recovery key, which an app such as Element shows or resets")

// Publish makes the device's keys if it has none, and tops up those that others need to start a session with it.
func (d Device) Publish(ctx context.Context) error {
	return d.locked(ctx, nil, func(ctx context.Context, m machine) error { return m.publish(ctx) })
}

func (m machine) publish(ctx context.Context) error {
	counts, err := m.Client.UploadKeys(ctx, &mautrix.ReqUploadKeys{})
	if err != nil {
		return err
	}
	return m.ShareKeys(ctx, counts.OneTimeKeyCounts.SignedCurve25519)
}

// Receive stores the room keys in a sync's messages to the device, all or none. The server deletes those at the next sync.
func (d Device) Receive(ctx context.Context, messages []json.RawMessage, oneTimeKeysLeft int) error {
	if len(messages) == 0 && oneTimeKeysLeft >= enoughOneTimeKeys/2 {
		return nil
	}
	return d.locked(ctx, nil, func(ctx context.Context, m machine) error {
		broken := map[id.SenderKey]id.UserID{}
		m.NeedsUnwedgeCallback = func(_ context.Context, user id.UserID, key id.SenderKey) { broken[key] = user }
		for _, message := range messages {
			var e event.Event
			if json.Unmarshal(message, &e) != nil || e.Type.Type != event.ToDeviceEncrypted.Type || e.Content.ParseRaw(event.ToDeviceEncrypted) != nil {
				continue // The bot gives no keys on request, and takes part in no verification.
			}
			e.Type, m.store.sender = event.ToDeviceEncrypted, e.Sender
			_ = guarded(func() error { // A message that cannot be read holds up no other.
				m.HandleEncryptedEvent(ctx, &e)
				return nil
			})
		}
		if err := m.store.Flush(ctx); err != nil {
			return err
		}
		for key, user := range broken {
			m.store.sender = user
			m.UnwedgeDevice(ctx, user, key)
		}
		if oneTimeKeysLeft >= enoughOneTimeKeys/2 {
			return nil
		}
		return m.publish(ctx)
	})
}

// Sign has the account's identity vouch for the device, without which some apps give it no keys. It never replaces an identity.
func (d Device) Sign(ctx context.Context, with Signing) error {
	return d.locked(ctx, nil, func(ctx context.Context, m machine) error {
		if _, err := m.FetchKeys(ctx, []id.UserID{m.Client.UserID}, true); err != nil {
			return err
		}
		hasIdentity, signed, err := m.GetOwnVerificationStatus(ctx)
		if err != nil || signed {
			return err
		}
		var keys *crypto.CrossSigningKeysCache
		if seeds, ok := load[crypto.CrossSigningSeeds](ctx, m.store, identityNote); ok {
			stored, err := seeds.Decode()
			if keys = &stored; err != nil {
				return err
			}
		}
		switch published, err := m.GetOwnCrossSigningPublicKeys(ctx); {
		case err != nil || !hasIdentity && !with.MayCreate:
			return err
		case !hasIdentity:
			err = m.createIdentity(ctx, keys, with.Password)
			if err != nil {
				return fmt.Errorf("the server refused the account's identity: %w", err)
			}
		case keys != nil && keys.MasterKey.PublicKey() == published.MasterKey:
			m.CrossSigningKeys = keys
		case with.RecoveryKey == "":
			return errNeedsRecoveryKey
		default:
			if err := m.VerifyWithRecoveryKey(ctx, with.RecoveryKey); err != nil {
				return fmt.Errorf("recovery_key does not work: %w", err)
			}
			return nil
		}
		return m.SignOwnDevice(ctx, m.OwnIdentity())
	})
}

// CheckRecoveryKey fails if another app keeps the account's identity on the server, and key does not open that.
func (d Device) CheckRecoveryKey(ctx context.Context, key string) error {
	return d.run(ctx, nil, func(ctx context.Context, m machine) error {
		name, storage, err := m.SSSS.GetDefaultKeyData(ctx)
		switch {
		case errors.Is(err, ssss.ErrNoDefaultKeyID):
			return nil
		case err != nil:
			return err
		case key == "":
			return errNeedsRecoveryKey
		}
		if _, err := storage.VerifyRecoveryKey(name, key); err != nil && !errors.Is(err, ssss.ErrUnverifiableKey) {
			return fmt.Errorf("recovery_key does not work: %w", err)
		}
		return nil
	})
}

// createIdentity publishes the keys that an earlier try has stored, or new ones.
func (m machine) createIdentity(ctx context.Context, keys *crypto.CrossSigningKeysCache, password string) (err error) {
	if keys == nil {
		if keys, err = m.GenerateCrossSigningKeys(); err != nil {
			return err
		}
		m.store.save(identityNote, keys.Seeds())
	}
	return m.PublishCrossSigningKeys(ctx, keys, func(challenge *mautrix.RespUserInteractive) any {
		return &mautrix.ReqUIAuthLogin{
			BaseAuthData: mautrix.BaseAuthData{Type: mautrix.AuthTypePassword, Session: challenge.Session},
			User:         m.Client.UserID.String(), Password: password,
		}
	})
}
