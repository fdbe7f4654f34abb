package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// This file, with history.go and settings.go, is oh's side of the commands in package common.

func commonRequest(o *invocation) common.Request {
	return common.Request{
		Input: o.Input, Owner: true, Program: common.Program{Name: "oh", Product: "openharness", Sign: "/", Commands: Commands()},
		Conversation: conversation{o}, History: history{o}, Place: place{o}, Models: models{o},
		Settings: settingsFile{o}, Extensions: extensions{o}, Grants: o.listGrants,
	}
}

func taskRequest(o *invocation) common.TaskRequest {
	return common.TaskRequest{Input: o.Input, Tasks: taskList{o}}
}

func terminalRequest(o *invocation) common.TerminalRequest {
	r := common.TerminalRequest{Input: o.Input, Themes: o.themes, Save: o.set, Exit: o.End}
	if o.settings != nil {
		r.Theme, r.Vim = o.settings.Terminal().Theme, o.settings.Terminal().Vim
	}
	return r
}

type conversation struct{ *invocation }

func (c conversation) Say(text string) error {
	return c.Queue(harness.Entry{Kind: harness.UserEntry, Text: text})
}

func (c conversation) Queue(first harness.Entry) error {
	c.locked(func() { c.t.accept(first) })
	return nil
}

// Stop always ends every task, as an interrupt does.
func (c conversation) Stop(bool) (answer string, _ error) {
	c.locked(func() {
		if answer = "Nothing is running."; c.t.running {
			answer = "" // The turn says so as it ends.
		} else if slices.ContainsFunc(c.tasks, func(t *thread) bool { return t.running }) {
			answer = "Stopped."
		}
		c.t.stop()
	})
	return answer, nil
}

func (c conversation) Clear() error {
	c.replace(sessionfile.New())
	return nil
}

func (c conversation) Status() (before, after []string, _ error) {
	return []string{"Session: " + cmp.Or(c.ID(), "new")}, nil, nil
}

type place struct{ *invocation }

func (p place) Dir() string { return p.agent.Dir }

func (p place) Resolve(path string) (string, error) {
	return p.agent.Policy.Resolver(p.agent.Dir)(path)
}

func (p place) SetDir(dir string) (err error) {
	p.locked(func() {
		if err = p.Busy(); !p.t.running {
			p.t.dir, err = cmp.Or(dir, p.runtime.Dir), nil
		}
	})
	return cmp.Or(err, p.saveState())
}

func (p place) Mode() (mode permission.Mode, _ error) {
	p.locked(func() { mode = p.runtime.modeOf(p.settings, p.t.agentSpec()) })
	return mode, nil
}

func (p place) SetMode(mode permission.Mode) (string, error) {
	p.setMode(mode, nil)
	return "It lasts until oh ends.", nil
}

func (p place) SetPlan(on bool) error {
	if on != (p.agent.Policy.Mode == permission.Plan) {
		p.setMode("", &on)
	}
	return p.saveState()
}

type extensions struct{ *invocation }

func (e extensions) Toolset() (*loader.Toolset, error) { return e.toolset, nil }

// MCPServers waits for the servers, since `oh -p /mcp` has only just started them.
func (e extensions) MCPServers() ([]mcp.Status, error) {
	return e.runtime.Loader.MCPServers(e.ctx, 5*time.Second), nil
}

func (e extensions) ChangePlugin(change loader.PluginChange) (string, error) {
	defer e.rescan()
	done, err := change.Apply(e.ctx, e.settings, loader.Options{}, e.agent.Dir, e.agent.Environ)
	return md.Lines(done), err
}

func (o *invocation) listGrants() (listed []common.Grant, _ error) {
	file, err := o.lasting()
	for i, g := range file.Grants {
		listed = append(listed, common.Grant{Number: int64(i + 1), Label: g.Label(), Dir: g.Dir, Revoke: func() error {
			return o.changeLasting(func(now *grantsFile) {
				now.Grants = slices.DeleteFunc(now.Grants, func(other permission.Grant) bool { return other == g })
			})
		}})
	}
	return listed, err
}

type taskList struct{ *invocation }

func (l taskList) Definitions() []work.Definition { return l.toolset.Agents }
func (l taskList) List() ([]work.Task, error)     { return l.taskManager().List(l.ctx) }
func (l taskList) Stop(id string) error           { return l.taskManager().Stop(l.ctx, id) }

func (l taskList) Output(id string) (string, error) {
	text, _, err := l.taskManager().Output(l.ctx, id)
	return work.LastLines(text, maxReportBytes), err
}
