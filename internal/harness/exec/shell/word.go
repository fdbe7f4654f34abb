package shell

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// literal returns the one argument that word is sure to become. The only
// expansion that it accepts is a leading "~" for the user's own home.
func literal(word *syntax.Word, home string) (string, bool) {
	if syntax.SplitBraces(&syntax.Word{Parts: slices.Clone(word.Parts)}) {
		return "", false
	}
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			tilde := i == 0 && strings.HasPrefix(part.Value, "~")
			ownHome := home != "" && (strings.HasPrefix(part.Value, "~/") || word.Lit() == "~")
			if tilde && !ownHome || strings.ContainsAny(part.Value, "*?[$") {
				return "", false
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
		case *syntax.DblQuoted:
			if part.Dollar || slices.ContainsFunc(part.Parts, isExpansion) {
				return "", false
			}
		default:
			return "", false
		}
	}
	fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + home)}, word)
	if err != nil || len(fields) != 1 {
		return "", false
	}
	return fields[0], true
}

func isExpansion(part syntax.WordPart) bool {
	_, isText := part.(*syntax.Lit)
	return !isText
}

// fields returns what word expands to, as far as that is known before the line
// runs. Globs are matched in dir, unless it is empty. A word that is too vast to
// expand whole, as {1..99999999} or /*/*/*/* is, makes the line count as unparsable.
func (s *scanner) fields(source string, word *syntax.Word, dir string) []string {
	config := &expand.Config{Env: expand.ListEnviron("HOME="+s.home, "PWD="+dir)}
	if dir != "" {
		config.ReadDir2 = s.list
	}
	var fields []string
	for field, err := range expand.FieldsSeq(config, &syntax.Word{Parts: freeze(source, word.Parts, false)}) {
		// A folder that is not there yet holds nothing to check.
		if _, isMissing := errors.AsType[*fs.PathError](err); err != nil && !isMissing {
			s.Unparsable = true
		}
		if err != nil || !s.chargeText(field) {
			break
		}
		fields = append(fields, field)
	}
	return fields
}

func (s *scanner) list(dir string) ([]fs.DirEntry, error) {
	if s.textWork > maxTextWork || !s.chargePathWork(dir) {
		return nil, errors.New("too many files")
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		s.chargeText(entry.Name())
	}
	// The shell passes over a folder that it may not read, and matches in the others.
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	return entries, err
}

// freeze turns every expansion but $HOME into the text it was written as.
func freeze(source string, parts []syntax.WordPart, quoted bool) []syntax.WordPart {
	frozen := slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			frozen[i] = &syntax.DblQuoted{Parts: freeze(source, part.Parts, true)}
		default:
			switch text := textOf(source, part); {
			case text == "$HOME" || text == "${HOME}":
			case quoted:
				frozen[i] = &syntax.Lit{Value: text}
			default:
				frozen[i] = &syntax.SglQuoted{Value: text}
			}
		}
	}
	return frozen
}

func textOf(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}
