package jsonfile

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// ReadLayers reads files as one, each laid over those before it: objects are merged, and
// any other value, null too, takes the place of the one below. Messages name the file
// that a value came from.
func ReadLayers(paths ...string) (*File, error) {
	merged, err := Parse("", "")
	for i := 0; i < len(paths) && err == nil; i++ {
		var f *File
		if f, err = Read(paths[i]); err == nil && i == 0 {
			merged = f
		} else if err == nil {
			merged = f.over(merged)
		}
	}
	return merged, err
}

// over takes f's values for the result, so f must not be used again.
func (f *File) over(below *File) *File {
	// An offset from shift on is a place in f.
	shift := below.shift + len(below.text.Content) + 1
	for v := range f.root.All() {
		v.StartOffset, v.EndOffset = v.StartOffset+shift, v.EndOffset+shift
	}
	f.root, f.below, f.shift = merge(below.root.Clone(), f.root), below, shift
	return f
}

func merge(below, above hujson.Value) hujson.Value {
	if below.Value.Kind() != '{' || above.Value.Kind() != '{' {
		return above
	}
	rest := slices.Clone(members(&below))
	var all []hujson.ObjectMember
	for _, m := range members(&above) {
		if i := slices.IndexFunc(rest, func(other hujson.ObjectMember) bool { return strings.EqualFold(nameOf(other), nameOf(m)) }); i >= 0 {
			m.Value = merge(rest[i].Value, m.Value)
			rest = slices.Delete(rest, i, i+1)
		}
		all = append(all, m)
	}
	above.Value = &hujson.Object{Members: append(rest, all...)}
	return above
}

// setOver is set for a file that lies over another. What the new value replaces, or an
// earlier null has removed, must not show through from below.
func (f *File) setOver(below *File, key Key, value hujson.ValueTrimmed) error {
	replaced := key
	for n := len(key) - 1; n > 0; n-- {
		if v := f.find(key[:n]); v != nil && isNull(v) {
			replaced = key[:n]
		}
	}
	if err := f.set(key, value); err != nil {
		return err
	}
	f.hide(below.find(replaced), f.find(replaced), len(replaced))
	return nil
}

// hide gives the object above a null for each member that only the one below has.
func (f *File) hide(below, above *hujson.Value, depth int) {
	object, ok := above.Value.(*hujson.Object)
	if !ok {
		return
	}
	for _, m := range members(below) {
		if own := member(above, nameOf(m)); own != nil {
			f.hide(&m.Value, own, depth+1)
		} else {
			addMember(object, nameOf(m), f.indent(), depth)
		}
	}
}
