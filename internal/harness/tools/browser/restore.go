package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
)

const broughtBack = "The browser had been closed, so the page was loaded again."

// restore brings the recorded page back in a new tab. It loads the trail's start, and takes its steps
// again while every write is held back. The steps that wrote are not on the trail.
func (w *window) restore(ctx context.Context) (err error) {
	if w.Start == "" {
		return errors.New("the browser was restarted, and the page cannot be brought back: it was the answer to a form or a confirmed step, " +
			"which loading it would repeat. Nothing was done; open the site again, and check what has already happened")
	}
	t, err := w.browser.newTab(ctx, w)
	if err != nil {
		return err
	}
	w.tab, w.known = t, []*tab{t}
	defer func() {
		if _, hung := errors.AsType[hang](err); err != nil && !hung {
			// The record stays, so that the next call tries again.
			w.browser.closeTab(t)
			w.tab = nil
		}
	}()
	if err := t.run(ctx, w.loadStart); err != nil {
		return fmt.Errorf("the browser was restarted, and its page could not be loaded again: %w", err)
	}
	if err := w.failure(); err != nil {
		return fmt.Errorf("the browser was restarted, and its page could not be loaded again: %w", err)
	}
	w.browser.locked(func() { t.writes = writes{policy: noWrites} })
	defer w.browser.locked(func() { t.writes = writes{policy: harmlessWrites} })
	for i, s := range w.Trail {
		err := t.run(ctx, func(ctx context.Context) error { return w.repeat(ctx, s) })
		if err != nil && (ctx.Err() != nil || t.life.Err() != nil) {
			return err
		}
		if err != nil && !s.Optional && !errors.Is(err, errDialog) {
			w.Trail = w.Trail[:i]
			break
		}
	}
	w.loads, w.notes = t.state().loads, append(w.notes, broughtBack)
	return nil
}

func (w *window) loadStart(ctx context.Context) error {
	t, start := w.tab, parse(w.Start)
	// Both are quoted as JSON, which keeps them data.
	arguments, err := json.Marshal([]string{start.Scheme + "://" + start.Host, w.Storage})
	if err != nil {
		return err
	}
	source := `((origin, items) => { if (window.origin === origin && items && !sessionStorage.length) for (const item of JSON.parse(items)) sessionStorage.setItem(...item); })(...` + string(arguments) + `)`
	var script cdp.Script
	if err := t.Call(ctx, "Page.addScriptToEvaluateOnNewDocument", cdp.NewScript{Source: source, World: world}, &script); err != nil {
		return err
	}
	defer t.Send("Page.removeScriptToEvaluateOnNewDocument", script)
	w.browser.locked(func() { t.writes = writes{policy: harmlessWrites} })
	if err := t.navigate(ctx, w.Start); err != nil {
		return err
	}
	return t.settle(ctx, time.Time{})
}

// repeat takes a step again, on the control with its identity.
func (w *window) repeat(ctx context.Context, s step) error {
	for start := time.Now(); ; {
		root, err := w.tab.snapshot(ctx)
		if err != nil {
			return err
		}
		controls := newOutline(root, w.masker(ctx)).controls
		if i := slices.IndexFunc(controls, func(c control) bool { return c.identity == s.Control }); i >= 0 || s.Control == (identity{}) {
			var c control
			if i >= 0 {
				c = controls[i]
			}
			return w.repeatOn(ctx, s, c)
		}
		if s.Optional || time.Since(start) > maxSearch {
			return errors.New("its control is gone")
		}
		if err := pause(ctx, quietFor); err != nil {
			return err
		}
	}
}

func (w *window) repeatOn(ctx context.Context, s step, c control) error {
	about, err := w.describe(ctx, s, c)
	if err != nil {
		return err
	}
	if s.judge(about).needsConfirming() {
		return errors.New("its control has changed")
	}
	start := time.Now()
	if err := w.perform(ctx, s, c, about); err != nil {
		return err
	}
	return w.tab.settle(ctx, start)
}
