package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

var errBusy = errors.New("a turn is under way; wait for it, or /stop it")

// replace ends all work, and goes on in another session.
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

func (o *invocation) startOver() (string, error) {
	o.replace(sessionfile.New())
	return "Started a new conversation.", nil
}

func (o *invocation) resume() (string, error) {
	if o.args == "" {
		return o.listSessions()
	}
	saved, err := o.rig.Store.Find(o.args)
	if err != nil {
		return "", err
	}
	o.replace(saved)
	return "Resumed " + md.Code(saved.ID) + ".", nil
}

func (o *invocation) listSessions() (string, error) {
	sessions, skipped := o.rig.Store.List(50)
	for _, err := range skipped {
		o.note("Skipped: " + md.Text(err.Error()))
	}
	var choices []backend.Choice
	for _, s := range sessions {
		choices = append(choices, backend.Choice{Label: cmp.Or(s.Name, s.Summary()), Detail: s.Saved.Format("2006-01-02 15:04"), Value: s.ID})
	}
	return o.pick("Resume a session", o.ID(), choices)
}

func (o *invocation) manageSession() (string, error) {
	switch o.verb {
	case "", "show":
		if o.ID() == "" {
			return "Nothing has been said yet, so this session has no file.", nil
		}
		return "This is the session " + md.Code(o.ID()) + ", in " + md.Code(o.rig.Store.Path(o.ID())) + ".", nil
	case "path":
		return md.Code(o.rig.Store.Dir), nil
	case "ls", "list":
		return o.listSessions()
	case "tag":
		o.args = o.rest
		return o.tag()
	case "clear":
		if o.rest != "all" {
			return "That deletes every saved session of this folder. To do it, type `/session clear all`.", nil
		}
		o.replace(sessionfile.New())
		return "Deleted this folder's sessions.", os.RemoveAll(o.rig.Store.Dir)
	}
	return o.misuse()
}

func (o *invocation) tag() (answer string, err error) {
	o.locked(func() { answer, err = o.rig.Store.Tag(o.saved, o.args) })
	return "Saved as " + md.Code(answer) + ". " + md.Code("oh -r "+o.args) + " goes on from here.", err
}

func (o *invocation) export() (string, error) {
	path := filepath.Join(o.rig.Store.Dir, "transcript.md")
	if err := os.MkdirAll(o.rig.Store.Dir, 0o700); err != nil {
		return "", err
	}
	return "Wrote " + md.Code(path) + ".", atomicfile.Write(path, []byte(o.rig.Secrets.Remove(harness.Markdown(o.t.history()))), 0o600)
}

func (o *invocation) rewind() (string, error) {
	n, ok := o.count(1)
	if !ok {
		return o.misuse()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.t.running {
		return "", errBusy
	}
	kept, dropped := harness.Rewind(o.t.entries, n)
	if dropped == 0 {
		return "There is no turn to forget.", nil
	}
	if err := o.save(kept); err != nil {
		return "", err
	}
	o.t.entries = kept
	o.view.Reset(kept)
	return fmt.Sprintf("Turns forgotten: %d. What they did to files stays.", dropped), nil
}

func (o *invocation) compact() (string, error) {
	if _, isNumber := o.count(1); isNumber {
		o.args = "" // The Python version took the number of messages to keep.
	}
	return o.queue(harness.Entry{Kind: harness.CompactEntry, Text: o.args})
}

func (o *invocation) summary() (string, error) {
	n, ok := o.count(8)
	if !ok {
		return o.misuse()
	}
	summary, lines := "", []string{}
	for _, e := range harness.Context(o.t.history()) {
		switch {
		case e.Kind == harness.SummaryEntry:
			summary = e.Text + "\n\n"
		case e.Text != "" && (e.Kind == harness.UserEntry || e.Kind == harness.AssistantEntry):
			lines = append(lines, string(e.Kind)+": "+md.Text(clip.Line(e.Text, 200)))
		}
	}
	return summary + list(lines[max(len(lines)-n, 0):], "There are no messages."), nil
}

func (o *invocation) copy() (string, error) {
	text := o.args
	for _, e := range slices.Backward(o.t.history()) {
		if text == "" && e.Kind == harness.AssistantEntry {
			text = e.Text
		}
	}
	if text == "" {
		return "", errors.New("there is no answer to copy")
	}
	for _, program := range [][]string{{"pbcopy"}, {"wl-copy"}, {"xclip", "-selection", "clipboard"}, {"xsel", "-ib"}, {"clip.exe"}} {
		cmd := exec.CommandContext(o.ctx, program[0], program[1:]...)
		if cmd.Stdin, cmd.Env, cmd.WaitDelay = strings.NewReader(text), o.agent.Environ, time.Second; cmd.Run() == nil {
			return "Copied.", nil
		}
	}
	return "", errors.New("no clipboard program worked; install wl-copy, xclip or xsel, or use /export")
}
