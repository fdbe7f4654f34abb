// Package markup reads what open models write in their templates' markup, where the server has
// passed it on as text: calls, reasoning and the marks that end a message.
package markup

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// callMarks are the ways in which a model's calls begin.
var callMarks = []string{
	"<tool_call>", "<function=", "<function_call", "<invoke name=", "<minimax:tool_call>", "<seed:tool_call>", "<TOOLCALL>", "[TOOL_CALLS]",
	"<|tool_call", "<|python_tag|>", "<|start|>assistant", "<|channel|>", "<｜tool▁call", "<｜DSML｜",
}

// thoughtMarks open and close the reasoning at the start of a message.
var thoughtMarks = [][2]string{
	{"<think>", "</think>"},
	{"[THINK]", "[/THINK]"},
	{"<thought>", "</thought>"},
	{"<seed:think>", "</seed:think>"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis<|message|>", "<|end|>"},
}

var endMarks = []string{"<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|endoftext|>", "<end_of_turn>", "<|return|>", "<｜end▁of▁sentence｜>"}

const finalChannel = "<|channel|>final<|message|>"

// PlainUntil returns how far a growing text can be shown, given that it could be up to from. With
// held, what follows there may be markup whatever comes next, so only [Read] can tell.
func PlainUntil(text string, from int) (end int, held bool) {
	if from == 0 && strings.TrimSpace(text) == "" {
		return 0, false
	}
	marks := slices.Concat(callMarks, endMarks)
	if from == 0 {
		start := strings.TrimSpace(text)
		if start[0] == '{' {
			return 0, true
		}
		for _, pair := range thoughtMarks {
			if whole := strings.HasPrefix(start, pair[0]); whole || strings.HasPrefix(pair[0], start) {
				return 0, whole
			}
		}
	}
	for i := from; i < len(text); i++ {
		if text[i] != '<' && text[i] != '[' {
			continue
		}
		for _, mark := range marks {
			if whole := strings.HasPrefix(text[i:], mark); whole || strings.HasPrefix(mark, text[i:]) {
				return i, whole
			}
		}
	}
	return len(text), false
}

// Read returns a whole message without its markup. Where the server found no calls and tools were
// declared, calls that end the text become the message's calls. Those in code, or with prose after
// them, are being talked about, and stay text. So does markup that is repeated from what the model was sent.
func Read(text string, calls []model.Call, req model.Request) (string, []model.Call) {
	tools, sent := req.Tools, sourcesOf(req)
	text = withoutThought(text, sent)
	for _, mark := range endMarks {
		if before, ok := strings.CutSuffix(strings.TrimRight(text, " \n"), mark); ok {
			text = before
		}
	}
	if len(calls) == 0 && len(tools) > 0 {
		text, calls = findCalls(text, tools, sent)
	}
	for i, call := range calls {
		// gpt-oss and Kimi put a namespace before a name, and some servers leave the next mark after it.
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(call.Name), "functions."), "<|")
		if !declares(tools, call.Name) && name != "" {
			calls[i].Name = name
		}
	}
	return text, calls
}

func declares(tools []model.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t model.Tool) bool { return t.Name == name })
}

func withoutThought(text string, sent sources) string {
	for _, pair := range thoughtMarks {
		if _, after, closed := strings.Cut(text, pair[1]); closed && strings.HasPrefix(strings.TrimSpace(text), pair[0]) {
			text = strings.TrimSpace(after)
		}
	}
	// Some templates put the opening tag in the prompt, so the message has only the closing one.
	if before, after, ok := strings.Cut(text, "\n</think>"); ok && !strings.Contains(before, "<think>") && !inCode(before) && !sent.mention("</think>") {
		text = strings.TrimSpace(after)
	}
	if answer, ok := strings.CutPrefix(strings.TrimPrefix(text, "<|start|>assistant"), finalChannel); ok {
		return answer
	}
	return text
}

// inCode reports whether what follows before stands in a block or a span of code, or in a quotation.
func inCode(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Count(before, "```")%2 == 1 || strings.Count(before, "~~~")%2 == 1 || strings.Count(line, "`")%2 == 1 || strings.HasPrefix(strings.TrimSpace(line), ">")
}

// maxStarts bounds the work on a text that is full of marks.
const maxStarts = 8

func findCalls(text string, tools []model.Tool, sent sources) (string, []model.Call) {
	if calls := bareCalls(text, tools, sent); calls != nil {
		return "", calls
	}
	at := 0
	for range maxStarts {
		start := len(text)
		for _, mark := range callMarks {
			if i := strings.Index(text[at:], mark); i >= 0 {
				start = min(start, at+i)
			}
		}
		if start == len(text) {
			break
		}
		if !inCode(text[:start]) {
			if calls := parseCalls(text[start:], sent); calls != nil {
				return strings.TrimSpace(text[:start]), calls
			}
		}
		at = start + 1
	}
	return text, nil
}

// bareCalls reads a message that is nothing but the JSON of calls to declared tools.
func bareCalls(text string, tools []model.Tool, sent sources) []model.Call {
	text = strings.TrimSpace(text)
	if fenced, ok := strings.CutPrefix(text, "```json"); ok {
		text = strings.TrimSpace(strings.TrimSuffix(fenced, "```"))
	}
	var all []model.Call
	for text != "" {
		calls, rest := jsonCalls(text)
		if calls == nil || slices.ContainsFunc(calls, func(c model.Call) bool { return !declares(tools, c.Name) || c.Args == "" }) {
			return nil
		}
		if sent.hold(text[:len(text)-len(rest)]) {
			return nil
		}
		all, text = append(all, calls...), strings.TrimSpace(rest)
	}
	return all
}
