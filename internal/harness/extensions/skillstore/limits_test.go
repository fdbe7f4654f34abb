//go:build unix

package skillstore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestASkillMayHaveAThousandFiles(t *testing.T) {
	f, items := newFixture(t), []item{{"rain/SKILL.md", rain, 0}}
	for i := range 999 {
		items = append(items, item{name: fmt.Sprint("rain/", i)})
	}
	f.write("a.zip", zipped(items...))
	_, err := f.Inspect(t.Context(), Request{Source: f.path("a.zip")})
	f.must(err)
}

func FuzzNoArchiveNamesAFileOutsideItsSkill(f *testing.F) {
	f.Add("rain/SKILL.md", rain, `rain\a/../b`, false)
	f.Add("./skill.md", "Text", "a/b", true)
	path := filepath.Join(f.TempDir(), "a")
	f.Fuzz(func(t *testing.T, name, text, other string, asZip bool) {
		pack := map[bool]func(...item) string{true: zipped, false: tarred}[asZip]
		if err := os.WriteFile(path, []byte(pack(item{name: name, text: text}, item{name: other})), 0o600); err != nil {
			t.Fatal(err)
		}
		b, err := Store{Dir: path + "-skills"}.Inspect(t.Context(), Request{Source: path})
		if err != nil {
			return
		}
		for _, skill := range b.Skills {
			for _, file := range skill.Files {
				if !filepath.IsLocal(file.Path) || !filepath.IsLocal(skill.Name) || strings.Contains(skill.Name, "/") {
					t.Errorf("%q has %q", skill.Name, file.Path)
				}
			}
		}
	})
}

func TestAVastListOfFilesIsRefusedUnread(t *testing.T) {
	f := newFixture(t)
	f.write("a.zip", zipped(slices.Repeat([]item{{name: strings.Repeat("a", 60_000)}}, 300)...))
	f.has(f.install("a.zip"), "list of files is over 16 MB")
}
