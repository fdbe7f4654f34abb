package loader

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// StartMCP connects to the MCP servers in the background, now and as the settings
// change. Without it none is started. onDown, if set, hears of a server that
// stays down, after each further try until it returns true.
func (l *Loader) StartMCP(onDown func(mcp.Status) (reported bool)) {
	l.servers.Start(func(s mcp.Status) bool { return onDown == nil || onDown(s) })
}

// MCPServers describes the servers, by name. It first gives those that have not
// been tried yet up to timeout from their start.
func (l *Loader) MCPServers(ctx context.Context, timeout time.Duration) []mcp.Status {
	l.syncMCP()
	l.servers.Await(ctx, timeout)
	return l.servers.Statuses()
}

// LoginMCP logs in to a server with OAuth. visit sends the user to an address,
// and returns the one at which their browser ends up. That arrives on returned
// if the browser is on this machine; otherwise the user must paste it.
func (l *Loader) LoginMCP(ctx context.Context, server string, visit func(address string, returned <-chan string) (string, error)) error {
	return l.servers.SignIn(ctx, server, visit)
}

// LogoutMCP removes a server's login and the secrets that mcp_auth has stored.
func (l *Loader) LogoutMCP(ctx context.Context, server string) (had bool, err error) {
	return l.servers.Forget(ctx, server)
}

// RemoveMCP removes a server from settings.json, with its login.
func (l *Loader) RemoveMCP(ctx context.Context, name string) error {
	l.mu.Lock()
	s := l.settings
	l.mu.Unlock()
	if _, ok := s.MCPServers()[name]; !ok {
		return fmt.Errorf("settings.json has no MCP server %q; a plugin's goes when the plugin is disabled", name)
	}
	if strings.Contains(name, ".") {
		return fmt.Errorf("a name with a dot cannot be removed from here; delete %q from mcp_servers in settings.json", name)
	}
	if err := s.Store().Set(map[string]string{"mcp_servers." + name: "null"}); err != nil {
		return err
	}
	// Logins are shared, and other workspaces still have a server that is in the shared file.
	if entry, err := settings.Get(s.Dir(), "mcp_servers."+name); entry != "" || err != nil {
		return err
	}
	_, err := l.LogoutMCP(ctx, name)
	return err
}

// syncMCP is cheap, and is called often: plugins and logins change without the settings.
func (l *Loader) syncMCP() {
	if l.options.Bare {
		return
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.mu.Lock()
	s, environ := l.settings, l.environ
	l.mu.Unlock()
	servers := s.MCPServers()
	for name, entry := range l.pluginServers() {
		if _, overridden := servers[name]; !overridden {
			plugin, _, _ := strings.Cut(name, ":")
			servers[name] = settings.ParseMCPServer(fmt.Sprintf("the MCP file of the plugin %q", plugin), entry)
		}
	}
	l.servers.Sync(mcp.Config{Servers: servers, Environ: settings.Listed(environ), AuthFile: s.MCPAuthFile()})
}

// withMCP adds to the prompt only what is configured, so that it stays the same
// as servers come and go.
func (l *Loader) withMCP(p Place, o *Toolset) *Toolset {
	l.syncMCP()
	// This stays, so that a command accepted just before a server's removal gets a clear error.
	o.UserTools = append(slices.Clip(o.UserTools), l.servers.PromptTool())
	names := l.servers.Names()
	if len(names) == 0 {
		return o
	}
	var own []string
	for _, t := range l.servers.OwnTools(!p.Supervised) {
		own = append(own, t.Declaration().Name)
	}
	o.Prompt += fmt.Sprintf("\n\nMCP servers: %s. tool_search finds a server's tools by its name, and also adds %s. "+
		"If it finds none of a server's, that server may be down: ask mcp_status.", strings.Join(names, ", "), strings.Join(own, ", "))
	others := o.MoreTools
	o.MoreTools = func(ctx context.Context) []tool.Tool {
		return slices.Concat(others(ctx), l.servers.Tools(ctx, !p.Supervised))
	}
	o.Commands = slices.Clip(o.Commands)
	for _, prompt := range l.servers.Prompts() {
		o.Commands = append(o.Commands, promptCommand(prompt))
	}
	return o
}

func promptCommand(p mcp.Prompt) Command {
	return Command{Name: p.Command, Description: p.Description, Hint: p.Hint(), Expand: func(args string) ([]harness.Entry, error) {
		call, err := p.Call(args)
		if err != nil {
			return nil, err
		}
		return []harness.Entry{{Kind: harness.UserEntry, Text: strings.TrimSpace("/" + p.Command + " " + args)}, harness.Prelude(call)}, nil
	}}
}
