package subscriptiontest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	resource = "https://api.openai.com/v1"
	scopes   = "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct"
	// Email is that of the only ChatGPT account.
	Email = "sam@example.test"
)

var callback = regexp.MustCompile(`^http://127\.0\.0\.1:\d+/auth/callback$`)

// Approve opens the sign-in address that is in text, as the user would, and
// returns where their browser is sent.
func (s *Service) Approve(text string) string {
	s.T.Helper()
	browser := loopback.Client()
	defer browser.CloseIdleConnections()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	addresses := regexp.MustCompile(regexp.QuoteMeta(s.URL)+`/api/accounts/authorize\S+`).FindAllString(text, -1)
	if len(addresses) == 0 {
		s.T.Fatalf("subscriptiontest: no sign-in address is in %q", text)
	}
	res, err := browser.Get(addresses[len(addresses)-1])
	if err != nil {
		s.T.Fatal(err)
	}
	defer res.Body.Close()
	return res.Header.Get("Location")
}

// Counts returns how many clients have been registered, and how many refreshes tried.
func (s *Service) Counts() (registrations, refreshes int) {
	defer s.Change()()
	return s.registrations, s.refreshes
}

// BeforeGrant sets what is called as a request for ChatGPT's tokens arrives.
func (s *Service) BeforeGrant(f func()) {
	defer s.Change()()
	s.beforeGrant = f
}

func (s *Service) authorise(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	registering := q.Get("client_id") == "dynamic_agent_client"
	switch {
	case registering != (q.Get("agent_name_hint") == "ohmo"), !registering && !strings.HasPrefix(q.Get("client_id"), "oaiapp_"):
		s.refuse(w, errors.New("the client must register as ohmo, or use the id that it was issued"))
	case !strings.HasPrefix(q.Get("ext_agent_host_id"), "urn:uuid:"), !callback.MatchString(q.Get("redirect_uri")), q.Get("resource") != resource,
		q.Get("response_type") != "code", q.Get("scope") != scopes, q.Get("code_challenge_method") != "S256", q.Get("state") == "", q.Get("nonce") == "":
		s.refuse(w, fmt.Errorf("a parameter is missing or wrong in %v", q))
	default:
		defer s.Change()()
		back := url.Values{"code": {rand.Text()}, "state": {q.Get("state")}}
		if registering {
			s.registrations++
			q.Set("client_id", fmt.Sprint("oaiapp_", s.registrations))
			back.Set("client_id", q.Get("client_id"))
		}
		s.codes[back.Get("code")] = q
		http.Redirect(w, r, q.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	}
}

// grant takes each code and each refresh token once.
func (s *Service) grant(w http.ResponseWriter, r *http.Request) {
	form := r.PostFormValue
	if form("resource") != resource || !strings.HasPrefix(form("client_id"), "oaiapp_") || form("scope") != "" {
		s.refuse(w, errors.New("a grant needs the resource and the issued client id, and no scope"))
		return
	}
	s.Mu.Lock()
	asked, before := s.codes[form("code")], s.beforeGrant
	ok := form("grant_type") == "authorization_code" && asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form("code_verifier")) &&
		asked.Get("redirect_uri") == form("redirect_uri") && asked.Get("client_id") == form("client_id")
	if form("grant_type") == "refresh_token" {
		ok = s.valid[form("refresh_token")] == "refresh"
		s.refreshes++
	}
	delete(s.codes, form("code"))
	delete(s.valid, form("refresh_token"))
	s.Mu.Unlock()
	if before != nil {
		before()
	}
	if !ok {
		reply(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
		return
	}
	id := jwt(`{"iss":%q,"aud":[%q],"exp":%d,"nonce":%q,"email":%q}`, s.URL, form("client_id"), time.Now().Add(time.Hour).Unix(), asked.Get("nonce"), Email)
	reply(w, http.StatusOK, `{"access_token":%q,"refresh_token":%q,"id_token":%q,"token_type":"Bearer","expires_in":3600,"scope":%q}`,
		s.Token("chatgpt"), s.Token("refresh"), id, scopes)
}

func (s *Service) revoke(_ http.ResponseWriter, r *http.Request) {
	if s.kind(r.PostFormValue("token")) == "refresh" && r.PostFormValue("client_id") != "" {
		s.Expire("chatgpt", "refresh")
	}
}

func (s *Service) deviceCode(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("client_id") != GitHubClientID {
		reply(w, http.StatusBadRequest, `{"error":"device_flow_disabled"}`)
		return
	}
	reply(w, http.StatusOK, `{"device_code":%q,"user_code":"WDJB-MJHT","verification_uri":"%s/login/device","expires_in":900,"interval":1}`, rand.Text(), s.URL)
}

// deviceToken has the user approve after the first poll. Like GitHub's, its errors
// have status 200, and it answers with a form.
func (s *Service) deviceToken(w http.ResponseWriter, r *http.Request) {
	s.Mu.Lock()
	_, polled := s.codes[r.PostFormValue("device_code")]
	s.codes[r.PostFormValue("device_code")] = nil
	s.Mu.Unlock()
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	switch {
	case r.PostFormValue("client_id") != GitHubClientID || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:device_code":
		fmt.Fprint(w, "error=incorrect_client_credentials")
	case !polled:
		fmt.Fprint(w, "error=authorization_pending")
	default:
		fmt.Fprintf(w, "access_token=%s&scope=read%%3Auser&token_type=bearer", s.Token("copilot"))
	}
}
