// Package shell reads shell lines without running them.
//
// [Scopes] says what a standing grant must name to cover a line, and gives up on
// anything it is not sure of. [Scan] finds what a denial may apply to, and looks
// as far as it can.
package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

// Scopes returns the scope of each distinct command in line, and the argument of
// a leading "cd DIR &&". It returns no scopes if the line could do anything but
// run those commands, all in one folder.
func Scopes(line, home string) (cd string, scopes []string) {
	cd, commands := Plain(line, home)
	seen := map[string]bool{}
	for _, args := range commands {
		scope, ok := scopeOf(args)
		if !ok {
			return "", nil
		}
		if !seen[scope] {
			scopes, seen[scope] = append(scopes, scope), true
		}
	}
	return cd, scopes
}

// IsOnlyScopes reports whether each command of a line is its own scope, with no further arguments.
func IsOnlyScopes(line, home string) bool {
	_, commands := Plain(line, home)
	return !slices.ContainsFunc(commands, func(args []string) bool { return scopeLength(args) != len(args) })
}

// Plain returns the words of each command in line, apart from a leading
// "cd DIR &&". It returns none unless the line is only commands of literal words.
func Plain(line, home string) (cd string, commands [][]string) {
	// The parser and bash disagree on some control characters, and so on where
	// a command or a comment ends.
	if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return "", nil
	}
	file, err := parse(line)
	if err != nil || len(file.Last) > 0 {
		return "", nil
	}
	list := plainList{home: home}
	for _, stmt := range file.Stmts {
		if !list.add(stmt) {
			return "", nil
		}
	}
	if len(file.Stmts) == 1 && firstGuardsAll(file.Stmts[0]) && isPlainCd(list.commands[0]) {
		return list.commands[0][1], list.commands[1:]
	}
	return "", list.commands
}

// parse refuses every line that PowerShell will run, since it would find other
// commands in it than PowerShell does. So no grant or rule lets one run unasked.
func parse(line string) (*syntax.File, error) {
	if winshell.Host().PowerShell {
		return nil, errors.ErrUnsupported
	}
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
}

// firstGuardsAll reports whether stmt is "a && b && …", in which nothing runs
// unless a has succeeded in this same shell.
func firstGuardsAll(stmt *syntax.Stmt) bool {
	pair, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || pair.Op != syntax.AndStmt {
		return false
	}
	_, isFirst := pair.X.Cmd.(*syntax.CallExpr)
	return isFirst || firstGuardsAll(pair.X)
}

func isPlainCd(args []string) bool {
	return len(args) == 2 && args[0] == "cd" && args[1] != "" && args[1][0] != '-'
}

// plainList collects simple commands made of literal words.
type plainList struct {
	home     string
	commands [][]string
}

// add reports false if stmt holds anything else.
func (l *plainList) add(stmt *syntax.Stmt) bool {
	if stmt.Background || stmt.Coprocess || stmt.Negated || stmt.Cmd == nil || len(stmt.Comments) > 0 {
		return false
	}
	for _, r := range stmt.Redirs {
		if !touchesNoFile(r, stmt.Cmd) {
			return false
		}
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return l.add(cmd.X) && l.add(cmd.Y)
	case *syntax.CallExpr:
		args := make([]string, len(cmd.Args))
		for i, word := range cmd.Args {
			var ok bool
			if args[i], ok = literal(word, l.home); !ok {
				return false
			}
		}
		l.commands = append(l.commands, args)
		return len(cmd.Assigns) == 0 && len(args) > 0
	}
	return false
}

func touchesNoFile(r *syntax.Redirect, cmd syntax.Command) bool {
	// Shells differ on what a word after a redirection means: sh reads "a &>f b"
	// as two commands.
	if cmd.End().After(r.Pos()) || r.N != nil && !isStandardStream(r.N.Value) {
		return false
	}
	switch r.Op {
	case syntax.DplOut:
		return isStandardStream(r.Word.Lit())
	case syntax.RdrIn, syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
		return r.Word.Lit() == "/dev/null"
	}
	return false
}

func isStandardStream(fd string) bool { return fd == "0" || fd == "1" || fd == "2" }

// LeadingCd returns the folder of a "cd DIR" that opens a line, whatever follows it.
func LeadingCd(line, home string) string {
	file, err := parse(line)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	first := file.Stmts[0]
	for pair, ok := first.Cmd.(*syntax.BinaryCmd); ok; pair, ok = first.Cmd.(*syntax.BinaryCmd) {
		first = pair.X
	}
	if list := (plainList{home: home}); list.add(first) && isPlainCd(list.commands[0]) {
		return list.commands[0][1]
	}
	return ""
}

// OwnFolder returns DIR if a line is "cd DIR && …" with a full path, so that nothing in it starts anywhere else.
func OwnFolder(line, home string) string {
	file, err := parse(line)
	if err != nil || len(file.Stmts) != 1 || !firstGuardsAll(file.Stmts[0]) {
		return ""
	}
	if dir := LeadingCd(line, home); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return ""
}
