package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
)

// withExtra adds the further tools, under a settings.json and none of the machine's variables.
func (p place) withExtra(settingsJSON string) place {
	p.t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && name != "PATH" && name != "TMPDIR" && name != "CI" {
			p.t.Setenv(name, "")
		}
	}
	p.t.Setenv("HOME", p.path(".."))
	p.write("../.openharness/settings.json", settingsJSON)
	s, err := settings.Load(p.path("../.openharness"))
	must(p.t, err)
	tools, stop := builtin.Extra(s, nil)
	p.t.Cleanup(stop)
	p.tools = append(p.tools, tools...)
	return p
}

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("this test needs %s", program)
	}
	return path
}

func TestTheWebToolsAreDeclaredInFewBytes(t *testing.T) {
	size := 0
	for _, extra := range newPlace(t, nil).withExtra("{}").tools {
		if d := extra.Declaration(); strings.HasPrefix(d.Name, "web_") {
			size += len(d.Name) + len(d.Description) + len(d.Schema)
		}
	}
	t.Logf("%d bytes", size)
	if size == 0 || size > 700 {
		t.Errorf("they take %d bytes", size)
	}
}

func TestFurtherArgumentsAreChecked(t *testing.T) {
	p := newPlace(t, nil).withExtra("{}")
	for _, c := range []struct {
		name string
		args args
		want string
	}{
		{"web_fetch", args{"url": "file:///etc/hosts"}, "only http and https"},
		{"web_fetch", args{"url": ""}, "no host"},
		{"web_fetch", args{"url": "a.test", "max_chars": 10}, "from 500 to 50000"},
		{"web_search", args{"query": "a", "search_url": "ftp://a.test"}, "search_url"},
		{"web_search", args{"query": " "}, "must not be empty"},
		{"sleep", args{"seconds": 30.5}, "from 0 to 30, not 30.5"},
		{"lsp", args{"operation": "rename"}, "one of document_symbol"},
		{"lsp", args{"operation": "hover", "file_path": "a.go"}, `needs "symbol" or "line"`},
		{"lsp", args{"operation": "document_symbol", "file_path": "closed.txt"}, "closed"},
		{"notebook_edit", args{"path": "a", "cell_index": 0, "new_source": "", "mode": "insert"}, "replace, append"},
		{"todo_write", args{"item": "a", "path": "closed.txt"}, "closed"},
	} {
		if _, err := p.prepare(c.name, c.args); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v: %v; want %q", c.name, c.args, err, c.want)
		}
	}
}

func TestTheWebToolsMarkOutsideText(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/search":
			fmt.Fprint(w, `{"results":[{"title":"Tides","url":"https://a.test/","content":"Sea"}]}`)
		case "/gone":
			http.Error(w, "It moved.", http.StatusNotFound)
		default:
			fmt.Fprint(w, "<title>Tides</title><p>"+strings.Repeat("潮", 600))
		}
	}))
	defer site.Close()
	p := newPlace(t, nil).withExtra(`{"web": {"allow_private": "127.0.0.1", "search_url": "` + site.URL + `/search"}}`)
	p.want("web_fetch", args{"url": site.URL, "max_chars": 500}, "URL: "+site.URL+"\nTitle: Tides\n\n"+strings.Repeat("潮", 500)+"\n\n[Cut at max_chars, 500.]")
	p.wantError("web_fetch", args{"url": site.URL + "/gone"}, "HTTP 404 Not Found")
	p.want("web_search", args{"query": "tides"}, "1. Tides\n   https://a.test/\n   Sea")
	for _, c := range []struct {
		name, fetches string
		args          args
	}{
		{"web_fetch", "a.test/b", args{"url": "a.test/b"}},
		{"web_search", "", args{"query": "a"}},
		{"web_search", "https://a.test", args{"query": "a", "search_url": "https://a.test"}},
	} {
		if a, err := p.prepare(c.name, c.args); err != nil || !a.ReadOnly || !a.Outside || a.Fetches != c.fetches {
			t.Errorf("%s: %+v, %v", c.name, a, err)
		}
	}
}

func TestBrief(t *testing.T) {
	p := newPlace(t, nil).withExtra("{}")
	p.want("brief", args{"text": " short "}, "short")
	p.want("brief", args{"text": strings.Repeat("é", 21), "max_chars": 20}, strings.Repeat("é", 19)+"…")
}

func TestSleepWaitsAndCanBeStopped(t *testing.T) {
	action, err := newPlace(t, nil).withExtra("{}").prepare("sleep", args{"seconds": 2.5})
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := action.Run(t.Context())
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err = action.Run(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 3500*time.Millisecond {
			t.Errorf("%v after %s", err, time.Since(start))
		}
	})
}

func TestTodoAddsAndTicksItems(t *testing.T) {
	p := newPlace(t, map[string]string{"win.md": "* [ ] buy milk twice\r\n  1. [X] buy  milk\r\nend"}).withExtra("{}")
	p.want("todo_write", args{"item": "call\nAda"}, "Updated TODO.md.")
	p.want("todo_write", args{"item": "call Ada"}, "TODO.md already has this content.")
	action, err := p.prepare("todo_write", args{"item": "call Ada", "checked": true})
	if err != nil || action.Path != p.path("TODO.md") || !strings.HasSuffix(action.Diff, " # TODO\n-- [ ] call Ada\n+- [x] call Ada\n") {
		t.Errorf("%+v, %v", action, err)
	}
	p.want("todo_write", args{"item": "buy milk", "path": "win.md"}, "Updated win.md.")
	p.want("todo_write", args{"item": "buy", "path": "win.md"}, "Updated win.md.")
	if got := p.read("win.md"); got != "* [ ] buy milk twice\r\n  1. [ ] buy  milk\r\nend\r\n- [ ] buy\r\n" {
		t.Errorf("%q", got)
	}
}
