package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Findings is what a line names, as far as can be told without running it.
type Findings struct {
	// Texts are the line, each command in it and each argument, as written and
	// with quotes removed.
	Texts []string
	// Commands are the commands alone, with quotes removed.
	Commands []string
	// Paths are the arguments and redirections that may be files. They are
	// absolute, but not cleaned.
	Paths []string
	// Targets are the folders in which it plainly makes a change, by a path that is written in full.
	Targets []string
	// Searches are the folders whose files it reads without naming them.
	Searches []Search
	// Unparsable means that the line may hold commands or paths that were not found.
	Unparsable bool
}

// Bounds on the scripts within a line, on the words before a wrapped command, and on
// the folders that a line moves through.
const (
	maxScripts      = 64
	maxWrapperWords = 32
	maxFolders      = 8
)

// Scan reads a line that starts in the folder dir. It looks into substitutions,
// wrappers and the scripts given to other shells.
func Scan(line, dir, home string) Findings {
	s := scanner{home: home, dirs: []string{dir}}
	cd, commands := Plain(line, home)
	s.moved = cd != "" && len(commands) > 0
	s.script(line)
	slices.Sort(s.Paths)
	s.Paths = slices.Compact(s.Paths)
	return s.Findings
}

type scanner struct {
	Findings
	home string
	// dirs are the folders that the line may be in by now: any cd may have
	// failed, or ended with its subshell.
	dirs []string
	// moved is set if all of the line depends on its one cd, and so runs in the last of dirs.
	moved bool
	// These count work against its bounds.
	scripts  int
	pathWork int64
	textWork int
}

// maxTextWork bounds the bytes of what is found. Braces, and commands within commands, make that far longer than the line.
const maxTextWork = 16 << 20

// chargeText counts a text, and reports false once the line's total is too high. Such a line counts as unparsable.
func (s *scanner) chargeText(text string) bool {
	const overhead = 32
	s.textWork += len(text) + overhead
	s.Unparsable = s.Unparsable || s.textWork > maxTextWork
	return s.textWork <= maxTextWork
}

func (s *scanner) script(source string) {
	if s.scripts++; s.scripts > maxScripts || !s.chargeText(source) {
		s.Unparsable = true
		return
	}
	s.Texts = append(s.Texts, strings.TrimSpace(source))
	file, err := parse(source)
	// The parser takes a carriage return for a space, and bash does not.
	if err != nil || strings.ContainsAny(source, "\r\x00") {
		s.guess(source)
		return
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			text := strings.TrimRight(textOf(source, node), " ;&")
			if !s.chargeText(text) {
				return
			}
			s.Texts = append(s.Texts, text)
			if call, ok := node.Cmd.(*syntax.CallExpr); ok {
				s.call(source, call, node.Redirs)
			}
		case *syntax.Redirect:
			if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc && node.Op != syntax.WordHdoc {
				s.operand(source, node.Word)
			}
			if slices.Contains(writingRedirects, node.Op) {
				s.noteTarget(strings.Join(s.fields(source, node.Word, ""), " "), false)
			}
		case *syntax.Assign:
			if node.Value != nil {
				s.operand(source, node.Value)
			}
		case *syntax.WordIter:
			for _, item := range node.Items {
				s.operand(source, item)
			}
		}
	}
}

// guess splits what could not be parsed, since a shell runs the lines that come
// before a syntax error.
func (s *scanner) guess(source string) {
	s.Unparsable = true
	for command := range strings.FieldsFuncSeq(source, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		s.Texts, s.Commands = append(s.Texts, strings.TrimSpace(command)), append(s.Commands, strings.TrimSpace(command))
		for word := range strings.FieldsSeq(command) {
			word = strings.Trim(word, `"'<>`)
			s.Texts = append(s.Texts, word)
			s.notePath(s.dirs[0], word)
		}
	}
}

func (s *scanner) call(source string, call *syntax.CallExpr, redirs []*syntax.Redirect) {
	var args []string
	for i, word := range call.Args {
		fields := s.fields(source, word, "")
		args = append(args, fields...)
		// A bare name is not a file if it is the program, or if it is only printed.
		notFile := i == 0 || len(args) > 0 && (args[0] == "echo" || args[0] == "printf")
		if !notFile || strings.Contains(strings.Join(fields, ""), "/") {
			s.operand(source, word)
		}
	}
	if len(args) == 0 {
		return
	}
	s.Texts = append(s.Texts, args...)
	starts := 1
	if runsOthers(args) {
		// Where the wrapped command begins depends on the wrapper's options.
		starts = min(len(args), maxWrapperWords)
	}
	for i := range starts {
		s.command(args[i:])
		if shells[programName(args[i])] {
			s.input(source, redirs)
		}
	}
}

func (s *scanner) command(args []string) {
	rest := strings.Join(args[1:], " ")
	if !s.chargeText(args[0] + rest) {
		return
	}
	spellings := []string{strings.TrimSpace(args[0] + " " + rest), strings.TrimSpace(path.Base(args[0]) + " " + rest)}
	s.Texts, s.Commands = append(s.Texts, spellings...), append(s.Commands, spellings...)
	s.noteSearch(args)
	s.noteTargets(args)
	switch name := programName(args[0]); {
	case name == "cd" || name == "pushd":
		s.enter(args[1:])
	case name == "eval":
		s.script(rest)
	case shells[name] || name == "su":
		flag := slices.IndexFunc(args, func(arg string) bool { return hasOption([]string{arg}, "-c") })
		if flag < 0 {
			return
		}
		if i := slices.IndexFunc(args[flag:], isOperand); i >= 0 {
			s.script(args[flag+i])
		}
	}
}

// input reads the here-documents that are fed to a shell.
func (s *scanner) input(source string, redirs []*syntax.Redirect) {
	for _, r := range redirs {
		switch {
		case r.Hdoc != nil:
			var body strings.Builder
			for _, part := range freeze(source, r.Hdoc.Parts, true) {
				if text, ok := part.(*syntax.Lit); ok {
					body.WriteString(text.Value)
				} else {
					body.WriteString("${HOME}")
				}
			}
			s.script(body.String())
		case r.Op == syntax.WordHdoc:
			s.script(strings.Join(s.fields(source, r.Word, ""), " "))
		}
	}
}
