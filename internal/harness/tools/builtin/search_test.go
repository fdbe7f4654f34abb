package builtin_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

func project(t *testing.T) place {
	p := newPlace(t, map[string]string{
		"a.go": "one\nNeedle\n", "b.md": "needle\r\n", "src/c.go": "needle\n", "src/deep/d.go": "", "~/e.md": "needle\n",
		"image.bin": "needle\x00", ".git/config": "needle", "closed.txt": "needle", ".ssh/id": "needle", "../.netrc": "needle",
	})
	must(t, os.Symlink("../.netrc", p.path("innocent.md")))
	must(t, os.Symlink(".", p.path("src/loop")))
	return p
}

func TestGlob(t *testing.T) {
	p := project(t)
	p.want("glob", args{"pattern": "*"}, "a.go\nb.md\nimage.bin\nsrc/\n./~/")
	p.want("glob", args{"path": "*.go"}, "a.go")
	p.want("glob", args{"pattern": "**/*.go"}, "a.go\nsrc/c.go\nsrc/deep/d.go")
	p.want("glob", args{"pattern": "{a,src/c}.go"}, "a.go\nsrc/c.go")
	p.want("glob", args{"pattern": "deep/*", "root": "src"}, "src/deep/d.go")
	p.want("glob", args{"pattern": "~/work/*/*.go", "root": "src"}, "~/work/src/c.go")
	p.want("glob", args{"pattern": p.path("src/c.go")}, p.path("src/c.go"))
	p.want("glob", args{"pattern": "**/{id,config,closed.txt,.netrc}", "root": "~"}, "(no matches)")
	p.want("glob", args{"pattern": "**/*.go", "limit": 3}, "a.go\nsrc/c.go\nsrc/deep/d.go")
	p.want("glob", args{"pattern": "**/*.go", "limit": 1}, "a.go\n[Cut at the limit of 1: narrow the search or raise limit.]")
	p.wantError("glob", args{"pattern": "*", "root": "gone"}, "cannot search gone")
}

func TestGrep(t *testing.T) {
	p := project(t)
	p.want("grep", args{"pattern": "ne+dle$"}, "b.md:1:needle\nsrc/c.go:1:needle\n./~/e.md:1:needle")
	p.want("grep", args{"pattern": "needle", "case_sensitive": false, "file_glob": "*.go"}, "a.go:2:Needle\nsrc/c.go:1:needle")
	p.want("grep", args{"pattern": "needle", "file_glob": "src/**"}, "src/c.go:1:needle")
	p.want("grep", args{"pattern": "one", "root": "a.go"}, "a.go:1:one")
	p.want("grep", args{"pattern": "needle", "root": ".."}, "../work/b.md:1:needle\n../work/src/c.go:1:needle\n../work/~/e.md:1:needle")
	p.want("grep", args{"pattern": "e", "limit": 1}, "a.go:1:one\n[Cut at the limit of 1: narrow the search or raise limit.]")
	p.want("grep", args{"pattern": "absent"}, "(no matches)")
	p.wantError("grep", args{"pattern": "needle", "root": "image.bin"}, "binary")
}

func TestGrepShowsTheMatchInALongLine(t *testing.T) {
	p := newPlace(t, map[string]string{"a": strings.Repeat("é", 5000) + "needle" + strings.Repeat("é", 1<<20)})
	p.want("grep", args{"pattern": "needle"},
		"a:1:…"+strings.Repeat("é", 50)+"needle"+strings.Repeat("é", 197)+"… [line cut]\n[Only the first 1 MB of longer lines was searched.]")
}

func TestReadsStopWithTheirContext(t *testing.T) {
	p := project(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, a := range map[string]args{"glob": {"pattern": "**"}, "grep": {"pattern": "e"}, "read_file": {"path": "a.go"}} {
		if _, err := p.run(ctx, name, a); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
