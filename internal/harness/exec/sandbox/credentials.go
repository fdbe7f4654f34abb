package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/gitremote"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// gitCredentials are under the home folder.
var gitCredentials = []string{".ssh", ".netrc", ".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml", "Library/Keychains"}

// talksToRemote reports whether the command is the owner's line of nothing but git or gh, with no permit.
func (j *job) talksToRemote() bool {
	return j.permit == nil && !j.confined() && shell.NeedsGitCredentials(j.Line, j.policy.Home)
}

// plannedPush is [harness.CommandPlan.Push].
func (j *job) plannedPush(ctx context.Context) *permit.Push {
	if !j.talksToRemote() || j.backend == dockerName {
		return nil
	}
	line, err := gitremote.Read(ctx, j.Line, j.Dir, j.policy.Home, j.own)
	if err != nil {
		return nil // Running it says why.
	}
	return line.Push()
}

// lendCredentials opens the owner's keys to a line that talks to a remote, and keeps all that a command
// could have written from running with them. finish adds to the line's output once it has run.
func (j *job) lendCredentials(ctx context.Context, command harness.Command) (finish func() string, err error) {
	if !j.talksToRemote() {
		return func() string { return "" }, nil
	}
	j.useOwnPath()
	line, err := gitremote.Read(ctx, j.Line, j.Dir, j.policy.Home, j.Environ)
	if err != nil {
		return nil, err
	}
	if key := line.NamedFile(j.isCredential); key != "" {
		return nil, fmt.Errorf("%s leads to the user's credentials", key)
	}
	if shown, now := command.Push, line.Push(); shown != nil && (now == nil || *now != *shown) {
		return nil, errors.New("the remote or the branch is no longer the one that was shown")
	}
	if j.gitFolder, err = j.scratchFolder(""); err != nil {
		return nil, err
	}
	clean, err := line.Clean(j.gitFolder)
	if err != nil {
		return nil, err
	}
	original := j.Config
	if j.Environ, j.credentials = slices.Concat(j.Environ, clean), !line.Local(); j.credentials {
		j.Environ = append(j.Environ, j.GitEnviron...)
	} else {
		j.Network.Enabled = new(false)
	}
	return func() (notes string) {
		if line.SkipsHook() {
			notes = "\n[The repository's pre-push hook did not run, since hooks get no credentials. Run its checks as a command of their own.]"
		}
		if ignored := line.IgnoredSettings(); len(ignored) > 0 {
			notes += "\n[With credentials, git ignores the repository's own " + strings.Join(ignored, ", ") + ". The user can move them to ~/.gitconfig.]"
		}
		// The push has happened, so this goes on even if the turn has been stopped.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		copyBack, err := line.CopyBack(ctx, j.gitFolder)
		if copyBack != "" {
			command.Line, command.Dir, command.Live, command.Push, command.Secrets = copyBack, j.commandDir(), nil, nil, nil
			_, err = original.Enforce(ctx, command)
		}
		if err != nil {
			notes += "\n[Git's changes to the repository's settings, such as an upstream branch, could not be kept: " + err.Error() + "]"
		}
		return notes
	}, nil
}

// isCredential reports whether a path leads to one of [gitCredentials].
func (j *job) isCredential(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && slices.ContainsFunc(gitCredentials, func(name string) bool { return within(resolve(filepath.Join(j.policy.Home, name)), target) })
}

// lentFiles are the closed paths that the command may read.
func (j *job) lentFiles() (lent []string) {
	if j.credentials {
		for _, name := range gitCredentials {
			lent = append(lent, resolve(filepath.Join(j.policy.Home, name)))
		}
	}
	return lent
}

// keySockets are those of the agents and keyrings that the command may not use.
func (j *job) keySockets(runtimeDir string) []string {
	if j.credentials {
		return nil
	}
	return []string{j.getenv("SSH_AUTH_SOCK"), runtimeDir + "/bus", runtimeDir + "/gnupg", runtimeDir + "/keyring", runtimeDir + "/gcr"}
}

// hideSSHIncludes is for a user namespace, where root's files seem to be nobody's, and ssh then refuses to start.
func (j *job) hideSSHIncludes(l *layout) {
	if included := "/etc/ssh/ssh_config.d"; j.credentials && os.Getuid() != 0 && exists(included) {
		l.limit(hidden, included)
	}
}

var reachesRemotes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bgit\b.*\b(push|fetch|pull|clone)\b|\bgh\s`) })

// credentialsHint is for a blocked command that may have lacked the owner's keys.
func (j *job) credentialsHint() string {
	if j.talksToRemote() || j.confined() || !reachesRemotes().MatchString(j.Line) {
		return ""
	}
	return " Git push, fetch, pull and clone, and gh, have credentials only in a line with no other command, and none under a permit."
}
