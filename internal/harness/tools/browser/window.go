package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// maxSearch bounds the wait for something that a page should show at once.
const maxSearch = 3 * time.Second

var errNoPage = errors.New("no page is open; open one first")

// window is one conversation's tabs. Only the holder of the profile's turn uses it.
type window struct {
	browser *chromium
	record
	file  string
	saved []byte
	until time.Time
	// secret looks up the secrets of the window's person.
	secret func(context.Context, string) (permit.Secret, error)

	// tab is the one in use, and known all that the model has been told of.
	tab   *tab
	known []*tab
	// loads is the tab's count of documents when the record last matched it.
	loads int
	// lastIsOpen is set while a write may still be the doing of the trail's last step.
	lastIsOpen bool
	// confirmed is what the user agreed that the last step would do.
	confirmed effect

	// controls are those of the last look, by reference, and page its outline.
	controls map[string]control
	page     string
	// looked is when that was, unless a step has been taken since.
	looked time.Time
	// shown is the outline as the model last had it, and notes what it is yet to be told.
	shown string
	notes []string
}

func (w *window) keepFor(d time.Duration) {
	if until := time.Now().Add(d); until.After(w.until) {
		w.until = until
	}
}

func (w *window) tabs() (tabs []*tab) {
	w.browser.locked(func() { tabs = w.browser.tabsOf(w) })
	return tabs
}

func (w *window) close() {
	for _, t := range w.tabs() {
		w.browser.closeTab(t)
	}
	w.browser.locked(func() {
		w.browser.downloads = slices.DeleteFunc(w.browser.downloads, func(d *download) bool { return d.window == w })
	})
}

// abandonTab closes the tab in use, and keeps its page from being brought back.
func (w *window) abandonTab() {
	if w.tab != nil {
		w.browser.closeTab(w.tab)
	}
	w.switchTo(nil)
	if tabs := w.tabs(); len(tabs) > 0 {
		w.switchTo(tabs[len(tabs)-1])
	}
}

// switchTo makes a tab, which may be nil, the one in use.
func (w *window) switchTo(t *tab) {
	w.tab, w.shown, w.looked, w.URL, w.Title, w.Storage = t, "", time.Time{}, "", "", ""
	if w.restart(""); t != nil {
		w.startFromHere(false)
		if !slices.Contains(w.known, t) {
			w.known = append(w.known, t)
		}
	}
}

// startFromHere begins a new trail at the tab's page. An address that answered a form is not
// loaded again, nor one to which a confirmed step led directly.
func (w *window) startFromHere(confirmed bool) {
	now := w.tab.state()
	if w.restart(now.url); now.failed || now.posted || confirmed && now.loads != w.loads && !now.redirected {
		w.restart("")
	}
	w.URL, w.loads = now.url, now.loads
}

// followTabs moves to a tab that the page has opened, or away from one that has closed. It reports whether it moved.
func (w *window) followTabs() bool {
	tabs, before := w.tabs(), w.tab
	w.known = slices.DeleteFunc(w.known, func(t *tab) bool { return !slices.Contains(tabs, t) })
	if i := slices.IndexFunc(tabs, func(t *tab) bool { return !slices.Contains(w.known, t) }); i >= 0 {
		w.known = tabs
		w.switchTo(tabs[len(tabs)-1])
	} else if w.tab != nil && !slices.Contains(tabs, w.tab) {
		w.notes = append(w.notes, "The tab closed: "+context.Cause(w.tab.life).Error()+".")
		w.abandonTab()
	}
	return w.tab != before
}

// ready makes sure that there is a tab in use, bringing its page back if the browser is new.
func (w *window) ready(ctx context.Context) error {
	w.noteWrites()
	if w.tab != nil && w.tab.life.Err() != nil {
		w.followTabs()
	}
	switch {
	case w.tab != nil:
		if w.tab.state().loads != w.loads {
			w.startFromHere(w.confirmed.needsConfirming())
		}
		return nil
	case w.URL == "":
		return errNoPage
	}
	return w.restore(ctx)
}

// look reads the page, and gives each new control a reference.
func (w *window) look(ctx context.Context) error {
	var root *node
	var about summary
	err := w.tab.run(ctx, func(ctx context.Context) (err error) {
		for range 3 {
			if err = w.tab.top().call(ctx, &about, "summary"); err == nil {
				root, err = w.tab.snapshot(ctx)
			}
			// The browser refuses while one page gives way to the next.
			if _, refused := errors.AsType[*cdp.Error](err); !refused {
				break
			}
			_ = w.tab.settle(ctx, time.Time{}) // The next round meets the same error.
		}
		return err
	})
	if w.URL = w.tab.state().url; err != nil {
		return err
	}
	if w.Title = about.Title; len(w.Trail) == 0 || w.Trail[len(w.Trail)-1].Optional {
		w.Storage = about.Storage
	}
	o := newOutline(root, w.masker(ctx))
	w.page, w.looked = o.text(w.assignRefs(o.controls)), time.Now()
	return nil
}

// assignRefs keeps the reference of each control that has one. In a page that was brought back, that goes by identity.
func (w *window) assignRefs(controls []control) (refs []string) {
	type key struct {
		loader string
		node   int
	}
	byNode, byIdentity := map[key]string{}, map[identity]string{}
	for ref, id := range w.Refs {
		if c, live := w.controls[ref]; live {
			byNode[key{c.loader, c.node}] = ref
		} else if w.controls == nil {
			byIdentity[id] = ref
		}
	}
	w.controls, w.Refs = map[string]control{}, map[string]identity{}
	for _, c := range controls {
		ref := cmp.Or(byNode[key{c.loader, c.node}], byIdentity[c.identity])
		if ref == "" {
			w.LastRef++
			ref = fmt.Sprint("e", w.LastRef)
		}
		refs, w.controls[ref], w.Refs[ref] = append(refs, ref), c, c.identity
	}
	return refs
}

// find returns the control with a reference, as the page is now.
func (w *window) find(ctx context.Context, ref string) (control, error) {
	// A large page takes seconds to read, and a step is planned twice.
	if time.Since(w.looked) > quietFor {
		if err := w.look(ctx); err != nil {
			return control{}, err
		}
	}
	c, ok := w.controls[ref]
	switch {
	case ok:
		return c, nil
	case slices.Contains(w.notes, broughtBack):
		return c, fmt.Errorf("the browser was restarted, and the page could not be brought back to where %s was without repeating an earlier step. "+
			"Nothing was done; read the page and go on from there", ref)
	}
	return c, fmt.Errorf("there is no %.20s on the page now; read it again", ref)
}

// masker hides the secrets that were typed here, however short, and as an address would spell them.
func (w *window) masker(ctx context.Context) func(string) string {
	var pairs []string
	for _, name := range w.Secrets {
		if secret, err := w.secret(ctx, name); err == nil {
			pairs = append(pairs, secret.Value, redact.Mask, url.QueryEscape(secret.Value), redact.Mask, url.PathEscape(secret.Value), redact.Mask)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}
