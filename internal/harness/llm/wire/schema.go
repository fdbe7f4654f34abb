package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// maxReferences bounds a schema whose definitions multiply when they are spelt out.
	maxReferences    = 200
	maxCachedSchemas = 1024
)

type schemaCache struct {
	mu      sync.Mutex
	adapted map[schemaKey]json.RawMessage
}

type schemaKey struct {
	schema string
	plain  bool
}

func (c *schemaCache) adapt(schema json.RawMessage, plain bool) json.RawMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := schemaKey{string(schema), plain}
	if c.adapted[key] == nil {
		if c.adapted == nil || len(c.adapted) >= maxCachedSchemas {
			c.adapted = map[schemaKey]json.RawMessage{}
		}
		c.adapted[key] = adaptSchema(schema, plain)
	}
	return c.adapted[key]
}

// adaptSchema returns an object with properties and without references, as every
// service wants it. A plain one also has one type for each value, and only the
// commonest keywords. Arguments are still checked against the tool's own schema.
func adaptSchema(schema json.RawMessage, plain bool) json.RawMessage {
	a := adapter{root: json.RawMessage(clip.Valid(string(schema))), open: []string{"#"}}
	adapted := a.adapt(a.root, true).encode()
	if plain {
		return plainSchema(adapted)
	}
	return adapted
}

type adapter struct {
	root json.RawMessage
	// open lists the references that are being spelt out, and spent counts them all.
	open  []string
	spent int
}

func (a *adapter) adapt(schema json.RawMessage, top bool) object {
	s := parseObject(schema)
	for _, key := range []string{"$schema", "$id", "$comment", "$defs", "definitions"} {
		s.take(key)
	}
	for i, m := range s {
		s[i].value = a.adaptMember(m)
	}
	if ref := decode[string](s.take("$ref")); ref != "" {
		s.absorb(a.follow(ref), true)
	}
	for _, part := range decode[[]json.RawMessage](s.take("allOf")) {
		s.absorb(parseObject(part), true)
	}
	if top {
		s.settleChoices(true)
		s.take("enum")
		s.take("not")
		s.set("type", Marshal("object"))
		s.fill(object{{"properties", json.RawMessage("{}")}})
	}
	if slices.Contains(s.types(), "array") && s.get("items") == nil {
		s.set("items", json.RawMessage("{}"))
	}
	return s
}

// adaptMember adapts the schemas within a keyword's value.
func (a *adapter) adaptMember(m member) json.RawMessage {
	switch m.key {
	case "properties", "patternProperties", "dependentSchemas":
		named := parseObject(m.value)
		for i := range named {
			named[i].value = a.adapt(named[i].value, false).encode()
		}
		return named.encode()
	case "anyOf", "oneOf", "allOf", "prefixItems":
		list := decode[[]json.RawMessage](m.value)
		for i := range list {
			list[i] = a.adapt(list[i], false).encode()
		}
		return Marshal(list)
	case "items":
		return a.adapt(m.value, false).encode()
	case "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else":
		if m.value[0] == '{' {
			return a.adapt(m.value, false).encode()
		}
	}
	return m.value
}

// follow spells out a reference. One that leads back to itself keeps only its type.
func (a *adapter) follow(ref string) object {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	target := a.root
	for _, key := range strings.Split(pointer, "/")[1:] {
		target = parseObject(target).get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	if a.spent++; a.spent > maxReferences || slices.Contains(a.open, ref) {
		return slices.DeleteFunc(parseObject(target), func(m member) bool { return m.key != "type" })
	}
	a.open = append(a.open, ref)
	defer func() { a.open = a.open[:len(a.open)-1] }()
	return a.adapt(target, false)
}

// absorb adds what another schema says. Its required names count if it is binding.
func (o *object) absorb(other object, binding bool) {
	if theirs := other.take("properties"); theirs != nil {
		properties := parseObject(o.get("properties"))
		properties.fill(parseObject(theirs))
		o.set("properties", properties.encode())
	}
	if theirs := decode[[]string](other.take("required")); binding && len(theirs) > 0 {
		required := decode[[]string](o.get("required"))
		theirs = slices.DeleteFunc(theirs, func(name string) bool { return slices.Contains(required, name) })
		o.set("required", Marshal(append(required, theirs...)))
	}
	o.fill(other)
}

// settleChoices replaces anyOf and oneOf by the first choice that is not null,
// widened by the properties and values of the other choices of its type. A const
// becomes an enum.
func (o *object) settleChoices(top bool) {
	if only := o.take("const"); only != nil {
		o.set("enum", Marshal([]json.RawMessage{only}))
	}
	var choices []object
	for _, key := range []string{"anyOf", "oneOf"} {
		for _, raw := range decode[[]json.RawMessage](o.take(key)) {
			if choice := parseObject(raw); !slices.Equal(choice.types(), []string{"null"}) {
				choice.settleChoices(top)
				choices = append(choices, choice)
			}
		}
	}
	if len(choices) == 0 {
		return
	}
	first := choices[0].types()
	choices = slices.DeleteFunc(choices, func(c object) bool { return !top && !slices.Equal(c.types(), first) })
	var values []string
	closed := true
	for _, choice := range choices {
		listed := decode[[]string](choice.take("enum"))
		values, closed = append(values, listed...), closed && listed != nil
		o.absorb(choice, len(choices) == 1)
	}
	if closed {
		o.set("enum", Marshal(values))
	}
}

func (o object) types() []string {
	if one := decode[string](o.get("type")); one != "" {
		return []string{one}
	}
	return decode[[]string](o.get("type"))
}

// plainSchema simplifies a schema that has no references left.
func plainSchema(schema json.RawMessage) json.RawMessage {
	s := parseObject(schema)
	s.settleChoices(false)
	properties, kind := parseObject(s.get("properties")), "string"
	for i := range properties {
		properties[i].value, kind = plainSchema(properties[i].value), "object"
	}
	known := []string{"object", "array", "string", "integer", "number", "boolean"}
	kinds := slices.DeleteFunc(s.types(), func(name string) bool { return !slices.Contains(known, name) })
	kind = cmp.Or(append(kinds, kind)...)
	plain := object{{"type", Marshal(kind)}}
	if description := decode[string](s.get("description")); description != "" {
		plain.set("description", Marshal(description))
	}
	switch kind {
	case "array":
		plain.set("items", plainSchema(s.get("items")))
	case "string":
		if values := slices.DeleteFunc(decode[[]string](s.get("enum")), isBlank); len(values) > 0 {
			plain.set("enum", Marshal(values))
		}
	case "object":
		plain.set("properties", properties.encode())
		required := slices.DeleteFunc(decode[[]string](s.get("required")), func(name string) bool { return properties.get(name) == nil })
		if len(required) > 0 {
			plain.set("required", Marshal(required))
		}
	}
	return plain.encode()
}
