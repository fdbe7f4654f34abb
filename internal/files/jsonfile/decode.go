package jsonfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// Idle is the type of a key that is accepted with any value and has no effect.
type Idle struct{}

// Decode fills the struct that into points to. What the file leaves out, or
// sets to null, keeps the value it had. These field tags are read:
//
//	json:"name"    the key
//	oneof:"a,b"    the values allowed, matched in any letter case
//	env:"NAME"     a variable that beats the file
//	split:"comma"  a list whose entries may themselves be lists with commas
//	exact:"true"   a list whose entries keep their spaces, and may be empty
//	open:"true"    an object in which unknown keys are expected
//
// A type with UnmarshalText checks its own values, and must not quote a secret.
// Faults do not stop decoding, since the caller may not use the part they are in.
func (f *File) Decode(into any) *Report { return f.decode(into, os.Getenv) }

func (f *File) decode(into any, getenv func(string) string) *Report {
	d := decoder{Report: &Report{file: f}, getenv: getenv}
	d.value(&f.root, reflect.ValueOf(into).Elem(), nil, "")
	return d.Report
}

// Unmarshal is [File.Decode] for a part of a file in another program's format: no
// variable is filled in, unknown keys pass, and a [json.RawMessage] takes any value.
// raw is from [File.JSON]. The error is the first fault, and names only its key.
func Unmarshal[T any](raw json.RawMessage, into *T) error {
	root, _, err := parseValue(string(raw) + "\n")
	if err != nil {
		return errors.New("it must be one JSON object")
	}
	d := decoder{Report: &Report{file: &File{root: root}}, getenv: func(string) string { return "" }, foreign: true}
	if d.value(&root, reflect.ValueOf(into).Elem(), nil, ""); len(d.faults) > 0 {
		return d.faults[0].err
	}
	return nil
}

// Entries returns the members of an object, which may stand within another under one of wrappers.
func Entries(raw json.RawMessage, wrappers ...string) (entries map[string]json.RawMessage, err error) {
	err = Unmarshal(raw, &entries)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if slices.ContainsFunc(wrappers, func(wrapper string) bool { return strings.EqualFold(name, wrapper) }) {
			inner, innerErr := Entries(entries[name])
			return inner, cmp.Or(err, innerErr)
		}
	}
	return entries, err
}

var errNotObject = errors.New("must be an object, in { and }")

type decoder struct {
	*Report
	getenv func(string) string
	// foreign is set by [Unmarshal].
	foreign bool
	// variable is set while a value from the environment is being decoded.
	variable string
}

func (d decoder) fail(v *hujson.Value, key Key, err error) {
	where := d.variable + ":"
	switch {
	case d.foreign && len(key) == 0:
		where = "it"
	case d.foreign:
		where = strconv.Quote(key.String())
	case d.variable == "":
		where = d.file.place(v) + ": " + key.String() + ":"
	}
	d.faults = append(d.faults, fault{key, fmt.Errorf("%s %w", where, err)})
}

func (d decoder) value(v *hujson.Value, to reflect.Value, key Key, tag reflect.StructTag) {
	if name := tag.Get("env"); name != "" && strings.TrimSpace(d.getenv(name)) != "" {
		d.warnIfOverridden(v, key, name)
		d.variable, v = name, &hujson.Value{Value: hujson.String(d.getenv(name))}
	}
	switch kind := kindOf(to.Type()); {
	case kind == idleKind:
		if !isNull(v) && !slices.Contains([]string{`""`, "[]", "{}", "false"}, compact(v)) {
			d.idle = append(d.idle, key.String())
		}
	case kind == variantsKind:
		d.variants(v, to, key)
	case (kind == structKind || kind == mapKind) && !isNull(v) && v.Value.Kind() != '{':
		d.fail(v, key, errNotObject)
	case kind == structKind:
		d.object(v, to, key, tag)
	case isNull(v):
	case kind == rawKind:
		to.SetBytes([]byte(compact(v)))
	case kind == mapKind:
		d.table(v, to, key)
	case kind == listKind:
		d.list(v, to, key, tag)
	default:
		text, err := d.scalar(v)
		if err == nil {
			err = assign(text, to, tag)
		}
		if err != nil {
			d.fail(v, key, err)
		}
	}
}

// warnIfOverridden warns when a variable from an env file overrides a value in this file, since
// such a variable is easily forgotten.
func (d decoder) warnIfOverridden(v *hujson.Value, key Key, variable string) {
	source := envfile.Source(variable)
	if source == "" || isNull(v) {
		return
	}
	bare := strings.NewReplacer(`"`, "", "[", "", "]", "", " ", "").Replace
	if written := bare(compact(v)); written != bare(d.getenv(variable)) && written != "${"+variable+"}" {
		d.warnings = append(d.warnings, fmt.Sprintf("%s: %s is ignored, since %s sets %s; remove one of them", d.file.place(v), key, source, variable))
	}
}

func (d decoder) object(v *hujson.Value, to reflect.Value, key Key, tag reflect.StructTag) {
	d.refuseRepeats(v, key, strings.ToLower)
	var names []string
	for _, field := range fields(to.Type()) {
		name := field.Tag.Get("json")
		names = append(names, name)
		d.value(member(v, name), to.FieldByIndex(field.Index), key.child(name), field.Tag)
	}
	if !d.foreign && tag.Get("open") == "" {
		d.warnOfUnknown(v, key, names)
	}
}

