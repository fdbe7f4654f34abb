// Package jsonfile reads and edits the JSON files that people also edit by hand.
//
// A file may have comments and trailing commas, and any string in it may hold
// ${VAR}. Keys match in any letter case. No message from this package quotes a
// value that could be a secret.
package jsonfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ohmo-dev/ohmo/internal/textfile"
)

// Key is the path to a value.
type Key []string

func (k Key) String() string { return strings.Join(k, ".") }

func (k Key) child(name string) Key { return append(k[:len(k):len(k)], name) }

// File is a parsed file whose top level is an object.
type File struct {
	path string
	text textfile.Text
	root hujson.Value
}

// Read parses the file at path. A missing or blank file is an empty object.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

// Parse is [Read] for JSON that is in no file. Messages call it by name.
func Parse(name, content string) (*File, error) { return parse(name, textfile.Text{Content: content}) }

func parse(path string, text textfile.Text) (_ *File, err error) {
	if text.BadLine > 0 {
		return nil, fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", path, text.BadLine)
	}
	if strings.TrimSpace(text.Content) == "" {
		text.Content = "{}"
	}
	if !strings.HasSuffix(text.Content, "\n") {
		text.Content += "\n" // The parser wants one after a final comment.
	}
	f := &File{path: path, text: text}
	if f.root, err = hujson.Parse([]byte(text.Content)); err != nil {
		return nil, f.syntaxError(err)
	}
	if f.root.Value.Kind() != '{' {
		return nil, fmt.Errorf("%s: the file must hold one object, in { and }", f.place(&f.root))
	}
	return f, nil
}

var (
	parserPosition = regexp.MustCompile(`(?s)^hujson: line (\d+), column (\d+): (.*)`)
	memberName     = regexp.MustCompile(`"([\w.:-]+)"\s*:`)
)

// syntaxError rewords the parser's error, which may quote a secret.
func (f *File) syntaxError(err error) error {
	match := parserPosition.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("%s: this is not valid JSON", f.path)
	}
	line, _ := strconv.Atoi(match[1])
	column, _ := strconv.Atoi(match[2])
	lines := strings.SplitAfter(f.text.Content, "\n")
	offset := len(strings.Join(lines[:min(line-1, len(lines))], "")) + column - 1
	near := ""
	if names := memberName.FindAllStringSubmatch(f.text.Content[:min(offset, len(f.text.Content))], -1); names != nil {
		near = fmt.Sprintf(" after the key %q", names[len(names)-1][1])
	}
	return fmt.Errorf("%s:%d: not valid JSON%s: %s", f.path, min(line, len(lines)-1), near, syntaxFix(match[3]))
}

func syntaxFix(cause string) string {
	switch {
	case strings.HasPrefix(cause, `invalid literal: "`):
		return `close the quotes on the same line, and write a backslash as \\`
	case strings.HasPrefix(cause, "invalid literal"), strings.Contains(cause, "at start of"):
		return `put keys and text in straight double quotes, write true, false and null in lower case, and start comments with //`
	case strings.Contains(cause, "unexpected EOF"):
		return "the file ends too early; add the closing quote or bracket"
	case strings.Contains(cause, "after object name"):
		return "put a colon between the key and its value"
	case strings.Contains(cause, "after top-level"):
		return "remove what follows the last }"
	}
	return "a comma, quote or bracket is missing here or on the line before"
}

// place is "file:line", or the file alone for a value that is not in it.
func (f *File) place(v *hujson.Value) string {
	if v == nil || v.EndOffset == 0 {
		return f.path
	}
	return fmt.Sprintf("%s:%d", f.path, 1+strings.Count(f.text.Content[:v.StartOffset], "\n"))
}

// Errorf describes a fault in the value at key, with the file and the line.
func (f *File) Errorf(key Key, format string, args ...any) error {
	return fmt.Errorf("%s: %s: %s", f.place(f.find(key)), key, fmt.Sprintf(format, args...))
}

// Has reports whether the file gives key a value other than null.
func (f *File) Has(key ...string) bool { return !isNull(f.find(key)) }

// JSON returns a value as it is written, less its comments. The file must have it.
func (f *File) JSON(key ...string) []byte { return []byte(compact(f.find(key))) }

func (f *File) find(key Key) *hujson.Value {
	v := &f.root
	for _, name := range key {
		v = member(v, name)
	}
	return v
}

// members returns nothing for a value that is absent or not an object.
func members(v *hujson.Value) []hujson.ObjectMember {
	if v != nil {
		if object, ok := v.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

func member(v *hujson.Value, name string) *hujson.Value {
	all := members(v)
	for i := range all {
		if strings.EqualFold(nameOf(all[i]), name) {
			return &all[i].Value
		}
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal)
	return strings.TrimSpace(name.String())
}

func isNull(v *hujson.Value) bool { return v == nil || v.Value.Kind() == 'n' }

// compact is v as standard JSON on one line.
func compact(v *hujson.Value) string {
	c := v.Clone()
	c.Minimize()
	return c.String()
}
