package subscriptiontest

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const (
	account = "acct-standin"
	// GitHubClientID is the only OAuth app that has device flow enabled.
	GitHubClientID = "Ov23standin"
)

// Service is Codex, ChatGPT and Copilot, with their login pages, on one loopback port.
type Service struct {
	loopback.Service

	// valid maps a token that still works to its subscription, or to "refresh".
	valid  map[string]string
	issued []string
	// codes maps an authorisation code to the request that it was given for.
	codes                    map[string]url.Values
	registrations, refreshes int
	beforeGrant              func()
}

// New starts a service that stops with the test.
func New(t testing.TB, model *modeltest.Server) *Service {
	s := &Service{valid: map[string]string{}, codes: map[string]url.Values{}}
	routes := http.NewServeMux()
	routes.Handle("POST /backend-api/codex/responses", s.api("codex", model.Handler(modeltest.Codex), checkCodex))
	routes.Handle("POST /v1/responses", s.api("chatgpt", model.Handler(modeltest.Responses), checkChatGPT))
	routes.Handle("GET /v1/models", s.api("chatgpt", modeltest.ListModels, nil))
	routes.Handle("POST /chat/completions", s.api("copilot", withoutGPT(model.Handler(modeltest.Chat)), checkCopilot))
	routes.Handle("POST /responses", s.api("copilot", model.Handler(modeltest.Responses), checkCopilot))
	routes.Handle("POST /v1/messages", s.api("copilot", model.Handler(modeltest.Anthropic), checkCopilot))
	routes.Handle("GET /models", s.api("copilot", modeltest.ListModels, nil))
	routes.HandleFunc("GET /api/accounts/authorize", s.authorise)
	routes.HandleFunc("POST /api/accounts/oauth/token", s.grant)
	routes.HandleFunc("POST /api/accounts/oauth/revoke", s.revoke)
	routes.HandleFunc("POST /login/device/code", s.deviceCode)
	routes.HandleFunc("POST /login/oauth/access_token", s.deviceToken)
	s.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if browser := r.URL.Path == "/api/accounts/authorize"; !browser && !strings.HasPrefix(r.UserAgent(), "ohmo/") {
			t.Errorf("subscriptiontest: %s was asked for as %q", r.URL.Path, r.UserAgent())
		}
		routes.ServeHTTP(w, r)
	}), nil, false)
	return s
}

// BaseURL returns the address for a built-in profile: codex, chatgpt or copilot.
func (s *Service) BaseURL(profile string) string {
	return s.URL + map[string]string{"codex": "/backend-api/codex", "chatgpt": "/v1"}[profile]
}

// Profiles returns the "profiles" of a settings.json that leads all three here.
func (s *Service) Profiles() string {
	return fmt.Sprintf(`{"codex": {"base_url": %q}, "chatgpt": {"base_url": %q}, "copilot": {"base_url": %q}}`, s.BaseURL("codex"), s.BaseURL("chatgpt"), s.BaseURL("copilot"))
}

// Token issues a token for a subscription.
func (s *Service) Token(profile string) string {
	token := "gho_" + rand.Text()
	if profile == "codex" || profile == "chatgpt" {
		token = jwt(`{"exp":%d,"https://api.openai.com/auth":{"chatgpt_account_id":%q}}`, time.Now().Add(time.Hour).Unix(), account)
	}
	defer s.Change()()
	s.valid[token], s.issued = profile, append(s.issued, token)
	return token
}

func jwt(format string, args ...any) string {
	return "eyJhbGciOiJSUzI1NiJ9." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, format, args...)) + "." + rand.Text()
}

// LoginFile returns the content of a subscription's file, with new tokens.
func (s *Service) LoginFile(profile string) string {
	switch profile {
	case "codex":
		return fmt.Sprintf(`{"OPENAI_API_KEY": null, "tokens": {"access_token": %q, "refresh_token": %q}}`, s.Token(profile), s.Token("theirs"))
	case "chatgpt":
		return fmt.Sprintf(`{"client_id": "oaiapp_0", "access_token": %q, "refresh_token": %q, "expires_at": %s}`, s.Token(profile), s.Token("refresh"), loopback.JSON(time.Now().Add(time.Hour)))
	}
	return fmt.Sprintf(`{"github_token": %q, "enterprise_url": null}`, s.Token(profile))
}

