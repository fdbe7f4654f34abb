package builtin

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

const (
	maxNearest = 5
	// maxCompared bounds the work in a huge folder.
	maxCompared = 20_000
)

// nearestNames ends the message about a missing path with those like it that the rules leave open, if there are any.
func nearestNames(env tool.Env, path string) string {
	dir, missing, rest := filepath.Dir(path), filepath.Base(path), ""
	for !paths.Exists(dir) && dir != filepath.Dir(dir) {
		dir, missing, rest = filepath.Dir(dir), filepath.Base(dir), filepath.Join(missing, rest)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return ""
	}
	folder, err := os.Open(dir)
	if err != nil {
		return ""
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(maxCompared) // Those before a failure will do.
	var found []string
	for _, name := range suggest.Files(missing, names) {
		near := filepath.Join(dir, name)
		if whole := filepath.Join(near, rest); paths.Exists(whole) {
			near = whole
		}
		if _, err := env.Resolve(near); err != nil || near == path {
			continue
		}
		if short, err := filepath.Rel(env.Dir, near); err == nil && filepath.IsLocal(short) {
			near = short
		}
		if found = append(found, near); len(found) == maxNearest {
			break
		}
	}
	if len(found) == 0 {
		return ""
	}
	return "; the nearest names are:\n" + strings.Join(found, "\n")
}
