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

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// plan is a step, with what the page says of it now.
type plan struct {
	step
	control control
	about   facts
	effect  effect
	// follows is set for a link that is only followed, which is reading.
	follows bool
}

// hash changes if what the user agrees to does.
func (p plan) hash() string {
	if p.effect.needsConfirming() {
		return p.about.hash()
	}
	return fmt.Sprint(p.about.site(), p.control.Role, p.follows, p.about.Href)
}

func (w *window) plan(ctx context.Context, a arguments) (p plan, err error) {
	p.step = step{Action: a.Action, Text: a.text(), Secret: a.Secret}
	if a.Ref != "" {
		if p.control, err = w.find(ctx, a.Ref); err != nil {
			return p, err
		}
	}
	p.Control = p.control.identity
	if err := w.tab.run(ctx, func(ctx context.Context) (err error) {
		p.about, err = w.describe(ctx, p.step, p.control)
		return err
	}); err != nil {
		return p, err
	}
	if !strings.HasPrefix(p.about.site(), "http") {
		return p, errNoPage
	}
	if p.effect = p.judge(p.about); a.Confirm && p.effect == harmless {
		p.effect = sends
	}
	// Where the user has agreed to acting, a link gets a real click, since a site's scripts may keep its state.
	p.follows = a.Action == "click" && p.about.PlainLink && p.effect == harmless && !slices.Contains(w.Acted, p.about.site())
	if a.Secret != "" {
		_, err = w.secretFor(ctx, a.Secret, p.about)
	}
	return p, err
}

// prepareStep prepares an action on a control. If the browser is new, that brings the page back, which changes nothing on its site.
func (s *Session) prepareStep(ctx context.Context, env tool.Env, a arguments, action tool.Action) (_ tool.Action, err error) {
	var file string
	if a.Action == "upload" {
		if file, err = fileToUpload(env, a.Path); err != nil {
			return action, err
		}
	}
	l := lang.From(ctx)
	var agreed plan
	if err := s.onPage(ctx, func(ctx context.Context, w *window) (err error) {
		if agreed, err = w.plan(ctx, a); err == nil && agreed.effect.needsConfirming() {
			action.Proposal = w.masker(ctx)(agreed.proposal(l, file))
		}
		return err
	}); err != nil {
		return action, err
	}
	action.Summary, action.Hash = agreed.summary(l, file), agreed.hash()
	scrolls := a.Action == "press" && a.Ref == "" && slices.Contains([]string{"PageUp", "PageDown", "Home", "End"}, a.text())
	if !agreed.follows && a.Action != "hover" && !scrolls || action.Proposal != "" {
		action.ReadOnly, action.ActsOn = false, agreed.about.site()
	}
	if action.Proposal != "" {
		action.Heading, action.Picture = heading(l, agreed.effect, action.ActsOn), func(ctx context.Context) []byte { return s.pictureOf(ctx, agreed.control) }
	}
	action.Run = s.reporting(view{}, func(ctx context.Context, w *window) error {
		p, err := w.plan(ctx, a)
		if err == nil && p.hash() != agreed.hash() {
			err = errors.New("the page has just changed, so nothing was done; read it again")
		}
		if err == nil && file != "" {
			// The browser reads the file only when the form is sent, so it is given a copy that nothing can replace.
			p.Text, err = copyInto(filepath.Join(w.browser.dir, uploadsDir), "", file, filepath.Base(file))
			err = cmp.Or(err, s.refuseSecrets(p.Text))
		}
		if err != nil {
			return err
		}
		if !action.ReadOnly && !slices.Contains(w.Acted, action.ActsOn) {
			w.Acted = append(w.Acted, action.ActsOn)
		}
		return w.carryOut(ctx, p)
	})
	return action, nil
}

func (w *window) carryOut(ctx context.Context, p plan) error {
	if p.follows {
		return w.change(ctx, nil, harmless, func(ctx context.Context) error { return p.control.call(ctx, nil, "follow", p.about.Href) })
	}
	return w.change(ctx, &p.step, p.effect, func(ctx context.Context) error {
		err := w.perform(ctx, p.step, p.control, p.about)
		if err != nil && (ctx.Err() != nil || errors.Is(err, cdp.ErrClosed)) {
			return fmt.Errorf("the step may or may not have been taken: %w", err)
		}
		return err
	})
}

func fileToUpload(env tool.Env, written string) (string, error) {
	path, err := env.Resolve(written)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return "", fmt.Errorf("%s is not a file of up to %d MB", written, maxFileBytes>>20)
	}
	return path, nil
}

