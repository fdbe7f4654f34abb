package subscriptiontest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const toolPrefix = "mcp__ohmo__"

// step plays one run of the claude program, asking the model in chat completions.
type step struct {
	*Claude
	run   Run
	state ClaudeState
	out   http.ResponseWriter
	exit  int

	mcp   *client.Client
	tools []mcp.Tool
	// block is the kind of the open content block, and blocks counts them.
	block  string
	blocks int
	calls  []struct{ name, args string }
}

func (s *step) print(format string, args ...any) {
	fmt.Fprintf(s.out, format+"\n", args...)
	_ = http.NewResponseController(s.out).Flush() // The program may have been ended.
}

func (s *step) event(format string, args ...any) {
	s.print(`{"type":"stream_event","parent_tool_use_id":null,"event":`+format+"}", args...)
}

func (s *step) fail(code string, status int, message string) {
	s.exit = 1
	s.print(`{"type":"assistant","error":%q,"message":{"model":"<synthetic>","content":[{"type":"text","text":%s}]}}`, code, loopback.JSON(message))
	s.print(`{"type":"result","subtype":"success","is_error":true,"api_error_status":%d,"result":%s}`, status, loopback.JSON(message))
}

func (s *step) perform(ctx context.Context) error {
	_, err := s.run.flags()
	if err = errors.Join(err, s.checkEnviron(s.run), s.connect(ctx)); s.mcp != nil {
		defer s.mcp.Close()
	}
	body, unreadable := s.request()
	if err = errors.Join(err, unreadable); err != nil {
		return err
	}
	names := []string{}
	for _, tool := range s.tools {
		names = append(names, toolPrefix+tool.Name)
	}
	if s.state.KeepsBash {
		names = append(names, "Bash")
	}
	s.print(`{"type":"system","subtype":"init","apiKeySource":"none","tools":%s}`, loopback.JSON(names))
	switch token := s.run.Getenv("CLAUDE_CODE_OAUTH_TOKEN"); {
	case token == "" && s.state.LoggedOut:
		s.fail("authentication_failed", 0, "Not logged in · Please run /login")
		return nil
	case token != "" && token != s.Token:
		s.fail("authentication_failed", http.StatusUnauthorized, "Failed to authenticate. API Error: 401 Invalid bearer token "+token)
		return nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.model.BaseURL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Close, req.Header = true, http.Header{"Authorization": {"Bearer " + s.model.Key}, "Content-Type": {"application/json"}}
	res, err := loopback.Client().Do(req)
	if err != nil {
		s.fail("unknown", 0, "API Error: Connection error.")
		return nil
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		s.refused(res)
		return nil
	}
	s.stream(ctx, res.Body)
	return nil
}

func (s *step) request() ([]byte, error) {
	var input struct {
		Type     string
		Verbatim bool `json:"client_composed"`
		Message  struct {
			Role    string
			Content []struct {
				Type, Text string
				Source     struct {
					Type, Data string
					MediaType  string `json:"media_type"`
				}
			}
		}
	}
	system, err := os.ReadFile(s.run.Flag("--system-prompt-file"))
	if err = errors.Join(err, json.Unmarshal([]byte(s.run.Input), &input)); err != nil {
		return nil, err
	}
	if input.Type != "user" || input.Message.Role != "user" || !input.Verbatim || strings.Count(s.run.Input, "\n") != 1 {
		return nil, errors.New("the input must be one line, with one verbatim user message")
	}
	var parts, tools []json.RawMessage
	for _, b := range input.Message.Content {
		switch text := strings.TrimSpace(b.Text); {
		case b.Type == "image" && b.Source.Type == "base64":
			parts = append(parts, fmt.Appendf(nil, `{"type":"image_url","image_url":{"url":"data:%s;base64,%s"}}`, b.Source.MediaType, b.Source.Data))
		case b.Type != "text" || text == "" || text[0] == '/':
			return nil, fmt.Errorf("a block is empty, of the unknown type %q, or a slash command: %q", b.Type, text)
		default:
			parts = append(parts, fmt.Appendf(nil, `{"type":"text","text":%s}`, loopback.JSON(b.Text)))
		}
	}
	for _, t := range s.tools {
		tools = append(tools, fmt.Appendf(nil, `{"type":"function","function":{"name":%q,"description":%s,"parameters":%s}}`, t.Name, loopback.JSON(t.Description), loopback.JSON(t.InputSchema)))
	}
	return fmt.Appendf(nil, `{"model":%q,"stream":true,"stream_options":{"include_usage":true},"tools":%s,"messages":[{"role":"system","content":%s},{"role":"user","content":%s}]}`,
		s.run.Flag("--model"), loopback.JSON(tools), loopback.JSON(string(system)), loopback.JSON(parts)), nil
}

func (s *step) refused(res *http.Response) {
	var said struct {
		Error struct{ Code, Message string }
	}
	_ = json.NewDecoder(res.Body).Decode(&said) // The status is enough to go on.
	code := map[int]string{400: "invalid_request", 401: "authentication_failed", 402: "billing_error", 404: "model_not_found", 429: "rate_limit"}[res.StatusCode]
	if code == "" {
		code = "server_error"
	}
	if said.Error.Code == "usage_limit" {
		wait, _ := time.ParseDuration(res.Header.Get("Retry-After") + "s")
		s.print(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","rateLimitType":"five_hour","resetsAt":%d}}`, time.Now().Add(wait).Unix())
	}
	s.fail(code, res.StatusCode, said.Error.Message)
}

type chunk struct {
	Choices []struct {
		Finish string `json:"finish_reason"`
		Delta  delta
	}
	Usage struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

type delta struct {
	Content   string
	Reasoning string `json:"reasoning_content"`
	Calls     []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func (s *step) stream(ctx context.Context, body io.Reader) {
	s.event(`{"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`)
	var last chunk
	var stop string
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var c chunk
		if json.Unmarshal(bytes.TrimPrefix(line, []byte("data: ")), &c) != nil {
			continue
		}
		for _, choice := range c.Choices {
			s.delta(ctx, choice.Delta)
			stop = map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}[choice.Finish]
		}
		last = c
	}
	s.closeBlock(ctx)
	if u := last.Usage; stop != "" {
		s.event(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}}`,
			stop, u.Input-u.Details.Cached, u.Details.Cached, u.Output)
	}
	s.event(`{"type":"message_stop"}`)
	if stop == "" {
		s.fail("server_error", 0, "API Error: Connection closed mid-response.")
		return
	}
	// The real program may go on from here, so this one stays until it is ended.
	<-ctx.Done()
}

func (s *step) delta(ctx context.Context, d delta) {
	add := func(kind, start, field, text string) {
		if s.block != kind {
			s.closeBlock(ctx)
			s.block = kind
			s.event(`{"type":"content_block_start","index":%d,"content_block":%s}`, s.blocks, start)
		}
		s.event(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%s}}`, s.blocks, kind, field, loopback.JSON(text))
	}
	if d.Reasoning != "" {
		add("thinking", `{"type":"thinking","thinking":""}`, "thinking", d.Reasoning)
	}
	if d.Content != "" {
		add("text", `{"type":"text","text":""}`, "text", d.Content)
	}
	for _, c := range d.Calls {
		if c.Function.Name != "" {
			s.closeBlock(ctx)
			s.calls = append(s.calls, struct{ name, args string }{name: c.Function.Name})
		}
		add("input_json", fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, c.ID, toolPrefix+c.Function.Name), "partial_json", c.Function.Arguments)
		s.calls[len(s.calls)-1].args += c.Function.Arguments
	}
}

// closeBlock makes a call as soon as it is whole, before the message is, as the real program does.
func (s *step) closeBlock(ctx context.Context) {
	if s.block == "" {
		return
	}
	s.event(`{"type":"content_block_stop","index":%d}`, s.blocks)
	s.print(`{"type":"assistant","message":{"role":"assistant","stop_reason":null,"content":[]}}`)
	if s.block == "input_json" && s.mcp != nil {
		call := s.calls[len(s.calls)-1]
		result, err := s.mcp.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: call.name, Arguments: json.RawMessage(call.args)}})
		s.print(`{"type":"user","message":{"role":"user","content":[{"type":"tool_result","is_error":%t,"content":%s}]}}`, err != nil, loopback.JSON(result))
	}
	s.block, s.blocks = "", s.blocks+1
}
