package builtin

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/gitindex"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// maxNamedFiles bounds the list in a prompt.
const maxNamedFiles = 200

// untracked lists what is in the checkout and not in git's index, whichever rule
// ignores it. A folder with no tracked file stands for all that it holds. ok is
// false if the index cannot be read.
func (c checkout) untracked() (names []string, ok bool) {
	files, ok := gitindex.Files(filepath.Join(c.gitDir, "index"))
	if !ok {
		return nil, false
	}
	tracked := map[string]bool{".": true}
	for _, name := range files {
		for ; !tracked[name] && name != "/"; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	err := filepath.WalkDir(c.top, func(full string, entry fs.DirEntry, err error) error {
		switch name, _ := relativeTo(c.top, full); {
		case err != nil || tracked[name] || name == ".git":
			return err
		case !entry.IsDir():
			names = append(names, name)
		default:
			if inside, err := os.ReadDir(full); err != nil || len(inside) > 0 {
				names = append(names, name+"/")
			}
		}
		return skip(entry)
	})
	return names, err == nil
}

func listNames(names []string) string {
	list := strings.Join(names[:min(len(names), maxNamedFiles)], "\n")
	if len(names) > maxNamedFiles {
		list += fmt.Sprintf("\n… +%d", len(names)-maxNamedFiles)
	}
	return clip.Valid(list)
}
