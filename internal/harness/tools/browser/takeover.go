package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// The size of every page's screen.
const (
	ScreenWidth  = 1024
	ScreenHeight = 768
)

// Page is where a conversation's browser was last.
type Page struct {
	Profile, Window, Host, Title string
	At                           time.Time
}

// Pages lists those that are open or can be brought back, the latest first: all, or only that of
// one window. It starts no browser.
func (p *Pool) Pages(only string) (pages []Page) {
	profiles, _ := os.ReadDir(p.dir) // Without the folder there are none.
	for _, profile := range profiles {
		dir := filepath.Join(p.dir, profile.Name(), recordsDir)
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			window, isRecord := strings.CutSuffix(file.Name(), ".json")
			info, err := file.Info()
			if !isRecord || only != "" && window != only || err != nil || time.Since(info.ModTime()) > keptFor {
				continue
			}
			if r := loadRecord(filepath.Join(dir, file.Name())); r.URL != "" {
				pages = append(pages, Page{profile.Name(), window, parse(r.URL).Host, r.Title, info.ModTime()})
			}
		}
	}
	slices.SortFunc(pages, func(a, b Page) int { return b.At.Compare(a.At) })
	return pages
}

// Screen is a live page, as a person sees it. Its JSON form is part of the console's API.
type Screen struct {
	// Site is the page's origin.
	Site string `json:"site"`
	// Picture is a JPEG. There is none while Dialog has a dialog's message.
	Picture []byte `json:"picture,omitempty"`
	Dialog  string `json:"dialog,omitempty"`
}

// Screen returns what the page shows now.
func (s *Session) Screen(ctx context.Context) (screen Screen, err error) {
	err = s.onPage(ctx, func(ctx context.Context, w *window) (err error) {
		if w.followTabs(); w.tab == nil {
			return errNoPage
		}
		now := w.tab.state()
		screen.Site = parse(now.url).Scheme + "://" + parse(now.url).Host
		if now.dialog != nil {
			screen.Dialog = cmp.Or(now.dialog.Message, "?")
			return nil
		}
		screen.Picture, err = w.picture(ctx, control{})
		if _, changing := errors.AsType[*cdp.Error](err); changing || errors.Is(err, errDialog) {
			return nil
		}
		return err
	})
	return screen, err
}

// Input is something that a person does to a live page. Its JSON form is part of the console's API.
type Input struct {
	// Kind is "down", "move", "up" or "wheel", at X and Y; "text" or "key", with Text; or "accept" or "dismiss".
	Kind string  `json:"kind"`
	X    float64 `json:"x"`
	Y    float64 `json:"y"`
	// Down is how far a wheel scrolls.
	Down float64 `json:"down"`
	Text string  `json:"text"`
}

// Take passes a person's input to the page. It is their own doing, so nothing is judged or kept to be done again.
func (s *Session) Take(ctx context.Context, inputs []Input) error {
	return s.onPage(ctx, func(ctx context.Context, w *window) error {
		t := w.tab
		w.keepFor(waitingAfter)
		w.browser.locked(func() { t.writes.policy = allWrites })
		w.startFromHere(false)
		for _, in := range inputs {
			if in.Kind == "accept" || in.Kind == "dismiss" {
				return t.Call(ctx, "Page.handleJavaScriptDialog", cdp.DialogAnswer{Accept: in.Kind == "accept", Text: in.Text}, nil)
			}
			err := t.run(ctx, func(ctx context.Context) error { return t.take(ctx, in) })
			if err != nil && !errors.Is(err, errDialog) && !errors.Is(err, errTabClosed) {
				return err
			}
		}
		return nil
	})
}

func (t *tab) take(ctx context.Context, in Input) error {
	mouse := cdp.Mouse{X: in.X, Y: in.Y, Button: "left", Clicks: 1}
	switch in.Kind {
	case "key":
		return t.press(ctx, in.Text)
	case "text":
		// One key at a time, since the boxes of a one-time code pass the focus on.
		for _, r := range clip.Head(in.Text, maxValue) {
			for _, key := range []cdp.Key{{Type: "keyDown", Key: string(r), Text: string(r)}, {Type: "keyUp", Key: string(r)}} {
				if err := t.Call(ctx, "Input.dispatchKeyEvent", key, nil); err != nil {
					return err
				}
			}
		}
		return nil
	case "down":
		mouse.Type = "mousePressed"
	case "up":
		mouse.Type = "mouseReleased"
	case "move":
		mouse.Type, mouse.Clicks = "mouseMoved", 0
	case "wheel":
		mouse = cdp.Mouse{Type: "mouseWheel", X: in.X, Y: in.Y, DeltaY: in.Down}
	default:
		return fmt.Errorf("there is no input of the kind %.20q", in.Kind)
	}
	return t.Call(ctx, "Input.dispatchMouseEvent", mouse, nil)
}
