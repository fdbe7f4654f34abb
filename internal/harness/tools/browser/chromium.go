package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
)

// maxTabs is how many tabs one conversation may have.
const maxTabs = 10

var (
	attachToAll = cdp.AutoAttach{AutoAttach: true, Wait: true, Flatten: true}

	errTabClosed  = errors.New("the page closed its tab")
	errTabCrashed = errors.New("the page crashed")
)

// chromium is a running browser.
type chromium struct {
	cdp.Session
	dir          string
	config       Config
	network      *network
	kill         func()
	savedCookies []byte

	// mu guards what events change, here and in the tabs.
	mu sync.Mutex
	// tabs are in the order of their opening. sessions has them by their own sessions, and by those of their frames and workers.
	tabs      []*tab
	sessions  map[string]*tab
	downloads []*download
	// stepping is the window that last took a step.
	stepping *window
}

func (c *chromium) locked(use func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	use()
}

func (c *chromium) ended() bool {
	select {
	case <-c.Conn.Closed():
		return true
	default:
		return false
	}
}

// on decodes an event's parameters for a handler.
func on[Params any](e cdp.Event, handle func(Params)) {
	var params Params
	if json.Unmarshal(e.Params, &params) == nil {
		handle(params)
	}
}

type attached struct {
	SessionID  string
	TargetInfo struct{ TargetID, Type, OpenerID string }
}

func (c *chromium) handle(e cdp.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains([]string{"Fetch.requestPaused", "Network.requestWillBeSent", "Network.webSocketCreated"}, e.Method) {
		on(e, func(r requestEvent) { c.network.expect(cmp.Or(r.URL, r.Request.URL)) })
	}
	switch t := c.sessions[e.Session]; {
	case e.Method == "Target.attachedToTarget":
		on(e, func(a attached) { c.attach(t, a) })
	case e.Method == "Target.detachedFromTarget":
		on(e, func(a attached) { c.detach(a.SessionID) })
	case e.Method == "Browser.downloadWillBegin":
		on(e, c.beginDownload)
	case e.Method == "Browser.downloadProgress":
		on(e, c.advanceDownload)
	case t != nil:
		t.handle(e)
	}
}

// attach sets up a new target, which waits for that. parent is nil unless it belongs to a tab.
func (c *chromium) attach(parent *tab, a attached) {
	s, t := cdp.Session{Conn: c.Conn, ID: a.SessionID}, parent
	defer s.Send("Runtime.runIfWaitingForDebugger", nil)
	switch a.TargetInfo.Type {
	case "page":
		t = c.addTab(s, a)
		s.Send("Emulation.setDeviceMetricsOverride", cdp.Viewport{Width: ScreenWidth, Height: ScreenHeight, Scale: 1})
		s.Send("Emulation.setFocusEmulationEnabled", cdp.Enabled{Enabled: true})
	case "iframe":
		if t != nil {
			t.remote[a.TargetInfo.TargetID] = s
		}
	}
	s.Send("Network.enable", cdp.NetworkBuffers{Total: 1, PostData: 1})
	if t == nil {
		return
	}
	c.sessions[s.ID] = t
	s.Send("Target.setAutoAttach", attachToAll)
	if a.TargetInfo.Type == "page" || a.TargetInfo.Type == "iframe" {
		s.Send("Page.enable", nil)
		s.Send("Page.setInterceptFileChooserDialog", cdp.Enabled{Enabled: true})
		// A service worker would hide a page's requests from the checks of a step.
		s.Send("Network.setBypassServiceWorker", cdp.Bypass{Bypass: true})
		s.Send("Fetch.enable", cdp.Intercept{Auth: true})
	}
}

func (c *chromium) addTab(s cdp.Session, a attached) *tab {
	t := &tab{Session: s, browser: c, id: a.TargetInfo.TargetID, remote: map[string]cdp.Session{}, loading: map[string]request{}}
	t.life, t.end = context.WithCancelCause(context.Background())
	if i := slices.IndexFunc(c.tabs, func(other *tab) bool { return other.id == a.TargetInfo.OpenerID }); i >= 0 {
		opener := c.tabs[i]
		if t.writes = opener.writes; len(c.tabsOf(opener.window)) < maxTabs {
			t.window = opener.window
		} else {
			c.Send("Target.closeTarget", cdp.Target{ID: t.id})
		}
	}
	c.tabs = append(c.tabs, t)
	return t
}

func (c *chromium) detach(session string) {
	t := c.sessions[session]
	if delete(c.sessions, session); t == nil {
		return
	}
	t.forgetSession(session)
	if t.ID == session {
		c.dropTab(t, errTabClosed)
	}
}

func (c *chromium) dropTab(t *tab, why error) {
	t.end(why)
	c.tabs = slices.DeleteFunc(c.tabs, func(other *tab) bool { return other == t })
}

// tabsOf needs mu.
func (c *chromium) tabsOf(w *window) []*tab {
	return slices.DeleteFunc(slices.Clone(c.tabs), func(t *tab) bool { return t.window != w })
}

// newTab returns a blank tab. Each has a window of its own, so that all are drawn.
func (c *chromium) newTab(ctx context.Context, w *window) (t *tab, _ error) {
	var created cdp.Target
	if err := c.Call(ctx, "Target.createTarget", cdp.Navigate{URL: "about:blank", NewWindow: true}, &created); err != nil {
		return nil, err
	}
	err := c.await(ctx, func() bool {
		if i := slices.IndexFunc(c.tabs, func(t *tab) bool { return t.id == created.ID }); i >= 0 {
			t = c.tabs[i]
			t.window = w
		}
		return t != nil
	})
	if err != nil {
		return nil, err
	}
	// This is answered after the calls that set the tab up.
	return t, t.Call(ctx, "Page.getFrameTree", nil, nil)
}

// closeTab also ends a page that hangs.
func (c *chromium) closeTab(t *tab) {
	c.locked(func() { c.dropTab(t, errTabClosed) })
	c.Send("Target.closeTarget", cdp.Target{ID: t.id})
}

// await returns once a condition holds, which it asks with mu held.
func (c *chromium) await(ctx context.Context, condition func() bool) error {
	for {
		var holds bool
		if c.locked(func() { holds = condition() }); holds {
			return nil
		}
		if c.ended() {
			return cdp.ErrClosed
		}
		if err := pause(ctx, pollEvery); err != nil {
			return err
		}
	}
}
