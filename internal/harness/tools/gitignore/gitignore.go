// Package gitignore decides which paths a repository's ignore files leave out.
package gitignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Reader returns a file's text, or nothing if it is missing or closed.
type Reader func(path string) string

// Rules is what holds in one folder. The zero value ignores nothing.
type Rules struct {
	// rules has the weakest first.
	rules []rule
}

type rule struct {
	// base is the folder of the rule's file, with a final slash.
	base, glob                     string
	anchored, foldersOnly, negated bool
}

// Above returns the rules that the absolute folder dir inherits, from its
// repository's root downwards. A folder that is itself ignored inherits none,
// so that it can be searched by name.
func Above(dir string, read Reader) Rules {
	chain := []string{dir}
	for !isRepository(chain[0]) {
		parent := filepath.Dir(chain[0])
		if parent == chain[0] {
			return Rules{}
		}
		chain = slices.Insert(chain, 0, parent)
	}
	var r Rules
	for i, child := range chain[1:] {
		if r = r.Enter(chain[i], read); r.Ignores(child, true) {
			r = Rules{}
		}
	}
	return r
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// Enter returns the rules within dir, given those of its parent. A nested
// repository starts afresh.
func (r Rules) Enter(dir string, read Reader) Rules {
	text := read(filepath.Join(dir, ".gitignore"))
	if isRepository(dir) {
		r, text = Rules{}, read(filepath.Join(dir, ".git", "info", "exclude"))+"\n"+text
	}
	base := strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
	rules := slices.Clip(r.rules)
	for line := range strings.Lines(text) {
		if parsed, ok := parse(base, line); ok {
			rules = append(rules, parsed)
		}
	}
	return Rules{rules}
}

// toDoublestar spells out git's character classes, and escapes the braces that
// git takes literally.
var toDoublestar = []string{
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t", "[:blank:]", " \t",
}

func parse(base, line string) (rule, bool) {
	line = strings.TrimRight(strings.TrimPrefix(line, "\uFEFF"), "\r\n")
	for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
		line = line[:len(line)-1]
	}
	if strings.HasPrefix(line, "#") {
		return rule{}, false
	}
	r := rule{base: base}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.foldersOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.glob = strings.TrimPrefix(line, "/")
	if strings.ContainsAny(r.glob, "{}:") {
		r.glob = strings.NewReplacer(toDoublestar...).Replace(r.glob)
	}
	if strings.HasSuffix(r.glob, "/**") {
		r.glob += "/*" // What is inside, and not the folder itself.
	}
	return r, r.glob != "" && doublestar.ValidatePattern(r.glob)
}

// Ignores judges an absolute path directly within the rules' folder.
func (r Rules) Ignores(path string, isDir bool) bool {
	name, path := filepath.Base(path), filepath.ToSlash(path)
	for _, rule := range slices.Backward(r.rules) {
		subject := name
		if rule.anchored {
			subject = strings.TrimPrefix(path, rule.base)
		}
		if (isDir || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}
