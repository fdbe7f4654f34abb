//go:build unix

package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAChangeIsSeenThoughSizeAndTimeAreAsBefore(t *testing.T) {
	f := newFixture(t)
	f.sh("printf one >a; touch -t 202001010000 a")
	step := f.begin("turn", f.dir)
	old, err := load[index](f.store.indexPath(f.dir))
	f.must(err)
	aged := old.Nodes[f.path("a")]
	aged.Fresh = false
	old.Nodes[f.path("a")] = aged
	f.must(save(f.store, f.store.indexPath(f.dir), old))
	for now := aged.Stamp; now.Changed == aged.Stamp.Changed; {
		f.sh("printf two >a; touch -t 202001010000 a")
		info, err := os.Stat(f.path("a"))
		f.must(err)
		now = stampOf(info)
	}
	f.end(step)
	f.undo("turn")
	f.prints("cat a", "one")
}

func TestAnEditBetweenTwoStepsIsSpared(t *testing.T) {
	f := newFixture(t)
	f.sh("printf 0 >a")
	f.command("turn", "printf 1 >>a")
	f.sh("printf mine >>a; printf mine >b")
	f.command("turn", "printf 2 >>a")
	f.undo("turn")
	f.prints("cat a b", "01minemine")
}

func TestAnEditTakesItsNewFoldersWithIt(t *testing.T) {
	f := newFixture(t)
	step := f.begin("turn", f.path("x/y/z"))
	f.sh("mkdir -p x/y; touch x/y/z other")
	f.end(step)
	f.undo("turn")
	f.prints("ls", "other\n")
}

func TestABackgroundCommandIsNotCreditedWithAnotherTurnsWork(t *testing.T) {
	f := newFixture(t)
	f.sh("printf 0 >edited")
	background := f.begin("first", f.dir)
	f.sh("touch early")
	f.command("second", "touch theirs")
	edit := f.begin("second", f.path("edited"))
	f.sh("printf 1 >edited")
	f.end(edit)
	f.sh("touch late")
	if plan := f.undo("first"); !plan.Running || !plan.Empty() {
		t.Errorf("while it runs: %+v", plan)
	}
	f.end(background)
	f.undo("first")
	f.prints("ls; cat edited", "edited\ntheirs\n1")
	f.undo("second")
	f.prints("ls; cat edited", "edited\n0")
}

func TestAStepWhoseProcessDiedIsUndoneUpToItsDeath(t *testing.T) {
	for _, c := range []struct {
		ago  time.Duration
		want string
	}{{0, "0"}, {time.Minute, "1"}} {
		f := newFixture(t)
		f.sh("printf 0 >a; touch gone")
		step := f.begin("turn", f.dir)
		f.sh("printf 1 >a; rm gone")
		step.beats()
		f.must(step.alive.Close())
		f.must(os.Chtimes(f.store.path(stepsDir, step.ID), time.Time{}, time.Now().Add(-c.ago)))
		f.command("later", "touch later")
		f.undo("turn")
		f.prints("cat a gone later", c.want)
	}
}

func TestNothingIsRestoredThroughALinkOrIntoAClosedPath(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir d private; printf kept | tee d/a shut file; printf secret >private/key; printf theirs >../outside/file")
	closed := []string{f.path("private")}
	f.store.Closed = func(path string) bool { return slices.Contains(closed, path) }
	f.command("turn", "rm d/a shut private/key; ln -sf ../outside/file file")
	f.sh("rmdir d; ln -s ../outside d")
	closed = append(closed, f.path("shut"))
	outside := f.tree(f.outside)
	plan := f.undo("turn")
	f.names("changed since", plan.ChangedSince, "d/a")
	f.sameTree("outside", f.tree(f.outside), outside)
	f.prints("ls . private; cat file; ! grep -rl secret ../store", ".:\nd\nfile\nprivate\n\nprivate:\nkept")
}

func TestFoldersThatCanBeRebuiltAndHugeFilesAreLeftAndNamed(t *testing.T) {
	f := newFixture(t)
	f.store.MaxBytes = 1600
	f.sh("mkdir -p node_modules/x env src; touch node_modules/x/a env/pyvenv.cfg src/a; printf %0200d 1 >huge")
	oversize, err := f.store.Measure(t.Context(), f.dir)
	f.must(err)
	f.names("oversize", oversize, "huge")
	f.command("turn", "rm -r node_modules env src/a; touch src/CACHEDIR.TAG; mv huge moved")
	f.names("not kept", f.undo("turn").NotKept, "env", "huge", "moved", "node_modules")
	f.prints("ls . src", ".:\nmoved\nsrc\n\nsrc:\na\n")
}

func TestAFolderTooLargeIsNamedAndItsHooksAreStillWatched(t *testing.T) {
	f := newFixture(t)
	f.store.MaxBytes = 1600
	f.sh("mkdir -p .git/hooks; touch .git/config; for i in 1 2 3 4 5; do printf %0100d $i >$i; done")
	step := f.store.Begin(t.Context(), "turn", []string{f.dir})
	f.sh("touch .git/hooks/pre-push")
	if programs := f.end(step); !errors.Is(step.Missed[f.dir], ErrTooLarge) || len(programs) != 1 {
		t.Errorf("missed %v, and found %v", step.Missed, programs)
	}
	f.names("missed", f.undo("turn").Missed, ".")
}

