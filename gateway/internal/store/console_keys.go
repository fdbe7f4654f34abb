package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// KeyKind is what a secret of the console is good for.
type KeyKind string

// The kinds of secret.
const (
	SignInLink     KeyKind = "link"
	BrowserSession KeyKind = "session"
)

// hashOf needs no salt, since the secrets are random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// AddConsoleKey returns a new secret, of which only a hash is stored. It forgets those that have expired.
func (tx *Tx) AddConsoleKey(kind KeyKind, lifetime time.Duration) (secret string, err error) {
	if err := tx.exec(`DELETE FROM console_keys WHERE expires_at <= $1`, tx.nowMillis()); err != nil {
		return "", err
	}
	secret = rand.Text()
	return secret, tx.exec(`INSERT INTO console_keys (hash, kind, expires_at) VALUES ($1, $2, $3)`, hashOf(secret), kind, tx.Now().Add(lifetime).UnixMilli())
}

// HasConsoleKey reports whether a secret holds.
func (tx *Tx) HasConsoleKey(kind KeyKind, secret string) (bool, error) {
	return one(tx, column[bool], `SELECT EXISTS (SELECT 1 FROM console_keys WHERE hash = $1 AND kind = $2 AND expires_at > $3)`, hashOf(secret), kind, tx.nowMillis())
}

// SpendConsoleKey ends a secret, and reports whether it held until now.
func (tx *Tx) SpendConsoleKey(kind KeyKind, secret string) (bool, error) {
	return tx.changed(`DELETE FROM console_keys WHERE hash = $1 AND kind = $2 AND expires_at > $3`, hashOf(secret), kind, tx.nowMillis())
}

// RemoveConsoleKeys ends them all.
func (tx *Tx) RemoveConsoleKeys() error { return tx.exec(`DELETE FROM console_keys`) }