func (d decoder) variants(v *hujson.Value, to reflect.Value, key Key) {
	if !isNull(v) && v.Value.Kind() != '{' {
		d.fail(v, key, errNotObject)
	}
	d.refuseRepeats(v, key, strings.ToLower)
	to.Set(reflect.MakeMap(to.Type()))
	variants := variantsOf(to.Type())
	names := variants.Names()
	var known []string
	for _, m := range members(v) {
		names = append(names, strings.ToLower(nameOf(m)))
	}
	for _, name := range names {
		if entry, open := variants.New(name); entry != nil && !slices.Contains(known, name) {
			known = append(known, name)
			d.value(member(v, name), reflect.ValueOf(entry).Elem(), key.child(name), map[bool]reflect.StructTag{true: `open:"true"`}[open])
			to.SetMapIndex(reflect.ValueOf(name), reflect.ValueOf(entry))
		}
	}
	d.warnOfUnknown(v, key, known)
}

func (d decoder) warnOfUnknown(v *hujson.Value, key Key, names []string) {
	for _, m := range members(v) {
		name := nameOf(m)
		if slices.Contains(names, strings.ToLower(name)) || isRemark(name) {
			continue
		}
		warning := fmt.Sprintf("%s: unknown key %q is ignored", d.file.place(&m.Name), key.child(name))
		if meant, ok := suggest.Nearest(name, names); ok {
			warning += fmt.Sprintf("; did you mean %q?", meant)
		}
		d.warnings = append(d.warnings, warning)
	}
}

// isRemark recognises the keys that people add for notes, such as "_comment" and "$schema".
func isRemark(name string) bool { return strings.IndexAny(name, "_$/#") == 0 }

func (d decoder) table(v *hujson.Value, to reflect.Value, key Key) {
	element, fold := to.Type().Elem(), strings.ToLower
	// http_proxy and HTTP_PROXY are two variables, and _JAVA_OPTIONS is no remark.
	ofText := element.Kind() == reflect.String
	if ofText || kindOf(element) == rawKind {
		fold = strings.Clone
	}
	d.refuseRepeats(v, key, fold)
	to.Set(reflect.MakeMap(to.Type()))
	for _, m := range members(v) {
		name := nameOf(m)
		if !isNull(&m.Value) && (!isRemark(name) || ofText && name[0] == '_' && name == strings.ToUpper(name)) {
			entry := reflect.New(element).Elem()
			d.value(&m.Value, entry, key.child(name), "")
			to.SetMapIndex(reflect.ValueOf(name), entry)
		}
	}
}

func (d decoder) refuseRepeats(v *hujson.Value, key Key, fold func(string) string) {
	all, latest := members(v), map[string]*hujson.Value{}
	for i := range all {
		name, value := nameOf(all[i]), &all[i].Value
		if before := latest[fold(name)]; before != nil && !isRemark(name) && compact(before) != compact(value) {
			d.fail(&all[i].Name, key.child(name), errors.New("appears twice with different values; remove one"))
		}
		latest[fold(name)] = value
	}
}

// list also takes one value in place of a list of one.
func (d decoder) list(v *hujson.Value, to reflect.Value, key Key, tag reflect.StructTag) {
	elements := []hujson.Value{*v}
	if array, ok := v.Value.(*hujson.Array); ok {
		elements = array.Elements
	}
	if to.SetZero(); tag.Get("exact") != "" {
		to.Set(reflect.MakeSlice(to.Type(), 0, len(elements)))
	}
	for _, element := range elements {
		entry := reflect.New(to.Type().Elem()).Elem()
		switch {
		case isNull(&element):
		case kindOf(entry.Type()) == structKind:
			d.value(&element, entry, key, "")
			to.Set(reflect.Append(to, entry))
		default:
			if err := d.appendScalars(&element, to, tag); err != nil {
				d.fail(&element, key, err)
			}
		}
	}
}

func (d decoder) appendScalars(v *hujson.Value, to reflect.Value, tag reflect.StructTag) error {
	text, err := d.scalar(v)
	if err != nil {
		return err
	}
	parts := []string{text}
	switch {
	case tag.Get("exact") != "":
		to.Set(reflect.Append(to, reflect.ValueOf(text)))
		return nil
	case v.Value.Kind() == '0' && strings.ContainsAny(text, "eE"):
		return errors.New("has a number with an exponent, which may have lost digits; write it out, in quotes")
	case tag.Get("split") != "":
		if v.Value.Kind() == '0' {
			text = strings.TrimSuffix(text, ".0")
		}
		parts = splitList(text)
	}
	for _, part := range parts {
		if textfile.Trim(part) == "" {
			continue
		}
		entry := reflect.New(to.Type().Elem()).Elem()
		if err := assign(part, entry, tag); err != nil {
			return err
		}
		to.Set(reflect.Append(to, entry))
	}
	return nil
}

// scalar returns a string with its variables filled in, or a number or truth value as written.
func (d decoder) scalar(v *hujson.Value) (string, error) {
	literal, ok := v.Value.(hujson.Literal)
	if !ok {
		return "", errors.New("must be a single value, not a list or an object")
	}
	if unescapedPath.Match(literal) && d.variable == "" {
		return "", errors.New(`has a Windows path with single backslashes; write each as \\ or /`)
	}
	if d.variable != "" || d.foreign {
		return literal.String(), nil
	}
	return expand(literal.String())
}

// unescapedPath matches "C:\temp", which is valid JSON for a text with a tab in it.
var unescapedPath = regexp.MustCompile(`^"[A-Z]:\\[bfnrt]`)

func splitList(text string) []string {
	parts := strings.FieldsFunc(text, textfile.IsComma)
	for i, part := range parts {
		parts[i] = textfile.Plain(strings.Trim(textfile.Trim(part), "“”"))
	}
	return parts
}
