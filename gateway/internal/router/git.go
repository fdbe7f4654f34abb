package router

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/autopilot"
)

const gitStatus = "git status --short --branch"

func (v *visit) gitDiff(args string) error {
	switch strings.ToLower(args) {
	case "":
		return v.runDirectly(gitStatus + " && git diff --stat HEAD")
	case "full":
		return v.runDirectly(gitStatus + " && git diff HEAD")
	}
	return v.reply(v.T("Type `/diff` or `/diff full`."))
}

func (v *visit) gitCommit(message string) error {
	if message == "" {
		return v.runDirectly(gitStatus)
	}
	return v.runDirectly("git add -A && git commit -m " + autopilot.Quote(message))
}

func (v *visit) gitBranch(args string) error {
	switch strings.ToLower(args) {
	case "", "show":
		return v.runDirectly("git branch --show-current")
	case "list":
		return v.runDirectly("git branch --all -v")
	}
	return v.reply(v.T("Type `/branch` or `/branch list`."))
}
