//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// Telegram ids. A user's id is also that of their private chat.
const (
	owner    = 1001
	member   = 2002
	stranger = 3003
	group    = -5005
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 90 * time.Second

// world is a home folder and the services around it.
type world struct {
	*testing.T
	home  string
	env   []string
	tg    *telegramtest.Server
	model *modeltest.Server
	// secrets must never reach the log.
	secrets []string
	marks   atomic.Int64
}

// onBoth runs a test on each database, in a world with an owner and a member.
func onBoth(t *testing.T, test func(w *world)) {
	t.Helper()
	pgtest.Both(t, func(t *testing.T, url string) { test(newWorld(t, url).configure("")) })
}

// onSQLite is onBoth for behaviour that the database has no part in.
func onSQLite(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, "").configure("")
}

func newWorld(t *testing.T, databaseURL string) *world {
	if err := watchSources(); err != nil {
		t.Fatal(err)
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, home: home, tg: telegramtest.New(t), model: modeltest.New(t)}
	w.tg.Patience, w.secrets = patience, []string{w.tg.Token, w.model.Key}
	proxy := loopback.Proxy(t)
	w.env = append(w.model.Environ(),
		"HOME="+home, "PATH=/usr/bin:/bin", "OHMO_HTTP_LISTEN=127.0.0.1:0", "OHMO_DATABASE_URL="+databaseURL,
		"TELEGRAM_BOT_TOKEN="+w.tg.Token, "TELEGRAM_API_BASE_URL="+w.tg.URL,
		"HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL, "GORACE=atexit_sleep_ms=0")
	t.Cleanup(func() {
		if asked := proxy.Asked(); len(asked) > 0 {
			t.Errorf("the gateway tried to reach %v", asked)
		}
		if early := w.tg.Violations(); len(early) > 0 {
			t.Errorf("calls were made before retry_after had passed: %v", early)
		}
	})
	return w
}

// configure writes gateway.json. more holds further members of its object.
func (w *world) configure(more string) *world {
	if !hasSandbox() && !strings.Contains(more, "sandbox_enabled") {
		more = `"sandbox_enabled": false, ` + more // Otherwise members' commands would be refused.
	}
	w.write(".ohmo/gateway.json", fmt.Sprintf(
		`{"owner": ["telegram:%d"], "channel_configs": {"telegram": {"allow_from": [%d]}}, %s}`, owner, member, more))
	return w
}

var hasSandbox = sync.OnceValue(func() bool {
	return sandbox.Config{}.Status(permission.Policy{}, os.TempDir(), []string{"PATH=/usr/bin:/bin"}).Backend != ""
})

func (w *world) settings(json string) { w.write(".openharness/settings.json", json) }

// unconfined is fullAuto with no sandbox, for a command that must reach the gateway's process or files.
func (w *world) unconfined() {
	w.settings(`{"permission": {"mode": "full_auto"}, "sandbox": {"off": true}}`)
}

func (w *world) fullAuto() { w.settings(`{"permission": {"mode": "full_auto"}}`) }

func (w *world) path(name string) string { return filepath.Join(w.home, name) }

// work is the name of a file in the owner's working folder.
func work(name string) string { return filepath.Join(".ohmo/work", name) }

func (w *world) write(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o600))
}

// read returns "" for a missing file.
func (w *world) read(name string) string {
	content, _ := os.ReadFile(w.path(name))
	return string(content)
}

func (w *world) exists(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = w.home, w.env
	return cmd
}

// ohmo runs a command to its end.
func (w *world) ohmo(args ...string) (output string, ok bool) {
	out, err := w.command(args...).CombinedOutput()
	return string(out), err == nil
}

// ask sends a message, has the model answer it, and returns the model's request.
// Since a chat's letters go in order, all that was said before has then arrived.
func (w *world) ask(user int64, options ...telegramtest.Option) modeltest.Request {
	w.Helper()
	n := w.marks.Add(1)
	question, answer := fmt.Sprintf("question %d.", n), fmt.Sprintf("answer %d.", n)
	w.model.Queue(modeltest.Say(answer))
	sent := w.tg.Say(user, question, options...)
	w.tg.WaitFor(sent.Chat, answer)
	return w.model.WaitFor(func(r modeltest.Request) bool { return r.Contains(question) })
}

// flush returns once the gateway has taken all that was sent, and has recorded
// all it had to say to the owner as delivered.
func (w *world) flush() {
	w.Helper()
	const reply = "Say what to run"
	before := len(w.tg.Find(owner, reply))
	w.tg.Say(owner, "/run")
	w.tg.WaitChat(owner, "the reply to a bare /run", func(shown []telegramtest.Message) bool { return count(shown, reply) > before })
}

func count(messages []telegramtest.Message, text string) (n int) {
	for _, m := range messages {
		if strings.Contains(m.Text, text) {
			n++
		}
	}
	return n
}

// prompt waits for an open prompt that shows text.
func (w *world) prompt(chat int64, text string) telegramtest.Message {
	w.Helper()
	return w.tg.WaitMessage(chat, "a prompt with "+text, func(m telegramtest.Message) bool {
		return len(m.Buttons) > 0 && strings.Contains(m.Text, text)
	})
}

// eventually polls for what gives no signal: files, processes and health.
func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s\n%s", what, w.tg)
		}
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) contains(what, text string, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			w.Errorf("%s lacks %q:\n%s", what, want, text)
		}
	}
}

func (w *world) lacks(what, text string, unwanted ...string) {
	w.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			w.Errorf("%s holds %q:\n%s", what, s, text)
		}
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func (w *world) shownOnce(text string) {
	w.Helper()
	if n := len(w.tg.Find(owner, text)); n != 1 {
		w.Errorf("%q is shown %d times, want once\n%s", text, n, w.tg)
	}
}

// everShown joins every version of every message that a chat has had.
func (w *world) everShown(chat int64) string {
	var all []string
	for _, m := range w.tg.History(chat) {
		for _, v := range m.Versions() {
			all = append(all, v.Text)
		}
	}
	return strings.Join(all, "\n")
}

func bash(command string) modeltest.Reply {
	return modeltest.Reply{Calls: []modeltest.Call{bashCall(command)}}
}

func bashCall(command string) modeltest.Call {
	return modeltest.Calling("bash", map[string]string{"command": command})
}

// result waits for the model's nth request, and returns the tool result that ends it.
func (w *world) result(n int) string {
	w.Helper()
	return w.model.Wait(n).LastText("tool")
}
