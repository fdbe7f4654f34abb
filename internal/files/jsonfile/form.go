package jsonfile

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
)

// Input is the way in which a key's value is entered.
type Input string

// The inputs.
const (
	TextInput   Input = "text"
	NumberInput Input = "number"
	BoolInput   Input = "bool"
	// SecretInput is text that is never shown.
	SecretInput Input = "secret"
	// LinesInput is a list of texts, one to a line.
	LinesInput Input = "lines"
	JSONInput  Input = "json"
)

// Field is a key as a form shows it.
type Field struct {
	// Pattern is Key as [Keys] lists it.
	Key, Pattern string
	Input        Input
	Choices      []string
	// Variable beats the key. It may be empty.
	Variable string
	Set      bool
	// Value is as it is written, with passwords in addresses masked. It is empty for a secret.
	Value string
}

// Fields lists the keys of files of type T, read as by [ReadLayers]. A map has those of its entries.
func Fields[T any](paths ...string) (all []Field, _ error) {
	f, err := ReadLayers(paths...)
	if err != nil {
		return nil, err
	}
	entries := func(key Key) (names []string) {
		for _, m := range members(f.find(key)) {
			if !isNull(&m.Value) {
				names = append(names, nameOf(m))
			}
		}
		return names
	}
	rootOf[T]().walk("", entries, func(s slot, pattern string) {
		field := Field{Key: s.key.String(), Pattern: pattern, Input: s.input(), Variable: s.Tag.Get("env")}
		if choices := s.Tag.Get("oneof"); choices != "" {
			field.Choices = strings.Split(choices, ",")
		}
		if v := f.find(s.key); !isNull(v) {
			mask(v, s.key[len(s.key)-1])
			field.Value = shown(v, field.Input)
		}
		if field.Set = field.Value != ""; field.Input == SecretInput {
			field.Value = ""
		}
		all = append(all, field)
	})
	return all, nil
}

func (s slot) input() Input {
	t := s.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := kindOf(t); {
	case kind == listKind && kindOf(t.Elem()) == scalarKind:
		return LinesInput
	case kind != scalarKind:
		return JSONInput
	case t.Kind() == reflect.Bool:
		return BoolInput
	case t.Kind() == reflect.Int, t.Kind() == reflect.Float64:
		return NumberInput
	case isSecret(s.key[len(s.key)-1]):
		return SecretInput
	}
	return TextInput
}

func shown(v *hujson.Value, input Input) string {
	if literal, ok := v.Value.(hujson.Literal); ok {
		return literal.String()
	}
	array, ok := v.Value.(*hujson.Array)
	if !ok || input != LinesInput {
		return compact(v)
	}
	var lines []string
	for i := range array.Elements {
		lines = append(lines, shown(&array.Elements[i], TextInput))
	}
	return strings.Join(lines, "\n")
}

// Encode returns what was entered in the field as [Set] takes it. Nothing unsets the key.
func (f Field) Encode(entered string) string {
	switch entered = strings.TrimSpace(entered); {
	case entered == "":
		return "null"
	case f.Input == SecretInput:
		return Literal(entered)
	case f.Input != LinesInput:
		return entered
	}
	var lines []string
	for line := range strings.Lines(entered) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	encoded, _ := json.Marshal(lines) // Strings cannot fail.
	return string(encoded)
}

// Literal returns text in the form in which nothing in it is taken for a variable.
func Literal(text string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string { return "$" + ref })
}
