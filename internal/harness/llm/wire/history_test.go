package wire_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func picture(size int) model.Image {
	return model.Image{MediaType: "image/png", Data: append([]byte("\x89PNG\r\n\x1a\n"), make([]byte, size)...)}
}

func TestEachRequestContinuesTheOneBeforeWithItsReasoning(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, req := newServer(t), conversation()
		m.Script(work)
		for i := range 4 {
			step(t, f.at(t, m), req) // Each client is new, as after a restart.
			if i == 1 {
				m.Queue(modeltest.Fail(500, "", "Down."))
				_, _ = f.at(t, m).Stream(t.Context(), *req, nil)
				req.Messages = append(req.Messages, user("Well?"), user("Anyone?"))
			}
		}
		for n := 2; n <= 5; n++ {
			if !m.Wait(n).Continues(m.Wait(n - 1)) {
				t.Errorf("request %d does not continue:\n%s\n%s", n, m.Wait(n-1).Body, m.Wait(n).Body)
			}
		}
		if got := latest(m); reasoningSent(got) != 3 || *got.Messages[2].Reasoning != "thought <1>" || m.Refusals() != 0 {
			t.Errorf("after %d refusals, sent %s", m.Refusals(), got.Body)
		}
	})
}

func TestAConversationMovesBetweenModelsInTheMiddleOfATurn(t *testing.T) {
	all := append(slices.Clone(formats), format{modeltest.Anthropic, "claude-haiku-4-5", messagesAPI.connect}, format{modeltest.Responses, "gpt-5.5", responsesAPI.connect})
	m := newServer(t)
	m.Script(work)
	for i, from := range all {
		for _, to := range slices.Delete(slices.Clone(all), i, i+1) {
			req := conversation()
			step(t, from.at(t, m), req)
			step(t, to.at(t, m), req)
			if got := latest(m); reasoningSent(got) != 0 || len(got.ByRole("tool")) != 2 {
				t.Errorf("%s to %s: sent %s", from.name, to.name, got.Body)
			}
			if step(t, from.at(t, m), req); reasoningSent(latest(m)) != 1 {
				t.Errorf("back to %s: sent %s", from.name, latest(m).Body)
			}
		}
	}
}

func TestRefusedReasoningIsLeftOutFromThenOn(t *testing.T) {
	for name, tc := range map[string]struct {
		format
		spoil func(*modeltest.Server, *model.Request)
	}{
		"another account": {responsesAPI, func(m *modeltest.Server, _ *model.Request) { m.ChangeAccount() }},
		"another prompt":  {messagesAPI, func(_ *modeltest.Server, req *model.Request) { req.System = "Be kind." }},
	} {
		m, c := tc.standIn(t)
		m.Script(work)
		req, other := conversation(), conversation()
		step(t, c, req)
		tc.spoil(m, req)
		step(t, c, req)
		if step(t, tc.at(t, m), req); m.Refusals() != 1 || reasoningSent(latest(m)) != 1 {
			t.Errorf("%s: after %d refusals, sent %s", name, m.Refusals(), latest(m).Body)
		}
		step(t, c, other)
		if step(t, c, other); reasoningSent(latest(m)) != 1 {
			t.Errorf("%s: another conversation lost its reasoning", name)
		}
	}
}

func TestAnEditedMessageOrDamagedDataIsStillSent(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		for name, edit := range map[string]func(*model.Message){
			"no data":      func(m *model.Message) { m.Opaque = nil },
			"damaged data": func(m *model.Message) { m.Opaque.Data = []byte(`{"parts":7}`) },
			"wrong bounds": func(m *model.Message) {
				m.Opaque.Data = []byte(`{"parts":[{"from":9,"to":6},{"call":true},{"call":true}]}`)
			},
			"other text": func(m *model.Message) { m.Text = "Ok" },
		} {
			m, c := f.standIn(t)
			m.Script(work)
			req := conversation()
			step(t, c, req)
			edit(&req.Messages[1])
			if step(t, c, req); latest(m).Text("assistant") != req.Messages[1].Text || len(latest(m).Messages[2].Calls) != 2 {
				t.Errorf("%s: sent %s", name, latest(m).Body)
			}
		}
	})
}

func TestAHistoryThatWouldBeRefusedIsMended(t *testing.T) {
	history := []model.Message{{Role: model.Assistant, Text: "Good morning."}, {Role: model.Assistant, Text: "bad \xff"}, user(" "), {Role: model.Assistant}}
	for i, call := range []model.Call{
		{ID: "functions.bash:0", Name: "functions.bash", Args: `{"command":"l`},
		{ID: strings.Repeat("x", 200), Args: "[1]"},
		{ID: "same", Name: "f", Args: "{\"a\":\"\xff\"}"},
		{ID: "same", Name: "f"},
		{Name: "f"},
	} {
		history = append(history, model.Message{Role: model.Assistant, Text: "\n", Calls: []model.Call{call}},
			model.Message{Role: model.ToolResult, CallID: call.ID, Text: strings.Repeat("result ", i), Failed: true})
	}
	history = append(history, user("One."), user("Two."), model.Message{Role: model.Assistant, Text: "Well,"})
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		before := fmt.Sprint(history)
		for _, declared := range [][]model.Tool{tools, nil} {
			ask(t, c, model.Request{Tools: declared, Messages: history})
			got := latest(m)
			if !got.Contains("Good morning.\n\nbad") || !got.Contains("result result result result") || got.Last().Role != "user" || m.Refusals() != 0 {
				t.Errorf("sent %s", got.Body)
			}
		}
		if fmt.Sprint(history) != before {
			t.Error("the caller's history was changed")
		}
	})
}

