package common

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Extensions is the conversation's skills, hooks, plugins and MCP servers.
type Extensions interface {
	Toolset() (*loader.Toolset, error)
	MCPServers() ([]mcp.Status, error)
	// ChangePlugin says what it did, or queues a turn that will.
	ChangePlugin(loader.PluginChange) (string, error)
}

func extensionCommands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(listMCP, slash.Command{Name: "mcp", Description: l.T("Show the MCP servers and their commands (owner)"), Who: slash.Owner, Private: true, ReadOnly: true}),
		slash.Handle(listSkills, slash.Command{Name: "skills", Usage: "[NAME|WORDS]", Description: l.T("List the skills, and any that could not be loaded"), ReadOnly: true}),
		slash.Handle(listHooks, slash.Command{Name: "hooks", Description: l.T("List the hooks (owner)"), Who: slash.Owner, Private: true, ReadOnly: true}),
		slash.Handle(managePlugins, slash.Command{
			Name: "plugin", Usage: "[install|uninstall|enable|disable|trust …]", Description: l.T("List or change the plugins (owner)"),
			Who: slash.Admin, Viewers: new(slash.Owner), Private: true,
		}),
	}
}

// withProblems follows a list with the extensions that could not be loaded.
func withProblems(list string, found *loader.Inventory) string {
	for _, problem := range found.Problems {
		list += "\n\n⚠️ " + md.Text(clip.Line(problem, 500))
	}
	return list
}

// maxSkillLines keeps a list to a message or two.
const maxSkillLines = 50

func matchingSkills(all []skills.Skill, words string) (lines []string) {
	var searched []*skills.Skill
	for i := range all {
		searched = append(searched, &all[i])
	}
	matches := skills.Rank(searched, words)
	for _, m := range matches[:min(len(matches), 10)] {
		lines = append(lines, md.Code(m.Name)+": "+md.Text(clip.Line(m.Description, 100)))
	}
	return lines
}

func listSkills(r Request) (string, error) {
	toolset, err := r.Extensions.Toolset()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, s := range toolset.Inventory.Skills {
		title := md.Code(s.Name)
		if _, hidden := slash.Find(r.Program.Commands, s.Name); s.IsCommand && !hidden {
			title = md.Code(strings.TrimSpace("/" + s.Name + " " + s.Hint))
		}
		if !s.Unmet.IsZero() {
			title += " (" + md.Text(s.Unmet.InWords(r.Lang)) + ")"
		}
		if strings.EqualFold(s.Name, strings.TrimPrefix(r.Args, "/")) {
			if lines = []string{title, md.Text(s.Description)}; s.Path != "" {
				lines = append(lines, md.Code(s.Path))
			}
			return strings.Join(lines, "\n"), nil
		}
		lines = append(lines, title+": "+md.Text(clip.Line(s.Description, 100)))
	}
	if !slash.OnlyShows(r.Args) {
		if lines = matchingSkills(toolset.Skills(), r.Args); len(lines) == 0 {
			return "", slash.Refusal(withProblems(r.T("There is no skill %s. /skills lists them.", md.Code(clip.Line(r.Args, 100))), toolset.Inventory))
		}
		lines = slices.Insert(lines, 0, r.T("No skill has that name. These match it:"))
	} else if len(lines) > maxSkillLines {
		var names []string
		for _, s := range toolset.Skills() {
			names = append(names, s.Name)
		}
		lines = []string{r.T("There are %d skills. `/skills WORDS` searches them.", len(names)), md.Text(clip.Line(strings.Join(names, ", "), 1_800))}
	}
	return withProblems(cmp.Or(strings.Join(lines, "\n"), r.T("There are no skills.")), toolset.Inventory), nil
}

func listHooks(r Request) (string, error) {
	toolset, err := r.Extensions.Toolset()
	if err != nil {
		return "", err
	}
	list := r.T("There are no hooks.")
	if hooks := toolset.Inventory.Hooks; len(hooks) > 0 {
		list = md.Block("", strings.Join(hooks, "\n"))
	}
	return withProblems(list, toolset.Inventory), nil
}

func managePlugins(r Request) (string, error) {
	change := loader.PluginChange{Verb: r.Verb, Target: strings.Trim(r.Rest, `"'`)}
	switch {
	case r.Verb == "trust", r.Verb == "untrust", r.Rest != "" && slices.Contains([]string{"install", "uninstall", "enable", "disable"}, r.Verb):
		return r.Extensions.ChangePlugin(change)
	case !slash.OnlyShows(r.Verb):
		return "", slash.Refusal(r.T("Add `install` and a folder or a git URL; `uninstall`, `enable` or `disable` and a name; or `trust` or `untrust`."))
	}
	toolset, err := r.Extensions.Toolset()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, p := range toolset.Inventory.Plugins {
		state := r.T("in use")
		if !p.Enabled {
			state = r.T("turned off")
		} else if !p.Trusted {
			state = r.T("off until its project is trusted")
		}
		lines = append(lines, strings.TrimSpace(md.Code(p.Name)+" ("+state+") "+md.Text(clip.Line(p.Description, 100))))
	}
	return withProblems(cmp.Or(strings.Join(lines, "\n"), r.T("There are no plugins.")), toolset.Inventory), nil
}

func listMCP(r Request) (string, error) {
	if !slash.OnlyShows(r.Args) {
		return "", slash.Refusal(r.T("/mcp only lists the servers. Change them with %s.", md.Code(r.Program.Name+" mcp")))
	}
	servers, err := r.Extensions.MCPServers()
	var paragraphs []string
	for _, server := range servers {
		text := fmt.Sprintf("**%s**: %s", md.Text(server.Name), MCPState(r.Lang, r.Program.Name, server))
		for _, command := range server.Commands {
			text += "\n" + md.Code("/"+command)
		}
		paragraphs = append(paragraphs, text)
	}
	return cmp.Or(strings.Join(paragraphs, "\n\n"), r.T("No MCP server is set up. Add one with %s.", md.Code(r.Program.Name+" mcp add"))), err
}

// MCPState describes a server's state in a few words, for a user of the named program.
func MCPState(l lang.Lang, program string, server mcp.Status) string {
	switch server.State {
	case mcp.Connected:
		return l.T("connected; tools: %d", server.Tools)
	case mcp.Down:
		return l.T("down: %s", md.Code(server.Reason))
	case mcp.Unauthorised:
		return l.T("needs a login or a key; run %s, or put the key in its `headers`", md.Code(program+" mcp login "+server.Name))
	case mcp.Skipped:
		return l.T("skipped: %s", md.Code(server.Reason))
	case mcp.Disabled:
		return l.T("disabled")
	}
	return l.T("connecting")
}
