//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// browser is a tab of headless Chromium, which it works by keyboard.
type browser struct {
	w   *world
	tab context.Context
	// origin is the one server that it can reach. All else goes to outside, which refuses.
	origin  string
	outside *loopback.ProxyServer
	// posts, if set, stands between the page and the gateway for the chat's messages.
	posts atomic.Pointer[func(http.ResponseWriter, *http.Request, http.Handler)]
}

func (w *world) findChromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		w.Fatal("Chromium is not installed")
	}
	w.Skip("Chromium is not installed")
	return ""
}

// front is a reverse proxy to the latest gateway, so that the public address outlasts a restart.
func (w *world) front(wrap func(http.Handler) http.Handler) string {
	server := httptest.NewServer(wrap(&httputil.ReverseProxy{
		Transport: loopback.Client().Transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(w.address(), "http://")
		},
	}))
	w.Cleanup(server.Close)
	w.env = append(w.env, "OHMO_HTTP_PUBLIC_URL="+server.URL)
	return server.URL
}

// browse must come before the gateway starts. A script's error, or a breach of the page's policy, fails the test.
func (w *world) browse() *browser {
	program := w.findChromium()
	b := &browser{w: w, outside: loopback.Proxy(w)}
	b.origin = w.front(b.interceptPosts)
	allocator, release := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+w.TempDir(), "TMPDIR="+w.TempDir(), "PATH=/usr/bin:/bin", "LANG=C.UTF-8"),
		chromedp.ProxyServer(b.outside.URL),
		chromedp.Flag("proxy-bypass-list", "<-loopback>;"+b.origin),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("use-fake-device-for-media-stream", true),
	})...)
	var closeTab func()
	b.tab, closeTab = chromedp.NewContext(allocator)
	var reading sync.WaitGroup
	w.Cleanup(func() {
		closeTab()
		release()
		reading.Wait()
	})
	messages := chromedp.Console(b.tab)
	reading.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleException || m.Type == "error" && !strings.HasPrefix(m.Text, "Failed to load resource") {
				w.Errorf("the page logged: %s (%s:%d)", m.Text, m.URL, m.Line+1)
			}
		}
	})
	b.emulate(laptop)
	return b
}

// screen is a size and a colour scheme.
type screen struct {
	name, scheme  string
	width, height int64
}

var (
	laptop  = screen{"light", "light", 1200, 760}
	screens = []screen{{"dark", "dark", 1200, 760}, {"phone", "light", 390, 740}, laptop}
)

func (b *browser) emulate(s screen) {
	b.do(chromedp.EmulateViewport(s.width, s.height))
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}},
	})
	b.w.must(err)
}

func perform[T any](b *browser, action chromedp.Action[T]) T {
	b.w.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	b.w.must(err)
	return result
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.w.Helper()
	perform(b, chromedp.Steps(steps...))
}

func (b *browser) text() string {
	return perform(b, chromedp.Evaluate[string](`document.body.innerText`))
}

// await waits for a JavaScript expression to be true. It may fail until then, as it does while a page is loaded again.
func (b *browser) await(format string, args ...any) {
	b.w.Helper()
	expression := fmt.Sprintf(format, args...)
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	for ; ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		if ctx.Err() != nil {
			b.w.Fatalf("gave up waiting for %s (%v) on:\n%s", expression, err, b.text())
		}
	}
}

func (b *browser) see(texts ...string) {
	b.w.Helper()
	for _, text := range texts {
		b.await(`document.body.innerText.includes(%q)`, text)
	}
}

func (b *browser) seeGone(text string) {
	b.w.Helper()
	b.await(`!document.body.innerText.includes(%q)`, text)
}

// load opens an address as a new document, even if only its fragment differs.
func (b *browser) load(address string) {
	b.w.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

func (b *browser) signIn() {
	b.w.Helper()
	b.load(b.w.link())
	b.see("Sign out")
}

// keys types as a keyboard does, with each character riding on its key-down. chromedp.KeyEvent
// sends the two apart, so a character arrives even if the page has cancelled its key.
func (b *browser) keys(text string) {
	b.w.Helper()
	for _, r := range text {
		events := kb.Encode(r)
		down, up := *events[0], *events[len(events)-1]
		if char := events[1]; char.Type == kb.KeyChar {
			down.Text, down.UnmodifiedText = char.Text, char.UnmodifiedText
		}
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.tab, input.DispatchKeyEvent, event)
			b.w.must(err)
		}
	}
}

