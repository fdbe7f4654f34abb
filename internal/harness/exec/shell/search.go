package shell

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Search is a folder in which a command, such as "grep -r", reads every file.
type Search struct {
	// Dir is absolute, but not cleaned.
	Dir string
	// include and skipped are grep's globs for the names of files and of folders.
	include, skipped []string
}

// Includes reports whether a file of this name may be read.
func (s Search) Includes(name string) bool {
	return len(s.include) == 0 || slices.ContainsFunc(s.include, func(glob string) bool {
		// Go and grep read brackets differently.
		matched, _ := path.Match(glob, name)
		return matched || strings.ContainsAny(glob, `[\/`)
	})
}

// Skips reports whether a folder of this name is sure to be left out.
func (s Search) Skips(name string) bool { return slices.Contains(s.skipped, name) }

var (
	greps           = setOf(`grep, egrep, fgrep, ggrep`)
	alwaysRecursive = setOf(`rg, rgrep, ag, ack`)
)

// noteSearch records the folders that a command searches. It errs towards more.
func (s *scanner) noteSearch(args []string) {
	name := programName(args[0])
	recursive := greps[name] && hasOption(args[1:], "-r -R -d --recursive --dereference-recursive --directories")
	if !recursive && !alwaysRecursive[name] || name == "rg" && slices.Contains(args, "--files") {
		return
	}
	var search Search
	operands, _, known := readers[name].operands(args[1:])
	if known && name == "grep" {
		search.skipped = valuesOf(args, "--exclude-dir=")
		// After an --exclude, grep also reads the files that no glob matches.
		if len(valuesOf(args, "--exclude=")) == 0 {
			search.include = valuesOf(args, "--include=")
		}
	}
	if !known {
		operands = slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return !isOperand(arg) })
	}
	// The first operand may be the pattern, and a glob may stand for any folder.
	if !known || len(operands) < 2 || strings.ContainsAny(strings.Join(operands[1:], ""), "*?[$") {
		operands = append(operands, ".")
	}
	dirs := s.dirs
	if s.moved {
		dirs = dirs[len(dirs)-1:]
	}
	for _, dir := range dirs {
		for _, operand := range operands {
			if info, err := os.Stat(s.join(dir, operand)); err == nil && info.IsDir() {
				search.Dir = s.join(dir, operand)
				s.Searches = append(s.Searches, search)
			}
		}
	}
}

func valuesOf(args []string, option string) (values []string) {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, option); ok {
			values = append(values, value)
		}
	}
	return values
}
