package login

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/subscriptiontest"
)

type fixture struct {
	*testing.T
	service *subscriptiontest.Service
	e       settings.Endpoint
}

func setUp(t *testing.T, l settings.Login) fixture {
	service := subscriptiontest.New(t, modeltest.New(t))
	return fixture{t, service, settings.Endpoint{Profile: string(l), Login: l, BaseURL: service.BaseURL(string(l)), LoginFile: filepath.Join(t.TempDir(), "auth.json")}}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(content string) { f.must(os.WriteFile(f.e.LoginFile, []byte(content), 0o600)) }

// get asks for the list of models with a client of its own, as another process would.
func (f fixture) get(ctx context.Context) (string, error) {
	e, client, err := Connect(f.e)
	if err != nil {
		return "", err
	}
	defer client.CloseIdleConnections()
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, e.BaseURL+"/models", nil)
	res, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return string(body), err
}

func (f fixture) works() {
	f.Helper()
	if body, err := f.get(f.Context()); err != nil || !strings.Contains(body, "gpt-5.4") {
		f.Errorf("got %q, %v", body, err)
	}
}

func (f fixture) fails(kind model.Failure, advice string) {
	f.Helper()
	_, err := f.get(f.Context())
	if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != kind || !strings.Contains(failure.Advice, advice) {
		f.Errorf("got %#v: %v", failure, err)
	}
}

func (f fixture) signIn(afresh bool) {
	f.Helper()
	attempt, err := BeginSignIn(f.e, afresh)
	f.must(err)
	defer attempt.Close()
	f.must(attempt.Finish(f.Context(), " "+f.service.Approve(attempt.URL)+"\r"))
}

func TestASignInRegistersOnceAndALogoutRevokesIt(t *testing.T) {
	f := setUp(t, settings.ChatGPTLogin)
	f.signIn(false)
	f.works()
	if info, err := os.Stat(f.e.LoginFile); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file is %v, %v", info, err)
	}
	if existed, err := ForgetChatGPT(t.Context(), f.e); !existed || err != nil || slices.ContainsFunc(f.service.Issued(), f.service.Works) {
		t.Errorf("the logout gave %t, %v, or a token still works", existed, err)
	}
	f.fails(model.Unauthorized, "ohmo auth login chatgpt")
	for i, afresh := range []bool{false, true} {
		f.signIn(afresh)
		if n, _ := f.service.Counts(); n != i+1 {
			t.Errorf("afresh %t: %d registrations", afresh, n)
		}
	}
}

func TestOnlyThisAttemptsAddressSignsIn(t *testing.T) {
	f := setUp(t, settings.ChatGPTLogin)
	attempt, err := BeginSignIn(f.e, false)
	f.must(err)
	defer attempt.Close()
	good := f.service.Approve(attempt.URL)
	foreign := strings.Replace(good, "state=", "state=x", 1)
	for _, address := range []string{
		"", attempt.URL, foreign, strings.Replace(good, "code=", "error=", 1), strings.Replace(good, "client_id=", "other=", 1),
		f.service.Approve(strings.Replace(attempt.URL, "nonce=", "nonce=x", 1)),
	} {
		if err := attempt.Finish(t.Context(), address); err == nil || f.e.Ready() {
			t.Errorf("%q signed in", address)
		}
	}
	for _, address := range []string{foreign, good} {
		res, err := loopback.Client().Get(address)
		f.must(err)
		res.Body.Close()
	}
	f.must(attempt.Finish(t.Context(), <-attempt.Returned))
	f.works()
}

func TestManyClientsRenewOnce(t *testing.T) {
	f := setUp(t, settings.ChatGPTLogin)
	f.signIn(false)
	f.service.Expire("chatgpt")
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(f.works)
	}
	clients.Wait()
	if _, n := f.service.Counts(); n != 1 {
		t.Errorf("%d refreshes", n)
	}
}

