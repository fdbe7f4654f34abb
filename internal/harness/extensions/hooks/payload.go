package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/claudecode"
)

const (
	permissionPrompt = "permission_prompt"
	startup          = "startup"
)

// payload has the fields of both shapes, which differ only in how they name a
// tool and its arguments.
type payload struct {
	Event          harness.HookName `json:"event"`
	HookEventName  string           `json:"hook_event_name"`
	SessionID      string           `json:"session_id"`
	Cwd            string           `json:"cwd"`
	TranscriptPath string           `json:"transcript_path"`

	Source string  `json:"source,omitempty"`
	Reason string  `json:"reason,omitempty"`
	Prompt *string `json:"prompt,omitempty"`

	ToolName     string           `json:"tool_name,omitempty"`
	ToolUseID    string           `json:"tool_use_id,omitempty"`
	ToolInput    claudecode.Input `json:"tool_input,omitzero"`
	ToolOutput   *string          `json:"tool_output,omitempty"`
	ToolIsError  *bool            `json:"tool_is_error,omitempty"`
	ToolResponse *toolResponse    `json:"tool_response,omitempty"`
	Error        string           `json:"error,omitempty"`

	NotificationType string `json:"notification_type,omitempty"`
	Message          string `json:"message,omitempty"`

	AgentID   string `json:"agent_id,omitempty"`
	AgentType string `json:"agent_type,omitempty"`

	*stopFields
	*subagentFields
	*compactFields
	*compactedFields
}

type toolResponse struct {
	Success  bool            `json:"success"`
	Stdout   string          `json:"stdout"`
	Stderr   string          `json:"stderr"`
	FilePath json.RawMessage `json:"filePath,omitempty"`
}

type stopFields struct {
	StopReason string `json:"stop_reason"`
	Active     bool   `json:"stop_hook_active"`
	Answer     string `json:"last_assistant_message"`
}

type subagentFields struct {
	TaskID      string `json:"task_id"`
	Type        string `json:"subagent_type"`
	Description string `json:"description"`
	Team        string `json:"team"`
	Status      string `json:"status"`
	ReturnCode  int    `json:"return_code"`
	Backend     string `json:"backend_type"`
	Mode        string `json:"mode"`
}

type compactFields struct {
	Trigger  string `json:"trigger"`
	Model    string `json:"model"`
	Messages int    `json:"message_count"`
	Tokens   int    `json:"token_count"`
}

type compactedFields struct {
	MessagesBefore int    `json:"pre_compact_message_count"`
	TokensBefore   int    `json:"pre_compact_tokens"`
	MessagesAfter  int    `json:"post_compact_message_count"`
	TokensAfter    int    `json:"post_compact_tokens"`
	Summary        string `json:"compact_summary"`
}

func inputOf(args string) claudecode.Input {
	var input claudecode.Input
	if json.Unmarshal([]byte(args), &input) != nil || input == nil {
		return claudecode.Input{}
	}
	return input
}

// theirCall returns a call's tool and arguments as Claude Code names them.
func (r *Runner) theirCall(call model.Call) (string, claudecode.Input) {
	if names := claudecode.Names(call.Name); names != nil {
		return names[0], claudecode.Theirs(call.Name, inputOf(call.Args), r.Dir)
	}
	return call.Name, inputOf(call.Args)
}

func (r *Runner) payload(h *Hook, e harness.HookEvent) payload {
	p := payload{Event: e.Name, HookEventName: theirEvents[e.Name], SessionID: r.Session, Cwd: r.Dir}
	if e.Call.Name != "" {
		p.ToolName, p.ToolUseID, p.ToolInput = e.Call.Name, e.Call.ID, inputOf(e.Call.Args)
		if h.claude {
			p.ToolName, p.ToolInput = r.theirCall(e.Call)
		}
	}
	if s := r.Subagent; s != nil {
		if p.AgentID, p.AgentType = s.ID, s.Type; e.Name == harness.SubagentStop {
			p.subagentFields = &subagentFields{s.ID, s.Type, s.Description, s.Team, "completed", 0, "in_process", "local_agent"}
		}
	}
	switch e.Name {
	case harness.SessionStart:
		p.Source = cmp.Or(e.Trigger, startup)
	case harness.SessionEnd:
		p.Reason = e.Trigger
	case harness.UserPromptSubmit:
		p.Prompt = &e.Text
	case harness.PostToolUse:
		switch {
		case h.onFailure:
			p.HookEventName, p.Error = failureEvent, e.Text
		case h.claude:
			p.ToolResponse = &toolResponse{Success: true, Stdout: e.Text, FilePath: p.ToolInput["file_path"]}
		default:
			p.ToolOutput, p.ToolIsError = &e.Text, &e.Failed
		}
	case harness.Notification:
		p.NotificationType, p.Reason, p.Message = permissionPrompt, e.Text, e.Text
	case harness.Stop, harness.SubagentStop:
		p.stopFields = &stopFields{"tool_uses_empty", e.Again, e.Text}
	case harness.PostCompact:
		p.compactedFields = &compactedFields{e.Before.Messages, e.Before.Tokens, e.After.Messages, e.After.Tokens, e.Text}
		fallthrough
	case harness.PreCompact:
		p.compactFields = &compactFields{e.Trigger, e.Model, e.Before.Messages, e.Before.Tokens}
	}
	return p
}

// encode writes <, > and & as they are, even if the model escaped them, since
// many hooks only search the text.
func encode[T any](value T) string {
	raw, _ := json.Marshal(value) // Only strings, numbers and JSON that has been parsed.
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var plain any
	_ = decoder.Decode(&plain)
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plain)
	return strings.TrimSpace(out.String())
}
