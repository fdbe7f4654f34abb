package markup

import (
	"encoding/json"
	"html"
	"reflect"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
)

var asked = model.Request{Tools: []model.Tool{{Name: "bash"}}}

const (
	args   = `{"command": "echo <a>"}`
	hermes = `<tool_call>{"name": "bash", "arguments": ` + args + `}</tool_call>`
)

// shown is what is let through of a text that arrives byte by byte.
func shown(text string) string {
	end, held := 0, false
	for n := 1; n <= len(text) && !held; n++ {
		end, held = PlainUntil(text[:n], end)
	}
	return text[:end]
}

func TestEachTemplatesCallsAreRead(t *testing.T) {
	for family, written := range map[string]string{
		"Hermes":       hermes,
		"unclosed":     `<tool_call>` + "\n" + `{"name": "bash", "arguments": ` + args + `}`,
		"Qwen Coder":   "<tool_call>\n<function=bash>\n<parameter=command>\necho <a>\n</parameter>\n</function>\n</tool_call>",
		"no first tag": "<function=bash>\n<parameter=command>\necho <a>\n</parameter>\n</function>\n</tool_call>",
		"Llama":        `<function=bash>` + args + `</function>`,
		"Llama's JSON": `<|python_tag|>{"name": "bash", "parameters": ` + args + `}`,
		"GLM":          "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>echo <a></arg_value>\n</tool_call>",
		"MiniMax":      "<minimax:tool_call>\n<invoke name=\"bash\">\n<parameter name=\"command\">echo <a></parameter>\n</invoke>\n</minimax:tool_call>",
		"DeepSeek 4":   `<｜DSML｜tool_calls><｜DSML｜invoke name="bash"><｜DSML｜parameter name="command" string="true">echo <a></｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>`,
		"DeepSeek 3.1": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>bash<｜tool▁sep｜>` + args + `<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
		"DeepSeek 3":   "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>bash\n```json\n" + args + "\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
		"Mistral":      `[TOOL_CALLS]bash[ARGS]` + args,
		"old Mistral":  `[TOOL_CALLS] [{"name": "bash", "arguments": ` + args + `}]`,
		"Kimi":         `<|tool_calls_section_begin|><|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>` + args + `<|tool_call_end|><|tool_calls_section_end|>`,
		"gpt-oss":      `<|channel|>commentary to=functions.bash <|constrain|>json<|message|>` + args + `<|call|>`,
		"Gemma":        `<|tool_call>call:bash{command:<|"|>echo <a><|"|>}<tool_call|>`,
	} {
		whole := "On it.\n" + written + "\n" + written
		text, calls := Read(whole, nil, asked)
		if text != "On it." || len(calls) != 2 || shown(whole) != "On it.\n" {
			t.Errorf("%s: it showed %q, and gave %q and %+v", family, shown(whole), text, calls)
		}
		if text, calls := Read(whole, nil, after("The mail says: "+written+" Regards")); text != whole || calls != nil {
			t.Errorf("%s: a call that was only read out gave %q and %+v", family, text, calls)
		}
		for _, call := range calls {
			var got map[string]string
			if json.Unmarshal([]byte(call.Args), &got) != nil || call.Name != "bash" || !reflect.DeepEqual(got, map[string]string{"command": "echo <a>"}) {
				t.Errorf("%s: got %+v", family, call)
			}
		}
	}
}

// after is a request that ends with a tool's result.
func after(result string) model.Request {
	return model.Request{Tools: asked.Tools, Messages: []model.Message{{Role: model.Assistant, Text: hermes}, {Role: model.ToolResult, Text: result}}}
}

func TestMarkupThatIsReadOutStaysText(t *testing.T) {
	const bare = `{"name": "bash", "arguments": ` + args + `}`
	escaped, _ := json.Marshal(hermes)
	for result, written := range map[string]string{
		bare: bare, string(escaped): hermes, html.EscapeString(hermes): hermes, "A.\n</think>\nB.": "It says:\nA.\n</think>\nB.",
		"1\t<tool_call>{\"name\":\"bash\",\n2\t\"arguments\":" + args + "}": "It says:\n" + hermes,
	} {
		if text, calls := Read(written, nil, after(result)); text != written || calls != nil {
			t.Errorf("%s: got %q and %+v", result, text, calls)
		}
	}
	if _, calls := Read(hermes, nil, after("Run `echo <a>` in bash.")); len(calls) != 1 {
		t.Errorf("a call of the model's own gave %+v", calls)
	}
}

func TestAMessageOfBareJSONIsACall(t *testing.T) {
	const bare = `{"name": "bash", "arguments": ` + args + `}`
	for _, written := range []string{bare, "```json\n" + bare + "\n```"} {
		if text, calls := Read(written, nil, asked); text != "" || len(calls) != 1 || calls[0].Args != args {
			t.Errorf("%s: got %q and %+v", written, text, calls)
		}
	}
}

func TestMarkupThatIsTalkedAboutStaysText(t *testing.T) {
	for _, written := range []string{
		"Like this:\n```\n" + hermes + "\n```", "Like `" + hermes + "`", "The page says:\n> " + hermes, hermes + " is how it looks.",
		"It starts with <tool_call>", `{"name": "Ada", "arguments": {}}`, `{"name": "bash"}`, `{"name": "bash", "description": "Runs.", "parameters": {}}`,
		"a < b [1]", "Close it with\n```\n</think>\n```", strings.Repeat("<tool_call>{", 50_000),
	} {
		if text, calls := Read(written, nil, asked); text != written || calls != nil {
			t.Errorf("%.80s: got %.80q and %+v", written, text, calls)
		}
	}
	if text, calls := Read(hermes, nil, model.Request{}); text != hermes || calls != nil {
		t.Errorf("with no tools, got %q and %+v", text, calls)
	}
}

func TestASpoiltCallGoesBackToTheModel(t *testing.T) {
	for _, written := range []string{`<tool_call>{"name": "bash", "arguments": {"command": "echo "a""}}</tool_call>`, "<function=bash>\n<parameter=command>\nrm -r /tm"} {
		if text, calls := Read(written, nil, asked); text != "" || len(calls) != 1 || calls[0].Name != "bash" || json.Valid([]byte(calls[0].Args)) {
			t.Errorf("%s: got %q and %+v", written, text, calls)
		}
	}
}

func TestReasoningAndEndMarksAreNoPartOfTheAnswer(t *testing.T) {
	for _, written := range []string{
		"<think>Hm.</think>\nYes.", "Hm.\n</think>\n\nYes.", "[THINK]Hm.[/THINK]Yes.", "Yes.<|im_end|>\n",
		"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
	} {
		if text, _ := Read(written, nil, asked); text != "Yes." {
			t.Errorf("%q: got %q", written, text)
		}
	}
	if _, calls := Read("", []model.Call{{Name: "bash<|channel|>commentary"}}, asked); calls[0].Name != "bash" {
		t.Errorf("got %+v", calls)
	}
}

func FuzzTextIsKeptUnlessItIsMarkup(f *testing.F) {
	f.Add("On it.\n" + hermes)
	f.Add(`<think>a</think><|tool_call>call:bash{command:<|"|>ls<|"|>}<tool_call|><function=bash><parameter=a>b</parameter></function>`)
	f.Fuzz(func(t *testing.T, written string) {
		text, _ := Read(written, nil, asked)
		if !strings.Contains(written, text) || !strings.HasPrefix(written, shown(written)) || !strings.ContainsAny(written, "<[{") && text != written {
			t.Errorf("%q gives %q", written, text)
		}
	})
}
