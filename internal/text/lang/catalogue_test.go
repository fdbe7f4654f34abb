package lang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// phrasesInSource returns every format given to T or Errorf, with where it stands.
func phrasesInSource(t *testing.T) map[string]string {
	t.Helper()
	phrases, files := map[string]string{}, token.NewFileSet()
	err := filepath.WalkDir("../../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || filepath.Dir(path) == "../../../internal/text/lang" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && translates(call) {
				format, ok := literal(call.Args[0])
				if !ok {
					t.Errorf("%s: the format is not a literal, so its translation cannot be checked", files.Position(call.Pos()))
				}
				phrases[format] = files.Position(call.Pos()).String()
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return phrases
}

func translates(call *ast.CallExpr) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	owner, _ := selector.X.(*ast.Ident)
	return selector.Sel.Name == "T" || selector.Sel.Name == "Errorf" && owner != nil && owner.Name == "lang"
}

func literal(e ast.Expr) (string, bool) {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftOK := literal(e.X)
		right, rightOK := literal(e.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

var verb = regexp.MustCompile(`%(?:\[(\d+)\])?([.\d]*[a-z])`)

// verbs returns how a format prints each of its arguments, by position.
func verbs(format string) map[int]string {
	found, position := map[int]string{}, 0
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if position++; match[1] != "" {
			position, _ = strconv.Atoi(match[1])
		}
		found[position] = match[2]
	}
	return found
}

func TestEveryPhraseIsTranslated(t *testing.T) {
	phrases := phrasesInSource(t)
	for _, format := range slices.Sorted(maps.Keys(phrases)) {
		translated, ok := chinese()[format]
		switch {
		case !ok:
			t.Errorf("%s: no Chinese for %q", phrases[format], format)
		case !maps.Equal(verbs(format), verbs(translated)):
			t.Errorf("%q takes other arguments than %q", translated, format)
		case strings.Count(format, "`") != strings.Count(translated, "`"):
			t.Errorf("%q has other code spans than %q", translated, format)
		}
	}
	for format := range chinese() {
		if _, used := phrases[format]; !used {
			t.Errorf("nothing says %q any more", format)
		}
	}
}
