package setupapi

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type serverList struct {
	Servers []server `json:"servers"`
}

// server has a program's name or a host, and no more of its entry: any other part may be a secret.
type server struct {
	Name      string    `json:"name"`
	Transport string    `json:"transport"`
	Target    string    `json:"target"`
	State     mcp.State `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	Tools     int       `json:"tools"`
	// Own is false for a plugin's.
	Own bool `json:"own"`
}

// entries also has the gateway take in any change to them.
func (c *call) entries() (map[string]settings.MCPServer, error) {
	setup, err := c.Agents.Setup()
	if err != nil {
		return nil, err
	}
	return setup.Settings.MCPServers(), nil
}

func (c *call) servers() (serverList, error) {
	list := serverList{[]server{}}
	entries, err := c.entries()
	for _, s := range c.Agents.Loader.MCPServers(c.ctx, 0) {
		_, own := entries[s.Name]
		list.Servers = append(list.Servers, server{s.Name, s.Transport, s.Target, s.State, c.show(s.Reason), s.Tools, own})
	}
	return list, err
}

// newServer has an entry of mcp_servers, as JSON text.
type newServer struct {
	Name  string `json:"name"`
	Entry string `json:"entry"`
}

// addServer keeps a server that is still starting, or that only lacks a login.
func (c *call) addServer(in newServer) (saved, error) {
	name := strings.TrimSpace(in.Name)
	file, err := jsonfile.Parse("JSON", in.Entry)
	if err != nil {
		return saved{}, err
	}
	entry := settings.ParseMCPServer(name, file.JSON())
	if err := cmp.Or(configure.RefuseSecretVariables(in.Entry), entry.Err()); err != nil {
		return saved{}, err
	}
	answer, err := c.apply(c.T("Saved."), func() error {
		store, err := settings.StoreFor(c.Workspace.Dir)
		if err == nil {
			err = store.AddMCPServer(name, string(file.JSON()))
		}
		if err == nil {
			_, err = c.entries()
		}
		if err != nil {
			return err
		}
		for _, s := range c.Agents.Loader.MCPServers(c.ctx, configure.CheckTimeout) {
			if s.Name == name && s.State == mcp.Unauthorised && len(entry.Headers) > 0 {
				return lang.Errorf("the service rejected the key")
			} else if s.Name == name && (s.State == mcp.Down || s.State == mcp.Skipped) {
				return lang.Errorf("the server does not work: %s", s.Reason)
			}
		}
		return c.ctx.Err() // The trial was cut short.
	})
	// This stops a server that was taken out again.
	_, _ = c.servers()
	return answer, err
}

func (c *call) ownServer() (name string, err error) {
	entries, err := c.entries()
	if _, ok := entries[c.name()]; !ok {
		return "", cmp.Or(err, lang.Errorf("there is no such server"))
	}
	return c.name(), nil
}

func (c *call) switchServer() (saved, error) {
	name, err := c.ownServer()
	if err != nil {
		return saved{}, err
	}
	return c.apply(c.T("Saved."), func() error {
		store, err := settings.StoreFor(c.Workspace.Dir)
		if err != nil {
			return err
		}
		return store.Set(map[string]string{"mcp_servers." + name + ".disabled": strconv.FormatBool(chi.URLParam(c.request, "action") == "disable")})
	})
}

func (c *call) removeServer() (saved, error) {
	name, err := c.ownServer()
	if err != nil {
		return saved{}, err
	}
	return c.apply(c.T("Removed %s.", name), func() error { return c.Agents.Loader.RemoveMCP(c.ctx, name) })
}

func (c *call) signInToServer() (signInPage, error) {
	name := c.name()
	if _, err := c.servers(); err != nil {
		return signInPage{}, err
	}
	return c.beginSignIn(func(ctx context.Context, s *signIn) error { return c.Agents.Loader.LoginMCP(ctx, name, s.visit) })
}
