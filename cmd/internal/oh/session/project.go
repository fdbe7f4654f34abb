package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// These notes of a project go into the system prompt.
const (
	issueFile    = "issue.md"
	commentsFile = "pr_comments.md"
	maxNoteBytes = 12_000
)

func projectFile(dir, name string) string { return filepath.Join(dir, ".openharness", name) }

func readNote(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	text, _ := textfile.Read(path) // One that cannot be read is empty.
	return clip.Head(text.Content, maxNoteBytes)
}

// editNote shows or clears a note, or passes it and the two sides of "::" to write.
func (o *invocation) editNote(name, verb string, write func(old, left, right string) string) (string, error) {
	wanted := projectFile(o.agent.Dir, name)
	path, err := o.agent.Policy.Resolver(o.agent.Dir)(wanted)
	left, right, both := strings.Cut(o.rest, "::")
	switch {
	case err != nil:
		return "", err
	case path != wanted:
		return "", fmt.Errorf("%s is a link, so it is left alone", wanted)
	case o.verb == "" || o.verb == "show":
		return cmp.Or(md.Lines(readNote(path)), "There is no such note."), nil
	case o.verb == "clear":
		return "Cleared.", os.RemoveAll(path)
	case o.verb != verb || !both:
		return o.misuse()
	}
	old, err := textfile.Read(path)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return "", err
	}
	return "Saved in " + md.Code(path) + ".", atomicfile.Save(path, old.Encode(write(old.Content, strings.TrimSpace(left), strings.TrimSpace(right))), 0o666)
}

func (o *invocation) issue() (string, error) {
	return o.editNote(issueFile, "set", func(_, title, body string) string { return "# " + title + "\n\n" + body + "\n" })
}

func (o *invocation) comments() (string, error) {
	return o.editNote(commentsFile, "add", func(old, place, text string) string { return old + "- " + place + ": " + text + "\n" })
}

func (o *invocation) changeFolder() (string, error) {
	if o.args == "" {
		return md.Code(o.agent.Dir), nil
	}
	dir, err := o.agent.Policy.Resolver(o.agent.Dir)(o.args)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", errors.New("there is no folder " + md.Code(dir))
	}
	o.locked(func() {
		if err = errBusy; !o.t.running {
			o.t.dir, err = dir, nil
		}
	})
	return "The folder is now " + md.Code(dir) + ".", cmp.Or(err, o.keepState())
}

func (o *invocation) files() (string, error) {
	limit, filter := 30, o.args
	if n, err := strconv.Atoi(o.args); err == nil && n > 0 {
		limit, filter = n, ""
	} else if o.verb == "dirs" {
		filter = ""
	}
	var found []string
	err := fs.WalkDir(os.DirFS(o.agent.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && entry == nil, o.ctx.Err() != nil:
			return cmp.Or(err, o.ctx.Err())
		case path == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir() != (o.verb == "dirs") || !strings.Contains(strings.ToLower(path), strings.ToLower(filter)):
		case len(found) == limit:
			found = append(found, "…")
			return fs.SkipAll
		default:
			found = append(found, md.Code(path))
		}
		return nil
	})
	return list(found, "Nothing matches."), err
}

func (o *invocation) initProject() (string, error) {
	o.say([]harness.Entry{{Kind: harness.UserEntry, Text: "Look through this project, then write CLAUDE.md for agents that will work on it, or improve the one " +
		"that exists: how to build and test, the layout, and the conventions that the code does not make plain. Keep it short."}}, "")
	return "", nil
}

// git runs a command that only reads.
func (o *invocation) git(language, none string, args ...string) (string, error) {
	cmd := exec.CommandContext(o.ctx, "git", append([]string{"--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "color.ui=false"}, args...)...)
	cmd.Dir, cmd.Env = o.agent.Dir, o.agent.Environ
	out, err := cmd.CombinedOutput()
	text := strings.TrimRight(o.rig.Secrets.Remove(clip.Valid(string(out))), "\n")
	switch {
	case err != nil:
		return "", errors.New("git failed: " + md.Text(clip.Line(cmp.Or(text, err.Error()), 120)))
	case text == "":
		return none, nil
	case len(text) > maxOutputBytes:
		text = clip.Head(text, maxOutputBytes) + "\n…"
	}
	return md.Block(language, text), nil
}

const noChanges = "There are no changes."

func (o *invocation) diff() (string, error) {
	if o.verb == "full" {
		return o.git("diff", noChanges, "diff", "--no-ext-diff", "--no-textconv", "HEAD")
	}
	return o.git("", noChanges, "status", "--short")
}

func (o *invocation) branch() (string, error) {
	if o.verb == "list" {
		return o.git("", "There are no branches.", "branch", "--list")
	}
	return o.git("", "HEAD is on no branch.", "branch", "--show-current")
}

func (o *invocation) commit() (string, error) {
	if o.args == "" {
		return o.diff()
	}
	return o.queue(shellCall("git add -A && git commit -m '"+strings.ReplaceAll(o.args, "'", `'\''`)+"'", ""))
}
