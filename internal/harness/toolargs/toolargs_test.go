package toolargs

import "testing"

const schema = `{"type": "object", "$defs": {"tree": {"type": "array", "items": {"$ref": "#/$defs/tree"}},
	"row": {"type": "object", "properties": {"n": {"type": "number"}}}, "loop": {"$ref": "#/$defs/loop"}}, "properties": {
	"n": {"type": "integer"}, "on": {"type": "boolean"}, "text": {"type": "string"}, "tags": {"type": "array", "items": {"type": "string"}},
	"rows": {"type": "array", "items": {"$ref": "#/$defs/row"}}, "maybe": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
	"tree": {"$ref": "#/$defs/tree"}, "either": {"type": ["string", "number"]}, "any": {"anyOf": [{"type": "number"}, {}]}, "loop": {"$ref": "#/$defs/loop"}}}`

func TestAValueOfTheWrongTypeIsConverted(t *testing.T) {
	for args, want := range map[string]string{
		`{"n": " 12345678901234567890", "text": "a<b"}`: `{"n":12345678901234567890,"text":"a<b"}`,
		`{"on": "False"}`:                `{"on":false}`,
		`{"text": 1.50}`:                 `{"text":"1.50"}`,
		`{"tags": "[\"a\", 2]"}`:         `{"tags":["a","2"]}`,
		`{"tags": "a, b"}`:               `{"tags":["a, b"]}`,
		`{"rows": "[{\"n\": \"1.5\"}]"}`: `{"rows":[{"n":1.5}]}`,
		`{"rows": "{\"n\": 1}"}`:         `{"rows":[{"n":1}]}`,
		`{"tree": "a"}`:                  `{"tree":["a"]}`,
		`{"maybe": "3"}`:                 `{"maybe":3}`,
		`{"maybe": "None"}`:              `{"maybe":null}`,
		`"{\"n\": \"1\"}"`:               `{"n":1}`,
	} {
		if got := Convert([]byte(schema), args); got != want {
			t.Errorf("%s became %s", args, got)
		}
	}
}

func TestWhatFitsOrIsUnclearStaysAsItWasWritten(t *testing.T) {
	for _, args := range []string{
		`{"text": "12", "n": 1}`, `{"text": "null"}`, `{"either": "7"}`, `{"any": "7"}`, `{"loop": "7"}`, `{"unknown": "7"}`,
		`{"n": "seven"}`, `{"n": "007"}`, `{"on": "1"}`, `{"tags": "['a']"}`, `{"tags": null}`, `{"n": "1"} {"n": "2"}`, `{"n": "1"`, ``,
	} {
		if got := Convert([]byte(schema), args); got != args {
			t.Errorf("%s became %s", args, got)
		}
	}
}
