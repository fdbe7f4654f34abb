package mcp

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/client"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const promptTool = "get_mcp_prompt"

// Prompt is a server's prompt, as a slash command.
type Prompt struct {
	Command, Description string

	server, name string
	arguments    []argument
}

type argument struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// Prompts returns those that are known now.
func (p *Pool) Prompts() (prompts []Prompt) {
	for _, s := range p.usable() {
		prompts = append(prompts, s.currentLists().prompts...)
	}
	return prompts
}

// PromptTool returns the tool that [Prompt.Call] calls.
func (p *Pool) PromptTool() tool.Tool {
	return tool.New(promptTool, "Get an MCP server's prompt.", caller{Pool: p}.preparePrompt)
}

// Hint shows the arguments.
func (p Prompt) Hint() string {
	var words []string
	for _, a := range p.arguments {
		if a.Required {
			words = append(words, strings.ToUpper(a.Name))
		} else {
			words = append(words, "["+strings.ToUpper(a.Name)+"]")
		}
	}
	return strings.Join(words, " ")
}

// firstWord takes the curly quotes that phones put in, too.
var firstWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:["“]([^"”]*)["”]|(\S+))\s*(.*)`) })

// Call returns the call that fetches the prompt. Each argument takes one word or
// quoted phrase of what was typed, and the last takes the rest.
func (p Prompt) Call(typed string) (model.Call, error) {
	values, rest := map[string]string{}, strings.TrimSpace(typed)
	for i, a := range p.arguments {
		switch words := firstWord().FindStringSubmatch(rest); {
		case words == nil && a.Required:
			return model.Call{}, lang.Errorf("That needs more: /%s %s", p.Command, p.Hint())
		case words == nil:
		case i == len(p.arguments)-1 && words[3] != "":
			values[a.Name] = rest
		default:
			values[a.Name], rest = words[1]+words[2], words[3]
		}
	}
	args, err := json.Marshal(promptArgs{Server: p.server, Name: p.name, Arguments: values})
	return model.Call{Name: promptTool, Args: string(args)}, err
}

type promptArgs struct {
	Server    string            `json:"server"`
	Name      string            `json:"name"`
	Arguments map[string]string `json:"arguments,omitempty"`
}

func (p caller) preparePrompt(ctx context.Context, env tool.Env, a promptArgs) (tool.Action, error) {
	get := protocol.GetPromptRequest{Params: protocol.GetPromptParams{Name: a.Name, Arguments: a.Arguments}}
	return tool.Action{
		Summary: lang.From(ctx).T("Calling %s on %s", clip.Line(a.Name, 60), a.Server), ReadOnly: true, Host: true, Outside: true,
		Run: func(ctx context.Context) (string, error) {
			text, err := p.fetch(ctx, env, a.Server, func(ctx context.Context, c *client.Client) error { return errorOf(c.GetPrompt(ctx, get)) })
			if err != nil {
				return "", err
			}
			return "The user's command stands for this prompt. Answer it.\n\n" + text, nil
		},
	}, nil
}
