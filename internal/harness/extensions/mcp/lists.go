package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/client"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxPages            = 100
	maxListed           = 2_000
	maxDescriptionBytes = 4_000
	maxSchemaBytes      = 64 << 10
)

// serverLists is a server's tools and prompts, sorted by name.
type serverLists struct {
	tools   []tool.Tool
	prompts []Prompt
}

// item is an entry in any of a server's lists.
type item struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	Arguments   []argument      `json:"arguments"`
	URI         string          `json:"uri"`
	Template    string          `json:"uriTemplate"`
}

// listing is one of a server's lists: the result's member, and the request for a page.
type listing struct {
	member string
	page   func(context.Context, *client.Client, protocol.PaginatedRequest) error
}

func errorOf[T any](_ T, err error) error { return err }

var (
	toolList = listing{"tools", func(ctx context.Context, c *client.Client, r protocol.PaginatedRequest) error {
		return errorOf(c.ListToolsByPage(ctx, protocol.ListToolsRequest{PaginatedRequest: r}))
	}}
	promptList = listing{"prompts", func(ctx context.Context, c *client.Client, r protocol.PaginatedRequest) error {
		return errorOf(c.ListPromptsByPage(ctx, protocol.ListPromptsRequest{PaginatedRequest: r}))
	}}
	resourceList = listing{"resources", func(ctx context.Context, c *client.Client, r protocol.PaginatedRequest) error {
		return errorOf(c.ListResourcesByPage(ctx, protocol.ListResourcesRequest{PaginatedRequest: r}))
	}}
	templateList = listing{"resourceTemplates", func(ctx context.Context, c *client.Client, r protocol.PaginatedRequest) error {
		return errorOf(c.ListResourceTemplatesByPage(ctx, protocol.ListResourceTemplatesRequest{PaginatedRequest: r}))
	}}
)

// read returns a list, less its malformed items and any beyond the limits.
func (s *server) read(ctx context.Context, l listing, send func(context.Context, request) (json.RawMessage, error)) (items []item, err error) {
	var next protocol.PaginatedRequest
	for pages, size := 1, 0; ; pages++ {
		result, err := send(ctx, func(ctx context.Context, c *client.Client) error { return l.page(ctx, c, next) })
		if err != nil {
			return nil, err
		}
		var page map[string]json.RawMessage
		var listed []json.RawMessage
		if json.Unmarshal(result, &page) != nil || page[l.member] != nil && json.Unmarshal(page[l.member], &listed) != nil {
			return nil, fmt.Errorf("its list of %s is malformed", l.member)
		}
		room := maxListed - len(items)
		for _, raw := range listed[:min(len(listed), room)] {
			var i item
			if json.Unmarshal(raw, &i) != nil || i.Name+i.URI+i.Template == "" || len(i.Schema) > maxSchemaBytes {
				s.pool.log.Warn("an MCP server's item is malformed or too large, and is skipped", "server", s.name, "list", l.member, "name", clip.Line(i.Name, 80))
				continue
			}
			items = append(items, i)
		}
		var cursor protocol.Cursor
		more := json.Unmarshal(page["nextCursor"], &cursor) == nil && cursor != "" && cursor != next.Params.Cursor
		next.Params.Cursor, size = cursor, size+len(result)
		if len(listed) > room || more && (pages == maxPages || size >= maxMessageBytes || len(items) == maxListed) {
			s.pool.log.Warn("an MCP server's list is too long, and the rest is skipped", "server", s.name, "list", l.member, "kept", len(items))
			return items, nil
		} else if !more {
			return items, nil
		}
	}
}

// list reads a server's tools and prompts. A server need not have both lists, nor say which it
// has.
func (s *server) list(ctx context.Context, c *connection) (o serverLists, err error) {
	tools, err := s.read(ctx, toolList, c.send)
	has := c.client.GetServerCapabilities()
	if err != nil && !errors.Is(err, protocol.ErrMethodNotFound) && (has.Tools != nil || c.alive.Err() != nil) {
		return o, err
	}
	tools, names := s.nameAll(tools)
	for _, t := range tools {
		declaration := model.Tool{Name: names[t.Name], Description: clip.Valid(clip.Head(t.Description, maxDescriptionBytes)), Schema: t.Schema}
		if len(t.Schema) == 0 || t.Schema[0] != '{' {
			declaration.Schema = json.RawMessage(`{"type":"object"}`)
		}
		o.tools = append(o.tools, &remoteTool{pool: s.pool, server: s.name, name: t.Name, declaration: declaration})
	}
	if has.Prompts == nil {
		return o, nil
	}
	prompts, err := s.read(ctx, promptList, c.send)
	if err != nil {
		s.pool.log.Warn("an MCP server's prompts cannot be listed", "server", s.name, "error", s.explain(err))
	}
	prompts, names = s.nameAll(prompts)
	for _, p := range prompts {
		o.prompts = append(o.prompts, Prompt{
			Command: names[p.Name], Description: clip.Line(clip.Valid(p.Description), 200), server: s.name, name: p.Name, arguments: p.Arguments,
		})
	}
	return o, nil
}

// nameAll sorts items, drops repeats, and returns the name that each goes by here.
func (s *server) nameAll(items []item) ([]item, map[string]string) {
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.Name, b.Name) })
	items = slices.CompactFunc(items, func(a, b item) bool { return a.Name == b.Name })
	var names []string
	for _, i := range items {
		names = append(names, i.Name)
	}
	return items, qualify(s.label, names)
}
