package webpush

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"time"
)

// contact is what push services are told of the sender. Apple's refuses a message without one.
const contact = "https://github.com/ohmo-dev/ohmo"

// Key is a sender's private key, in a form that can be stored.
type Key string

// NewKey returns a random key.
func NewKey() Key {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // Neither fails on a standard curve.
	raw, _ := key.Bytes()
	return Key(encode(raw))
}

func (k Key) parse() (private *ecdsa.PrivateKey, public string, _ error) {
	raw, _ := decode(string(k)) // What is malformed is refused below.
	private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), raw)
	if err != nil {
		return nil, "", err
	}
	point, err := private.PublicKey.Bytes()
	return private, encode(point), err
}

// Public returns what a browser takes as its applicationServerKey.
func (k Key) Public() (string, error) {
	_, public, err := k.parse()
	return public, err
}

// authorization returns the header that proves the sender to the service at an origin.
func (k Key) authorization(origin string, now time.Time) (string, error) {
	private, public, err := k.parse()
	if err != nil {
		return "", err
	}
	claims, _ := json.Marshal(struct { // Plain values always encode.
		Audience string `json:"aud"`
		Expires  int64  `json:"exp"`
		Contact  string `json:"sub"`
	}{origin, now.Add(12 * time.Hour).Unix(), contact})
	token := encode([]byte(`{"typ":"JWT","alg":"ES256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(token))
	r, s, err := ecdsa.Sign(rand.Reader, private, digest[:])
	if err != nil {
		return "", err
	}
	signature := append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...)
	return "vapid t=" + token + "." + encode(signature) + ", k=" + public, nil
}