// refuseSecrets keeps a stored secret from going to a site inside a file.
func (s *Session) refuseSecrets(path string) error {
	content, err := os.ReadFile(path)
	if text := string(content); err == nil && s.Agent.Redact != nil && s.Agent.Redact(text) != text {
		return errors.Join(errors.New("the file holds one of the user's keys or passwords, so it was not uploaded"), os.Remove(path))
	}
	return err
}

// pictureOf returns nil if the page cannot be shown. The user is about to be asked, so it also keeps the page open.
func (s *Session) pictureOf(ctx context.Context, c control) (jpeg []byte) {
	_ = s.onPage(ctx, func(ctx context.Context, w *window) (err error) { // The prompt's text says all that is confirmed.
		w.keepFor(waitingAfter)
		jpeg, err = w.picture(ctx, c)
		return err
	})
	return jpeg
}

func (p plan) summary(l lang.Lang, file string) string {
	label := clip.Line(cmp.Or(p.about.Label, p.control.Role), 80)
	switch text := clip.Line(p.Text, 80); {
	case p.Action == "click":
		return l.T("Clicking “%s”", label)
	case p.Action == "hover":
		return l.T("Pointing at “%s”", label)
	case p.Action == "select":
		return l.T("Choosing “%s” in “%s”", text, label)
	case p.Action == "upload":
		return l.T("Uploading %s to “%s”", file, label)
	case p.Action == "press" && label == "":
		return l.T("Pressing %s", text)
	case p.Action == "press":
		return l.T("Pressing %s in “%s”", text, label)
	case p.Secret != "":
		return l.T("Typing the secret %s into “%s”", p.Secret, label)
	default:
		return l.T("Typing “%s” into “%s”", text, label)
	}
}

func heading(l lang.Lang, e effect, site string) string {
	switch host := parse(site).Host; e {
	case pays:
		return l.T("Pay, order or book on %s?", host)
	case deletes:
		return l.T("Delete or cancel this on %s?", host)
	default:
		return l.T("Send this on %s?", host)
	}
}

// proposal shows a step with its form's values, and the text around them.
func (p plan) proposal(l lang.Lang, file string) string {
	lines := []string{p.summary(l, file)}
	for _, d := range p.about.Fields {
		if value := strings.TrimSpace(d.Value); value != "" && !d.Hidden {
			if d.Concealed {
				value = "••••••"
			}
			lines = append(lines, cmp.Or(d.Label, d.Type)+": "+value)
		}
	}
	if to := parse(p.about.Action).Host; to != "" && to != parse(p.about.site()).Host {
		lines = append(lines, l.T("The form goes to %s.", to))
	}
	if text := clip.Line(p.about.Text, 400); text != "" {
		lines = append(lines, "", l.T("The page says: %s", text))
	}
	return clip.Valid(strings.Join(lines, "\n"))
}

// prepareDialog prepares the answer to a dialog. A page asks "Are you sure?" before what matters, so
// agreeing is confirmed, unless the step that opened it has just been.
func (s *Session) prepareDialog(ctx context.Context, a arguments, action tool.Action) (tool.Action, error) {
	var asked dialog
	var before effect
	if err := s.onPage(ctx, func(_ context.Context, w *window) error {
		open := w.tab.state().dialog
		if open == nil {
			return errors.New("no dialog is open")
		}
		asked, before = *open, w.confirmed
		asked.Message = w.masker(ctx)(asked.Message)
		if page := parse(asked.URL); !strings.HasPrefix(page.Scheme, "http") {
			asked.URL = w.tab.state().url
		}
		return nil
	}); err != nil {
		return action, err
	}
	l, answer, e := lang.From(ctx), cdp.DialogAnswer{Accept: a.Action == "accept", Text: a.text()}, harmless
	if action.Summary = l.T("Dismissing “%s”", clip.Line(asked.Message, 80)); answer.Accept {
		page := parse(asked.URL)
		action.Summary, action.ReadOnly, action.ActsOn = l.T("Accepting “%s”", clip.Line(asked.Message, 80)), false, page.Scheme+"://"+page.Host
		if e = judgeWords(asked.Message); asked.Type == "confirm" || a.Confirm {
			e = max(e, sends)
		}
		if action.Hash = asked.Message; e.needsConfirming() && e > before {
			action.Heading, action.Proposal = heading(l, e, action.ActsOn), strings.TrimSpace(l.T("Accepting “%s”", asked.Message)+"\n"+answer.Text)
		}
	}
	action.Run = s.reporting(view{}, func(ctx context.Context, w *window) error {
		if now := w.tab.state().dialog; now == nil || w.masker(ctx)(now.Message) != asked.Message {
			return errors.New("the dialog has just changed, so nothing was done; read the page again")
		}
		return w.answerDialog(ctx, answer, e)
	})
	return action, nil
}
