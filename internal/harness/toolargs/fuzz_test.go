package toolargs

import (
	"encoding/json"
	"testing"
)

func FuzzValidArgumentsStayValid(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"array","items":{"$ref":"#/properties/a"}},"b":{"anyOf":[{"type":"integer"},{"type":"null"}]}}}`, `{"a":"x","b":"1"}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		if got := Convert(json.RawMessage(schema), args); got != args && (!json.Valid([]byte(args)) || !json.Valid([]byte(got))) {
			t.Errorf("%q became %q", args, got)
		}
	})
}
