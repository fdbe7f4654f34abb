package process

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// SystemFolders hold programs and their settings.
var SystemFolders = []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix", "/sys"}

var otherSystemFolders = []string{"/boot", "/dev", "/proc", "/run", "/var/spool", "/snap", "/home/linuxbrew", "/Applications", "/Library"}

// HoldsSettings reports whether a change in dir may alter what runs outside the sandbox. The sandbox
// opens such a folder only within the working folder. Neither argument has links.
func HoldsSettings(home, dir string) bool {
	if name, ok := strings.CutPrefix(dir, home+"/"); ok {
		return name[0] == '.' || paths.InAny([]string{"bin", "go/bin", "Library"}, name)
	}
	return slices.ContainsFunc(slices.Concat(SystemFolders, otherSystemFolders), func(system string) bool {
		return paths.InAny([]string{system}, dir) || paths.InAny([]string{dir}, system)
	})
}

// OwnEnviron is for the programs that ohmo itself runs outside the sandbox, such as bwrap. Its PATH has
// only folders in which no sandboxed command can put a program, and so not a project's .venv/bin.
func OwnEnviron(environ []string, workDir string) []string {
	if runtime.GOOS == "windows" { // It has no sandbox.
		return environ
	}
	home, _ := filepath.EvalSymlinks(Getenv(environ, "HOME")) // One that is missing holds no programs.
	work, _ := filepath.EvalSymlinks(workDir)
	workIsWritable := work != "" && work != "/" && !paths.InAny([]string{work}, home)
	kept := slices.DeleteFunc(filepath.SplitList(Getenv(environ, "PATH")), func(dir string) bool {
		target, err := filepath.EvalSymlinks(dir)
		if err != nil || !filepath.IsAbs(dir) || !HoldsSettings(home, target) {
			return true
		}
		// A link that a command can replace must not count as the folder that it now leads to.
		return target != dir && !HoldsSettings(Getenv(environ, "HOME"), dir) || workIsWritable && (paths.InAny([]string{work}, target) || paths.InAny([]string{workDir}, dir))
	})
	return append(slices.Clip(environ), "PATH="+cmp.Or(strings.Join(kept, ":"), defaultPath))
}
