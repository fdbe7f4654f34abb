package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// GitUse is how much of a repository a line shows. Each includes those before it.
type GitUse int

// The uses.
const (
	NoGit GitUse = iota
	// GitNames is the names of files, branches and commits.
	GitNames
	// GitFiles is the content of tracked files.
	GitFiles
	// GitHistory is the content of files that were ever tracked.
	GitHistory
)

const (
	diffOptions = "--stat --stat= --shortstat --numstat --name-only --name-status --summary --color --color= --no-color --no-ext-diff --word-diff --unified= --diff-filter= "
	logOptions  = diffOptions + "--oneline --graph --all --decorate --no-decorate --no-merges --merges --first-parent --follow --reverse --abbrev-commit " +
		"--no-patch --format= --pretty= --date= --since= --until= --after= --before= --author= --grep= --max-count="
)

var gitReaders = map[string]reader{
	"status":    {flags: "sb", long: "--short --branch --porcelain --porcelain= --ignored --untracked-files="},
	"diff":      {flags: "bw", long: diffOptions + "--cached --staged --check"},
	"log":       {flags: "p" + digits, valued: "n", long: logOptions},
	"show":      {flags: "s", long: logOptions},
	"branch":    {flags: "arv", long: "--all --remotes --list --show-current"},
	"remote":    {},
	"rev-parse": {long: "--abbrev-ref --short --show-toplevel --git-dir --is-inside-work-tree --verify"},
	"ls-files":  {flags: "cdmo", long: "--cached --deleted --modified --others --exclude-standard"},
}

// gitUse returns NoGit unless git only reads with these arguments.
func gitUse(args []string) GitUse {
	if len(args) > 0 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return NoGit
	}
	options, known := gitReaders[args[0]]
	operands, letters, ok := options.operands(args[1:])
	// "HEAD:path" names a file unseen, diff compares any two folders outside the
	// repository, and a format with %G runs gpg.
	leaves := func(arg string) bool { return strings.Contains(arg, ":") || !filepath.IsLocal(arg) }
	if !known || !ok || slices.ContainsFunc(operands, leaves) || slices.ContainsFunc(args, signatureFormat().MatchString) {
		return NoGit
	}
	switch {
	case (args[0] == "branch" || args[0] == "remote") && len(operands) > 0:
		return NoGit
	case args[0] == "diff" && len(operands) == 0 && !hasOption(args, "--cached --staged"):
		return GitFiles
	case args[0] == "diff", args[0] == "show", strings.Contains(letters, "p"), slices.ContainsFunc(args, impliesPatch().MatchString):
		return GitHistory
	}
	return GitNames
}

var (
	signatureFormat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+ ]?G`) })
	impliesPatch    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^--(unified|word-diff)`) })

	gitRemoteCommands = setOf(`push, fetch, pull, clone, ls-remote`)
	// ghCommands leaves out those that print the token or run other programs.
	ghCommands = setOf(`api, cache, gist, issue, label, org, pr, project, release, repo, ruleset, run, search, secret, status, variable, workflow`)
)

// NeedsGitCredentials reports whether a line is nothing but git talking to a
// remote, or gh, with no option that runs another program.
func NeedsGitCredentials(line, home string) bool {
	_, commands := Plain(line, home)
	for _, args := range commands {
		if len(args) > 3 && args[0] == "git" && args[1] == "-C" {
			args = slices.Concat(args[:1], args[3:])
		}
		switch {
		case len(args) < 2:
			return false
		case args[0] == "gh" && ghCommands[args[1]] && !slices.Contains(args, "--"): // What follows "--" goes to git.
		case args[0] == "gh" && slices.Equal(args[1:], []string{"auth", "status"}):
		case args[0] == "git" && gitRemoteCommands[args[1]] && !runsOthers(args) && !hasOption(args, "--template") &&
			!strings.Contains(strings.Join(args, " "), "ext::"):
		default:
			return false
		}
	}
	return len(commands) > 0
}