// Expire ends the tokens so far of some kinds: subscriptions, or "refresh".
func (s *Service) Expire(kinds ...string) {
	defer s.Change()()
	for token, kind := range s.valid {
		if slices.Contains(kinds, kind) {
			delete(s.valid, token)
		}
	}
}

// Issued returns every token so far.
func (s *Service) Issued() []string {
	defer s.Change()()
	return slices.Clone(s.issued)
}

// Works reports whether a token would be accepted.
func (s *Service) Works(token string) bool { return s.kind(token) != "" }

func (s *Service) kind(token string) string {
	defer s.Change()()
	return s.valid[token]
}

type object = map[string]json.RawMessage

// api checks what is special to a subscription, and leaves the rest to the model's server.
func (s *Service) api(profile string, answer http.HandlerFunc, check func(http.Header, object) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); s.kind(token) != profile {
			reply(w, http.StatusUnauthorized, `{"error":{"code":"token_expired","message":"The token %s is not valid."}}`, token)
			return
		}
		if check != nil {
			var body object
			if data, err := io.ReadAll(r.Body); err != nil || json.Unmarshal(data, &body) != nil {
				return // The client was killed while it was sending.
			}
			if err := check(r.Header, body); err != nil {
				s.refuse(w, err)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(loopback.JSON(body)))
		}
		answer(w, r)
	}
}

func reply(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, format, args...)
}

func (s *Service) refuse(w http.ResponseWriter, err error) {
	s.T.Errorf("subscriptiontest: refused a request: %v", err)
	reply(w, http.StatusBadRequest, `{"detail":%s}`, loopback.JSON(err.Error()))
}

func checkPlan(body object) error {
	for _, field := range []string{"max_output_tokens", "temperature", "metadata", "previous_response_id", "truncation", "user"} {
		if body[field] != nil {
			return errors.New("unsupported parameter: " + field)
		}
	}
	if string(body["store"]) != "false" || string(body["stream"]) != "true" {
		return errors.New("store must be false, and stream true")
	}
	return nil
}

func checkCodex(header http.Header, body object) error {
	if header.Get("Chatgpt-Account-Id") != account || header.Get("Originator") != "ohmo" || header.Get("Openai-Beta") != "responses=experimental" {
		return errors.New("the account, originator or beta header is wrong")
	}
	return checkPlan(body)
}

// checkChatGPT also takes the tools out of their namespace.
func checkChatGPT(_ http.Header, body object) error {
	if body["tools"] == nil {
		return checkPlan(body)
	}
	var groups, input []object
	if json.Unmarshal(body["tools"], &groups) != nil || len(groups) != 1 || string(groups[0]["type"]) != `"namespace"` || json.Unmarshal(body["input"], &input) != nil {
		return errors.New("function tools must be in a namespace")
	}
	for _, item := range input {
		if string(item["type"]) == `"function_call"` && !bytes.Equal(item["namespace"], groups[0]["name"]) {
			return errors.New("a call lacks its namespace")
		}
		delete(item, "namespace")
	}
	body["tools"], body["input"] = groups[0]["tools"], loopback.JSON(input)
	return checkPlan(body)
}

func checkCopilot(header http.Header, body object) error {
	switch {
	case header.Get("Editor-Version") != "" || header.Get("Copilot-Integration-Id") != "":
		return errors.New("the request claims to be from another product")
	case header.Get("Openai-Intent") == "":
		return errors.New("missing the Openai-Intent header")
	case bytes.Contains(slices.Concat(body["messages"], body["input"]), []byte(`base64`)) && header.Get("Copilot-Vision-Request") != "true":
		return errors.New("missing the Copilot-Vision-Request header")
	}
	return nil
}

// withoutGPT refuses the models that Copilot serves only in the Responses format.
func withoutGPT(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // It is in memory.
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"model":"gpt-`)) {
			reply(w, http.StatusBadRequest, `{"error":{"message":"model is not accessible via the /chat/completions endpoint","code":"unsupported_api_for_model"}}`)
			return
		}
		next(w, r)
	}
}
