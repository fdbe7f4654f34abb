package loader

import (
	"encoding/json"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/hooks"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Command is a slash command that starts a turn: a skill, a plugin's command or
// an MCP server's prompt.
type Command struct {
	// Name has no slash, and Hint shows the arguments.
	Name, Description, Hint string
	// Expand returns the turn's first entries: the user's, and perhaps a
	// [harness.Prelude]. It waits for nothing. Its error is for the user.
	Expand func(args string) ([]harness.Entry, error)

	alias string
}

// Command finds a command as people type it: in any case, with "_" for "-" or
// ":", and with or without its plugin's name.
func (o *Toolset) Command(name string) (Command, bool) {
	return skills.Find(o.Commands, name, func(c Command) (string, string) { return c.Name, c.alias })
}

// extend adds the skills, subagents, instructions and hooks of a place to its toolset.
func (l *Loader) extend(o *Toolset, p Place, cache *extensionCache, environ []string) {
	if p.Resolve == nil {
		p.Resolve = func(path string) (string, error) { return path, nil }
	}
	v := cache.viewOf(p)
	o.view, o.Inventory, o.Agents, o.catalogue = v, &v.inventory, v.agents, v.catalogue
	if len(p.Learned) > 0 {
		o.catalogue, o.Inventory = v.catalogue.with(p.Learned), new(v.inventory)
		o.Inventory.Skills = inventoryOf(o.Skills())
	}
	o.Prompt += "\n\n" + o.catalogue.prompt + "\n\n" + v.prompt
	o.Tools, o.Commands = append(o.Tools, skillTool{o.catalogue, p.Session}.tool()), make([]Command, 0, len(o.Skills()))
	for i := range o.Skills() {
		if s := &o.Skills()[i]; isCommand(s) {
			o.Commands = append(o.Commands, Command{
				Name: s.Name, Description: s.Description, Hint: s.Hint, alias: s.Alias,
				Expand: func(args string) ([]harness.Entry, error) { return invoke(*s, p, args) },
			})
		}
	}
	if !p.Supervised {
		o.UserTools = append(o.UserTools, pluginTool(cache))
	}
	if len(v.hooks) == 0 {
		return
	}
	runner := &hooks.Runner{
		Hooks: v.hooks, Dir: p.Dir, RunIn: p.Dir, Session: p.Session, Environ: environ,
		Subagent: (*hooks.Subagent)(p.Subagent), Log: l.options.Log, Background: l.Background,
	}
	if p.Supervised {
		// In a member's folder, "./check.sh" or "make lint" would run what the member has written.
		runner.RunIn = cache.home
	}
	o.hooks = runner
}

// invoke expands a skill into a turn's first entries. Its shell lines become calls of the user's
// own, so that they pass the gate.
func invoke(s skills.Skill, p Place, args string) ([]harness.Entry, error) {
	use := skills.Use{Args: args, Typed: true, Dir: p.Dir, Session: p.Session, Resolve: p.Resolve}
	text, shell, err := s.Expand(use)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace("/"+s.Name+" "+args) + "\n\n[The instructions behind this command:]\n" + notesOn(s, text) + text
	entries := []harness.Entry{{Kind: harness.UserEntry, Text: clip.Valid(text)}}
	if tools := s.Tools(use); len(tools) > 0 {
		entries[0].Listed = &harness.ToolList{Command: s.Name, Tools: tools}
	}
	var calls []model.Call
	for _, line := range shell {
		encoded, err := json.Marshal(map[string]string{"command": line})
		if err != nil {
			return nil, err
		}
		calls = append(calls, model.Call{Name: "bash", Args: string(encoded)})
	}
	if len(calls) > 0 {
		entries = append(entries, harness.Prelude(calls...))
	}
	return entries, nil
}
