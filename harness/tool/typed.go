package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// New makes a tool whose arguments are the struct T. A field's json tag names
// it, "omitempty" makes it optional, and its jsonschema tag describes it to the
// model. prepare sees only arguments that fit T; null leaves an optional field
// unset. New panics if T is not a struct that JSON can express.
func New[T any](name, doc string, prepare func(context.Context, Env, T) (Action, error)) Tool {
	s := schemaOf[T](name)
	return &typed[T]{declaration: model.Tool{Name: name, Description: strings.TrimSpace(doc), Schema: s.encoded}, schema: s.parsed, prepare: prepare}
}

type schema struct {
	parsed  *jsonschema.Schema
	encoded json.RawMessage
}

// schemas holds one for each type of arguments, which makes it cheap to build a tool anew for every turn.
var schemas sync.Map

func schemaOf[T any](tool string) schema {
	if known, ok := schemas.Load(reflect.TypeFor[T]()); ok {
		return known.(schema)
	}
	parsed, err := jsonschema.For[T](nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", tool, err))
	}
	if parsed.Type != "object" {
		panic(fmt.Sprintf("tool %s: the arguments must be a struct", tool))
	}
	makePortable(parsed)
	encoded, err := json.Marshal(parsed)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", tool, err))
	}
	schemas.Store(reflect.TypeFor[T](), schema{parsed, encoded})
	return schema{parsed, encoded}
}

type typed[T any] struct {
	declaration model.Tool
	schema      *jsonschema.Schema
	prepare     func(context.Context, Env, T) (Action, error)
}

func (t *typed[T]) Declaration() model.Tool { return t.declaration }

func (t *typed[T]) Prepare(ctx context.Context, env Env, raw json.RawMessage) (Action, error) {
	var args T
	fitted, err := fitArguments(t.schema, raw)
	if err == nil {
		err = json.Unmarshal(fitted, &args)
	}
	if err != nil {
		return Action{}, fmt.Errorf("invalid arguments: %w", err)
	}
	return t.prepare(ctx, env, args)
}

// makePortable removes what some providers refuse: unions with null, a boolean
// additionalProperties, and a struct with no "properties".
func makePortable(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if types := slices.DeleteFunc(s.Types, func(t string) bool { return t == "null" }); len(types) > 0 {
		s.Type, s.Types = types[0], nil
	}
	if isStruct := s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil; isStruct {
		s.AdditionalProperties = nil
		if s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
	}
	makePortable(s.Items)
	makePortable(s.AdditionalProperties)
	for _, property := range s.Properties {
		makePortable(property)
	}
}
