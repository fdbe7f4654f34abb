// Package webpush sends a message to a browser through its push service (RFC 8030),
// signed by the sender (RFC 8292) and encrypted for the browser alone (RFC 8291).
package webpush

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const (
	timeout = 15 * time.Second
	// keptSeconds is how long the service holds a message for a browser that is away.
	keptSeconds = "86400"
)

// Errors of [Send] after which it is no use trying again.
var (
	ErrGone    = errors.New("the subscription has ended")
	ErrRefused = errors.New("the push service refuses the message")
)

// Subscription is in the form that browsers give it.
type Subscription struct {
	Endpoint string `json:"endpoint"`
	Keys     struct {
		P256DH string `json:"p256dh"`
		Auth   string `json:"auth"`
	} `json:"keys"`
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

func decode(text string) ([]byte, error) {
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
}

// Check reports what keeps a subscription from being used.
func (s Subscription) Check() error {
	_, err := s.origin()
	_, _, keyErr := s.keys()
	return cmp.Or(err, keyErr)
}

// origin allows plain HTTP only to this machine, as browsers do.
func (s Subscription) origin() (string, error) {
	if u, err := url.Parse(s.Endpoint); err == nil && u.Hostname() != "" && u.User == nil {
		if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "https" || u.Scheme == "http" && ip.IsLoopback() {
			return u.Scheme + "://" + u.Host, nil
		}
	}
	return "", errors.New("a subscription's endpoint must be an https address")
}

func (s Subscription) keys() (browser *ecdh.PublicKey, auth []byte, _ error) {
	point, pointErr := decode(s.Keys.P256DH)
	browser, curveErr := ecdh.P256().NewPublicKey(point)
	auth, authErr := decode(s.Keys.Auth)
	if cmp.Or(pointErr, curveErr, authErr) != nil || len(auth) != 16 {
		return nil, nil, errors.New("a subscription's keys must be a point of P-256 as p256dh and 16 bytes as auth, in base64url")
	}
	return browser, auth, nil
}

// Send posts up to 3,993 bytes. It follows no redirect. Its errors leave out the endpoint, which is a secret.
func Send(ctx context.Context, client *http.Client, key Key, to Subscription, message []byte) error {
	origin, originErr := to.origin()
	authorization, signErr := key.authorization(origin, time.Now())
	once, err := ecdh.P256().GenerateKey(rand.Reader)
	if err := cmp.Or(originErr, signErr, err); err != nil {
		return err
	}
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // It never fails.
	body, err := encrypt(to, once, salt, message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	answer, err := httpclient.Do(ctx, &direct, http.MethodPost, to.Endpoint, body, map[string]string{
		"Authorization": authorization, "Content-Encoding": "aes128gcm", "Content-Type": "application/octet-stream", "TTL": keptSeconds, "Urgency": "high",
	})
	if err != nil {
		return httpclient.Cause(err)
	}
	defer answer.Body.Close()
	switch status := answer.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusNotFound, status == http.StatusGone:
		return ErrGone
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return fmt.Errorf("the push service answers with status %d", status)
	default:
		return fmt.Errorf("%w, with status %d", ErrRefused, status)
	}
}
