package browser

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	pollEvery = 20 * time.Millisecond
	// A page has settled once it has loaded nothing for quietFor, or after maxSettling.
	quietFor    = 150 * time.Millisecond
	maxSettling = 8 * time.Second
	maxAlerts   = 5
)

// errDialog ends the calls to a page that a dialog has stopped.
var errDialog = errors.New("a dialog is open; accept or dismiss it first")

// tab is one page. The browser's mu guards all from window on.
type tab struct {
	cdp.Session
	browser *chromium
	id      string
	life    context.Context
	end     context.CancelCauseFunc

	window *window
	// remote has the sessions of the frames that run in other processes, by frame.
	remote map[string]cdp.Session
	// loading has the requests that a step waits for, and active is when that last changed.
	loading map[string]request
	active  time.Time
	// url is the page's address, and document how its last load went.
	url      string
	document document
	// coming is the document that is being asked for, which may turn out to be a download.
	coming document
	// loadError is why a document last failed to load.
	loadError string
	writes    writes
	dialog    *dialog
	// interrupt ends the calls that are under way.
	interrupt context.CancelCauseFunc
	alerts    []string
	// chooser is the file field that last asked for files.
	chooser *element
}

type request struct {
	session string
	began   time.Time
}

type document struct {
	// loads counts the documents that the tab has had.
	loads  int
	status int
	// failed is set if an error page stands in its place.
	failed bool
	// posted is set if it answered a form, and redirected if its address is not the one that was asked for.
	posted, redirected bool
}

type dialog struct{ Type, Message, URL string }

// awaited lists the kinds of request that may change what a page says.
var awaited = []string{"Document", "XHR", "Fetch", "Script", "Stylesheet"}

type requestEvent struct {
	RequestID, LoaderID, FrameID, Type, ResourceType, URL, ErrorText string
	Request                                                          struct{ URL, Method string }
	Response                                                         struct{ Status int }
	RedirectResponse                                                 *struct{}
	AuthChallenge                                                    struct{ Source string }
}

type frameEvent struct {
	FrameID, URL  string
	BackendNodeID int
	Frame         struct{ ID, LoaderID, URL, URLFragment, UnreachableURL string }
}

func (t *tab) handle(e cdp.Event) {
	s := cdp.Session{Conn: t.Conn, ID: e.Session}
	switch e.Method {
	case "Fetch.requestPaused":
		on(e, func(r requestEvent) { t.judgeRequest(s, r) })
	case "Fetch.authRequired":
		on(e, func(r requestEvent) {
			answer := cdp.Request{ID: r.RequestID, Credentials: &cdp.Credentials{Response: "CancelAuth"}}
			if r.AuthChallenge.Source == "Proxy" {
				answer.Credentials = &t.browser.network.credentials
			}
			s.Send("Fetch.continueWithAuth", answer)
		})
	case "Network.requestWillBeSent":
		on(e, func(r requestEvent) { t.beginRequest(s, r) })
	case "Network.responseReceived":
		on(e, func(r requestEvent) {
			if r.Type == "Document" && r.FrameID == t.id {
				t.coming.status = r.Response.Status
			}
		})
	case "Network.loadingFinished", "Network.loadingFailed":
		on(e, func(r requestEvent) {
			if r.Type == "Document" && r.ErrorText != "" {
				t.loadError = r.ErrorText
			}
			if _, waited := t.loading[r.RequestID]; waited {
				delete(t.loading, r.RequestID)
				t.active = time.Now()
			}
		})
	case "Network.webSocketFrameSent":
		t.writes.sent, t.writes.socket = true, true
	case "Page.frameNavigated":
		on(e, t.navigated)
	case "Page.navigatedWithinDocument":
		on(e, func(f frameEvent) {
			if f.FrameID == t.id {
				t.url = f.URL
			}
		})
	case "Page.javascriptDialogOpening":
		on(e, t.openDialog)
	case "Page.javascriptDialogClosed":
		t.dialog = nil
	case "Page.fileChooserOpened":
		on(e, func(f frameEvent) { t.chooser = &element{&frame{Session: s, id: f.FrameID}, f.BackendNodeID} })
	case "Inspector.targetCrashed":
		if s == t.Session {
			t.browser.dropTab(t, errTabCrashed)
			t.browser.Send("Target.closeTarget", cdp.Target{ID: t.id})
		}
	}
}

