package gitremote

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

// Push returns the branch to which the line adds commits, or whose pull request it opens. It returns
// nil if the line may do anything else.
func (l *Line) Push() *permit.Push {
	if l.repo == nil {
		return nil
	}
	var pushes []permit.Push
	for _, args := range l.commands {
		var push permit.Push
		if args[0] == "git" && args[1] == "push" {
			push = l.repo.pushOf(args[2:])
		} else if len(args) > 2 && slices.Equal(args[:3], []string{"gh", "pr", "create"}) {
			push = l.repo.pullRequestOf(args[3:])
		}
		pushes = append(pushes, push)
	}
	if push := pushes[0]; len(slices.Compact(pushes)) == 1 && push.URL != "" && plainBranch().MatchString(push.Branch) {
		if address, err := url.Parse(push.URL); err == nil && strings.HasPrefix(address.Scheme, "http") {
			address.User = nil // It may be a token.
			push.URL = address.String()
		}
		return &push
	}
	return nil
}

var (
	plainBranch = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^-+:*\s][^:*\s]*$`) })
	// plainPushOptions change neither what is pushed nor where.
	plainPushOptions = []string{"-u", "--set-upstream", "-q", "--quiet", "-v", "--verbose", "--no-verify", "--porcelain", "--progress"}
)

func (r *repository) pushOf(args []string) permit.Push {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return slices.Contains(plainPushOptions, arg) })
	if len(args) > 2 || len(operandsOf(args)) < len(args) {
		return permit.Push{}
	}
	args = append(args, "", "")
	push := permit.Push{Remote: cmp.Or(args[0], r.defaultRemote(true))}
	source, target, renamed := strings.Cut(cmp.Or(args[1], "HEAD"), ":")
	if source == "HEAD" {
		source = r.branch()
	}
	if !renamed {
		target = source
	}
	urls := r.urls(push.Remote, true)
	if len(urls) == 0 && networkURL().MatchString(push.Remote) {
		urls = []string{push.Remote}
	}
	push.Branch = strings.TrimPrefix(target, "refs/heads/")
	// Git completes such a name to a reference that is no branch.
	top, _, _ := strings.Cut(push.Branch, "/")
	if len(urls) != 1 || !r.hasBranch(strings.TrimPrefix(source, "refs/heads/")) || slices.Contains([]string{"refs", "heads", "tags", "remotes", "HEAD"}, top) {
		return permit.Push{}
	}
	push.URL = urls[0]
	return push
}

// pullRequestOf needs a repository with one remote, since gh chooses among several by their names.
func (r *repository) pullRequestOf(args []string) permit.Push {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	head := flags.StringP("head", "H", r.branch(), "")
	for name, letter := range map[string]string{"title": "t", "body": "b", "base": "B", "label": "l", "assignee": "a", "reviewer": "r", "milestone": "m"} {
		flags.StringP(name, letter, "", "")
	}
	for name, letter := range map[string]string{"draft": "d", "fill": "f", "fill-first": "", "fill-verbose": ""} {
		flags.BoolP(name, letter, false, "")
	}
	var remotes []permit.Push
	for _, s := range r.config {
		name, _ := strings.CutPrefix(s.key, "remote.")
		if name, isURL := strings.CutSuffix(name, ".url"); isURL || strings.HasSuffix(s.key, ".pushurl") || strings.HasSuffix(s.key, ".gh-resolved") && s.value != "base" {
			remotes = append(remotes, permit.Push{Remote: name, URL: s.value})
		}
	}
	if flags.Parse(args) != nil || flags.NArg() > 0 || len(remotes) != 1 {
		return permit.Push{}
	}
	remotes[0].Branch = *head
	return remotes[0]
}
