package permission

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func wantReads(t *testing.T, p Policy, unasked, others []string) {
	t.Helper()
	for _, line := range slices.Concat(unasked, others) {
		want := slices.Contains(unasked, line)
		if v := checkLine(p, line); v.ReadOnly != want || (v.Effect == Allow) != want {
			t.Errorf("%q: read-only should be %t: %+v", line, want, v)
		}
	}
}

func TestPlainReadsRunUnasked(t *testing.T) {
	p := Policy{Home: tree(t, ".ssh/id", "work/src/a.go", "work/app/.env", "work/up -> ..", "work/zero -> /dev/zero"), Rules: deny("*.env")}
	for _, p.Mode = range []Mode{Default, Plan} {
		wantReads(t, p,
			[]string{
				"ls", "ls -la ~ /usr", "pwd; cat src/a.go | head -5 | wc -l", "cd src && grep -rn 'a;b' 2>/dev/null", "rg -g '*.go' a src", "tail -n 3 missing",
				"find src -type f -name '*.go'", "sed -n 1,20p src/a.go", "cut -d: -f1 src/a.go | sort -rn | uniq -c", "du -sh src",
				"echo a | wc -c", "date", "date -u +%F",
			},
			[]string{
				"echo $A", "echo a > b", "date 01011200", "date -s now", "date --set=now", "date -f a", "sleep 1", "./ls", "ls *", "ls $A", "ls > a", "ls; touch a", "ls $(id)", "A=1 ls", "ls --unknown", "cd src; ls", "cd ~/.ssh && ls",
				"sort -o b a", "sort -ro b a", "sort --output=b a", "uniq a b", "tail -f a", "sed -n '1w b' a", "sed -n 1p -i a", "sed -i 1d a",
				"find src -delete", "find src -fprint b", "find -L src", "rg --pre sh a src", "rg -z a src", "grep -f a b", "grep -R a src", "grep -d recurse a .",
				"cat app/.env", "cat zero", "cat /dev/stdin", "cat /proc/self/maps", "cd /proc/self && cat maps",
				"grep -r a", "grep -r -e a app", "grep a -r app src", "grep -r a up/", "rg a", "ls -R ~", "find", "du ..",
			})
	}
	p.Mode, p.DeniedCommands = Default, []string{"cat *"}
	wantReads(t, p, []string{"ls"}, []string{"cat a"})
	if v := p.Check("task_create", p.Home, tool.Action{Command: "ls"}); v.Effect != Ask {
		t.Errorf("another tool's command: %+v", v)
	}
	p.Supervised = true
	wantReads(t, p, nil, []string{"ls"})
}

func TestAddressesAndRelativeScriptsAreNotOutsideTheRoots(t *testing.T) {
	home := tree(t, "work/jobs/daily/run.sh")
	wantLines(t, Policy{Home: home, Roots: []string{home + "/work"}}, "", []string{"echo forecast.test/Oslo?u=c", "sh jobs/daily/run.sh"}, nil)
}

func need(t testing.TB, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(program + " is not installed")
	}
	return path
}

func repository(t *testing.T, then string) Policy {
	need(t, "git")
	p := Policy{Home: tree(t, "work/src/a.go")}
	cmd := exec.Command("sh", "-ec", "git init -q; git config user.name A; git config user.email a@a.test; git add .; git commit -qm a; "+then)
	cmd.Dir, cmd.Env = p.Home+"/work", []string{"HOME=" + p.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", then, err, output)
	}
	return p
}

func TestGitReadsUnaskedOnlyWhatIsOpen(t *testing.T) {
	p := repository(t, "git remote add origin https://a.test/a; git worktree add -q ../tree; touch new; git add -N new")
	wantReads(t, p,
		[]string{"git status -sb", "cd src && git diff --stat", "git log --oneline -5 main..HEAD -- src", "git show HEAD~1", "git branch -a", "cd ../tree && git status"},
		[]string{
			"git commit", "git branch new", "git branch -D a", "git remote remove origin", "git -c a=b status", "git -C .. status", "git diff --output=a",
			"git diff --ext-diff", "git diff ~ src", "git diff .. src", "git show HEAD:a", "git log --format=%G?", "git log --format=%+GS", "cd .. && git status",
		})
	p.Rules = deny("*.env")
	wantReads(t, p, []string{"git diff", "git log"}, []string{"git log -p", "git log --unified=1", "git show", "git diff HEAD~1", "git diff --cached"})
	p.Rules = deny("*.go")
	wantReads(t, p, []string{"git status"}, []string{"git diff"})
}

