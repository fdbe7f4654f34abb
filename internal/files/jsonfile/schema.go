package jsonfile

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

type kind int

const (
	scalarKind kind = iota
	idleKind
	rawKind
	structKind
	mapKind
	variantsKind
	listKind
)

// Variants is a map whose entries are pointers to structs, of a type that depends on their key.
type Variants interface {
	// Names lists the entries that exist even if the file leaves them out.
	Names() []string
	// New returns an entry with its defaults, or nil if name is unknown. An open one expects unknown keys.
	New(name string) (entry any, open bool)
}

func variantsOf(t reflect.Type) Variants { return reflect.Zero(t).Interface().(Variants) }

func kindOf(t reflect.Type) kind {
	switch {
	case t == reflect.TypeFor[Idle]():
		return idleKind
	case t == reflect.TypeFor[json.RawMessage]():
		return rawKind
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return scalarKind
	case t.Kind() == reflect.Struct:
		return structKind
	case t.Implements(reflect.TypeFor[Variants]()):
		return variantsKind
	case t.Kind() == reflect.Map:
		return mapKind
	case t.Kind() == reflect.Slice:
		return listKind
	}
	return scalarKind
}

func fields(t reflect.Type) []reflect.StructField {
	found, ok := fieldsByType.Load(t)
	if !ok {
		found = slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("json") == "" })
		fieldsByType.Store(t, found)
	}
	return found.([]reflect.StructField)
}

// fieldsByType keeps what fields returns, which is shared and must not be changed.
var fieldsByType sync.Map

// Keys lists the dotted keys that have an effect in a file of type T. "NAME"
// stands for a name of the user's choice.
func Keys[T any]() (keys []string) {
	rootOf[T]().walk("", func(Key) []string { return []string{"NAME"} }, func(s slot, _ string) { keys = append(keys, s.key.String()) })
	return keys
}

func rootOf[T any]() slot { return slot{StructField: reflect.StructField{Type: reflect.TypeFor[T]()}} }

// walk visits the single values and lists in s, each with its key as [Keys] lists it. names gives a map's entries.
func (s slot) walk(pattern string, names func(Key) []string, visit func(s slot, pattern string)) {
	into := func(name, listed string, field reflect.StructField) {
		slot{s.key.child(name), field}.walk(pattern+"."+listed, names, visit)
	}
	switch kindOf(s.Type) {
	case idleKind:
	case mapKind:
		for _, name := range names(s.key) {
			into(name, "NAME", reflect.StructField{Type: s.Type.Elem()})
		}
	case variantsKind:
		for _, name := range variantsOf(s.Type).Names() {
			entry, _ := variantsOf(s.Type).New(name)
			into(name, name, reflect.StructField{Type: reflect.TypeOf(entry).Elem()})
		}
	case structKind:
		for _, field := range fields(s.Type) {
			into(field.Tag.Get("json"), field.Tag.Get("json"), field)
		}
	default:
		visit(s, pattern[1:])
	}
}

// UnknownKeyError is a dotted key that a file does not have.
type UnknownKeyError string

func (e UnknownKeyError) Error() string { return fmt.Sprintf("unknown key %q", string(e)) }

// slot is a place in a file's type.
type slot struct {
	key Key
	reflect.StructField
}

// resolve finds a dotted key in a file of type T.
func resolve[T any](dotted string) (slot, error) {
	if found, ok := rootOf[T]().descend(strings.Split(strings.TrimSpace(dotted), ".")); ok {
		return found, nil
	}
	return slot{}, UnknownKeyError(dotted)
}

func (s slot) descend(parts []string) (slot, bool) {
	if len(parts) == 0 {
		return s, true
	}
	if parts[0] == "" {
		return slot{}, false
	}
	switch kindOf(s.Type) {
	case idleKind:
		return slot{s.key.child(parts[0]), s.StructField}.descend(parts[1:])
	case structKind:
		for _, field := range fields(s.Type) {
			if name := field.Tag.Get("json"); strings.EqualFold(name, parts[0]) {
				return slot{s.key.child(name), field}.descend(parts[1:])
			}
		}
	case variantsKind:
		name := strings.ToLower(parts[0])
		if entry, _ := variantsOf(s.Type).New(name); entry != nil {
			return slot{s.key.child(name), reflect.StructField{Type: reflect.TypeOf(entry).Elem()}}.descend(parts[1:])
		}
	case mapKind:
		// A name may hold dots, as "gpt-4.1" does, if a known key follows it.
		for n := 1; n < max(2, len(parts)); n++ {
			entry := slot{s.key.child(strings.Join(parts[:n], ".")), reflect.StructField{Type: s.Type.Elem()}}
			if found, ok := entry.descend(parts[n:]); ok {
				return found, true
			}
		}
	}
	return slot{}, false
}
