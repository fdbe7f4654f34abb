package openaichat

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/clip"
)

const (
	// usageWait is for what follows the finish reason.
	usageWait = 10 * time.Second
	// closeWait is for the end of the body, without which the connection is lost.
	closeWait = 100 * time.Millisecond
	// maxResponseBytes stops an endpoint that never does.
	maxResponseBytes = 256 << 20
)

var (
	errUnfinished = errors.New("the stream ended before the answer did")
	errWebPage    = errors.New("the response is a web page")
)

// chunk is one event of a stream, or a whole completion.
type chunk struct {
	Choices []struct {
		Delta   *delta `json:"delta"`
		Message *delta `json:"message"`
		Finish  string `json:"finish_reason"`
		// Moonshot reports usage here.
		Usage *usage `json:"usage"`
	} `json:"choices"`
	Usage *usage          `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content   string      `json:"content"`
	Refusal   string      `json:"refusal"`
	Reasoning *string     `json:"reasoning_content"`
	Calls     []callDelta `json:"tool_calls"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

// answer gathers a response from its chunks.
type answer struct {
	onText          func(string)
	think           thinkFilter
	text, reasoning strings.Builder
	hasReasoning    bool
	calls           callList
	usage           usage
	finish          string
}

func newAnswer(onText func(string)) *answer {
	if onText == nil {
		onText = func(string) {}
	}
	return &answer{onText: onText}
}

func (a *answer) read(res *http.Response, watch *watchdog) error {
	body := bufio.NewReader(io.LimitReader(watchedReader{res.Body, watch}, maxResponseBytes))
	switch first, _ := body.Peek(1); string(first) {
	case "<":
		return errWebPage
	case "{":
		return a.readWhole(body)
	}
	events := ssestream.NewDecoder(&http.Response{Header: res.Header, Body: io.NopCloser(body)})
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if string(data) == "[DONE]" {
			watch.allow(closeWait)
			_, _ = io.Copy(io.Discard, res.Body) // The answer is whole either way.
			return nil
		}
		if err := a.add(data); err != nil {
			return err
		}
		if a.finish != "" {
			watch.allow(min(usageWait, watch.silence))
		}
	}
	if a.finish == "" {
		return cmp.Or(events.Err(), errUnfinished)
	}
	return nil
}

// readWhole serves endpoints that ignore the request to stream.
func (a *answer) readWhole(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err == nil {
		err = a.add(data)
	}
	if err == nil && a.finish == "" {
		// Some report errors with status 200, each in its own shape.
		return parseProblem(data)
	}
	return err
}

func (a *answer) add(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("decode an event: %w", err)
	}
	if !isNull(c.Error) {
		return parseProblem(data)
	}
	for _, choice := range c.Choices {
		if d := cmp.Or(choice.Delta, choice.Message); d != nil {
			a.addDelta(d)
		}
		a.finish = cmp.Or(choice.Finish, a.finish)
		c.Usage = cmp.Or(c.Usage, choice.Usage)
	}
	if c.Usage != nil {
		a.usage = *c.Usage
	}
	if a.finish == "error" || a.finish == "insufficient_system_resource" {
		return fmt.Errorf("%w: finish reason %q", errUnfinished, a.finish)
	}
	return nil
}

func (a *answer) addDelta(d *delta) {
	if d.Reasoning != nil {
		a.hasReasoning = true
		a.reasoning.WriteString(*d.Reasoning)
	}
	a.show(a.think.write(d.Content + d.Refusal))
	for _, call := range d.Calls {
		a.calls.add(call)
	}
}

func (a *answer) show(piece string) {
	if piece != "" {
		piece = clip.Valid(piece)
		a.text.WriteString(piece)
		a.onText(piece)
	}
}

func (a *answer) response() model.Response {
	a.show(a.think.flush())
	res := model.Response{
		Text:  a.text.String(),
		Usage: model.Usage{Input: a.usage.Prompt, Cached: a.usage.Details.Cached, Output: a.usage.Completion},
		Cut:   a.finish == "length" || a.finish == "content_filter",
	}
	var kept opaque
	if a.hasReasoning {
		kept.Reasoning = new(a.reasoning.String())
	}
	res.Calls, kept.ExtraContent = a.calls.finish()
	if kept.Reasoning != nil || kept.ExtraContent != nil {
		data, _ := json.Marshal(kept) // Its raw parts have just been decoded, so they are valid.
		res.Opaque = &model.Opaque{Format: opaqueFormat, Data: data}
	}
	return res
}