func TestAUsersMessagesAreMergedWhereRolesMustAlternate(t *testing.T) {
	m, c := chat.standIn(t)
	m.Demand(modeltest.Alternation)
	if ask(t, c, model.Request{Messages: []model.Message{user("One."), user("Two.")}}); latest(m).Last().Text != "One.\n\nTwo." {
		t.Errorf("sent %s", latest(m).Body)
	}
}

func TestImagesOfUsersAndResultsReachOnlyModelsThatSee(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t, work(modeltest.Request{}))
		req := conversation()
		req.Messages[0] = model.Message{Role: model.User, Images: []model.Image{picture(1)}}
		step(t, c, req)
		req.Messages[2].Images = []model.Image{picture(2), picture(3)}
		seen := func() (images [][]byte) {
			for _, message := range latest(m).Messages {
				images = append(images, message.Images...)
			}
			return images
		}
		if ask(t, c, *req); !slices.EqualFunc(seen(), [][]byte{picture(1).Data, picture(2).Data, picture(3).Data}, bytes.Equal) {
			t.Errorf("sent %s", latest(m).Body)
		}
		blind := f.endpoint(m)
		blind.Blind = true
		if ask(t, f.client(t, blind, loopback.Client()), *req); seen() != nil || !latest(m).Contains("left out") {
			t.Errorf("sent %s", latest(m).Body)
		}
	})
}

func TestAnImageThatIsTooLargeIsRefusedOnce(t *testing.T) {
	m, c := messagesAPI.standIn(t)
	_, err := c.Stream(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Images: []model.Image{picture(4 << 20)}}}}, nil)
	if !isKind(err, model.Refused) || m.Refusals() != 1 {
		t.Errorf("got %v after %d refusals", err, m.Refusals())
	}
}

// Each is a tool's schema, what is sent of it, and what a strict endpoint gets.
var schemas = [][3]string{
	{`{}`, `{"type":"object","properties":{}}`, `{"type":"object","properties":{}}`},
	{`{"type":`, `{"type":"object","properties":{}}`, `{"type":"object","properties":{}}`},
	{
		`{"type":"object","properties":{"z":{"$ref":"#/$defs/Z","description":"Zed"},"a":{"type":["null","array"]}},"$defs":{"Z":{"anyOf":[{"type":"null"},{"type":"integer","minimum":1}]}}}`,
		`{"type":"object","properties":{"z":{"description":"Zed","anyOf":[{"type":"null"},{"type":"integer","minimum":1}]},"a":{"type":["null","array"],"items":{}}}}`,
		`{"type":"object","properties":{"z":{"type":"integer","description":"Zed"},"a":{"type":"array","items":{"type":"string"}}}}`,
	},
	{
		`{"$ref":"#/definitions/Node","definitions":{"Node":{"type":"object","properties":{"next":{"$ref":"#/definitions/Node"}},"required":["next"]}}}`,
		`{"properties":{"next":{"type":"object"}},"required":["next"],"type":"object"}`,
		`{"type":"object","properties":{"next":{"type":"object","properties":{}}},"required":["next"]}`,
	},
	{
		`{"oneOf":[{"properties":{"$ref":{"const":"x"}},"required":["$ref"]},{"properties":{"b":{"anyOf":[{"const":"p"},{"const":"q"}]}}}]}`,
		`{"properties":{"$ref":{"const":"x"},"b":{"anyOf":[{"const":"p"},{"const":"q"}]}},"type":"object"}`,
		`{"type":"object","properties":{"$ref":{"type":"string","enum":["x"]},"b":{"type":"string","enum":["p","q"]}}}`,
	},
}

func TestSchemasAreAdaptedAsFarAsTheEndpointDemands(t *testing.T) {
	req := hello
	for i, schema := range schemas {
		req.Tools = append(req.Tools, model.Tool{Name: fmt.Sprint("tool", i), Schema: json.RawMessage(schema[0])})
	}
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		for n := 1; n <= 2; n++ {
			ask(t, c, req)
			for i, sent := range m.Wait(n).Tools {
				if string(sent.Parameters) != schemas[i][n] {
					t.Errorf("got  %s\nwant %s", sent.Parameters, schemas[i][n])
				}
			}
			m.Demand(modeltest.PlainSchemas)
		}
	})
}

func TestDefinitionsThatMultiplyAreCutShort(t *testing.T) {
	var definitions []string
	for i := range 40 {
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"type":"object","properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	m, c := chat.standIn(t)
	schema := `{"$ref":"#/$defs/d0","$defs":{` + strings.Join(definitions, ",") + `}}`
	if ask(t, c, model.Request{Messages: hello.Messages, Tools: []model.Tool{{Name: "f", Schema: []byte(schema)}}}); len(latest(m).Body) > 20_000 {
		t.Errorf("sent %d bytes", len(latest(m).Body))
	}
}
