package skillstore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

var (
	gitAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:)`) })
	// browsed is the address of a folder or a file in a repository, as a browser shows it.
	browsed = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(https?://[^/]+/[^/]+/[^?]+?)(?:/-)?/(?:tree|blob)/([^/?]+)/?([^?]*)`)
	})
	download = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^https?://.*\.(zip|tgz|tar|tar\.gz|skill|md)$`) })
)

// IsAddress reports whether a source is a git address, and not a path.
func IsAddress(source string) bool { return gitAddress().MatchString(source) }

// fromBrowser takes the branch and the folder out of an address that was copied from a browser.
func (r Request) fromBrowser() Request {
	match := browsed().FindStringSubmatch(r.Source)
	if match == nil {
		return r
	}
	folder, err := url.PathUnescape(match[3])
	if err != nil {
		return r
	}
	if strings.EqualFold(path.Base(folder), skills.FileName) {
		folder = path.Dir(folder)
	}
	if r.Source, r.Ref = match[1], cmp.Or(r.Ref, match[2]); r.Only == nil && folder != "" {
		r.Only = []string{folder}
	}
	return r
}

// withoutLogin leaves out the token or password that an address may hold.
func withoutLogin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return address
	}
	if u.User = url.User(u.User.Username()); strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
	}
	return u.String()
}

// repository is one commit, fetched into dir. Nothing is checked out, so no hook or filter runs.
type repository struct {
	git, dir string
	environ  []string
}

func (r repository) command(ctx context.Context, args ...string) (*exec.Cmd, *process.Tail) {
	return process.Command(ctx, r.git, append([]string{"--git-dir=" + r.dir}, args...), r.dir, r.environ)
}

func (r repository) run(ctx context.Context, args ...string) (string, error) {
	cmd, stderr := r.command(ctx, args...)
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
}

// size is that of the repository's files so far.
func (r repository) size() (total int64) {
	_ = filepath.WalkDir(r.dir, func(_ string, d fs.DirEntry, _ error) error {
		if d == nil {
			return nil
		}
		// git renames files as it goes, so one may be gone.
		if info, err := d.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}

var errTooLarge = errors.New("the repository is too large")

// runWithin ends git once the repository has grown past limit, since a fetch has no such limit of its own.
func (r repository) runWithin(ctx context.Context, limit int64, args ...string) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ticks := time.Tick(100 * time.Millisecond); r.size() <= limit; {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
		cancel(errTooLarge)
	}()
	out, err := r.run(ctx, args...)
	if errors.Is(context.Cause(ctx), errTooLarge) || r.size() > limit {
		return "", errTooLarge
	}
	return out, err
}

// fetch gets a request's commit, of up to limit bytes, into dir, which must last for as long as the tree is used.
func (s Store) fetch(ctx context.Context, req Request, dir string, limit int64) (t tree, commit string, err error) {
	environ := append(slices.Clip(process.OwnEnviron(s.Environ, "")), "GIT_TERMINAL_PROMPT=0")
	if strings.HasPrefix(req.Source, "https://") {
		environ = append(environ, "GIT_ALLOW_PROTOCOL=https") // This binds redirects too.
	}
	r := repository{process.Find(environ, "git"), dir, environ}
	switch {
	case download().MatchString(req.Source):
		return t, "", lang.Errorf("That is the address of a file, and not of a git repository. Download it, and name the file.")
	case r.git == "":
		return t, "", lang.Errorf("git is not installed. Install it, or download the skill and name its folder or archive.")
	case strings.ContainsAny(req.Ref, ":* \t\n") || strings.HasPrefix(req.Ref, "-"):
		return t, "", lang.Errorf("%q is not a branch, a tag or a commit.", clip.Line(req.Ref, 100))
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--template="},
		{"-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--depth=1", "--no-tags", "--", req.Source, cmp.Or(req.Ref, "HEAD")}, // A pack is written as it arrives.
		{"rev-parse", "FETCH_HEAD^{commit}"},
	} {
		if commit, err = r.runWithin(ctx, limit, args...); errors.Is(err, errTooLarge) {
			return t, "", lang.Errorf("The repository is over %d MB. Download the skill, and name its folder.", limit>>20)
		} else if err != nil {
			var secrets redact.Secrets
			secrets.Add(jsonfile.Passwords(req.Source)...)
			return t, "", lang.Errorf("git could not fetch %s: %s", withoutLogin(req.Source), clip.Line(secrets.Remove(err.Error()), 400))
		}
	}
	// This overrides the repository's own attributes, with which it could have a filter run or a file changed.
	info := filepath.Join(dir, "info")
	err = errors.Join(os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "attributes"), []byte("* -filter -text -ident -export-ignore -export-subst -working-tree-encoding\n"), 0o600))
	name := strings.TrimSuffix(strings.TrimRight(req.Source, "/"), ".git")
	return tree{name: name[strings.LastIndexAny(name, "/:")+1:], walk: func(visit visitor) error { return r.walk(ctx, commit, visit) }}, commit, err
}

func (r repository) walk(ctx context.Context, commit string, visit visitor) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, _ := r.command(ctx, "archive", "--format=tar", commit)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err = walkTar(out, visit); err != nil {
		cancel()
	}
	_ = out.Close() // This ends git, if it has more than may be read.
	return cmp.Or(err, cmd.Wait())
}
