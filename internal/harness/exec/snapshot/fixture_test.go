//go:build unix

package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

type fixture struct {
	testing.TB
	store Store
	// dir is the folder that commands change. outside is beside it.
	dir, outside string
}

func newFixture(t testing.TB) *fixture {
	top, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{t, Store{Dir: filepath.Join(top, "store"), MaxBytes: DefaultMaxBytes}, filepath.Join(top, "work"), filepath.Join(top, "outside")}
	f.must(err)
	f.must(os.Mkdir(f.dir, 0o755))
	f.must(os.Mkdir(f.outside, 0o755))
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", top).Run() })
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

// sh runs a line as the user would, outside any step.
func (f *fixture) sh(line string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = f.dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.outside, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (f *fixture) begin(turn string, roots ...string) *Step {
	f.Helper()
	step := f.store.Begin(f.Context(), turn, roots)
	if len(step.Missed) > 0 {
		f.Fatal(step.Missed)
	}
	return step
}

func (f *fixture) end(step *Step) []Program {
	f.Helper()
	programs, err := step.End(f.Context())
	f.must(err)
	return programs
}

// command runs a line as a step of turn.
func (f *fixture) command(turn, line string) []Program {
	f.Helper()
	step := f.begin(turn, f.dir)
	f.sh(line)
	return f.end(step)
}

func (f *fixture) undo(turns ...string) *Plan {
	f.Helper()
	plan, err := f.store.Plan(f.Context(), turns)
	f.must(err)
	failed, err := plan.Apply(f.Context())
	if f.must(err); len(failed) > 0 {
		f.Fatal(failed)
	}
	return plan
}

// tree describes each path under dir by its type, mode and content.
func (f *fixture) tree(dir string) map[string]string {
	f.Helper()
	tree := map[string]string{}
	f.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		f.must(err)
		info, err := entry.Info()
		f.must(err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			f.must(err)
			content = string(data)
		}
		tree[path] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return tree
}

func (f *fixture) sameTree(what string, got, want map[string]string) {
	f.Helper()
	for _, path := range sorted(slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))) {
		if got[path] != want[path] {
			f.Errorf("%s: %q is %.80s, not %.80s", what, path, got[path], want[path])
		}
	}
}

func (f *fixture) names(what string, got []string, want ...string) {
	f.Helper()
	for i := range want {
		want[i] = f.path(want[i])
	}
	if !slices.Equal(got, want) {
		f.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (f *fixture) prints(line, want string) {
	f.Helper()
	if got := f.sh(line); got != want {
		f.Errorf("%s printed %q, not %q", line, got, want)
	}
}

func (f *fixture) needsGit() {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		f.Skip("git is not installed")
	}
}
