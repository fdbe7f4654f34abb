package jsonfile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Get returns what the file of type T at path holds for a dotted key: text as
// it is, anything else as JSON, and "" if it is unset. Secrets are masked, and
// variables are not filled in.
func Get[T any](path, dotted string) (string, error) { return GetLayered[T]([]string{path}, dotted) }

// GetLayered is [Get] for files that are read as by [ReadLayers].
func GetLayered[T any](paths []string, dotted string) (string, error) {
	at, err := resolve[T](dotted)
	if err != nil {
		return "", err
	}
	f, err := ReadLayers(paths...)
	if err != nil {
		return "", err
	}
	v := f.find(at.key)
	if isNull(v) {
		return "", nil
	}
	mask(v, at.key[len(at.key)-1])
	if literal, ok := v.Value.(hujson.Literal); ok {
		return literal.String(), nil
	}
	var out bytes.Buffer
	err = json.Indent(&out, []byte(compact(v)), "", "  ")
	return out.String(), err
}

// Set changes dotted keys in the file of type T at path, and leaves the rest as
// it was written. Values are given as a person would type them; "null" unsets.
// Nothing is written unless the whole result is valid.
func Set[T any](path string, values map[string]string) error {
	return SetLayered[T]([]string{path}, values)
}

// SetLayered is [Set] for files that are read as by [ReadLayers]. It writes only the last.
func SetLayered[T any](paths []string, values map[string]string) error {
	change, err := setting[T](paths[:len(paths)-1], values)
	if err != nil {
		return err
	}
	return edit(paths[len(paths)-1], change)
}

// Try returns the file that [SetLayered] would write, or its error, and writes nothing.
func Try[T any](paths []string, values map[string]string) (*File, error) {
	change, err := setting[T](paths[:len(paths)-1], values)
	if err != nil {
		return nil, err
	}
	f, err := Read(paths[len(paths)-1])
	if err == nil {
		err = change(f)
	}
	if err != nil {
		return nil, err
	}
	return Parse(paths[len(paths)-1], string(f.root.Pack()))
}

// setting returns the change that gives values to a file which is laid over others.
func setting[T any](others []string, values map[string]string) (func(*File) error, error) {
	below, err := ReadLayers(others...)
	if err != nil {
		return nil, err
	}
	changes := map[string]func(*File) error{}
	for dotted, text := range values {
		at, err := resolve[T](dotted)
		if err != nil {
			return nil, err
		}
		value, err := at.encode(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", at.key, err)
		}
		changes[dotted] = func(f *File) error { return f.setOver(below, at.key, value) }
	}
	return func(f *File) error {
		for _, dotted := range slices.Sorted(maps.Keys(changes)) {
			if err := changes[dotted](f); err != nil {
				return err
			}
		}
		// The program that reads the file may run with other variables than this one.
		report := f.decode(new(T), func(string) string { return "" })
		return report.join(func(f fault) bool { return !errors.As(f.err, new(unsetError)) })
	}, nil
}

func edit(path string, change func(*File) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	unlock, err := atomicfile.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := Read(path)
	if err != nil {
		return err
	}
	if err := change(f); err != nil {
		return err
	}
	content := f.root.Pack()
	// A value may nest deeper than the file may.
	if _, err := Parse(path, string(content)); err != nil {
		return err
	}
	return atomicfile.Write(path, f.text.Encode(string(content)), 0o600)
}

// encode turns typed text into JSON of the slot's type.
func (s slot) encode(text string) (hujson.ValueTrimmed, error) {
	text = textfile.Trim(text)
	switch kind := kindOf(s.Type); {
	case strings.Contains(text, redact.Mask):
		return nil, fmt.Errorf("%s only stands for a hidden secret; give the real value", redact.Mask)
	case text == "null":
		return hujson.Literal("null"), nil
	case kind == scalarKind:
		return s.encodeScalar(text)
	case kind == listKind && strings.IndexAny(text, "[{") != 0:
		parts := []string{text}
		if s.Tag.Get("split") != "" {
			parts = splitList(text)
		}
		return arrayOf(parts), nil
	case (kind == idleKind || kind == rawKind) && !json.Valid([]byte(text)):
		return hujson.String(text), nil
	}
	parsed, _, err := parseValue(text + "\n")
	if err != nil {
		return nil, err
	}
	for v := range parsed.All() {
		v.StartOffset, v.EndOffset = 0, 0 // They are not places in the file.
	}
	return parsed.Value, nil
}

func (s slot) encodeScalar(text string) (hujson.ValueTrimmed, error) {
	if text == "" || reference.MatchString(text) {
		return hujson.String(text), nil
	}
	parsed := reflect.New(s.Type).Elem()
	if err := assign(text, parsed, s.Tag); err != nil {
		return nil, err
	}
	switch parsed = reflect.Indirect(parsed); parsed.Kind() {
	case reflect.Bool:
		return hujson.Bool(parsed.Bool()), nil
	case reflect.Int:
		return hujson.Int(parsed.Int()), nil
	case reflect.Float64:
		return hujson.Float(parsed.Float()), nil
	case reflect.String:
		return hujson.String(parsed.String()), nil
	}
	return hujson.String(text), nil
}

func arrayOf(parts []string) *hujson.Array {
	array := &hujson.Array{}
	var gap hujson.Extra
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			array.Elements = append(array.Elements, hujson.Value{BeforeExtra: gap, Value: hujson.String(part)})
			gap = hujson.Extra(" ")
		}
	}
	return array
}

func (f *File) set(key Key, value hujson.ValueTrimmed) error {
	at := &f.root
	for depth, name := range key {
		if isNull(at) {
			at.Value = &hujson.Object{}
		}
		object, ok := at.Value.(*hujson.Object)
		if !ok {
			return f.Errorf(key[:depth], "must be an object, in { and }")
		}
		if member(at, name) == nil {
			addMember(object, name, f.indent(), depth)
		}
		at = member(at, name)
	}
	at.Value = value
	return nil
}

// indent is one level of the file's own indentation.
func (f *File) indent() string {
	if all := members(&f.root); len(all) > 0 {
		before := string(all[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 && strings.TrimSpace(before[i:]) == "" {
			return before[i+1:]
		}
	}
	return "  "
}

// addMember appends a null member on a line of its own, after any closing comments.
func addMember(object *hujson.Object, name, indent string, depth int) {
	comments := strings.TrimRight(string(object.AfterExtra), " \t\n")
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(comments + "\n" + strings.Repeat(indent, depth+1)), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
	}
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // This keeps the trailing comma.
	}
	object.Members = append(object.Members, added)
	object.AfterExtra = hujson.Extra("\n" + strings.Repeat(indent, depth))
}
