package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// fixture is a user at a terminal, with an empty home and a stand-in model.
type fixture struct {
	Interactive
	t     *testing.T
	dir   string
	model *modeltest.Server
}

func newFixture(t *testing.T, settings string) *fixture {
	t.Helper()
	d := &fixture{t: t, model: modeltest.New(t)}
	home, proxy := t.TempDir(), loopback.Proxy(t).URL
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	for _, pair := range append(d.model.Environ(), "HOME="+home, "PATH=/usr/bin:/bin", "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "OPENHARNESS_CONFIG_DIR="+home) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if d.dir = dir; err != nil || os.WriteFile(filepath.Join(home, "settings.json"), []byte(settings), 0o600) != nil {
		t.Fatal("no home", err)
	}
	d.start(false)
	return d
}

// start opens a session beside any that is open.
func (d *fixture) start(proceed bool) {
	d.t.Helper()
	rt, err := NewRuntime(Config{Dir: d.dir, Secrets: new(redact.Secrets)})
	o := Options{Themes: []string{"dark"}}
	if err == nil && proceed {
		o.Resume, _, err = rt.Store.Latest()
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.Interactive = StartInteractive(rt, o)
	d.t.Cleanup(rt.Close)
	d.t.Cleanup(d.Close)
}

func (d *fixture) await(what string, match func(backend.Event) bool) backend.Event {
	d.t.Helper()
	var seen []string
	for late := time.After(20 * time.Second); ; {
		select {
		case e := <-d.Events():
			if match(e) {
				return e
			} else if e.Item != nil {
				seen = append(seen, e.Item.Title+e.Item.Text)
			}
		case <-late:
			d.t.Fatalf("no %s among %q", what, seen)
		}
	}
}

// sees waits for a finished item, other than the user's own, that holds a text.
func (d *fixture) sees(text string) backend.Item {
	d.t.Helper()
	return *d.await(text, func(e backend.Event) bool {
		return e.Item != nil && e.Item.Kind != backend.User && !e.Item.Working && strings.Contains(e.Item.Title+e.Item.Text, text)
	}).Item
}

func (d *fixture) says(text, answer string) {
	d.t.Helper()
	d.Send(text)
	d.sees(answer)
	d.Wait()
}

func (d *fixture) request() backend.Item {
	d.t.Helper()
	return *d.await("request", func(e backend.Event) bool { return e.Item != nil && len(e.Item.Choices) > 0 }).Item
}

func (d *fixture) decide(value string) { d.Choose(d.request().ID, slash.Choice{Value: value}) }

func (d *fixture) has(file string, want bool) {
	d.t.Helper()
	if _, err := os.Stat(filepath.Join(d.dir, file)); (err == nil) != want {
		d.t.Errorf("%s exists: %t", file, !want)
	}
}

func (d *fixture) lastRequest() modeltest.Request {
	requests := d.model.Requests()
	return requests[len(requests)-1]
}

func bash(command string) modeltest.Reply {
	return modeltest.Use("bash", map[string]string{"command": command})
}
