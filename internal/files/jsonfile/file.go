// Package jsonfile reads and edits the JSON files that people also edit by hand.
//
// A file may have comments and trailing commas, and any string in it may hold
// ${VAR}. Keys match in any letter case. No message from this package quotes a
// value that could be a secret.
package jsonfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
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
	// lineEnds holds the offset of each in text.
	lineEnds []int
	// below is set if root also has the values of another file. Offsets under shift are places in that.
	below *File
	shift int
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

func parse(path string, text textfile.Text) (*File, error) {
	if text.Content = textfile.Unfence(text.Content); strings.TrimSpace(text.Content) == "" {
		text.Content = "{}"
	}
	if !strings.HasSuffix(text.Content, "\n") {
		text.Content += "\n" // The parser wants one after a final comment.
	}
	f := &File{path: path, text: text}
	for offset, r := range text.Content {
		if r == '\n' {
			f.lineEnds = append(f.lineEnds, offset)
		}
	}
	root, offset, err := parseValue(text.Content)
	if f.root = root; err != nil {
		return nil, fmt.Errorf("%s: %w", f.placeAt(min(offset, len(text.Content)-1)), err)
	}
	if f.root.Value.Kind() != '{' {
		return nil, fmt.Errorf("%s: the file must hold one object, in { and }", f.place(&f.root))
	}
	return f, nil
}

// place is "file:line", or the file alone for a value that is not in it.
func (f *File) place(v *hujson.Value) string {
	if v == nil || v.EndOffset == 0 {
		return f.path
	}
	return f.placeAt(v.StartOffset)
}

func (f *File) placeAt(offset int) string {
	if offset < f.shift {
		return f.below.placeAt(offset)
	}
	before, _ := slices.BinarySearch(f.lineEnds, offset-f.shift)
	return fmt.Sprintf("%s:%d", f.path, 1+before)
}

// Errorf describes a fault in the value at key, with the file and the line.
func (f *File) Errorf(key Key, format string, args ...any) error {
	return fmt.Errorf("%s: %s: %s", f.place(f.find(key)), key, fmt.Sprintf(format, args...))
}

// Has reports whether the file gives key a value other than null.
func (f *File) Has(key ...string) bool { return !isNull(f.find(key)) }

// Mentions reports whether the file has key, if only as null.
func (f *File) Mentions(key ...string) bool { return f.find(key) != nil }

// JSON returns a value, or with no key all of the file, as standard JSON. The file must have it.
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
	return textfile.Trim(name.String())
}

func isNull(v *hujson.Value) bool { return v == nil || v.Value.Kind() == 'n' }

// compact is v as standard JSON on one line.
func compact(v *hujson.Value) string {
	c := v.Clone()
	c.Minimize()
	return c.String()
}