// press reaches the last link or button whose text begins with a label, and presses Enter.
func (b *browser) press(label string) {
	b.w.Helper()
	b.await(`((found) => (found?.focus(), found && found === document.activeElement))(
		[...document.querySelectorAll("a, button:enabled:not([aria-disabled]), summary")].findLast(
			(e) => e.checkVisibility() && (e.ariaLabel ?? e.innerText).startsWith(%q)))`, label)
	b.keys(kb.Enter)
}

// open goes to a page by the menu.
func (b *browser) open(page string) {
	b.w.Helper()
	b.await(`((link) => (link.focus(), link === document.activeElement))(document.querySelector('.menu [href="#/%s"]'))`, strings.ToLower(page))
	b.keys(kb.Enter)
	b.await(`document.querySelector("h1").textContent === %q`, page)
}

// write replaces what a field holds.
func (b *browser) write(selector, text string) {
	b.w.Helper()
	b.await(`((field) => (field?.focus(), field?.select(), field))(document.querySelector(%q))`, selector)
	b.keys(text)
}

const messageBox = `[aria-label="Message"]`

func (b *browser) say(text string) {
	b.w.Helper()
	b.write(messageBox, text+kb.Enter)
	b.await(`document.querySelector(%q).value === ""`, messageBox)
}

// smallTargets lists the controls that a finger could miss. A link in a sentence is exempt, as in WCAG.
const smallTargets = `[...document.querySelectorAll("a, button, input, select, summary")].filter((e) => e.checkVisibility() && !e.closest(".skip, .unseen") && getComputedStyle(e).display !== "inline")
	.filter((e) => ((box) => box.width < 43.5 || box.height < 43.5)((e.closest("label") ?? e).getBoundingClientRect())).map((e) => e.outerHTML.slice(0, 120))`

// audit runs the axe-core script that AXE names, if any.
func (b *browser) audit(what string) {
	b.w.Helper()
	if os.Getenv("AXE") == "" {
		return
	}
	script, err := os.ReadFile(os.Getenv("AXE"))
	b.w.must(err)
	perform(b, chromedp.Evaluate[bool](`window.axe || (() => {`+string(script)+`})(); window.audited = undefined;
		axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) => (window.audited = violations.filter((v) => /serious|critical/.test(v.impact))
			.map((v) => v.id + ": " + v.nodes.slice(0, 3).map((n) => n.html.slice(0, 100) + " " + n.failureSummary.slice(0, 200))))); true`))
	b.await(`window.audited`)
	for _, finding := range perform(b, chromedp.Evaluate[[]string](`window.audited`)) {
		b.w.Errorf("axe-core, on %s: %s", what, finding)
	}
}

// inspect checks that the page fits each screen, and a finger. If SCREENSHOTS names a folder, it saves pictures there.
func (b *browser) inspect(name string) {
	b.w.Helper()
	for _, s := range screens {
		b.emulate(s)
		if !perform(b, chromedp.Evaluate[bool](`[...document.querySelectorAll("html, main, .history, dialog")].every((e) => e.scrollWidth <= e.clientWidth)`)) {
			b.w.Errorf("%s is wider than the %s screen", name, s.name)
		}
		if s.name == "phone" {
			for _, control := range perform(b, chromedp.Evaluate[[]string](smallTargets)) {
				b.w.Errorf("on %s, this is under 44 px: %s", name, control)
			}
		}
		b.audit(name + "-" + s.name)
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			b.await(`!document.querySelector(".toast")`)
			b.w.must(os.WriteFile(filepath.Join(dir, name+"-"+s.name+".png"), perform(b, chromedp.CaptureScreenshot()), 0o600))
		}
	}
}
