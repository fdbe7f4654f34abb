package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/atotto/clipboard"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func historyCommands() []handler {
	return []handler{
		slash.Handle(manageSession, slash.Command{Name: "session", Usage: "[ls|path|tag NAME|clear]", Description: "Show or manage this folder's saved sessions", TerminalOnly: true}),
		slash.Handle(tag, slash.Command{Name: "tag", Usage: "NAME", Description: "Save a copy of this session under a name", TerminalOnly: true}),
		slash.Handle(copyAnswer, slash.Command{Name: "copy", Usage: "[TEXT]", Description: "Copy the last answer to the clipboard", TerminalOnly: true}),
	}
}

// replace stops the turn and all tasks, and makes another session the current one.
func (o *invocation) replace(saved *sessionfile.Session) {
	o.endHooks("clear")
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.t.stop(); o.t.running || slices.ContainsFunc(o.tasks, func(t *thread) bool { return t.running }); o.t.stop() {
		o.changed.Wait()
	}
	o.tasks, o.teams = nil, nil
	o.open(saved)
}

func manageSession(o *invocation) (string, error) {
	switch o.Verb {
	case "", "show":
		if o.ID() == "" {
			return "Nothing has been said yet, so this session has no file.", nil
		}
		return "This is the session " + md.Code(o.ID()) + ", in " + md.Code(o.runtime.Store.Path(o.ID())) + ".", nil
	case "path":
		return md.Code(o.runtime.Store.Dir), nil
	case "ls", "list":
		return common.ListSessions(o.Input, history{o})
	case "tag":
		o.Args = o.Rest
		return tag(o)
	case "clear":
		if o.Rest != "all" {
			return "That deletes every saved session of this folder. To do it, type `/session clear all`.", nil
		}
		o.replace(sessionfile.New())
		return "Deleted this folder's sessions.", os.RemoveAll(o.runtime.Store.Dir)
	}
	return "", o.Misuse()
}

func tag(o *invocation) (answer string, err error) {
	o.locked(func() { answer, err = o.runtime.Store.Tag(o.saved, o.Args) })
	return "Saved as " + md.Code(answer) + ". " + md.Code("oh -r "+o.Args) + " goes on from here.", err
}

func copyAnswer(o *invocation) (string, error) {
	text := o.Args
	for _, e := range slices.Backward(o.t.history()) {
		if text == "" && e.Kind == harness.AssistantEntry {
			text = e.Text
		}
	}
	if text == "" {
		return "", errors.New("there is no answer to copy")
	}
	if err := clipboard.WriteAll(text); err != nil {
		return "", fmt.Errorf("the clipboard cannot be written, so use /export: %w", err)
	}
	return "Copied.", nil
}

// history implements [common.History].
type history struct{ *invocation }

func (h history) Entries() ([]harness.Entry, error)    { return h.t.history(), nil }
func (h history) Transcript() ([]harness.Entry, error) { return h.t.history(), nil }

func (h history) Rewind(n int) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.t.running {
		return 0, h.Busy()
	}
	kept, dropped := harness.Rewind(h.t.entries, n)
	if dropped == 0 {
		return 0, nil
	}
	if err := h.save(kept); err != nil {
		return 0, err
	}
	h.t.entries = kept
	h.view.Reset(kept)
	return dropped, nil
}

func (h history) Export(markdown string) (string, error) {
	path := filepath.Join(h.runtime.Store.Dir, "transcript.md")
	if err := os.MkdirAll(h.runtime.Store.Dir, 0o700); err != nil {
		return "", err
	}
	return "Wrote " + md.Code(path) + ".", atomicfile.Write(path, []byte(h.runtime.Secrets.Remove(markdown)), 0o600)
}

func (h history) Sessions() (choices []slash.Choice, current string, _ error) {
	sessions, skipped := h.runtime.Store.List(50)
	for _, err := range skipped {
		h.note("Skipped: " + md.Text(err.Error()))
	}
	for _, s := range sessions {
		choices = append(choices, slash.Choice{Label: cmp.Or(s.Name, s.Summary()), Detail: s.Saved.Format("2006-01-02 15:04"), Value: s.ID})
	}
	return choices, h.ID(), nil
}

func (h history) Resume(id string) (string, error) {
	saved, err := h.runtime.Store.Find(id)
	if err != nil {
		return "", err
	}
	h.replace(saved)
	return cmp.Or(saved.Name, saved.Summary(), saved.ID), nil
}
