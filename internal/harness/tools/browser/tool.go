package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

//go:embed browser.md
var doc string

// Owner names the profile of the owner, and of whoever uses oh.
const Owner = "owner"

// Session is one conversation's use of a profile.
type Session struct {
	Pool *Pool
	// Profile names a folder, and Window the conversation.
	Profile, Window string
	// Agent gives the secrets, and the folder for downloads. It is read only once the tool is called.
	Agent *harness.Agent
	// HandOver, if set, says where the user can take over the page.
	HandOver func(lang.Lang) (string, error)
	// Closed, if set, refuses every call.
	Closed error
}

// Tool returns the tool.
func (s *Session) Tool() tool.Tool { return tool.New("browser", doc, s.prepare) }

func (s *Session) use(ctx context.Context, step func(context.Context, *window) error) error {
	return s.Pool.profile(s.Profile).use(ctx, s.Window, func(ctx context.Context, w *window) error {
		if w.secret = s.Agent.Secret; w.secret == nil {
			w.secret = func(context.Context, string) (permit.Secret, error) {
				return permit.Secret{}, errors.New("no secrets are stored here")
			}
		}
		return step(ctx, w)
	})
}

// onPage is use for a step that needs a page. It starts no browser if there has been none.
func (s *Session) onPage(ctx context.Context, step func(context.Context, *window) error) error {
	if _, err := os.Stat(s.Pool.profile(s.Profile).recordFile(s.Window)); err != nil {
		return errNoPage
	}
	return s.use(ctx, func(ctx context.Context, w *window) error {
		if err := w.ready(ctx); err != nil {
			return err
		}
		return step(ctx, w)
	})
}

// reporting returns an action's Run, which takes a step and then shows the page.
func (s *Session) reporting(v view, step func(context.Context, *window) error) func(context.Context) (string, error) {
	return func(ctx context.Context) (result string, err error) {
		err = s.onPage(ctx, func(ctx context.Context, w *window) (err error) {
			if err = step(ctx, w); err == nil {
				result, err = w.report(ctx, v, s.Agent.OutputDir)
			}
			return err
		})
		return result, err
	}
}

func (s *Session) prepare(ctx context.Context, env tool.Env, a arguments) (tool.Action, error) {
	if s.Closed != nil {
		return tool.Action{}, s.Closed
	}
	if err := a.check(); err != nil {
		return tool.Action{}, fmt.Errorf("invalid arguments: %w", err)
	}
	l := lang.From(ctx)
	read := tool.Action{Summary: l.T("Reading the page"), ReadOnly: true, InOrder: true, Outside: true}
	switch a.Action {
	case "open":
		return s.prepareOpen(l, a, read)
	case "read":
		read.Run = s.reporting(view{whole: true, part: a.Part, matching: a.text()}, func(context.Context, *window) error { return nil })
	case "back":
		read.Run = s.reporting(view{}, func(ctx context.Context, w *window) error { return w.back(ctx) })
	case "wait":
		read.Run = s.reporting(view{}, func(ctx context.Context, w *window) error { return w.wait(ctx, a.text()) })
	case "switch_tab", "close_tab":
		read.Run = s.reporting(view{}, func(_ context.Context, w *window) error { return w.chooseTab(a) })
	case "screenshot":
		read.Run = func(ctx context.Context) (string, error) { return s.screenshot(ctx, env, a) }
	case "hand_over":
		return s.prepareHandOver(ctx, a)
	case "accept", "dismiss":
		return s.prepareDialog(ctx, a, read)
	default:
		return s.prepareStep(ctx, env, a, read)
	}
	return read, nil
}

func (s *Session) prepareOpen(l lang.Lang, a arguments, action tool.Action) (tool.Action, error) {
	address, err := webclient.ParseURL(a.URL)
	if err != nil {
		return action, fmt.Errorf(`invalid arguments: "url": %w`, err)
	}
	action.Summary = l.T("Opening %s", clip.Line(address.Host+address.Path, 60))
	action.Fetches, action.ActsOn = a.URL, address.Scheme+"://"+address.Host
	action.Run = func(ctx context.Context) (result string, err error) {
		err = s.use(ctx, func(ctx context.Context, w *window) (err error) {
			if err = w.open(ctx, address.String(), a.NewTab); err == nil {
				result, err = w.report(ctx, view{whole: true}, s.Agent.OutputDir)
			}
			return err
		})
		return result, err
	}
	return action, nil
}

func (w *window) chooseTab(a arguments) error {
	tabs, chosen := w.tabs(), w.tab
	if a.Tab > len(tabs) {
		return fmt.Errorf("there is no tab %d; the last is %d", a.Tab, len(tabs))
	}
	if a.Tab > 0 {
		chosen = tabs[a.Tab-1]
	}
	switch {
	case a.Action == "switch_tab" && chosen != w.tab:
		w.switchTo(chosen)
	case a.Action == "switch_tab":
	case chosen == w.tab:
		w.abandonTab()
	default:
		w.browser.closeTab(chosen)
	}
	return nil
}

func (s *Session) screenshot(ctx context.Context, env tool.Env, a arguments) (result string, err error) {
	var jpeg []byte
	err = s.onPage(ctx, func(ctx context.Context, w *window) (err error) {
		var c control
		if a.Ref != "" {
			c, err = w.find(ctx, a.Ref)
		} else if len(w.Secrets) > 0 {
			err = w.look(ctx)
		}
		if err == nil && len(w.Secrets) > 0 && strings.Contains(w.page, redact.Mask) {
			err = errors.New("the page shows a secret, so no picture is taken")
		}
		if err == nil {
			jpeg, err = w.picture(ctx, c)
			result = w.masker(ctx)(w.heading())
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if !a.Send {
		return result, env.Show(model.Image{MediaType: "image/jpeg", Data: jpeg})
	}
	path, err := s.keepPicture(jpeg)
	if err != nil {
		return "", err
	}
	return result + "The picture is on its way to the user, and is in " + path, env.Send(path)
}

// picture shows the page with a control in view, if one is given.
func (w *window) picture(ctx context.Context, c control) (jpeg []byte, err error) {
	err = w.tab.run(ctx, func(ctx context.Context) (err error) {
		if c.frame != nil {
			err = c.reveal(ctx)
		}
		if err == nil {
			jpeg, err = w.tab.screenshot(ctx)
		}
		return err
	})
	return jpeg, err
}

func (s *Session) keepPicture(jpeg []byte) (string, error) {
	dir, err := newFolder(s.Agent.OutputDir, "screenshot-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "page.jpg")
	return path, os.WriteFile(path, jpeg, 0o600)
}

// prepareHandOver puts a question to the user, so the turn waits as it does for any other.
func (s *Session) prepareHandOver(ctx context.Context, a arguments) (tool.Action, error) {
	if s.HandOver == nil {
		return tool.Action{}, errors.New("nobody can take over the page here; for a one-time code, ask the user for it and type it")
	}
	l := lang.From(ctx)
	where, err := s.HandOver(l)
	if err == nil {
		err = s.onPage(ctx, func(_ context.Context, w *window) error {
			w.keepFor(waitingAfter)
			return nil
		})
	}
	question := &tool.Question{Text: a.text() + "\n\n" + where, Choices: []string{l.T("I have done it"), l.T("I cannot")}}
	return tool.Action{Summary: l.T("Handing over the page"), Question: question}, err
}
