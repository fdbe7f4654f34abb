package commands

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// runCommon gives a command of both programs the gateway's side of its interfaces.
func (c Core) runCommon(run slash.Func[common.Request]) slash.Func[*Request] {
	return InConversation(func(r *Request) (string, error) {
		folders, err := c.Agents.PlaceOf(r.Tx, r.Conversation, r.Sender)
		if err != nil {
			return "", err
		}
		here := agentScope{r, c.Agents, folders}
		return run(common.Request{
			Input: r.Input, Owner: r.Sender.Owner,
			Program:      common.Program{Name: "ohmo", Product: "ohmo", Sign: r.set.config.Sign(r.Message.In.Channel), Commands: r.set.List(r.Lang)},
			Conversation: conversation{here, c.Turns, c.Tasks, c.Ledger, c.DB, c.Log},
			History:      history{r, c.Outbox, c.People.Location(r.Sender)},
			Place:        place{here, c.Turns, c.Workspace},
			Models:       models{here},
			Settings:     configFiles{here, c.Workspace},
			Extensions:   extensions{here},
			Grants:       func() ([]common.Grant, error) { return listGrants(r) },
		})
	})
}

// agentScope is a request with what it takes to make its conversation's agent.
type agentScope struct {
	*Request
	agents  *agents.Factory
	folders agents.Place
}

type extensions struct{ agentScope }

func (e extensions) Toolset() (*loader.Toolset, error) {
	toolset, err := e.agents.Toolset(e.Conversation, e.Sender, e.folders)
	return toolset, e.Refuse(err)
}

func (e extensions) MCPServers() ([]mcp.Status, error) {
	if _, err := e.agents.Setup(); err != nil {
		return nil, e.Refuse(err)
	}
	return e.agents.Loader.MCPServers(e.Tx.Context(), 0), nil
}

// ChangePlugin queues a turn, since installing may take longer than a transaction should.
func (e extensions) ChangePlugin(change loader.PluginChange) (string, error) {
	return "", e.Queue(common.ToolCall(loader.PluginTool, change))
}

// configFiles looks for a key in gateway.json, and then in settings.json.
type configFiles struct {
	agentScope
	workspace config.Workspace
}

func (f configFiles) Load() (*settings.Settings, error) {
	setup, err := f.agents.Setup()
	if err != nil {
		return nil, f.Refuse(err)
	}
	return setup.Settings, nil
}

func (f configFiles) Get(key string) (string, error) {
	if key == "" {
		return "", f.Misuse()
	}
	value, err := f.workspace.Get(key)
	if errors.As(err, new(jsonfile.UnknownKeyError)) {
		var saved settings.Store
		if saved, err = settings.StoreFor(f.workspace.Dir); err == nil {
			value, err = saved.Get(key)
		}
	}
	return value, f.Refuse(err)
}

func (f configFiles) Set(key, value string) (string, error) {
	change := map[string]string{key: value}
	if _, err := f.workspace.Get(key); !errors.As(err, new(jsonfile.UnknownKeyError)) {
		return f.T("Saved. /restart applies it."), f.Refuse(f.workspace.Set(change))
	}
	saved, err := settings.StoreFor(f.workspace.Dir)
	if err == nil {
		err = saved.Set(change)
	}
	return f.T("Noted."), f.Refuse(err)
}

// listGrants includes the members' grants for the owner, in a private chat.
func listGrants(r *Request) (listed []common.Grant, _ error) {
	grants, err := r.Tx.Grants(r.Sender.ID, r.SeesEveryone())
	for _, g := range grants {
		grant := common.Grant{Number: g.ID, Label: approval.Label(r.Lang, g.Grant), Dir: g.Dir, Revoke: func() error { return r.Tx.Revoke(g) }}
		if g.Person != r.Sender.ID {
			grant.For = g.PersonName
		}
		listed = append(listed, grant)
	}
	return listed, err
}
