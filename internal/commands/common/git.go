package common

import (
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func gitCommands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(diff, slash.Command{Name: "diff", Usage: "[full]", Description: l.T("Show the uncommitted changes"), ReadOnly: true}),
		slash.Handle(commit, slash.Command{Name: "commit", Usage: "[MESSAGE]", Description: l.T("Commit all changes; with no message, list them")}),
		slash.Handle(branch, slash.Command{Name: "branch", Usage: "[list]", Description: l.T("Show the git branch, or list them all"), ReadOnly: true}),
	}
}

const gitStatus = "git status --short --branch"

func diff(r Request) (string, error) {
	gitDiff, ok := map[string]string{"": "git diff --stat", "full": "git diff"}[r.Verb]
	if !ok {
		return "", r.Misuse()
	}
	// Staged and unstaged changes are shown apart, because "git diff HEAD" fails before the first commit.
	return runShell(r, gitStatus+" && "+gitDiff+" --cached && "+gitDiff)
}

func commit(r Request) (string, error) {
	if r.Args == "" {
		return runShell(r, gitStatus)
	}
	return runShell(r, "git add -A && git commit -m "+shell.Quote(r.Args))
}

func branch(r Request) (string, error) {
	switch r.Verb {
	case "", "show":
		return runShell(r, "git branch --show-current")
	case "list":
		return runShell(r, "git branch --all -v")
	}
	return "", r.Misuse()
}