func TestGitAsksWhereTheRepositoryCouldRunAProgram(t *testing.T) {
	for _, then := range []string{
		"git config core.fsmonitor ./run", "git config diff.external ./run", "git config filter.a.clean ./run", "git config include.path ../more",
		"git config remote.a.promisor true", "echo '[core] fsmonitor = ./run' >> .git/config", "mkdir -p .git/hooks; touch .git/hooks/post-index-change",
		"git clone -q . inner; git add inner", "git update-index --split-index", "mv .git/* src", "cp -r .git/* src",
	} {
		wantReads(t, repository(t, then), nil, []string{"cd src && git status"})
	}
}

// ranAnother has a real shell run any line that a grant for "good", the rule
// Bash(good:*) or the read-only rule covers. Every other command leaves a mark.
func ranAnother(t testing.TB) func(line string) (covered, marked bool) {
	bash := need(t, "bash")
	p := Policy{Home: tree(t), Rules: Rules{AllowedTools: []string{"Bash(good:*)"}}}
	work := p.Home + "/work"
	const prelude = "command_not_found_handle() { case $1 in good|pwd|whoami|uname|which|df|ls|du|stat|cat|head|tail|wc|cut|sort|uniq|grep|rg|sed|find|git) ;; " +
		"*) : > \"$HOME/mark\";; esac; }\n"
	return func(line string) (covered, marked bool) {
		granted := slices.Equal(p.needs("bash", work, tool.Action{Command: line, Dir: work}), []Grant{{"bash", work, "good"}})
		if !granted && line != "evil" && (line == "" || checkLine(p, line).Effect != Allow) {
			return false, false
		}
		cmd := exec.Command(bash, "--norc", "-c", prelude+line)
		cmd.Dir, cmd.Env = work, []string{"PATH=" + work, "HOME=" + work}
		_ = cmd.Run() // Only the files that it leaves matter.
		left, _ := os.ReadDir(work)
		for _, file := range left {
			_ = os.Remove(filepath.Join(work, file.Name()))
		}
		return true, len(left) > 0
	}
}

// linePieces can make no path outside the test's folders, but for /dev/null.
var linePieces = []string{
	" ", " ", " ", "good", " good", "ls", " ls", "evil", " evil", "a", ";", "&&", "||", "|", "|&", "&", "\n", "\r", "\t", "\\", "\\\n", "'", "'", `"`, `"`, "`",
	"$", "$(", "(", ")", "{", "}", "#", "<", ">", "2>&1", ">/dev/null ", "&>", "<<", "=", "!", "$'", "~", "\u00a0", "eval ", "cd a &&",
}

func TestNoGrantOrRuleCoversALineWithAnotherCommandInIt(t *testing.T) {
	run, random, covered := ranAnother(t), rand.New(rand.NewPCG(1, 2)), 0
	for i := range 10000 {
		line := []string{"good ", "ls "}[i%2]
		for range 2 + random.IntN(7) {
			line += linePieces[random.IntN(len(linePieces))]
		}
		if !strings.Contains(line, "evil") {
			continue
		}
		if ran, marked := run(line); marked {
			t.Fatalf("%q is covered, and ran another command or wrote a file", line)
		} else if ran {
			covered++
		}
	}
	if _, marked := run("evil"); covered < 100 || !marked {
		t.Errorf("the test proves nothing: %d lines were covered, or the mark does not work", covered)
	}
}

func FuzzNoGrantOrRuleCoversALineWithAnotherCommandInIt(f *testing.F) {
	for _, seed := range []string{"good 'a;evil' && good", "ls a\\;evil | wc", "ls \"\\$(evil)\" 2>&1", "cd a && good \\\nevil", "ls a#evil"} {
		f.Add(seed)
	}
	run := ranAnother(f)
	f.Fuzz(func(t *testing.T, line string) {
		// Were the matcher wrong, a line with a path could do harm.
		if line == "evil" || strings.Contains(strings.ReplaceAll(line, ">/dev/null", ""), "/") {
			return
		}
		if _, marked := run(line); marked {
			t.Fatalf("%q is covered, and ran another command or wrote a file", line)
		}
	})
}
