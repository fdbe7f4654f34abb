// Package mcpserve is `ohmo mcp serve`: an MCP server on standard input and output, through which
// another agent of the owner's reaches the running gateway.
package mcpserve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const (
	// usualWait is under the minute after which most clients give a call up.
	usualWait, longestWait = 45, 3600
	pollEvery              = 500 * time.Millisecond
	requestTimeout         = 30 * time.Second
)

// New returns the command. api finds the way to the workspace's gateway, which need not be running yet.
func New(api func() (http.RoundTripper, error)) *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Let another agent search your memory, message you and ask you questions", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			transport, err := api()
			if err != nil {
				return err
			}
			s := newServer(gateway{&http.Client{Transport: transport, Timeout: requestTimeout}})
			if err = server.NewStdioServer(s).Listen(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout()); errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
}

type arguments struct {
	Query    string   `json:"query"`
	Text     string   `json:"text"`
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
	ID       string   `json:"id"`
	Wait     *float64 `json:"wait_seconds"`
}

func newServer(g gateway) *server.MCPServer {
	s := server.NewMCPServer("ohmo", version.Number, server.WithToolCapabilities(false), server.WithRecovery())
	add := func(name, description string, reads bool, run func(context.Context, arguments) (string, error), fields ...mcp.ToolOption) {
		fields = append(fields, mcp.WithDescription(description), mcp.WithReadOnlyHintAnnotation(reads), mcp.WithDestructiveHintAnnotation(false))
		s.AddTool(mcp.NewTool(name, fields...), mcp.NewTypedToolHandler(func(ctx context.Context, _ mcp.CallToolRequest, a arguments) (*mcp.CallToolResult, error) {
			text, err := run(ctx, a)
			if err != nil {
				return mcp.NewToolResultError(err.Error()), nil
			}
			return mcp.NewToolResultText(text), nil
		}))
	}
	wait := mcp.WithNumber("wait_seconds", mcp.Description("how long to wait for the answer"), mcp.DefaultNumber(usualWait), mcp.Min(0), mcp.Max(longestWait))
	add("memory_search", "Search what the user's personal agent remembers: their notes and past conversations.", true, g.search,
		mcp.WithString("query", mcp.Required(), mcp.Description("a few keywords")))
	add("message_owner", "Send the user a plain-text message in their chat app, such as on their phone.", false, g.tell, mcp.WithString("text", mcp.Required()))
	add("ask_owner", "Ask the user a question in their chat app, and wait for the answer. They can tap a choice or write their own.", false, g.ask,
		mcp.WithString("question", mcp.Required()), mcp.WithArray("choices", mcp.WithStringItems(), mcp.Description("up to 8 short answers")), wait)
	add("await_answer", "Wait longer for the answer to a question from ask_owner, without asking again.", true, g.await, mcp.WithString("id", mcp.Required()), wait)
	return s
}

type gateway struct{ client *http.Client }

var errUnreachable = errors.New("ohmo's gateway does not answer; the user can start it with `ohmo gateway start`")

// call posts an inquiry if it is given one, and otherwise gets.
func call[T any](ctx context.Context, g gateway, path string, in *chatapi.Inquiry) (out T, _ error) {
	method, body := http.MethodGet, []byte(nil)
	if in != nil {
		if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
			in.From = cmp.Or(session.GetClientInfo().Title, session.GetClientInfo().Name)
		}
		method = http.MethodPost
		body, _ = json.Marshal(in) // It has only strings.
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://gateway"+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	response, err := g.client.Do(request)
	if err != nil {
		return out, errUnreachable
	}
	defer response.Body.Close()
	var failure struct{ Error string }
	switch response.StatusCode {
	case http.StatusOK:
		return out, json.NewDecoder(response.Body).Decode(&out)
	case http.StatusServiceUnavailable:
		return out, errUnreachable
	}
	_ = json.NewDecoder(response.Body).Decode(&failure) // The status then has to do.
	return out, errors.New(cmp.Or(failure.Error, response.Status))
}

func (g gateway) search(ctx context.Context, a arguments) (string, error) {
	if strings.TrimSpace(a.Query) == "" {
		return "", errors.New("query needs a word or two")
	}
	found, err := call[struct {
		Notes []struct {
			Title, Text string
			At          time.Time `json:"updated_at"`
		}
		Messages []struct{ Text string }
	}](ctx, g, "/api/v1/memory?q="+url.QueryEscape(a.Query), nil)
	var lines []string
	for _, n := range found.Notes {
		lines = append(lines, fmt.Sprintf("Note, %s: %s", n.At.Format(time.DateOnly), strings.TrimSpace(n.Title+"\n"+n.Text)))
	}
	for _, m := range found.Messages {
		lines = append(lines, "Message, "+m.Text) // It starts with its date and speaker.
	}
	return cmp.Or(strings.Join(lines, "\n\n"), "Nothing matches."), err
}

func (g gateway) tell(ctx context.Context, a arguments) (string, error) {
	done, err := call[chatapi.Toast](ctx, g, chatapi.NoticesPath, &chatapi.Inquiry{Text: a.Text})
	return done.Text, err
}

func (g gateway) ask(ctx context.Context, a arguments) (string, error) {
	q, err := call[chatapi.Question](ctx, g, chatapi.QuestionsPath, &chatapi.Inquiry{Text: a.Question, Choices: a.Choices})
	if err != nil {
		return "", err
	}
	a.ID = q.ID
	return g.await(ctx, a)
}

// await goes on waiting while the gateway is away, since the question outlasts a restart.
func (g gateway) await(ctx context.Context, a arguments) (string, error) {
	if a.ID == "" {
		return "", errors.New("id is that of a question from ask_owner")
	}
	timeout := time.After(time.Duration(min(*cmp.Or(a.Wait, new(float64(usualWait))), longestWait) * float64(time.Second)))
	for {
		q, err := call[chatapi.Question](ctx, g, chatapi.QuestionsPath+"/"+url.PathEscape(a.ID), nil)
		if q.Answer != "" || err != nil && !errors.Is(err, errUnreachable) {
			return "The user answered: " + q.Answer, err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-timeout:
			return fmt.Sprintf("No answer yet. The question stays open for 7 days: call await_answer with the id %q.", a.ID), nil
		case <-time.After(pollEvery):
		}
	}
}
