package claude

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/anthropic"
)

var (
	errBrokeOff  = errors.New("the message broke off")
	errNoTools   = errors.New("the claude program did not connect to our tools")
	errOwnTools  = errors.New("the claude program kept tools of its own")
	actingTools  = []string{"Bash", "PowerShell", "Read", "Write", "Edit", "WebFetch", "Agent", "Task", "Skill"}
	wholeReasons = []string{"end_turn", "tool_use", "stop_sequence"}
)

// line is a line of the program's output, of any type.
type line struct {
	Type    string          `json:"type"`
	Subtype string          `json:"subtype"`
	Event   anthropic.Event `json:"event"`

	Tools []string `json:"tools"`

	Limit limit `json:"rate_limit_info"`
	// Error is on a message that the program writes in the model's place.
	Error  string   `json:"error"`
	Result string   `json:"result"`
	Errors []string `json:"errors"`
	Status int      `json:"api_error_status"`
	Reason string   `json:"terminal_reason"`
}

type call struct {
	block    int
	id, name string
	args     []byte
}

// answer gathers the model's first message.
type answer struct {
	onDelta func(model.Delta)
	// onStart is called once the program has sent its request.
	onStart    func()
	wantsTools bool

	started, ended bool
	text           strings.Builder
	calls          []call
	stop           string
	usage          anthropic.Usage
	problem        problem
}

// read returns at the end of that message: the program would go on from one that
// was cut at its limit.
func (a *answer) read(output io.Reader, alive func()) error {
	lines := bufio.NewReader(output)
	for !a.ended {
		text, err := lines.ReadBytes('\n')
		alive()
		var l line
		// Wrappers print other things, and other types of line reuse these names.
		_ = json.Unmarshal(text, &l)
		if failure := a.take(l); failure != nil {
			return failure
		}
		if err != nil && !a.ended {
			return errors.Join(errBrokeOff, err)
		}
	}
	return nil
}

func (a *answer) take(l line) error {
	switch l.Type {
	case "system":
		if l.Subtype == "init" {
			return a.checkTools(l.Tools)
		}
	case "stream_event":
		return a.takeEvent(l.Event)
	case "rate_limit_event":
		a.problem.limit = l.Limit
	case "assistant":
		a.problem.code = cmp.Or(l.Error, a.problem.code)
	case "result":
		a.problem.status, a.problem.reason, a.problem.message = l.Status, l.Reason, cmp.Or(l.Result, strings.Join(l.Errors, " "))
		return &a.problem
	}
	return nil
}

// checkTools holds the program to its flags, which a wrapper may have changed.
func (a *answer) checkTools(names []string) error {
	ours := false
	for _, name := range names {
		if strings.HasPrefix(name, toolPrefix) {
			ours = true
		} else if strings.HasPrefix(name, "mcp__") || slices.Contains(actingTools, name) {
			return errOwnTools
		}
	}
	if a.wantsTools && !ours {
		return errNoTools
	}
	return nil
}

func (a *answer) takeEvent(e anthropic.Event) error {
	switch e.Type {
	case "message_start":
		if a.started {
			return errBrokeOff
		}
		a.started, a.usage = true, e.Message.Usage
		a.onStart()
	case "content_block_start":
		if e.Block.Type == "tool_use" {
			a.calls = append(a.calls, call{block: e.Index, id: e.Block.ID, name: strings.TrimPrefix(e.Block.Name, toolPrefix)})
		}
	case "content_block_delta":
		if i := slices.IndexFunc(a.calls, func(c call) bool { return c.block == e.Index }); i >= 0 {
			a.calls[i].args = append(a.calls[i].args, e.Delta.Args...)
		}
		a.text.WriteString(e.Delta.Text)
		if delta := (model.Delta{Text: e.Delta.Text, Reasoning: e.Delta.Thinking}); a.onDelta != nil && delta != (model.Delta{}) {
			a.onDelta(delta)
		}
	case "message_delta":
		a.stop = cmp.Or(e.Delta.Stop, a.stop)
		a.usage.Update(e.Usage)
	case "message_stop":
		// The program also closes a message whose connection dropped, but gives no reason.
		a.ended = a.stop != ""
	}
	return nil
}

func (a *answer) response() model.Response {
	response := model.Response{Text: a.text.String(), Cut: !slices.Contains(wholeReasons, a.stop), Usage: a.usage.Total()}
	for _, c := range a.calls {
		response.Calls = append(response.Calls, model.Call{ID: c.id, Name: c.name, Args: cmp.Or(string(c.args), "{}")})
	}
	return response
}
