package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// shared is the pool of the tests that leave its browser running. upstream is the user's own
// proxy, which gets all that is not for this machine, and refuses it.
var (
	shared   *Pool
	upstream recorder
	usual    Config
)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	home, err := os.MkdirTemp("", "browser")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	path, ci := os.Getenv("PATH"), os.Getenv("CI")
	os.Clearenv()
	if err := errors.Join(os.Setenv("PATH", path), os.Setenv("CI", ci), os.Setenv("HOME", home), os.Setenv("TMPDIR", home)); err != nil {
		panic(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upstream.add(r.Host)
		http.Error(w, "refused", http.StatusForbidden)
	}))
	defer proxy.Close()
	usual = Config{Web: settings.Web{Proxy: proxy.URL, AllowPrivate: []string{"127.0.0.1"}}, DeniedTools: []string{"WebFetch(domain:denied.example)"}}
	shared = NewPool(home, func() (Config, error) { return usual, nil })
	code := m.Run()
	shared.Close()
	if asked := upstream.all(); len(asked) > 0 {
		fmt.Println("FAIL: the browser tried to reach", asked)
		return 1
	}
	return code
}

type recorder struct {
	mu    sync.Mutex
	items []string
}

func (r *recorder) add(item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *recorder) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

// fixture is a conversation and a site, which serves testdata and the pages that a test adds.
type fixture struct {
	testing.TB
	*Session
	routes *http.ServeMux
	url    string
	// writes has each request to the site that is not a GET, with its body.
	writes recorder
	dir    string
	// seen is all the results so far.
	seen     string
	pictures []model.Image
}

// pin is short, so the gate would not mask it.
const pin = "4&9 z"

func newFixture(t testing.TB) *fixture {
	if _, err := Find("", os.Environ()); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	f := &fixture{TB: t, routes: http.NewServeMux()}
	f.dir, _ = filepath.EvalSymlinks(t.TempDir())
	f.routes.Handle("/", http.FileServer(http.Dir("testdata")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			f.routes.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		f.writes.add(r.Method + " " + r.URL.Path + " " + string(body))
		fmt.Fprint(w, "<!doctype html><p>Received.</p><button>Again</button>")
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	f.url = server.URL
	secret := func(_ context.Context, name string) (permit.Secret, error) {
		return permit.Secret{Name: name, Value: pin, Hosts: []string{map[string]string{"PIN": server.Listener.Addr().String(), "BANK": "bank.example"}[name]}}, nil
	}
	f.Session = &Session{Pool: shared, Profile: Owner, Window: t.Name() + f.dir, Agent: &harness.Agent{OutputDir: f.dir, Secret: secret}}
	return f
}

// alone gives the conversation a pool of its own, in the folder of any earlier one.
func (f *fixture) alone(config Config) *Pool {
	pool := NewPool(f.dir, func() (Config, error) { return config, nil })
	f.Cleanup(pool.Close)
	f.Pool = pool
	return pool
}

// crash kills the browser.
func (f *fixture) crash() {
	f.must(f.use(f.Context(), func(_ context.Context, w *window) error {
		w.browser.kill()
		return nil
	}))
}

func (f *fixture) serve(path, html string) {
	f.routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html>"+html)
	})
}

func (f *fixture) open(path string) string {
	f.Helper()
	return f.do(arguments{Action: "open", URL: f.url + path})
}

// show serves a page and opens it.
func (f *fixture) show(html string) string {
	f.Helper()
	path := fmt.Sprint("/page", len(f.seen))
	f.serve(path, html)
	return f.open(path)
}

// ref returns the reference of the first control that the latest result with such a control showed.
func (f *fixture) ref(control string) string {
	f.Helper()
	for _, result := range slices.Backward(strings.Split(f.seen, "\x00")) {
		if found := regexp.MustCompile(`\[(e\d+) ` + regexp.QuoteMeta(control)).FindStringSubmatch(result); found != nil {
			return found[1]
		}
	}
	f.Fatalf("there is no %s in:\n%s", control, f.seen)
	return ""
}

func (f *fixture) on(action, control string, text ...string) arguments {
	f.Helper()
	a := arguments{Action: action, Ref: f.ref(control)}
	if len(text) > 0 {
		a.Text = &text[0]
	}
	return a
}

func (f *fixture) plan(a arguments) (tool.Action, error) {
	args, err := json.Marshal(a)
	f.must(err)
	return f.Tool().Prepare(f.Context(), tool.Env{
		Resolve: func(path string) (string, error) { return filepath.Join(f.dir, path), nil },
		Show: func(picture model.Image) error {
			f.pictures = append(f.pictures, picture)
			return nil
		},
	}, args)
}

func (f *fixture) prepared(a arguments) tool.Action {
	f.Helper()
	action, err := f.plan(a)
	f.must(err)
	return action
}

func (f *fixture) try(a arguments) (string, error) {
	action, err := f.plan(a)
	if err != nil {
		return "", err
	}
	result, err := action.Run(f.Context())
	f.seen += "\x00" + result
	return result, err
}

func (f *fixture) do(a arguments) string {
	f.Helper()
	result, err := f.try(a)
	f.must(err)
	return result
}

func (f *fixture) fails(a arguments, saying string) {
	f.Helper()
	if result, err := f.try(a); err == nil || !strings.Contains(err.Error(), saying) {
		f.Errorf("%s gave %q and the error %v, want one with %q", a.Action, result, err, saying)
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) contains(text string, wanted ...string) {
	f.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			f.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func (f *fixture) lacks(text string, unwanted ...string) {
	f.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			f.Errorf("%q is in:\n%s", s, text)
		}
	}
}

func (f *fixture) wantWrites(n int) string {
	f.Helper()
	all := f.writes.all()
	if len(all) != n {
		f.Errorf("the site got %d writes, want %d: %q", len(all), n, all)
	}
	return strings.Join(all, "\n")
}
