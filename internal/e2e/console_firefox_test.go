//go:build linux

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// firefox is one tab, driven over WebDriver BiDi.
type firefox struct {
	w    *world
	conn *websocket.Conn
	tab  string
	sent int
}

type bidiParams struct {
	Capabilities *struct{} `json:"capabilities,omitempty"`
	Events       []string  `json:"events,omitempty"`
	Context      string    `json:"context,omitempty"`
	URL          string    `json:"url,omitempty"`
	Wait         string    `json:"wait,omitempty"`
	Expression   string    `json:"expression,omitempty"`
	Target       *bidiTab  `json:"target,omitempty"`
	Await        bool      `json:"awaitPromise"`
}

type bidiTab struct {
	Context string `json:"context"`
}

type bidiResult struct {
	Contexts []bidiTab
	Result   struct{ Value any }
}

// startFirefox gives it no way but to origin: all else goes to a proxy that refuses.
func (w *world) startFirefox(origin string) *firefox {
	program, err := exec.LookPath("firefox-esr")
	if err != nil && os.Getenv("CI") != "true" {
		w.Skip("Firefox is not installed")
	}
	w.must(err)
	proxy, err := url.Parse(loopback.Proxy(w).URL)
	w.must(err)
	w.write("firefox/user.js", fmt.Sprintf(`user_pref("network.proxy.type", 1);
		user_pref("network.proxy.http", %q); user_pref("network.proxy.http_port", %s); user_pref("network.proxy.ssl", %[1]q); user_pref("network.proxy.ssl_port", %[2]s);
		user_pref("network.proxy.allow_hijacking_localhost", true); user_pref("network.proxy.no_proxies_on", %q); user_pref("network.proxy.failover_direct", false);
		user_pref("network.proxy.allow_bypass", false); user_pref("network.dns.disabled", true); user_pref("network.trr.mode", 5);`,
		proxy.Hostname(), proxy.Port(), strings.TrimPrefix(origin, "http://")))
	cmd := exec.Command(program, "--headless", "--no-remote", "--profile", w.path("firefox"), "--remote-debugging-port", "0")
	cmd.Env, cmd.SysProcAttr = []string{"HOME=" + w.path("firefox"), "PATH=/usr/bin:/bin", "LANG=C.UTF-8"}, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stderr, err := cmd.StderrPipe()
	w.must(err)
	w.must(cmd.Start())
	w.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have ended.
		_ = cmd.Wait()
	})
	var address string
	for lines := bufio.NewScanner(stderr); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "WebDriver BiDi listening on ")
	}
	if address == "" {
		w.Fatal("Firefox ended before it listened")
	}
	f := &firefox{w: w}
	f.conn, _, err = websocket.Dial(w.Context(), address+"/session", &websocket.DialOptions{HTTPClient: loopback.Client()}) //nolint:bodyclose // The connection owns it.
	w.must(err)
	f.call("session.new", bidiParams{Capabilities: &struct{}{}})
	f.call("session.subscribe", bidiParams{Events: []string{"log.entryAdded"}})
	f.tab = f.call("browsingContext.getTree", bidiParams{}).Contexts[0].Context
	return f
}

// call fails the test for each error that the page has logged since the last one.
func (f *firefox) call(method string, params bidiParams) bidiResult {
	f.w.Helper()
	ctx, cancel := context.WithTimeout(f.w.Context(), 2*patience)
	defer cancel()
	f.sent++
	f.w.must(wsjson.Write(ctx, f.conn, struct {
		ID     int        `json:"id"`
		Method string     `json:"method"`
		Params bidiParams `json:"params"`
	}{f.sent, method, params}))
	for {
		var m struct {
			ID      int
			Message string
			Params  struct{ Level, Text string }
			Result  bidiResult
		}
		switch f.w.must(wsjson.Read(ctx, f.conn, &m)); {
		case m.Message != "":
			f.w.Fatalf("%s: %s", method, m.Message)
		case m.Params.Level == "error":
			f.w.Errorf("the page logged: %s", m.Params.Text)
		case m.ID == f.sent:
			return m.Result
		}
	}
}

func (f *firefox) await(format string, args ...any) {
	f.w.Helper()
	expression := fmt.Sprintf(format, args...)
	f.w.eventually(expression, func() bool {
		return f.call("script.evaluate", bidiParams{Expression: "Boolean(" + expression + ")", Target: &bidiTab{f.tab}}).Result.Value == true
	})
}

func TestConsoleInFirefox(t *testing.T) {
	w := onSQLite(t)
	w.write(work("add.go"), "return a - b\n")
	w.start().waitOutput("is running")
	f := w.startFirefox(w.address())
	f.call("browsingContext.navigate", bidiParams{Context: f.tab, URL: w.link(), Wait: "complete"})
	press := func(label string) {
		f.await(`((found) => (found?.click(), found))([...document.querySelectorAll("button:enabled")].findLast((e) => (e.ariaLabel ?? e.innerText) === %q))`, label)
	}
	w.model.Queue(modeltest.Use("edit_file", `{"path": "add.go", "old_str": "a - b", "new_str": "a + b"}`), modeltest.Say("It is **fixed**."))
	f.await(`((box) => box && (box.focus(), document.execCommand("insertText", false, "Please fix it.")))(document.querySelector(%q))`, messageBox)
	press("Send")
	f.await(`document.querySelector(".diff .added")?.textContent.includes("a + b")`)
	press("Allow once")
	f.await(`[...document.querySelectorAll("strong")].some((e) => e.textContent === "fixed")`)
	w.contains("the file", w.read(work("add.go")), "a + b")
	for _, page := range strings.Fields("approvals conversations memory persona secrets schedules tasks autopilot browser people spend health deliveries setup settings") {
		f.await(`(location.hash = "#/%s", document.querySelector(".menu [aria-current]").hash === location.hash && document.querySelector("main .card, main .empty, main textarea"))`, page)
	}
}
