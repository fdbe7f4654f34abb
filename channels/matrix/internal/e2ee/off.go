//go:build !goolm

package e2ee

import (
	"context"
	"encoding/json"
	"io"

	"github.com/ohmo-dev/ohmo/channels"
)

// Available reports whether this build can encrypt.
const Available = false

// Publish does nothing, so the device has no keys and no app encrypts for it.
func (Device) Publish(context.Context) error { return nil }

// Sign does nothing.
func (Device) Sign(context.Context, Signing) error { return nil }

// CheckRecoveryKey does nothing.
func (Device) CheckRecoveryKey(context.Context, string) error { return nil }

// Receive does nothing.
func (Device) Receive(context.Context, []json.RawMessage, int) error { return nil }

// Encrypt fails.
func (Device) Encrypt(context.Context, Room, string, json.RawMessage) (json.RawMessage, error) {
	return nil, &channels.SendError{Permanent: true, Err: ErrUnavailable}
}

// Decrypt fails.
func (Device) Decrypt(context.Context, Event) (kind string, content json.RawMessage, err error) {
	return "", nil, ErrUnavailable
}

// EncryptFile fails.
func EncryptFile(io.Reader, func(io.Reader) (string, error)) (json.RawMessage, error) {
	return nil, &channels.SendError{Permanent: true, Err: ErrUnavailable}
}

// DecryptFile fails.
func DecryptFile(sealed io.ReadCloser, _ json.RawMessage) (io.ReadCloser, error) {
	sealed.Close()
	return nil, &channels.SendError{Permanent: true, Err: ErrUnavailable}
}
