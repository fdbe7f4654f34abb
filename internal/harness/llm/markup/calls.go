package markup

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// atStart compiles, when it is first needed, a pattern that must match at the start of a text.
func atStart(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:` + expression + `)`) })
}

const name = `([\w.-]+)`

var (
	// wrapper matches what stands around and between calls, and says nothing.
	wrapper = atStart(`(?:[\s;]|</?(?:\w+:|｜DSML｜)?(?:tool_calls?|function_calls?|TOOLCALL)>|</function>|\[TOOL_CALLS\]|<\|(?:python_tag|call|tool_call)\|>|` +
		`<\|tool_call>|<tool_call\|>|<\|tool_call(?:s_section)?_(?:begin|end)\|>|<｜tool▁calls?▁(?:begin|end)｜>|<\|start\|>assistant|` + "```" + `)*`)

	// beforeJSON matches a name before its arguments: Mistral's, Kimi's, DeepSeek's two, gpt-oss's and Llama's.
	beforeJSON = atStart(name + `\[ARGS\]|` + name + `:\d+\s*<\|tool_call_argument_begin\|>|function<｜tool▁sep｜>` + name + "\\s*```json|" + name + `<｜tool▁sep｜>|` +
		`<\|channel\|>\w+ to=` + name + `[^{]*?<\|message\|>|<function=` + name + `>`)

	// The dialects that give each argument a tag: Qwen's, MiniMax's and DeepSeek's, and GLM's.
	tagged = []struct{ start, argument, end func() *regexp.Regexp }{
		{atStart(`<function=` + name + `>`), atStart(`\s*<parameter=([^>]+)>\n?(.*?)\n?</parameter>`), atStart(`\s*</function>`)},
		{
			atStart(`<(?:｜DSML｜)?invoke name="` + name + `">`),
			atStart(`\s*<(?:｜DSML｜)?parameter name="([^"]+)"[^>]*>(.*?)</(?:｜DSML｜)?parameter>`), atStart(`\s*</(?:｜DSML｜)?invoke>`),
		},
		{atStart(name), atStart(`\s*<arg_key>([^<]+)</arg_key>\s*<arg_value>(.*?)</arg_value>`), atStart(`\s*</tool_call>`)},
	}

	gemmaCall = atStart(`call:` + name + `(\{.*?\})<tool_call\|>`)
	gemmaKey  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([{,])\s*([\w.-]+):`) })

	// spoilt finds the name of a call that cannot be read.
	spoilt = atStart(`\[?\s*\{\s*"name"\s*:\s*"` + name + `"|<function=` + name + `>|<(?:｜DSML｜)?invoke name="` + name + `"|` + name + `\s*(?:\[ARGS\]|<arg_key>)`)
)

// parseCalls reads a text that is nothing but calls. If one cannot be read, its markup stands for its
// arguments, so that the model is told and the user is not sent it.
func parseCalls(text string, sent sources) (all []model.Call) {
	for whole := text; ; {
		if text = text[len(wrapper().FindString(text)):]; text == "" {
			return all
		}
		calls, rest := parseCall(text)
		if calls == nil {
			if match := spoilt().FindStringSubmatch(text); match != nil && !endsInProse(text) && !sent.hold(text) {
				return append(all, model.Call{Name: cmp.Or(match[1:]...), Args: whole})
			}
			return nil
		}
		if sent.hold(text[:len(text)-len(rest)]) {
			return nil
		}
		all, text = append(all, calls...), rest
	}
}

// endsInProse reports whether words follow the last closing tag of a call.
func endsInProse(text string) bool {
	end := max(strings.LastIndex(text, "_call>"), strings.LastIndex(text, "_calls>"), strings.LastIndex(text, "</function>"))
	_, after, _ := strings.Cut(text[max(end, 0):], ">")
	return end >= 0 && strings.TrimSpace(after) != ""
}

func parseCall(text string) (calls []model.Call, rest string) {
	if calls, rest = jsonCalls(text); calls != nil {
		return calls, rest
	}
	if match := beforeJSON().FindStringSubmatch(text); match != nil {
		if args, rest := nextJSON(text[len(match[0]):]); args != nil {
			return []model.Call{{Name: cmp.Or(match[1:]...), Args: string(args)}}, rest
		}
	}
	if match := gemmaCall().FindStringSubmatch(text); match != nil {
		return []model.Call{{Name: match[1], Args: gemmaArguments(match[2])}}, text[len(match[0]):]
	}
	return taggedCall(text)
}

// nextJSON returns the value with which a text starts, or nil.
func nextJSON(text string) (value json.RawMessage, rest string) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&value) != nil {
		return nil, text
	}
	return value, text[decoder.InputOffset():]
}

// jsonCalls reads an object with a name and arguments, or a list of them.
func jsonCalls(text string) (calls []model.Call, rest string) {
	value, rest := nextJSON(text)
	if len(value) > 0 && value[0] == '{' {
		value = json.RawMessage("[" + string(value) + "]")
	}
	var written []struct {
		Name, Description     string
		Arguments, Parameters json.RawMessage
	}
	if json.Unmarshal(value, &written) != nil {
		return nil, text
	}
	for _, w := range written {
		if w.Name == "" || w.Description != "" { // With a description, it is a tool's declaration.
			return nil, text
		}
		calls = append(calls, model.Call{Name: w.Name, Args: cmp.Or(string(w.Arguments), string(w.Parameters))})
	}
	return calls, rest
}

// taggedCall gives every argument as a string, which the tool's schema then converts.
func taggedCall(text string) ([]model.Call, string) {
	for _, dialect := range tagged {
		start := dialect.start().FindStringSubmatch(text)
		if start == nil {
			continue
		}
		var members []string
		rest := text[len(start[0]):]
		for match := dialect.argument().FindStringSubmatch(rest); match != nil; match = dialect.argument().FindStringSubmatch(rest) {
			members, rest = append(members, quote(match[1])+":"+quote(match[2])), rest[len(match[0]):]
		}
		if end := dialect.end().FindString(rest); end != "" {
			return []model.Call{{Name: start[1], Args: "{" + strings.Join(members, ",") + "}"}}, rest[len(end):]
		}
	}
	return nil, text
}

// gemmaArguments makes JSON of an object whose keys are bare, and whose strings stand between marks.
func gemmaArguments(text string) string {
	pieces := strings.Split(text, `<|"|>`)
	for i, piece := range pieces {
		if i%2 == 1 {
			pieces[i] = quote(piece)
		} else {
			pieces[i] = gemmaKey().ReplaceAllString(piece, `$1"$2":`)
		}
	}
	return strings.Join(pieces, "")
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string cannot fail.
	return strings.TrimSpace(quoted.String())
}
