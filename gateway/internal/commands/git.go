package commands

import (
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

const gitStatus = "git status --short --branch"

func (o *Request) gitDiff(args string) error {
	switch strings.ToLower(args) {
	case "":
		return o.runDirectly(gitStatus + " && git diff --stat HEAD")
	case "full":
		return o.runDirectly(gitStatus + " && git diff HEAD")
	}
	return o.Reply(o.T("Type `/diff` or `/diff full`."))
}

func (o *Request) gitCommit(message string) error {
	if message == "" {
		return o.runDirectly(gitStatus)
	}
	return o.runDirectly("git add -A && git commit -m " + shell.Quote(message))
}

func (o *Request) gitBranch(args string) error {
	switch strings.ToLower(args) {
	case "", "show":
		return o.runDirectly("git branch --show-current")
	case "list":
		return o.runDirectly("git branch --all -v")
	}
	return o.Reply(o.T("Type `/branch` or `/branch list`."))
}
