package tool_test

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

type stop struct {
	Town string `json:"town"`
}

type trip struct {
	Name   string            `json:"name" jsonschema:"what to call it"`
	Days   *int64            `json:"days,omitempty"`
	Stops  []stop            `json:"stops,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
}

func prepare(t *testing.T, args string) (got trip, err error) {
	planner := tool.New("plan", "Plan a trip.\n", func(_ context.Context, _ tool.Env, a trip) (tool.Action, error) {
		got = a
		return tool.Action{}, nil
	})
	_, err = planner.Prepare(t.Context(), tool.Env{}, json.RawMessage(args))
	return got, err
}

func nothing[T any](context.Context, tool.Env, T) (tool.Action, error) { return tool.Action{}, nil }

func TestSchemaIsCompactAndPortable(t *testing.T) {
	got := tool.New("plan", "Plan a trip.\n", nothing[trip]).Declaration()
	want := `{"type":"object","properties":{"name":{"type":"string","description":"what to call it"},"days":{"type":"integer"},` +
		`"stops":{"type":"array","items":{"type":"object","properties":{"town":{"type":"string"}},"required":["town"]}},` +
		`"labels":{"type":"object","additionalProperties":{"type":"string"}}},"required":["name"]}`
	if got.Name != "plan" || got.Description != "Plan a trip." || string(got.Schema) != want {
		t.Errorf("declared %q, %q with\n%s\nwant\n%s", got.Name, got.Description, got.Schema, want)
	}
}

func TestToolWithoutFieldsDeclaresPropertiesAndTakesEmptyArguments(t *testing.T) {
	ping := tool.New("ping", "Ping.", nothing[struct{}])
	if got := string(ping.Declaration().Schema); got != `{"type":"object","properties":{}}` {
		t.Errorf("schema = %s", got)
	}
	for _, args := range []string{"", " ", "null", "{}"} {
		if _, err := ping.Prepare(t.Context(), tool.Env{}, json.RawMessage(args)); err != nil {
			t.Errorf("arguments %q: %v", args, err)
		}
	}
}

func TestArgumentsReachTheFunction(t *testing.T) {
	for args, want := range map[string]trip{
		`{"name":"a","days":null,"stops":null}`:             {Name: "a"},
		`{"name":"a","days":5.0}`:                           {Name: "a", Days: new(int64(5))},
		`{"name":"a","days":9007199254740993}`:              {Name: "a", Days: new(int64(9007199254740993))},
		`{"name":"","stops":[{"town":"Oslo"}]}`:             {Stops: []stop{{"Oslo"}}},
		`{"name":"a","name":"b","labels":{"by":"<train>"}}`: {Name: "b", Labels: map[string]string{"by": "<train>"}},
	} {
		if got, err := prepare(t, args); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", args, got, err)
		}
	}
}

func TestBadArgumentsGetAPreciseError(t *testing.T) {
	for args, want := range map[string]string{
		`{"name":"Mon`:             "not valid JSON",
		`{"name":"a"}{"name":"b"}`: "not valid JSON",
		`["a"]`:                    "expected a JSON object, got array",
		`{}`:                       `"name" is required`,
		`{"name":null}`:            `"name" is required`,
		`{"name":7}`:               `"name" must be of type string, not number`,
		`{"name":"a","days":"5"}`:  `"days" must be of type integer, not string`,
		`{"name":"a","days":1.5}`:  `"days" must be a whole number, not 1.5`,
		`{"name":"a","days":99999999999999999999}`: "days",
		`{"Name":"a"}`:                           `unknown field "Name" (the fields are: name, days, stops, labels)`,
		`{"name":"a","stops":[{"town":"x"},{}]}`: `"stops[1].town" is required`,
		`{"name":"a","labels":{"by":1}}`:         `"labels.by" must be of type string`,
	} {
		_, err := prepare(t, args)
		if err == nil || !strings.HasPrefix(err.Error(), "invalid arguments: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
}
