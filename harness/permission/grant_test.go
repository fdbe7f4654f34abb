package permission

import (
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func labels(needs []Grant) string {
	var texts []string
	for _, need := range needs {
		texts = append(texts, need.Label())
	}
	return strings.Join(texts, " + ")
}

func TestACommandNeedsItsScope(t *testing.T) {
	p := Policy{Home: tree(t)}
	for line, want := range map[string]string{
		"touch done.txt":                        "touch",
		`git commit -m "a; b $ *" -m '$(x)'`:    "git commit",
		"go test ./... 2>&1 | tail -5":          "go test + tail",
		"touch a; touch ~/b\nls >/dev/null":     "touch + ls",
		"npm run build -- --watch || npm test":  "npm run build + npm test",
		"python3 tally.py may.csv":              "python3 tally.py",
		"python3 tally.py june.csv":             "python3 tally.py",
		"python3.12 other.py":                   "python3.12 other.py",
		"python3 -m pytest -q":                  "python3 -m pytest",
		"python3 -m pip install a":              "python3 -m pip install",
		"sh jobs/daily/run.sh":                  "sh jobs/daily/run.sh",
		"./run.sh a":                            "./run.sh",
		"/usr/bin/git push":                     "/usr/bin/git push",
		`"git commit"`:                          "'git commit'",
		"git stash pop":                         "git stash pop",
		"rm -f a.tmp":                           "rm",
		"git push -u origin fix":                "git push",
		"git show HEAD~1":                       "git show",
		"gh pr view 7":                          "gh pr view",
		"aws ec2 describe-instances --region a": "aws ec2 describe-instances",
		"make test deploy":                      "make test deploy",
		"sed -i 1,20d a.go":                     "sed",
		"find . -newer a.go":                    "find",
	} {
		v := checkLine(p, line)
		if got := labels(v.Needs); got != want || v.Needs[0].Dir != p.Home+"/work" || v.Needs[0].Tool != "bash" {
			t.Errorf("%q needs %+v, want %s", line, v.Needs, want)
		}
	}
}

func TestSomeLinesCannotBeGranted(t *testing.T) {
	p := Policy{Home: tree(t, "deep/er/", "work/down -> ../deep/er")}
	for _, line := range []string{
		"touch $(id)", "touch `id`", "touch $A", `touch "$A"`, "touch $((1))", "touch *", "touch {a,b}", "touch ~ann/a", `touch $'a'`, "cat <(ls)",
		"ls > a", "ls >> a", "ls >& a", "cat < a", "cat <<E\na\nE", "cat <<< a", "ls &>/dev/null rm", "ls {fd}>/dev/null", ">/dev/null",
		"A=1 ls", "A=1; ls", "export A=1", "ls &", "(ls)", "{ ls; }", "if ls; then ls; fi", "f() { ls; }", "! ls", "time ls", "[[ a ]]", "ls # a", " ",
		"sh -c ls", "ls | sh", "ls | bash /dev/stdin", "env ls", "/usr/bin/ENV ls", "sudo ls", "xargs ls", "eval ls", "timeout 1 ls", ". ./a", "npx a",
		"find . -exec ls {} +", "find . -delete", "python -c 1", "python3 -", "python3", "python3 -m timeit a", "node -e 1", "awk 1", "uv run ls",
		"git -C a status", "git -c a=b commit", "npm run --silent a", "git rebase -ix ls", "git fetch --upload-p=ls", "git bisect run ls",
		"go test -exec=ls", "go test --toolexec ls", "make CC=ls", "make -f a", "sed '1e ls' a", "sed s/a/b/e a", "sed -n p a -e '1e ls'", "printf -v PATH a",
		"rm -rf thesis", "rm a -R", "rm --rec a", "/bin/rm -fr a", "git push --force", "git push -uf origin a", "git push origin +a", "git push origin :a",
		"git push --force-with-lease=a origin a", "git push --mirror", "git reset --hard", "git clean -fd", "git stash drop", "git branch -D a",
		"git checkout .", "git checkout -- a", "chmod -R 777 a", "rsync -a --delete a b", "dd if=a of=b", "gh repo delete a",
		"cd a", "cd a; ls", "cd a && ls; ls", "cd a && ls || ls", "cd a | ls", "ls && cd a && ls", "cd a && cd b && ls", "cd - && ls", "cd && ls",
		"cd $A && ls", "pushd a && ls", "cd down/.. && ls",
	} {
		if v := checkLine(p, line); v.Effect != Ask || v.Needs != nil {
			t.Errorf("%q: %+v", line, v)
		}
	}
}

func TestALeadingCdMovesTheGrant(t *testing.T) {
	p := Policy{Home: tree(t, "repo/", "work/link -> ../repo")}
	want := []Grant{{"bash", p.Home + "/repo", "go test"}, {"bash", p.Home + "/repo", "tail"}}
	for _, cd := range []string{"../repo", "~/repo", "link", `"` + p.Home + `/repo/"`} {
		if got := checkLine(p, "cd "+cd+" && go test && go test | tail").Needs; !slices.Equal(got, want) {
			t.Errorf("after cd %s: %+v", cd, got)
		}
	}
}

func TestAnEditNeedsItsFolderRepositoryOrFile(t *testing.T) {
	home := tree(t, ".git/", "src/myrepo/.git/", "src/tree/.git")
	for file, want := range map[string]struct{ dir, label string }{
		"/work/a/b.txt":                     {"/work", "edits in work"},
		"/work2/b.txt":                      {"/work2", "edits to b.txt"},
		"/src/myrepo/new/a.go":              {"/src/myrepo", "edits in myrepo"},
		"/src/tree/a.go":                    {"/src/tree", "edits in tree"},
		"/.ohmo/soul.md":                    {"/.ohmo", "edits to soul.md"},
		"/.bashrc":                          {"", "edits to .bashrc"},
		"/src/myrepo/.git/hooks/pre-commit": {"/src/myrepo", "edits to .git/hooks/pre-commit"},
		"/src/tree/.git":                    {"/src/tree", "edits to .git"},
		"/work/.git/config":                 {"/work", "edits to .git/config"},
	} {
		needs := Policy{Home: home}.Check("write_file", home+"/work", tool.Action{Path: home + file}).Needs
		if labels(needs) != want.label || needs[0].Dir != home+want.dir || needs[0].Tool != "edit" {
			t.Errorf("%s needs %+v, want %+v", file, needs, want)
		}
	}
}

func TestAnotherToolNeedsItsName(t *testing.T) {
	home := tree(t)
	needs := Policy{}.Check("cron_create", home, tool.Action{}).Needs
	if !slices.Equal(needs, []Grant{{Tool: "cron_create", Dir: home}}) || labels(needs) != "cron_create" {
		t.Errorf("needs = %+v", needs)
	}
	if needs := (Policy{}).Check("edit", home, tool.Action{}).Needs; needs != nil {
		t.Errorf("a tool named edit shares the grant for files: %+v", needs)
	}
}
