// Package tinymodel makes a model file that a real server can run. Its weights are
// set and not trained, so that a test knows what it will say.
package tinymodel

import (
	_ "embed"
	"fmt"
	"slices"
)

//go:embed template.jinja
var chatTemplate string

// OllamaTemplate is the same template in Go's syntax, which Ollama needs beside the file.
//
//go:embed ollama.tmpl
var OllamaTemplate string

// ResultMark stands before a tool's result. In any message, it makes the model give its answer.
const ResultMark = "<tool_response>"

// Window is the most tokens that the model takes. Nearly every token is one or two bytes.
const Window = 12288

// width is how many numbers the model's state has.
const width = 32

// The numbers of the state that are used. The first five say what the last token was.
const (
	afterOther = iota
	afterCallStart
	afterCall
	afterLastWord
	afterResultMark
	// resultSeen is high if a tool's result is anywhere in the prompt.
	resultSeen
)

// GGUF's kinds of token.
const (
	normalToken  = 1
	unknownToken = 2
	controlToken = 3
	wholeToken   = 4
	byteToken    = 6
)

type token struct {
	text string
	kind int32
	// state is the number that the token sets, and score what speaks for saying it next.
	state int
	score row
}

// New returns a GGUF file. The model calls a tool with arguments in JSON or, once
// the prompt holds a tool's result, gives the answer. Run it at temperature 0.
func New(tool, arguments, answer string) []byte {
	const unknown, start, end = 0, 1, 2
	tokens := []token{
		unknown: {text: "<unk>", kind: unknownToken},
		start:   {text: "<|im_start|>", kind: controlToken},
		end:     {text: "<|im_end|>", kind: controlToken, score: row{afterLastWord: 10, resultSeen: 10}},
		{text: "<tool_call>", kind: wholeToken, state: afterCallStart, score: row{afterOther: 10}},
		{text: fmt.Sprintf("\n{\"name\": %q, \"arguments\": %s}\n", tool, arguments), kind: wholeToken, state: afterCall, score: row{afterCallStart: 10}},
		{text: "</tool_call>", kind: wholeToken, state: afterLastWord, score: row{afterCall: 10}},
		{text: answer, kind: wholeToken, state: afterLastWord, score: row{afterOther: 9, resultSeen: 10}},
		{text: ResultMark, kind: wholeToken, state: afterResultMark},
		{text: "▁", kind: normalToken}, // The tokenizer's sign for a space.
	}
	// Pairs halve a prompt, which the server then reads in a quarter of the time.
	const common = `abcdefghijklmnopqrstuvwxyz▁":,.{}_`
	for _, first := range common {
		for _, second := range common {
			tokens = append(tokens, token{text: string(first) + string(second), kind: normalToken})
		}
	}
	for b := range 256 {
		tokens = append(tokens, token{text: fmt.Sprintf("<0x%02X>", b), kind: byteToken})
	}

	g := &gguf{}
	g.set("general.architecture", ggufString, "llama")
	g.set("llama.context_length", ggufUint32, uint32(Window))
	g.set("llama.embedding_length", ggufUint32, uint32(width))
	g.set("llama.feed_forward_length", ggufUint32, uint32(width))
	g.set("llama.block_count", ggufUint32, uint32(1))
	g.set("llama.attention.head_count", ggufUint32, uint32(1))
	g.set("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	g.set("tokenizer.chat_template", ggufString, chatTemplate)
	g.set("tokenizer.ggml.model", ggufString, "llama")
	g.set("tokenizer.ggml.unknown_token_id", ggufUint32, uint32(unknown))
	g.set("tokenizer.ggml.bos_token_id", ggufUint32, uint32(start))
	g.set("tokenizer.ggml.eos_token_id", ggufUint32, uint32(end))
	g.set("tokenizer.ggml.add_bos_token", ggufBool, false)
	g.set("tokenizer.ggml.add_space_prefix", ggufBool, false)
	g.addVocabulary(tokens)
	g.addLayer()
	return g.bytes()
}

func (g *gguf) addVocabulary(tokens []token) {
	var texts []string
	var kinds []int32
	states, scores := make([]row, len(tokens)), make([]row, len(tokens))
	for i, t := range tokens {
		texts, kinds = append(texts, t.text), append(kinds, t.kind)
		states[i][t.state], scores[i] = 1, t.score
	}
	setList(g, "tokenizer.ggml.tokens", ggufString, texts)
	setList(g, "tokenizer.ggml.token_type", ggufInt32, kinds)
	g.addTensor("token_embd", states)
	g.addTensor("output", scores)
}

// addLayer adds attention whose queries and keys are zero, so that it takes the mean over
// all the prompt. The weights make one mark of a result count even in a full window.
func (g *gguf) addLayer() {
	values, output := make([]row, width), make([]row, width)
	values[0][afterResultMark], output[resultSeen][0] = 1000, 10
	g.addTensor("blk.0.attn_v", values)
	g.addTensor("blk.0.attn_output", output)
	for _, name := range []string{"attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"} {
		g.addTensor("blk.0."+name, make([]row, width))
	}
	ones := row(slices.Repeat([]float32{1}, width))
	for _, name := range []string{"blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"} {
		g.addTensor(name, []row{ones})
	}
}
