//go:build unix

package gitremote_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/gitremote"
)

// checkout is a repository on the branch fix, whose origin is the bare repository beside it.
type checkout struct {
	*testing.T
	dir     string
	environ []string
}

func newCheckout(t *testing.T) checkout {
	if _, err := os.Stat("/usr/bin/git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this needs git")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c := checkout{t, home, []string{"PATH=/usr/bin:/bin", "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}}
	c.run(`git config --global user.name A; git config --global user.email a@example.com; git init -q --bare origin.git; git init -q -b fix project
		cd project; git commit -q --allow-empty -m first; git tag v1; git branch other; git remote add origin ../origin.git`)
	c.dir = filepath.Join(home, "project")
	return c
}

func (c checkout) run(line string, more ...string) string {
	c.Helper()
	cmd := exec.Command("/bin/sh", "-ec", line)
	cmd.Dir, cmd.Env = c.dir, slices.Concat(more, c.environ)
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c checkout) read(line string) (*gitremote.Line, error) {
	return gitremote.Read(c.Context(), line, c.dir, "", c.environ)
}

// runClean runs a line as the sandbox does.
func (c checkout) runClean(line string) {
	c.Helper()
	l, err := c.read(line)
	if err != nil {
		c.Fatal(err)
	}
	dir := c.TempDir()
	environ, err := l.Clean(dir)
	if err != nil {
		c.Fatal(err)
	}
	c.run(line, environ...)
	copyBack, err := l.CopyBack(c.Context(), dir)
	if err != nil {
		c.Fatal(err)
	}
	c.run(copyBack)
}

func TestOnlyAPlainPushOfOneBranchIsNamed(t *testing.T) {
	c := newCheckout(t)
	c.run("git remote set-url origin https://me:token@git.example/a.git")
	for line, want := range map[string]string{
		"git push": "fix", "git push -u origin HEAD": "fix", "git -C . push origin other": "other", "git push origin fix:refs/heads/main": "main",
		"git push origin fix && gh pr create --fill": "fix", "gh pr create -t a --head=other": "other",
		"git push -f": "", "git push origin +fix": "", "git push origin :fix": "", "git push origin fix:": "", "git push --tags": "", "git push origin v1": "",
		"git push origin fix other": "", "git push origin fix:refs/tags/v2": "", "git push nowhere fix": "", "git push && git fetch": "",
		"git push && gh pr create --head other": "", "gh pr create --repo b/c": "", "gh pr merge": "", "gh pr create -t a -Fbody.md": "",
	} {
		l, err := c.read(line)
		if err != nil {
			t.Fatal(err)
		}
		if push := l.Push(); (push == nil) != (want == "") || push != nil && (push.Branch != want || push.URL != "https://git.example/a.git") {
			t.Errorf("%q is the push %+v, want the branch %q", line, push, want)
		}
	}
	c.run("git remote add upstream https://git.example/b.git")
	if l, _ := c.read("gh pr create --fill"); l.Push() != nil {
		t.Error("a pull request is named, though gh could open it in another repository")
	}
}

func TestGitWorksAndRunsNothingOfTheRepositorys(t *testing.T) {
	c := newCheckout(t)
	c.run(`git worktree add -q -b tree ../tree; git pack-refs --all
		printf '#!/bin/sh\necho "$0 $*" >> "$HOME/ran"\n' > "$HOME/plant"; chmod +x "$HOME/plant"
		git clone -q . ../elsewhere; cd ../elsewhere; echo new > file; git add file; git commit -qm second; git push -q ../origin.git fix; cd ../project
		for hook in pre-push post-merge reference-transaction post-index-change; do cp ~/plant .git/hooks/$hook; done
		git config core.fsmonitor ~/plant
		git config remote.origin.receivepack ~/plant; git config remote.origin.uploadpack ~/plant`)
	c.runClean("git pull origin fix && git push -u origin fix")
	c.runClean("cd ../tree && git push -u origin tree")
	if ran := c.run("cat ~/ran 2>/dev/null || true"); ran != "" {
		t.Errorf("planted programs ran:\n%s", ran)
	}
	const want = "new\norigin\norigin\nsecond\nfirst"
	if got := c.run("cat file; git config branch.fix.remote; git config branch.tree.remote; git log -1 --format=%s origin/fix; git log -1 --format=%s origin/tree"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSomeLinesGetNoCredentials(t *testing.T) {
	c := newCheckout(t)
	for _, line := range []string{"git push && git -C .. push", "git clone https://git.example/a && git push", "git pull --recurse-submodules"} {
		if _, err := c.read(line); err == nil {
			t.Errorf("%q is not refused", line)
		}
	}
	for line, want := range map[string]bool{"git push": true, "git fetch ./sub": true, "git clone ../origin.git a": true, "git push git@git.example:a fix": false} {
		if l, err := c.read(line); err != nil || l.Local() != want {
			t.Errorf("%q is local: %t (%v)", line, !want, err)
		}
	}
	c.run("ln -s ~/.ssh/id .git/objects/info/alternates")
	if _, err := c.read("git push"); err == nil || !strings.Contains(err.Error(), "alternates is a link") {
		t.Errorf("a link to a key gives %v", err)
	}
}

func TestAPullThatWouldSkipAFilterIsRefusedAndIgnoredSettingsAreNamed(t *testing.T) {
	c := newCheckout(t)
	c.run(`git push -q origin fix; echo '* filter=crypt' > .git/info/attributes; git config filter.crypt.smudge 'touch ~/ran'
		git config url.https://token@git.example/.insteadOf git@git.example:; git config core.editor vi`)
	l, _ := c.read("git pull origin fix")
	if _, err := l.Clean(t.TempDir()); err == nil || !strings.Contains(err.Error(), "run git fetch") {
		t.Errorf("the pull gives %v", err)
	}
	if got := strings.Join(l.IgnoredSettings(), " "); got != "url.insteadof" {
		t.Errorf("ignored: %q", got)
	}
	c.runClean("git fetch")
	c.run("! test -e ~/ran")
}

func TestAShallowRepositoryCanBeCompleted(t *testing.T) {
	c := newCheckout(t)
	c.run("git commit -q --allow-empty -m second; git commit -q --allow-empty -m third; git clone -q --depth 1 file://$PWD ../shallow")
	c.dir = filepath.Join(c.dir, "../shallow")
	for _, step := range [][2]string{{"--deepen 1", "2"}, {"--unshallow", "3"}} {
		c.runClean("git fetch -q " + step[0])
		if got := c.run("git rev-list --count HEAD"); got != step[1] {
			t.Errorf("%s commits after %s", got, step[0])
		}
	}
}
