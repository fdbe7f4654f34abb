package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// destructiveOptions make a command destroy far more than its usual form does. They are
// keyed as the tables in programs.go are, and "*" stands for every form.
var destructiveOptions = map[string]string{
	"rm": "-r -R --recursive", "chmod": "-R --recursive", "chown": "-R --recursive", "chgrp": "-R --recursive",
	"rsync": "--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded --remove-source-files",
	"dd":    "*", "shred": "*", "truncate": "*", "mkfs": "*", "wipefs": "*",
	"git push":  "-f -d --force --force-with-lease --force-if-includes --delete --mirror --prune",
	"git reset": "--hard --merge", "git clean": "*", "git restore": "*", "git checkout": "-f -B --force -- .",
	"git switch": "-f -C --force --discard-changes --force-create", "git branch": "-D -M -f --force", "git tag": "-d -f --delete --force",
	"git stash": "drop clear", "git rm": "-f --force", "git worktree": "-f --force", "git reflog": "expire delete", "git gc": "--prune",
	"git update-ref": "*", "git prune": "*",
	"gh repo delete": "*", "gh release delete": "*", "gh pr merge": "--admin", "gh api": "DELETE -XDELETE",
	"docker system": "prune", "docker volume": "prune rm", "docker compose down": "-v --volumes", "kubectl delete": "*",
	"terraform destroy": "*", "terraform apply": "-destroy",
}

// isDestructive reports whether a command has a form that no grant covers.
func isDestructive(args []string) bool {
	name := programName(args[0])
	// A refspec can force a push, or delete a branch.
	forces := func(arg string) bool { return strings.HasPrefix(arg, "+") || strings.HasPrefix(arg, ":") }
	for i := 1; i <= min(len(args), 3); i++ {
		if options := destructiveOptions[name]; options == "*" || hasOption(args[i:], options) || name == "git push" && slices.ContainsFunc(args[i:], forces) {
			return true
		}
		if i < len(args) {
			name += " " + args[i]
		}
	}
	return false
}

var gitPush = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^git( -[cC] .+?| --?\S+)* (push|send-pack)( |$)`) })

// IsPush reports whether one of [Findings.Commands] sends commits to a remote.
func IsPush(command string) bool { return gitPush().MatchString(command) }
