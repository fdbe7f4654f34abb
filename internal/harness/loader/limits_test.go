package loader

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/instructions"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/subagents"
)

func TestFilesAreReadAtTheirLimitsAndNotPastThem(t *testing.T) {
	write := func(dir, name, text string) string {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write ", path)
		}
		return path
	}
	document := func(dir, text string) bool {
		_, ok := new(source.Reader).Document(write(dir, "a.md", text))
		return ok
	}
	prompt := func(dir string, names ...string) string {
		g := instructions.Gatherer{Reader: new(source.Reader)}
		for _, name := range names {
			g.File(filepath.Join(dir, name), dir)
		}
		return g.Prompt()
	}
	for name, isRead := range map[string]func(dir string, over int) bool{
		"a file": func(dir string, over int) bool { return document(dir, strings.Repeat("a", 1<<20+over)) },
		"front matter": func(dir string, over int) bool {
			return document(dir, "---\na: "+strings.Repeat("b", 64<<10-4+over)+"\n---\n")
		},
		"an agent's prompt": func(dir string, over int) bool {
			return len(subagents.Under(new(source.Reader), write(dir, "a.md", strings.Repeat("a", 48_000+over)))) == 1
		},
		"a folder's entries": func(dir string, over int) bool {
			for i := range 1000 + over {
				write(dir, fmt.Sprint(i), "")
			}
			r := new(source.Reader)
			return len(r.List(dir)) == 1000 && len(r.Problems) == 0
		},
		"a folder's depth": func(dir string, over int) bool {
			write(dir, strings.Repeat("d/", 4+over)+"a.md", "")
			return len(new(source.Reader).Tree(dir)) == 1
		},
		"a file of instructions": func(dir string, over int) bool {
			write(dir, "a.md", strings.Repeat("好", 12_000+over))
			return !strings.Contains(prompt(dir, "a.md"), "Cut here")
		},
		"all instructions": func(dir string, over int) bool {
			write(dir, "a.md", strings.Repeat("好", 10_500))
			write(dir, "b.md", strings.Repeat("好", 10_500+400*over))
			return !strings.Contains(prompt(dir, "a.md", "b.md"), "no room")
		},
		"imports": func(dir string, over int) bool {
			for i := range 4 + over {
				write(dir, fmt.Sprint(i, ".md"), fmt.Sprint("@", i+1, ".md"))
			}
			write(dir, fmt.Sprint(4+over, ".md"), "the deepest")
			return strings.Contains(prompt(dir, "0.md"), "the deepest")
		},
	} {
		if at, past := isRead(t.TempDir(), 0), isRead(t.TempDir(), 1); !at || past {
			t.Errorf("%s is read whole at its limit: %t; past it: %t", name, at, past)
		}
	}
}
