package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
)

// navigate returns once the server has begun to answer. A failure shows in the tab's document.
func (t *tab) navigate(ctx context.Context, address string) error {
	return t.Call(ctx, "Page.navigate", cdp.Navigate{URL: address}, nil)
}

// setsOff reports whether a step does what the control is for.
func (s step) setsOff() bool {
	return s.Action == "click" || s.Action == "upload" || s.Action == "press" && (s.Text == "Enter" || s.Text == "Space")
}

func (s step) judge(about facts) effect {
	if !s.setsOff() || s.Action == "upload" && !about.Submits && judgeWords(about.Button) < deletes {
		return harmless
	}
	return about.judge()
}

// describe returns the facts of a step's control or, if it has none, of the page.
func (w *window) describe(ctx context.Context, s step, c control) (about facts, err error) {
	if c.frame != nil {
		err = c.call(ctx, &about, "describe", s.Action == "press" && s.Text == "Enter")
	}
	if !strings.HasPrefix(about.Origin, "http") {
		page := parse(w.tab.state().url)
		about.Address = page.Scheme + "://" + page.Host
	}
	// The browser's own name for it also covers a picture's text, and what is in a closed shadow root.
	if about.Label = cmp.Or(c.Name, about.Label); about.Field == nil {
		about.Button += " " + c.Name
	}
	return about, err
}

// site is the origin on which a control acts: its frame's, unless that has none.
func (f facts) site() string {
	if strings.HasPrefix(f.Origin, "http") {
		return f.Origin
	}
	return f.Address
}

// secretFor returns a secret's value, if it may be typed into a field.
func (w *window) secretFor(ctx context.Context, name string, about facts) (string, error) {
	secret, err := w.secret(ctx, name)
	if err != nil {
		return "", err
	}
	if d := about.Field; d == nil || about.Searches || !slices.Contains([]string{"password", "text", "email", "tel", "number"}, d.Type) {
		return "", errors.New("a secret is typed only into a field of one line, and not into a search")
	}
	for _, address := range []string{about.Origin, cmp.Or(about.Action, about.Origin)} {
		parsed := parse(address)
		if parsed.Scheme == "javascript" {
			continue
		}
		host, err := permit.HostOf(parsed)
		if err != nil || !(permit.Permit{Sites: secret.Hosts}).Covers(permit.Permit{Sites: []string{host}}) {
			return "", fmt.Errorf("the secret %s is only for %s, and this field would give it to %s", name, strings.Join(secret.Hosts, ", "), cmp.Or(parsed.Host, "a page with no site"))
		}
		if _, err := netip.ParseAddrPort(host); err != nil && parsed.Scheme != "https" {
			return "", fmt.Errorf("the secret %s is not typed into a page or a form without https", name)
		}
	}
	return secret.Value, nil
}

// perform takes a step, and waits for nothing that follows from it.
func (w *window) perform(ctx context.Context, s step, c control, about facts) error {
	switch s.Action {
	case "click":
		return w.tab.click(ctx, c.element)
	case "hover":
		return w.tab.hover(ctx, c.element)
	case "select":
		return c.call(ctx, nil, "select", s.Text)
	case "upload":
		return w.tab.upload(ctx, c.element, s.Text)
	case "press":
		if c.frame != nil {
			if err := c.call(ctx, nil, "focus"); err != nil {
				return err
			}
		}
		return w.tab.press(ctx, s.Text)
	}
	if s.Secret == "" {
		return c.call(ctx, nil, "type", s.Text, "")
	}
	value, err := w.secretFor(ctx, s.Secret, about)
	if err != nil {
		return err
	}
	if !slices.Contains(w.Secrets, s.Secret) {
		w.Secrets = append(w.Secrets, s.Secret)
	}
	return c.call(ctx, nil, "type", value, about.Origin)
}

