package builtin_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func ignoring(t *testing.T) place {
	files := map[string]string{
		".gitignore": "# note\r\n*.log\r\n!keep.log\n/top\nbuild/\nout/*\n!out/kept\ndocs/**/draft\ncache/**\n!cache/kept\n" +
			"{a,b}\n\\#hash\nspace  \nv[[:digit:]]\n[\n!build/never\n",
		"src/.gitignore": "!mine.log\n/local\n", ".git/info/exclude": "private\n", "venv/.gitignore": "*\n",
	}
	for _, name := range strings.Fields(`a a.log keep.log top src/top src/local src/deep/local src/mine.log src/other.log build/never build/x.log
		src/build out/made out/kept docs/draft docs/x/y/draft docs/final cache/x cache/kept {a,b} #hash space v1 vx private venv/lib`) {
		files[name] = "needle"
	}
	return newPlace(t, files)
}

func TestSearchesLeaveOutWhatGitDoes(t *testing.T) {
	git, p := need(t, "git"), ignoring(t)
	run := func(dir string, words ...string) []string {
		cmd := exec.Command(git, words...)
		cmd.Dir, cmd.Env = p.path(dir), append([]string{"GIT_CONFIG_NOSYSTEM=1"}, p.env.Environ...)
		out, err := cmd.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	run(".", "init")
	for _, root := range []string{".", "src"} {
		out, err := p.run(t.Context(), "glob", args{"pattern": "**/*", "root": root})
		must(t, err)
		got := slices.DeleteFunc(strings.Fields(out), func(path string) bool { return strings.HasSuffix(path, "/") })
		if want := run(root, "ls-files", "--others", "--exclude-standard", "--full-name"); !slices.Equal(got, want) {
			t.Errorf("in %s: %q; git has %q", root, got, want)
		}
	}
}

func TestWhatIsNamedIsSearchedThoughIgnored(t *testing.T) {
	p := ignoring(t)
	p.want("glob", args{"pattern": "build/*"}, "build/never\nbuild/x.log")
	p.want("glob", args{"pattern": "a.log"}, "a.log")
	p.want("grep", args{"pattern": "needle", "root": "out"}, "out/kept:1:needle\nout/made:1:needle")
	p.want("grep", args{"pattern": "needle", "root": "venv"}, "venv/lib:1:needle")
	p.want("grep", args{"pattern": "needle", "root": "a.log"}, "a.log:1:needle")
	p.want("grep", args{"pattern": "needle", "file_glob": "never"}, "(no matches; to search what .gitignore leaves out, give its path as root)")
}

func TestIgnoreRulesStopAtARepository(t *testing.T) {
	p := newPlace(t, map[string]string{"../.gitignore": "*.md", ".gitignore": "*.go", "a.md": "", "a.go": "", "inner/.git/HEAD": "", "inner/b.go": ""})
	p.want("glob", args{"pattern": "**/*.{go,md}"}, "a.md\ninner/b.go")
}
