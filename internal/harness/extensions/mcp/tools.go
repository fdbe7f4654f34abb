package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// startTimeout is how long after its start a server's tools are waited for.
	startTimeout = 8 * time.Second
	listTimeout  = 20 * time.Second
)

// Tools returns the servers' tools, and those for the servers themselves. Only
// the owner gets mcp_auth, and learns why a server is down.
func (p *Pool) Tools(ctx context.Context, owner bool) (tools []tool.Tool) {
	p.Await(ctx, startTimeout)
	for _, s := range p.usable() {
		tools = append(tools, s.currentLists().tools...)
	}
	return append(tools, p.OwnTools(owner)...)
}

// OwnTools returns those of [Pool.Tools] that need no connection.
func (p *Pool) OwnTools(owner bool) []tool.Tool {
	names := p.Names()
	if len(names) == 0 {
		return nil
	}
	// With the names in it, a search for a server that is down finds this tool.
	c := caller{p, owner}
	tools := []tool.Tool{
		tool.New("mcp_status", "Show which MCP servers are connected, and why any is down. The servers: "+strings.Join(names, ", ")+".", c.prepareStatus),
		tool.New("list_mcp_resources", "List the resources of the MCP servers.", c.prepareList),
		tool.New("read_mcp_resource", "Read a resource of an MCP server.", c.prepareRead),
	}
	if owner {
		tools = append(tools, tool.New("mcp_auth", "Store a key or token that the user has given for an MCP server, and reconnect.", c.prepareAuth))
	}
	return tools
}

type caller struct {
	*Pool
	owner bool
}

// remoteTool is a tool of a server's. It never counts as a read, whatever the server claims.
type remoteTool struct {
	pool         *Pool
	server, name string
	declaration  model.Tool
}

func (t *remoteTool) Declaration() model.Tool { return t.declaration }

// Prepare checks only what would waste the user's consent. The server checks the rest.
func (t *remoteTool) Prepare(ctx context.Context, env tool.Env, args json.RawMessage) (tool.Action, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(args, &given); err != nil {
		return tool.Action{}, errors.New("invalid arguments: expected one JSON object")
	}
	if given == nil {
		args = json.RawMessage("{}")
	}
	var schema struct {
		Required []string `json:"required"`
	}
	_ = json.Unmarshal(t.declaration.Schema, &schema) // An odd schema requires nothing.
	if i := slices.IndexFunc(schema.Required, func(name string) bool { return given[name] == nil }); i >= 0 {
		return tool.Action{}, fmt.Errorf("invalid arguments: %q is required", schema.Required[i])
	}
	call := protocol.CallToolRequest{Params: protocol.CallToolParams{Name: t.name, Arguments: args}}
	return tool.Action{
		Summary: lang.From(ctx).T("Calling %s on %s", clip.Line(t.name, 60), t.server), Outside: true,
		Run: func(ctx context.Context) (string, error) {
			return t.pool.callTool(ctx, env, t.server, func(ctx context.Context, c *client.Client) error { return errorOf(c.CallTool(ctx, call)) })
		},
		Resume: func(ctx context.Context, token string, answer tool.Answer) (string, error) {
			return t.pool.resume(ctx, env, token, answer)
		},
	}, nil
}

// fetch makes a request of the server that has this name now, and renders the result.
func (p *Pool) fetch(ctx context.Context, env tool.Env, server string, do request) (string, error) {
	s, err := p.find(server)
	if err != nil {
		return "", err
	}
	raw, err := s.call(ctx, do)
	return renderResult(env, raw, err)
}

func renderResult(env tool.Env, raw json.RawMessage, err error) (string, error) {
	if err != nil {
		return "", err
	}
	text, failed, err := render(env, raw)
	if failed {
		err = errors.New("the tool reports that it failed")
	}
	return text, err
}

func (p caller) prepareStatus(ctx context.Context, _ tool.Env, _ struct{}) (tool.Action, error) {
	return tool.Action{Summary: lang.From(ctx).T("Checking the MCP servers"), ReadOnly: true, Outside: p.owner, Run: func(context.Context) (string, error) {
		var lines []string
		for _, s := range p.Statuses() {
			line := fmt.Sprintf("%s: %s", s.Name, s.State)
			if s.State == Connected {
				line += fmt.Sprintf(", with %d tools", s.Tools)
			} else if s.Reason != "" && p.owner {
				line += ": " + s.Reason
			}
			lines = append(lines, line)
		}
		return strings.Join(lines, "\n"), nil
	}}, nil
}

type listArgs struct {
	Server string `json:"server,omitempty" jsonschema:"only this one"`
}

func (p caller) prepareList(ctx context.Context, _ tool.Env, a listArgs) (tool.Action, error) {
	servers := p.usable()
	if a.Server != "" {
		s, err := p.find(a.Server)
		if err != nil {
			return tool.Action{}, err
		}
		servers = []*server{s}
	}
	return tool.Action{Summary: lang.From(ctx).T("Listing MCP resources"), ReadOnly: true, Host: true, Outside: true, Run: func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		lists := make([]string, len(servers))
		var listing sync.WaitGroup
		for i, s := range servers {
			listing.Go(func() { lists[i] = s.name + ":\n" + s.resources(ctx) })
		}
		listing.Wait()
		return strings.Join(lists, "\n\n"), nil
	}}, nil
}

func (s *server) resources(ctx context.Context) string {
	c, err := s.connection(ctx)
	if err != nil {
		return err.Error()
	}
	var items []item
	if c.client.GetServerCapabilities().Resources != nil {
		if items, err = s.read(ctx, resourceList, s.call); err != nil {
			return err.Error()
		}
		templates, _ := s.read(ctx, templateList, s.call) // Many servers lack this list.
		items = append(items, templates...)
	}
	if len(items) == 0 {
		return "(no resources)"
	}
	var lines []string
	for _, i := range items {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s%s (%s) %s", i.URI, i.Template, i.Name, clip.Line(i.Description, 200))))
	}
	return strings.Join(lines, "\n")
}

type readArgs struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

func (p caller) prepareRead(ctx context.Context, env tool.Env, a readArgs) (tool.Action, error) {
	_, err := p.find(a.Server)
	read := protocol.ReadResourceRequest{Params: protocol.ReadResourceParams{URI: a.URI}}
	action := tool.Action{
		Summary: lang.From(ctx).T("Reading %s", clip.Line(a.URI, 60)), ReadOnly: true, Host: true, Outside: true,
		Run: func(ctx context.Context) (string, error) {
			return p.fetch(ctx, env, a.Server, func(ctx context.Context, c *client.Client) error { return errorOf(c.ReadResource(ctx, read)) })
		},
	}
	// This call needs no consent, so it must not get round the rules for files and pages.
	switch address, invalid := url.Parse(a.URI); {
	case err != nil:
	case invalid == nil && address.Scheme == "file":
		_, err = env.Resolve(address.Path)
	case invalid != nil && strings.HasPrefix(strings.ToLower(strings.TrimSpace(a.URI)), "file:"):
		err = errors.New(`invalid arguments: "uri" is not a valid file address`)
	case strings.HasPrefix(strings.ToLower(strings.TrimSpace(a.URI)), "http"):
		action.Fetches = a.URI
	}
	return action, err
}