func (t *tab) beginRequest(s cdp.Session, r requestEvent) {
	// What belongs to no document, such as a worker's script, may never be reported as ended.
	if slices.Contains(awaited, r.Type) && r.LoaderID != "" {
		t.loading[r.RequestID], t.active = request{s.ID, time.Now()}, time.Now()
	}
	if r.Type == "Document" && r.FrameID == t.id {
		t.coming = document{posted: r.Request.Method != "GET", redirected: r.RedirectResponse != nil}
	}
}

func (t *tab) navigated(f frameEvent) {
	if f.Frame.ID != t.id {
		return
	}
	t.url, t.active = f.Frame.URL+f.Frame.URLFragment, time.Now()
	t.coming.loads = t.document.loads + 1
	t.document, t.coming = t.coming, document{}
	if t.document.failed = f.Frame.UnreachableURL != ""; t.document.failed {
		t.url = f.Frame.UnreachableURL
	}
	// The requests of the page that has gone may never be reported as ended.
	maps.DeleteFunc(t.loading, func(id string, _ request) bool { return id != f.Frame.LoaderID })
}

func (t *tab) forgetSession(session string) {
	maps.DeleteFunc(t.remote, func(_ string, s cdp.Session) bool { return s.ID == session })
	maps.DeleteFunc(t.loading, func(_ string, r request) bool { return r.session == session })
}

// openDialog answers those that leave no choice, or only ask about leaving the page.
func (t *tab) openDialog(d dialog) {
	if d.Message = clip.Line(d.Message, 500); d.Type == "confirm" || d.Type == "prompt" {
		if t.dialog = &d; t.interrupt != nil {
			t.interrupt(errDialog)
		}
		return
	}
	if d.Type == "alert" && len(t.alerts) < maxAlerts {
		t.alerts = append(t.alerts, d.Message)
	}
	t.Send("Page.handleJavaScriptDialog", cdp.DialogAnswer{Accept: true})
}

// tabState is a copy of what events have said of a tab.
type tabState struct {
	url, loadError string
	document
	dialog *dialog
}

func (t *tab) state() (s tabState) {
	t.browser.locked(func() { s = tabState{t.url, t.loadError, t.document, t.dialog} })
	return s
}

// run makes calls to the page, which end if it closes, crashes or opens a dialog.
func (t *tab) run(ctx context.Context, calls func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.life, func() { cancel(context.Cause(t.life)) })()
	t.browser.locked(func() {
		if t.interrupt = cancel; t.dialog != nil {
			cancel(errDialog)
		}
	})
	err := calls(ctx)
	if err != nil && t.life.Err() != nil {
		return context.Cause(t.life)
	}
	return err
}

// settle waits until the requests that began after a moment have ended, and the page has stopped changing.
func (t *tab) settle(ctx context.Context, since time.Time) error {
	start := time.Now()
	quiet := func() bool {
		busy := slices.ContainsFunc(slices.Collect(maps.Values(t.loading)), func(r request) bool { return r.began.After(since) })
		return !busy && time.Since(t.active) > quietFor || time.Since(start) > maxSettling
	}
	for settled := false; !settled; {
		// A page that is being replaced refuses this, and the next round asks the new one.
		_ = t.top().call(ctx, nil, "stillness", quietFor.Milliseconds())
		t.browser.locked(func() { settled = quiet() })
		if err := t.browser.await(ctx, quiet); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (t *tab) top() *frame { return &frame{Session: t.Session, id: t.id} }

func (t *tab) screenshot(ctx context.Context) (jpeg []byte, _ error) {
	var shot struct{ Data []byte }
	err := t.Call(ctx, "Page.captureScreenshot", cdp.Screenshot{Format: "jpeg", Quality: 75}, &shot)
	return shot.Data, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// parse returns an empty address for text that is none.
func parse(address string) *url.URL {
	if parsed, err := url.Parse(address); err == nil {
		return parsed
	}
	return &url.URL{}
}
