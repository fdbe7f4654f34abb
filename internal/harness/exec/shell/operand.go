package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

// operand notes the files that word may name.
func (s *scanner) operand(source string, word *syntax.Word) {
	if text := textOf(source, word); s.pathWork > maxPathWork || isPattern(word) && !s.chargePathWork(text) {
		return
	}
	for _, dir := range s.dirs {
		for _, field := range s.fields(source, word, dir) {
			s.notePath(dir, field)
		}
	}
}

var (
	// pathPrefix is what may stand before a path in an argument: "--key=",
	// "if=", curl's "@" and "file://", or a one-letter option.
	pathPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w.-]+=@?|@|file://|-[A-Za-z])`) })
	// address matches URLs, with or without a scheme, and "host:path".
	address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@+-][\w@+.-]*(:|\.[A-Za-z]+/)`) })
	// ownStream would be resolved to this process's streams, not the command's.
	ownStream = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/dev/(std(in|out|err)|fd/\d+)$`) })
)

func (s *scanner) notePath(dir, arg string) {
	if prefix := pathPrefix().FindString(arg); prefix != "" {
		rest := arg[len(prefix):]
		if isCluster := len(prefix) == 2 && prefix[0] == '-' && !strings.Contains(rest, "/"); !isCluster {
			s.noteWhole(dir, rest)
		}
		if !paths.Exists(s.join(dir, arg)) {
			return
		}
	}
	s.noteWhole(dir, arg)
}

func (s *scanner) noteWhole(dir, arg string) {
	if arg == "" || ownStream().MatchString(arg) {
		return
	}
	path := s.join(dir, arg)
	seemsOther := !filepath.IsAbs(arg) && (address().MatchString(arg) || arg[0] == '-' || strings.ContainsAny(arg, " \t\n"))
	if (!seemsOther || paths.Exists(path)) && s.chargePathWork(path) {
		s.Paths = append(s.Paths, path)
	}
}

// Each part of a path takes a system call, which costs as much as callWork bytes,
// and a pass over the path. maxPathWork is some 20,000 ordinary paths.
const (
	callWork    = 2_000
	maxPathWork = 250_000_000
)

// chargePathWork adds the cost of resolving a path, and reports false once the line's total is too
// high. Such a line counts as unparsable.
func (s *scanner) chargePathWork(path string) bool {
	s.pathWork += int64(1+strings.Count(filepath.ToSlash(path), "/")) * int64(len(path)+callWork)
	s.Unparsable = s.Unparsable || s.pathWork > maxPathWork
	return s.pathWork <= maxPathWork
}

func isPattern(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		text, ok := part.(*syntax.Lit)
		return ok && strings.ContainsAny(text.Value, "*?[")
	})
}

// enter follows a cd.
func (s *scanner) enter(args []string) {
	target := s.home
	if len(args) > 0 {
		target = args[len(args)-1]
	}
	if len(s.dirs) == maxFolders {
		s.dirs = append(s.dirs[:1], s.dirs[2:]...)
	}
	s.dirs = append(s.dirs, filepath.Clean(s.join(s.dirs[len(s.dirs)-1], target)))
}

// join leaves ".." in place, because what it means depends on links. It expands
// a "~" that the shell did not, since many programs do.
func (s *scanner) join(dir, path string) string {
	if strings.HasPrefix(path, "~/") && s.home != "" {
		return s.home + path[1:]
	}
	if path = winshell.Host().NativePath(path); filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
