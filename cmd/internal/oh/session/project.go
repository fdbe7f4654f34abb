package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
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

func projectCommands() []handler {
	return []handler{
		slash.Handle(files, slash.Command{Name: "files", Usage: "[dirs|N|FILTER]", Description: "List the working folder's files", TerminalOnly: true, ReadOnly: true}),
		slash.Handle(initProject, slash.Command{Name: "init", Description: "Have the agent write CLAUDE.md for this project", TerminalOnly: true}),
		slash.Handle(issue, slash.Command{Name: "issue", Usage: "[set TITLE :: BODY|clear]", Description: "Keep an issue in the prompt", TerminalOnly: true}),
		slash.Handle(comments, slash.Command{Name: "pr_comments", Usage: "[add FILE:LINE :: TEXT|clear]", Description: "Keep review comments in the prompt", TerminalOnly: true}),
	}
}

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
	left, right, both := strings.Cut(o.Rest, "::")
	switch {
	case err != nil:
		return "", err
	case path != wanted:
		return "", fmt.Errorf("%s is a link, so it is left alone", wanted)
	case o.Verb == "" || o.Verb == "show":
		return cmp.Or(md.Lines(readNote(path)), "There is no such note."), nil
	case o.Verb == "clear":
		return "Cleared.", os.RemoveAll(path)
	case o.Verb != verb || !both:
		return "", o.Misuse()
	}
	old, err := textfile.Read(path)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return "", err
	}
	return "Saved in " + md.Code(path) + ".", atomicfile.Save(path, old.Encode(write(old.Content, strings.TrimSpace(left), strings.TrimSpace(right))), 0o666)
}

func issue(o *invocation) (string, error) {
	return o.editNote(issueFile, "set", func(_, title, body string) string { return "# " + title + "\n\n" + body + "\n" })
}

func comments(o *invocation) (string, error) {
	return o.editNote(commentsFile, "add", func(old, place, text string) string { return old + "- " + place + ": " + text + "\n" })
}

func files(o *invocation) (string, error) {
	limit, filter := 30, o.Args
	if n, err := strconv.Atoi(o.Args); err == nil && n > 0 {
		limit, filter = n, ""
	} else if o.Verb == "dirs" {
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
		case entry.IsDir() != (o.Verb == "dirs") || !strings.Contains(strings.ToLower(path), strings.ToLower(filter)):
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

func initProject(o *invocation) (string, error) {
	o.say([]harness.Entry{{Kind: harness.UserEntry, Text: "Look through this project, then write CLAUDE.md for agents that will work on it, or improve the one " +
		"that exists: how to build and test, the layout, and the conventions that the code does not make plain. Keep it short."}}, "")
	return "", nil
}
