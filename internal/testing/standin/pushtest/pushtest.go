// Package pushtest stands in for a push service and for the browser behind it. It refuses
// what RFC 8030 and RFC 8292 have a service refuse, and decrypts the rest.
package pushtest

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const maxBody = 4096

// Server has one subscription.
type Server struct {
	t       testing.TB
	url     string
	path    string
	browser *ecdh.PrivateKey
	auth    []byte

	mu       sync.Mutex
	sender   string
	status   int
	requests int
	messages []string
}

// New starts a service that lasts as long as the test.
func New(t testing.TB) *Server {
	browser, err := ecdh.P256().GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, path: "/push/" + rand.Text(), browser: browser, auth: []byte(rand.Text()[:16])}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// Subscription returns the JSON that a browser gives.
func (s *Server) Subscription() string {
	encode := base64.RawURLEncoding.EncodeToString
	return fmt.Sprintf(`{"endpoint": %q, "expirationTime": null, "keys": {"p256dh": %q, "auth": %q}}`, s.url+s.path, encode(s.browser.PublicKey().Bytes()), encode(s.auth))
}

// Restrict takes messages only from the holder of a public key.
func (s *Server) Restrict(sender string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sender = sender
}

// Answer has valid requests fail with a status, or with 0 succeed again.
func (s *Server) Answer(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

// Received returns the messages as the browser reads them, and the number of requests.
func (s *Server) Received() (messages []string, requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages), s.requests
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxBody+1)) // A cut body does not decrypt.
	_, ttlErr := strconv.ParseUint(r.Header.Get("TTL"), 10, 31)
	urgencies := []string{"", "very-low", "low", "normal", "high"}
	switch {
	case r.Method != http.MethodPost || r.URL.Path != s.path:
		w.WriteHeader(http.StatusNotFound)
	case r.Header.Get("Authorization") == "":
		w.WriteHeader(http.StatusUnauthorized)
	case !s.isFromSender(r.Header.Get("Authorization")):
		w.WriteHeader(http.StatusForbidden)
	case len(body) > maxBody:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	case ttlErr != nil || r.Header.Get("Content-Encoding") != "aes128gcm" || !slices.Contains(urgencies, r.Header.Get("Urgency")):
		w.WriteHeader(http.StatusBadRequest)
	case s.status != 0:
		w.Header().Set("Location", s.url+"/elsewhere")
		w.WriteHeader(s.status)
	default:
		message, err := s.decrypt(body)
		if err != nil {
			s.t.Errorf("the browser cannot read a push: %v", err)
		}
		s.messages = append(s.messages, message)
		w.WriteHeader(http.StatusCreated)
	}
}

func (s *Server) isFromSender(authorization string) bool {
	parts := regexp.MustCompile(`^vapid t=([\w.-]+), ?k=([\w-]+)$`).FindStringSubmatch(authorization)
	if parts == nil || parts[2] != s.sender {
		return false
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(parts[1], &claims, func(*jwt.Token) (any, error) {
		point, _ := base64.RawURLEncoding.DecodeString(s.sender) // What is malformed is refused below.
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), point)
	}, jwt.WithValidMethods([]string{"ES256"}), jwt.WithAudience(s.url), jwt.WithExpirationRequired())
	hasContact := strings.HasPrefix(claims.Subject, "mailto:") || strings.HasPrefix(claims.Subject, "https://")
	return err == nil && hasContact && time.Until(claims.ExpiresAt.Time) <= 24*time.Hour
}

// decrypt spells the derivation out as RFC 8291 does, so that it shares no code with the sender.
func (s *Server) decrypt(body []byte) (string, error) {
	if len(body) < 86 || body[20] != 65 {
		return "", errors.New("the header is malformed")
	}
	salt, point, record := body[:16], body[21:86], body[86:]
	sender, err := ecdh.P256().NewPublicKey(point)
	if err != nil {
		return "", err
	}
	shared, err := s.browser.ECDH(sender)
	if err != nil {
		return "", err
	}
	mac := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	material := mac(mac(s.auth, string(shared)), "WebPush: info\x00"+string(s.browser.PublicKey().Bytes())+string(point)+"\x01")
	key := mac(salt, string(material))
	block, _ := aes.NewCipher(mac(key, "Content-Encoding: aes128gcm\x00\x01")[:16]) // Neither fails with these sizes.
	gcm, _ := cipher.NewGCM(block)
	padded, err := gcm.Open(nil, mac(key, "Content-Encoding: nonce\x00\x01")[:12], record, nil)
	message, ended := strings.CutSuffix(strings.TrimRight(string(padded), "\x00"), "\x02")
	if err == nil && !ended {
		err = errors.New("the record is not marked as the last")
	}
	return message, err
}
