package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// fitArguments checks raw against a derived schema, and returns it in a form
// that encoding/json reads in only one way. The library's validator is not used,
// because its errors speak of the schema and not of what to send instead.
func fitArguments(s *jsonschema.Schema, raw json.RawMessage) (json.RawMessage, error) {
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		raw = json.RawMessage("{}")
	}
	// A decoder alone would stop after the first of two joined objects.
	if err := json.Unmarshal(raw, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("not valid JSON (%w)", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	value, err := fit(s, value, "")
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func fit(s *jsonschema.Schema, value any, field string) (any, error) {
	if s == nil || s.Type == "" {
		return value, nil
	}
	if number, ok := value.(json.Number); ok && s.Type == "integer" {
		return wholeNumber(number, field)
	}
	if got := typeOf(value); got != s.Type {
		if field == "" {
			return nil, fmt.Errorf("expected a JSON object, got %s", got)
		}
		return nil, fmt.Errorf("%q must be of type %s, not %s", field, s.Type, got)
	}
	switch value := value.(type) {
	case map[string]any:
		return value, fitObject(s, value, field)
	case []any:
		for i := range value {
			var err error
			if value[i], err = fit(s.Items, value[i], fmt.Sprintf("%s[%d]", field, i)); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func fitObject(s *jsonschema.Schema, object map[string]any, parent string) error {
	if parent != "" {
		parent += "."
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if object[name] == nil && s.Properties != nil {
			delete(object, name)
			continue
		}
		property := cmp.Or(s.Properties[name], s.AdditionalProperties)
		if property == nil {
			return fmt.Errorf("unknown field %q (the fields are: %s)", parent+name, cmp.Or(strings.Join(s.PropertyOrder, ", "), "none"))
		}
		var err error
		if object[name], err = fit(property, object[name], parent+name); err != nil {
			return err
		}
	}
	for _, name := range s.Required {
		if _, ok := object[name]; !ok {
			return fmt.Errorf("%q is required", parent+name)
		}
	}
	return nil
}

// wholeNumber accepts 5.0 for 5, as JSON Schema does and encoding/json does not.
func wholeNumber(number json.Number, field string) (any, error) {
	if !strings.ContainsAny(number.String(), ".eE") {
		return number, nil
	}
	f, err := number.Float64()
	if err != nil || f != math.Trunc(f) {
		return nil, fmt.Errorf("%q must be a whole number, not %s", field, number)
	}
	return f, nil
}

func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}
