//go:build unix

package builtin

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// conversation starts in a repository with one commit, and follows the tools' moves.
type conversation struct {
	*testing.T
	home, repo, dir string
}

func inRepository(t *testing.T) *conversation {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath("/usr/bin/git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this needs git")
	}
	c := &conversation{T: t, home: home, repo: filepath.Join(home, "my repo"), dir: home}
	c.sh("git init -q -b main --template= 'my repo' && cd 'my repo' && git config user.name A && git config user.email a@example.com && git commit -q --allow-empty -m first")
	c.dir = c.repo
	return c
}

func (c *conversation) environ() []string {
	return []string{"HOME=" + c.home, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
}

func (c *conversation) sh(line string) string {
	c.Helper()
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Dir, cmd.Env = c.dir, c.environ()
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

// call runs a tool. It must fail with refusal, or succeed if that is empty.
func (c *conversation) call(name, args, refusal string) tool.Action {
	c.Helper()
	env := tool.Env{Dir: c.dir, Environ: c.environ(), Resolve: permission.Policy{Home: c.home}.Resolver(c.dir), Switch: func(s tool.Switch) { c.dir = s.Dir }}
	tools := worktreeTools()
	action, err := map[string]tool.Tool{"enter": tools[0], "exit": tools[1]}[name].Prepare(c.Context(), env, json.RawMessage(args))
	var output string
	if err == nil {
		output, err = action.Run(c.Context())
	}
	if (err == nil) != (refusal == "") || err != nil && !strings.Contains(output+err.Error(), refusal) {
		c.Fatalf("%s %s gave %q, %v; want the refusal %q", name, args, output, err, refusal)
	}
	return action
}

func (c *conversation) isIn(relative string) {
	c.Helper()
	if want := filepath.Join(c.repo, relative); c.dir != want {
		c.Fatalf("the folder is %s, want %s", c.dir, want)
	}
}

func TestAWorktreeMovesTheFolderAndStaysOutOfStatus(t *testing.T) {
	c := inRepository(t)
	c.dir = c.home
	c.call("enter", `{"branch": "a"}`, "name the repository in cwd")
	c.call("enter", `{"branch": "fix/$(id);it's", "cwd": "my repo"}`, "")
	c.isIn(".openharness/worktrees/fix-id-it-s")
	if branch := c.sh("git branch --show-current"); branch != "fix/$(id);it's" {
		t.Errorf("the branch is %q", branch)
	}
	if second := c.call("enter", `{"branch": "b"}`, ""); strings.Contains(second.Command, "exclude") {
		t.Errorf("the folder was excluded twice: %s", second.Command)
	}
	c.isIn(".openharness/worktrees/b")
	c.call("exit", `{"keep": true}`, "")
	c.isIn(".")
	c.call("enter", `{"branch": "b"}`, "")
	c.isIn(".openharness/worktrees/b")
	c.call("exit", `{}`, "")
	c.call("enter", `{"branch": "b", "create_branch": false, "path": "side [1]"}`, "")
	c.isIn("side [1]")
	if status := c.sh("git -C .. status --porcelain"); status != "" {
		t.Errorf("the status is %q", status)
	}
}

func TestLeavingAWorktreeLosesNoWorkUnasked(t *testing.T) {
	c := inRepository(t)
	c.call("enter", `{"branch": "a"}`, "")
	c.sh("git config status.showUntrackedFiles no && echo draft > notes")
	c.call("exit", `{}`, "untracked files")
	c.call("exit", `{"path": "gone"}`, "not a linked worktree")
	c.sh("test -s notes && git checkout -q --detach")
	c.call("exit", `{}`, "on no branch")
	if forced := c.call("exit", `{"discard_changes": true}`, ""); !strings.Contains(forced.Proposal, forced.Command) {
		t.Errorf("discarding asks with %q", forced.Proposal)
	}
	c.isIn(".")
	c.sh("test ! -e .openharness/worktrees/a")
}

func TestLeavingAWorktreeNamesTheIgnoredFilesThatGoWithIt(t *testing.T) {
	c := inRepository(t)
	c.sh("mkdir src && touch src/a.go && echo '*.db' > .gitignore && git add . && git commit -qm second")
	c.sh("mkdir -p ~/.config/git && echo cache > ~/.config/git/ignore")
	for _, args := range []string{`{}`, `{"discard_changes": true}`} {
		c.call("enter", `{"branch": "a"}`, "")
		c.sh("mkdir cache empty && touch results.db src/more.db cache/a cache/b")
		if asked := c.call("exit", args, "").Proposal; !strings.HasSuffix(asked, ":\ncache/\nresults.db\nsrc/more.db") {
			t.Errorf("%s asks with %q", args, asked)
		}
		c.sh("git branch -D a")
	}
	c.call("enter", `{"branch": "a"}`, "")
	if asked := c.call("exit", `{}`, "").Proposal; asked != "" {
		t.Errorf("with nothing to lose it asks %q", asked)
	}
	c.call("enter", `{"branch": "b"}`, "")
	c.sh("touch results.db && git update-index --index-version 4")
	c.call("exit", `{}`, "cannot be listed")
	c.sh("test -e results.db")
}

func TestABadWorktreeLeavesTheFolderAsItIs(t *testing.T) {
	c := inRepository(t)
	c.call("enter", `{"branch": "--force"}`, "cannot start with")
	c.call("enter", `{"branch": "a\nb"}`, "control character")
	c.call("enter", `{"branch": "main"}`, "already exists")
	c.call("enter", `{"branch": "a", "path": "~/.ssh/a"}`, "closed")
	c.call("enter", `{"branch": "a", "create_branch": false, "base_ref": "main"}`, "only for a new branch")
	c.call("exit", `{"keep": true, "discard_changes": true}`, "only one")
	c.call("exit", `{}`, "not a linked worktree")
	c.isIn(".")
}
