package web

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// keyKind is what a secret of the console is good for.
type keyKind string

// The kinds of secret.
const (
	signInLink     keyKind = "link"
	browserSession keyKind = "session"
)

// hashOf needs no salt, since the secrets are random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// SessionOf returns the hash under which a request's session is stored.
func SessionOf(r *http.Request) string { return hashOf(Bearer(r)) }

// addKey returns a new secret, of which only a hash is stored. It forgets those that have expired.
func addKey(tx *store.Tx, kind keyKind, lifetime time.Duration) (secret string, err error) {
	if err := tx.Exec(`DELETE FROM console_keys WHERE expires_at <= $1`, tx.NowMillis()); err != nil {
		return "", err
	}
	secret = rand.Text()
	return secret, tx.Exec(`INSERT INTO console_keys (hash, kind, expires_at) VALUES ($1, $2, $3)`, hashOf(secret), kind, tx.Now().Add(lifetime).UnixMilli())
}

// hasKey reports whether a secret is known and has not expired.
func hasKey(tx *store.Tx, kind keyKind, secret string) (bool, error) {
	return store.One(tx, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM console_keys WHERE hash = $1 AND kind = $2 AND expires_at > $3)`, hashOf(secret), kind, tx.NowMillis())
}

// spendKey ends a secret, and reports whether it held until now.
func spendKey(tx *store.Tx, kind keyKind, secret string) (bool, error) {
	return tx.Changed(`DELETE FROM console_keys WHERE hash = $1 AND kind = $2 AND expires_at > $3`, hashOf(secret), kind, tx.NowMillis())
}

// RemoveKeys ends every session of the console, and every link that would start one.
func RemoveKeys(tx *store.Tx) error { return tx.Exec(`DELETE FROM console_keys`) }
