package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/mark3labs/mcp-go/client/transport"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// machineToken is a token got with client credentials. It is kept only in memory, since another can be had unasked.
type machineToken struct {
	mu    sync.Mutex
	token *oauth2.Token
	// wanted has the scopes that the server has found missing.
	wanted string
}

// machineToken is token for a server that takes client credentials.
func (s *server) machineToken(ctx context.Context, web *http.Client, rejected string) (string, error) {
	m := &s.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.token.Valid() || m.token.AccessToken == rejected {
		ctx, cancel := context.WithTimeout(ctx, oauthTimeout)
		defer cancel()
		m.token = nil
		token, err := s.fetchMachineToken(ctx, web, m.wanted)
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode/100 == 4 {
			return "", fmt.Errorf("%w: its login service refused the client credentials: %s", errUnauthorised, s.explain(err))
		} else if err != nil {
			return "", fmt.Errorf("%w: the client credentials got no token: %s", errUnsent, s.explain(err))
		}
		m.token = token
		s.pool.remember(token.AccessToken)
	}
	return m.token.AccessToken, nil
}

// widenMachineToken adds scopes to the next token, and reports whether any is new.
func (s *server) widenMachineToken(scopes []string) bool {
	// Scopes in the settings are the most that the owner means this client to have.
	if len(scopes) == 0 || !s.entry.OAuth.ClientCredentials || len(s.entry.OAuth.Scopes) > 0 {
		return false
	}
	m := &s.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.wanted
	if len(before) < maxScopeBytes {
		m.wanted = joinScopes(before, strings.Join(scopes, " "))
	}
	return m.wanted != before
}

func (s *server) fetchMachineToken(ctx context.Context, web *http.Client, wanted string) (*oauth2.Token, error) {
	l, service, err := s.findService(ctx, web)
	if err != nil {
		return nil, err
	}
	stored, err := s.credentialFile.read()
	known := stored.of(s.name, s.entry).Issuer
	if err != nil {
		return nil, err
	} else if known != "" && known != service.Issuer {
		return nil, fmt.Errorf("the server now names another login service, %.100q; if that is right, run `mcp logout %s`", service.Issuer, s.name)
	}
	config, err := s.clientCredentials(service)
	if err != nil {
		return nil, err
	}
	config.Scopes = strings.Fields(joinScopes(l.Scope, wanted))
	config.EndpointParams.Set("resource", l.Resource)
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
	if err == nil && known == "" {
		err = s.editCredentials(ctx, func(c *credentials) error {
			c.Issuer = service.Issuer
			return nil
		})
	}
	return token, err
}

// clientCredentials has the client prove itself with its key if it has one, and else with its secret.
func (s *server) clientCredentials(service *transport.AuthServerMetadata) (clientcredentials.Config, error) {
	entry, methods := s.entry.OAuth, service.TokenEndpointAuthMethodsSupported
	config := clientcredentials.Config{ClientID: entry.ClientID, TokenURL: service.TokenEndpoint, EndpointParams: url.Values{}, AuthStyle: oauth2.AuthStyleInParams}
	if entry.PrivateKeyFile == "" {
		if config.ClientSecret = entry.ClientSecret; len(methods) == 0 || slices.Contains(methods, "client_secret_basic") {
			config.AuthStyle = oauth2.AuthStyleInHeader
		}
		return config, nil
	}
	home, _ := os.UserHomeDir() // Without one, "~" stays as it is.
	file, err := os.ReadFile(paths.Absolute(entry.PrivateKeyFile, home, home))
	if err != nil {
		return config, err
	}
	assertion, err := signAssertion(file, entry.ClientID, service.Issuer)
	config.EndpointParams.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	config.EndpointParams.Set("client_assertion", assertion)
	return config, err
}

// signAssertion makes the proof of RFC 7523, with the usual algorithm for the kind of key.
func signAssertion(pem []byte, client, issuer string) (string, error) {
	now := time.Now()
	claims := jwt.RegisteredClaims{
		Issuer: client, Subject: client, Audience: jwt.ClaimStrings{issuer}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		for _, method := range []*jwt.SigningMethodECDSA{jwt.SigningMethodES256, jwt.SigningMethodES384, jwt.SigningMethodES512} {
			if method.CurveBits == key.Params().BitSize {
				return jwt.NewWithClaims(method, claims).SignedString(key)
			}
		}
	}
	return "", errors.New(`"private_key_file" must hold an RSA or elliptic-curve private key in PEM, with no passphrase`)
}
