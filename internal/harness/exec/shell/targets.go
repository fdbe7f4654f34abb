package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxTargets keeps the folders few enough to show in a prompt.
const maxTargets = 4

var writingRedirects = []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}

// noteTargets notes the folders in which one of the usual programs for files would make a change.
func (s *scanner) noteTargets(args []string) {
	operands := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return !isOperand(arg) })
	if len(operands) == 0 {
		return
	}
	last := len(operands) - 1
	after := func(options ...string) {
		if i := slices.IndexFunc(args[:len(args)-1], func(arg string) bool { return slices.Contains(options, arg) }); i > 0 {
			s.noteTarget(args[i+1], true)
		}
	}
	switch programName(args[0]) {
	case "mv":
		for _, source := range operands[:last] {
			s.noteTarget(source, false)
		}
		fallthrough
	case "cp", "ln", "rsync":
		s.noteTarget(operands[last], true)
	case "mkdir", "touch", "rm", "rmdir", "tee":
		for _, operand := range operands {
			s.noteTarget(operand, false)
		}
	case "git":
		if operands[0] == "clone" && last >= 2 {
			s.noteTarget(operands[last], true)
		}
	case "unzip":
		after("-d")
	case "curl", "pandoc":
		after("-o", "--output")
	case "wget":
		after("-O", "-P")
	}
}

// noteTarget notes the nearest folder above a path that is written in full or, with into, the path itself if it is a folder.
func (s *scanner) noteTarget(path string, into bool) {
	if !filepath.IsAbs(path) || strings.ContainsAny(filepath.Dir(path), "*?[$") || len(s.Targets) == maxTargets {
		return
	}
	if path = filepath.Clean(path); !into {
		path = filepath.Dir(path)
	}
	for ; path != filepath.Dir(path) && s.chargePathWork(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if !slices.Contains(s.Targets, path) {
				s.Targets = append(s.Targets, path)
			}
			return
		}
	}
}