// change does something to the page, waits for what follows, and brings the record up to date. s is
// nil if that cannot be done again. e is what it does, which the user has confirmed if need be.
func (w *window) change(ctx context.Context, s *step, e effect, do func(context.Context) error) error {
	t, policy := w.tab, harmlessWrites
	w.noteWrites()
	w.confirmed, w.lastIsOpen, w.looked = e, false, time.Time{}
	if e == signsIn {
		policy = signInWrites
	} else if e.needsConfirming() {
		policy = allWrites
		// Were this process to die now, the next must not fill in the same form again.
		w.restart(w.Start)
		if err := w.save(); err != nil {
			return err
		}
	}
	w.browser.network.takeFailures()
	w.browser.locked(func() { t.writes = writes{policy: policy} })
	before, start, done := t.state(), time.Now(), false
	err := t.run(ctx, func(ctx context.Context) error {
		if err := do(ctx); err != nil {
			return err
		}
		done = true
		return t.settle(ctx, start)
	})
	if errors.Is(err, errDialog) || errors.Is(err, errTabClosed) {
		err, done = nil, true
	}
	if !done {
		return err
	}
	if s != nil && !e.needsConfirming() {
		w.Trail, w.lastIsOpen = append(w.Trail, *s), true
	}
	wrote, now := w.noteWrites(), t.state()
	if now.loads != before.loads || e.needsConfirming() || (wrote || s == nil) && now.url != before.url || len(w.Trail) > maxTrail {
		w.startFromHere(e.needsConfirming())
	}
	if err != nil {
		return fmt.Errorf("the step was taken, and may have had its effect, but then %w", err)
	}
	return w.settleNewTab(ctx, start)
}

// settleNewTab follows a step that opened or closed a tab.
func (w *window) settleNewTab(ctx context.Context, start time.Time) error {
	if !w.followTabs() || w.tab == nil {
		return nil
	}
	err := w.tab.run(ctx, func(ctx context.Context) error { return w.tab.settle(ctx, start) })
	if w.tab.life.Err() != nil {
		return w.settleNewTab(ctx, start) // A tab that only begins a download closes by itself.
	}
	if w.startFromHere(false); w.confirmed.needsConfirming() {
		w.restart("")
	}
	if errors.Is(err, errDialog) {
		return nil
	}
	return err
}

// open loads an address in the tab in use, or in a new one.
func (w *window) open(ctx context.Context, address string, newTab bool) error {
	if w.tab != nil && w.tab.life.Err() != nil {
		w.followTabs()
	}
	if w.tab != nil && !newTab && w.tab.state().dialog != nil {
		w.abandonTab()
		newTab = true
	}
	if w.tab == nil || newTab {
		if len(w.tabs()) >= maxTabs {
			return fmt.Errorf("%d tabs are open; close one first", maxTabs)
		}
		t, err := w.browser.newTab(ctx, w)
		if err != nil {
			return err
		}
		w.switchTo(t)
	}
	if w.Acted, w.shown = nil, ""; w.controls == nil {
		w.Refs = nil
	}
	return w.change(ctx, nil, harmless, func(ctx context.Context) error { return w.tab.navigate(ctx, address) })
}

func (w *window) back(ctx context.Context) error {
	return w.change(ctx, nil, harmless, func(ctx context.Context) error {
		var history struct {
			CurrentIndex int
			Entries      []struct {
				ID  int
				URL string
			}
		}
		if err := w.tab.Call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
			return err
		}
		if history.CurrentIndex < 1 || history.Entries[history.CurrentIndex-1].URL == "about:blank" {
			return errors.New("this tab has no earlier page")
		}
		return w.tab.Call(ctx, "Page.navigateToHistoryEntry", cdp.HistoryEntry{ID: history.Entries[history.CurrentIndex-1].ID}, nil)
	})
}

// answerDialog closes the open dialog. The step that opened it is then not taken again.
func (w *window) answerDialog(ctx context.Context, answer cdp.DialogAnswer, e effect) error {
	if last := len(w.Trail) - 1; last >= 0 {
		w.Trail = w.Trail[:last]
	}
	w.browser.locked(func() { w.tab.dialog = nil })
	return w.change(ctx, nil, e, func(ctx context.Context) error { return w.tab.Call(ctx, "Page.handleJavaScriptDialog", answer, nil) })
}

// wait returns once the page shows some text or, with none, after a few seconds.
func (w *window) wait(ctx context.Context, text string) error {
	if text == "" {
		return pause(ctx, maxSearch)
	}
	deadline, _ := ctx.Deadline()
	for giveUp := time.Now().Add(time.Until(deadline) / 2); time.Now().Before(giveUp); {
		if err := w.look(ctx); errors.Is(err, errDialog) || err == nil && strings.Contains(strings.ToLower(w.page), strings.ToLower(text)) {
			return nil
		} else if err = cmp.Or(err, pause(ctx, 2*quietFor)); err != nil {
			return err
		}
	}
	w.notes = append(w.notes, "That text has not appeared.")
	return nil
}