func TestAFolderThatOutgrowsTheLimitIsReportedOnce(t *testing.T) {
	f := newFixture(t)
	f.store.MaxBytes = 1600
	f.command("turn", "for i in 1 2 3 4 5; do printf %0100d $i >$i; done")
	for _, outgrown := range []bool{true, false} {
		step := f.store.Begin(t.Context(), "turn", []string{f.dir})
		if f.end(step); errors.Is(step.Missed[f.dir], ErrOutgrown) != outgrown || !errors.Is(step.Missed[f.dir], ErrTooLarge) {
			t.Errorf("missed %v", step.Missed)
		}
	}
}

func TestAFullOrOldStoreDropsItsOldestAndSaysSo(t *testing.T) {
	f := newFixture(t)
	f.store.MaxBytes, f.store.MaxAge = 1600, time.Hour
	age := func(turn string, by time.Duration) {
		f.must(os.Chtimes(f.store.path(turnsDir, fileName(turn)), time.Time{}, time.Now().Add(-by)))
	}
	for i := range 20 {
		f.command(fmt.Sprint(i), fmt.Sprintf("printf %%0100d %d >a", i))
		age(fmt.Sprint(i), time.Duration(20-i)*time.Second)
	}
	if size := len(f.sh("cat ../store/objects/*/*")); size > 1600 {
		t.Errorf("the store holds %d bytes", size)
	}
	if !f.undo("1").Dropped || f.undo("19").Empty() {
		t.Error("the oldest turn should have gone, and the latest stayed")
	}
	age("18", 2*time.Hour)
	f.must(os.Remove(f.store.path("usage")))
	f.must(f.store.Expire(t.Context()))
	if !f.undo("18").Dropped {
		t.Error("an old turn was kept")
	}
	f.must(f.store.Clear(t.Context()))
	f.prints("find ../store/objects -type f", "")
}

func TestADamagedCopyIsNotRestored(t *testing.T) {
	f := newFixture(t)
	f.sh("printf one >a")
	f.command("turn", "printf other >a")
	f.sh("printf two >$(grep -rlx one ../store/objects)")
	plan, err := f.store.Plan(t.Context(), []string{"turn"})
	f.must(err)
	if failed, _ := plan.Apply(t.Context()); failed[f.path("a")] == nil {
		t.Error("it did not fail")
	}
	f.prints("ls -A; cat a", "a\nother")
}

const newRepository = "git init -q -b main; echo ignored >.gitignore; echo 1 >a; echo x >ignored; git add -A; git commit -qm first"

func TestARepositoryStaysSound(t *testing.T) {
	const commit = "echo 2 >a; rm ignored; git commit -qam second"
	for name, c := range map[string]struct{ turn, later, want string }{
		"a commit":              {commit, "", "first\n"},
		"then a look":           {commit, "touch -t 202001010000 a; git status", "first\n"},
		"packed":                {commit + "; git gc -q --prune=now", "", "first\n"},
		"deleted":               {"rm -rf .git ignored", "", "first\n"},
		"then the user commits": {commit, "touch b; git add b; git commit -qm third", "third\nsecond\nfirst\n M a\n"},
		"then a branch":         {commit, "until [ .git/refs/heads/mine -nt ../ended ]; do git branch -f mine; touch .git/refs/heads/mine; done", "second\nfirst\n M a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.needsGit()
			f.sh(newRepository)
			f.command("turn", c.turn)
			f.must(os.WriteFile(f.path("../ended"), nil, 0o600))
			f.must(os.Chtimes(f.path("../ended"), time.Time{}, time.Now()))
			f.sh(c.later)
			if plan := f.undo("turn"); len(plan.Repositories) > 0 != strings.Contains(c.want, "second") {
				t.Errorf("left alone: %v", plan.Repositories)
			}
			f.prints("git fsck --no-dangling --no-progress; git log --format=%s; git status --short; cat a ignored", c.want+"1\nx\n")
		})
	}
}

func TestNestedRepositoriesComeAndGoWhole(t *testing.T) {
	f := newFixture(t)
	f.needsGit()
	f.sh("mkdir old; cd old; " + newRepository)
	before := f.tree(f.dir)
	f.command("turn", "git clone -q --no-hardlinks old new; rm -rf old")
	f.undo("turn")
	f.sameTree("after undo", f.tree(f.dir), before)
}

func TestChangesThatMakeGitRunProgramsAreNamed(t *testing.T) {
	f := newFixture(t)
	f.needsGit()
	for _, c := range []struct{ line, want string }{
		{newRepository, ""},
		{"git remote add origin https://example.com/r; git config branch.main.remote origin; git worktree add -q ../outside/tree", ""},
		{"echo x >.git/hooks/pre-push", "pre-push"},
		{"git config core.fsmonitor x; git config filter.a.b.clean x", "config core.fsmonitor,config filter.a.b.clean"},
		{`printf '[user]\n[Core] HooksPath = .husky/_\n' >>.git/config`, "config core.hookspath"},
		{"mkdir .husky; touch .husky/pre-commit other", "pre-commit"},
		{"git init -q sub", "sub"},
		{"echo .. >.git/commondir", "commondir"},
		{"rm -r sub/.git; echo 'gitdir: ../x' >sub/.git", ".git"},
	} {
		var got []string
		for _, p := range f.command("turn", c.line) {
			got = append(got, strings.TrimSpace(filepath.Base(p.Path)+" "+p.Key))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %q", c.line, got, c.want)
		}
	}
}
