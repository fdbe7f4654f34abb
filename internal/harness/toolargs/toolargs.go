// Package toolargs converts a call's arguments to the types that the tool's schema wants. Many
// models write a number or a list as a string, and markup has no other way to write one.
package toolargs

import (
	"encoding/json"
	"slices"
	"strings"
)

// maxSchemas bounds the work on a schema that refers to itself, or whose choices multiply.
const maxSchemas = 64

// Convert returns args unchanged unless a value has a type that the schema forbids and an obvious
// equal of a type that it allows. The tool still checks the result.
func Convert(schema json.RawMessage, args string) string {
	root, _ := parse(string(schema))
	value, ok := parse(args)
	if !ok {
		return args
	}
	c := converter{root: root}
	if value = c.convert(value, []any{root}, true); !c.changed {
		return args
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSpace(out.String())
}

// parse keeps the digits of numbers.
func parse(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
	return value, ok
}

// object is free-form JSON: a tool's arguments, or a schema of any draft.
type object = map[string]any

type converter struct {
	root    any
	changed bool
}

// convert fits a value to any one of some schemas. A lone item is put in a list only once, since a
// schema may want lists of itself.
func (c *converter) convert(value any, schemas []any, mayWrap bool) any {
	choices, types := c.choices(schemas)
	wrapped := false
	if len(types) > 0 && !allows(types, value) {
		if equal, ok := equalOf(value, types); ok {
			value, c.changed = equal, true
		} else if mayWrap && slices.Contains(types, "array") && isItem(value) {
			value, c.changed, wrapped = []any{value}, true, true
		}
	}
	switch value := value.(type) {
	case object:
		for name := range value {
			value[name] = c.convert(value[name], inner(choices, func(s object) any {
				if properties, _ := s["properties"].(object); properties[name] != nil {
					return properties[name]
				}
				return s["additionalProperties"]
			}), true)
		}
	case []any:
		items := inner(choices, func(s object) any { return s["items"] })
		for i := range value {
			value[i] = c.convert(value[i], items, !wrapped)
		}
	}
	return value
}

func inner(choices []object, pick func(object) any) (schemas []any) {
	for _, s := range choices {
		if picked, ok := pick(s).(object); ok {
			schemas = append(schemas, picked)
		}
	}
	return schemas
}

// choices spells out references and alternatives. It returns no types if any choice allows all.
func (c *converter) choices(schemas []any) (all []object, types []string) {
	open := false
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		if len(all) == maxSchemas {
			return nil, nil
		}
		s, _ := queue[0].(object)
		all = append(all, s)
		before := len(queue) + len(types)
		if ref, ok := s["$ref"].(string); ok {
			queue = append(queue, c.follow(ref))
		}
		for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
			more, _ := s[keyword].([]any)
			queue = append(queue, more...)
		}
		names, _ := s["type"].([]any)
		for _, name := range append(names, s["type"]) {
			if name, ok := name.(string); ok {
				types = append(types, name)
			}
		}
		open = open || len(queue)+len(types) == before
	}
	if open {
		return all, nil
	}
	return all, types
}

func (c *converter) follow(ref string) any {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	target := c.root
	for _, key := range strings.Split(pointer, "/")[1:] {
		members, _ := target.(object)
		target = members[key]
	}
	return target
}

func allows(types []string, value any) bool {
	name := "null"
	switch value.(type) {
	case string:
		name = "string"
	case bool:
		name = "boolean"
	case json.Number:
		name = "number"
	case []any:
		name = "array"
	case object:
		name = "object"
	}
	return slices.Contains(types, name) || name == "number" && slices.Contains(types, "integer")
}

// equalOf returns what a value that has none of the types was meant to be.
func equalOf(value any, types []string) (any, bool) {
	switch value := value.(type) {
	case json.Number:
		if slices.Contains(types, "string") {
			return value.String(), true
		}
	case string:
		text := strings.TrimSpace(value)
		if inJSON, isPython := map[string]string{"True": "true", "False": "false", "None": "null"}[text]; isPython {
			text = inJSON
		}
		if meant, ok := parse(text); ok && (meant == nil || allows(types, meant)) {
			return meant, true
		}
	}
	return nil, false
}

// isItem keeps nothing, and a list that cannot be read, from passing for a list's only item.
func isItem(value any) bool {
	text, isText := value.(string)
	text = strings.TrimSpace(text)
	return value != nil && (!isText || text != "" && text[0] != '[')
}