func TestAStoppedTurnKeepsTheRenewedLogin(t *testing.T) {
	f := setUp(t, settings.ChatGPTLogin)
	f.write(strings.Replace(f.service.LoginFile("chatgpt"), `"expires_at": "2`, `"expires_at": "1`, 1))
	ctx, stop := context.WithCancel(t.Context())
	f.service.BeforeGrant(stop)
	if _, err := f.get(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.service.Expire("chatgpt")
	f.works()
}

func TestAnOutageKeepsTheLoginAndASpentOneIsNotTriedAgain(t *testing.T) {
	f := setUp(t, settings.ChatGPTLogin)
	f.signIn(false)
	before, _ := os.ReadFile(f.e.LoginFile)
	f.service.Expire("chatgpt")
	f.service.BeforeGrant(func() { panic(http.ErrAbortHandler) })
	f.fails(model.Unavailable, "could not renew")
	if after, _ := os.ReadFile(f.e.LoginFile); string(after) != string(before) {
		t.Error("the outage changed the login")
	}
	f.service.BeforeGrant(nil)
	f.fails(model.Unauthorized, "ohmo auth login chatgpt")
	f.fails(model.Unauthorized, "ohmo auth login chatgpt")
	if _, n := f.service.Counts(); n != 2 {
		t.Errorf("%d refreshes", n)
	}
}

func (f *fixture) serve(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	f.Cleanup(server.Close)
	f.e.BaseURL = server.URL
}

func TestCodexIsRereadOnARefusalAndNeverWritten(t *testing.T) {
	f := setUp(t, settings.CodexLogin)
	const renewed = "\uFEFF" + `{"tokens": {"access_token": "new-token", "account_id": "a"}}`
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new-token" {
			f.write(renewed)
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, "gpt-5.4")
	})
	for content, advice := range map[string]string{"": "no Codex login", `{"tokens": 1`: "no Codex login", `{"OPENAI_API_KEY": "sk-1"}`: "has an API key"} {
		f.write(content)
		f.fails(model.Unauthorized, advice)
	}
	f.write(`{"tokens": {"access_token": "old-token"}}`)
	f.works()
	if after, _ := os.ReadFile(f.e.LoginFile); string(after) != renewed {
		t.Errorf("the file became %q", after)
	}
}

func TestATokenIsInNoErrorAndFollowsNoRedirect(t *testing.T) {
	f := setUp(t, settings.CopilotLogin)
	f.e.APIKey = "gho_secret"
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad "+r.Header.Get("Authorization"), http.StatusForbidden)
	})
	if body, err := f.get(t.Context()); err != nil || body != "bad Bearer [redacted]\n" {
		t.Errorf("got %q, %v", body, err)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	_, client, err := Connect(f.e)
	f.must(err)
	if res, err := client.Get(elsewhere.URL); err == nil {
		res.Body.Close()
	}
	f.serve(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	_, err = f.get(t.Context())
	f.must(err)
}

func TestALoginGoesOnlyToItsOwnService(t *testing.T) {
	for _, c := range []struct {
		login                 settings.Login
		baseURL, domain, want string
	}{
		{settings.CodexLogin, "https://relay.example.test/v1", "", "chatgpt.com:443"},
		{settings.ChatGPTLogin, "https://relay.example.test/v1", "", "api.openai.com:443"},
		{settings.CopilotLogin, "https://relay.example.test/v1", "", "api.githubcopilot.com:443"},
		{settings.CopilotLogin, "https://api.business.githubcopilot.com", "", "api.business.githubcopilot.com:443"},
		{settings.CopilotLogin, "", "https://Company.ghe.com/", "copilot-api.company.ghe.com:443"},
	} {
		f, proxy := setUp(t, c.login), loopback.Proxy(t)
		f.e.BaseURL, f.e.Proxy = c.baseURL, proxy.URL
		f.write(strings.Replace(f.service.LoginFile(string(c.login)), `_url": null`, `_url": "`+c.domain+`"`, 1))
		if _, err := f.get(t.Context()); err == nil || !slices.Equal(proxy.Asked(), []string{c.want}) {
			t.Errorf("%+v: asked for %v: %v", c, proxy.Asked(), err)
		}
	}
}

func TestSecretsHasEverySavedToken(t *testing.T) {
	f, dir := setUp(t, settings.CodexLogin), t.TempDir()
	t.Setenv("CODEX_HOME", dir)
	s, err := settings.Load(dir)
	f.must(err)
	for _, l := range []settings.Login{settings.CodexLogin, settings.ChatGPTLogin, settings.CopilotLogin} {
		f.e.LoginFile = s.LoginFile(l)
		f.write(f.service.LoginFile(string(l)))
	}
	if got := Secrets(s); !slices.Equal(got, f.service.Issued()) {
		t.Errorf("got %q, want %q", got, f.service.Issued())
	}
}
