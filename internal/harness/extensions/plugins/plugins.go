// Package plugins reads and installs plugins, in OpenHarness's layout or Claude Code's.
package plugins

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/hooks"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/subagents"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// Plugin is a folder with its manifest read.
type Plugin struct {
	manifest
	Dir string
	// file is the manifest's.
	file string
}

// manifest's raw fields hold a path, a list of paths, or the thing itself.
type manifest struct {
	Name             string          `json:"name"`
	Version          string          `json:"version"`
	Description      string          `json:"description"`
	EnabledByDefault bool            `json:"enabled_by_default"`
	SkillsDir        string          `json:"skills_dir"`
	ToolsDir         string          `json:"tools_dir"`
	HooksFile        string          `json:"hooks_file"`
	MCPFile          string          `json:"mcp_file"`
	MoreSkills       json.RawMessage `json:"skills"`
	MoreCommands     json.RawMessage `json:"commands"`
	MoreAgents       json.RawMessage `json:"agents"`
	MoreHooks        json.RawMessage `json:"hooks"`
	MoreServers      json.RawMessage `json:"mcpServers"`
	MoreLanguages    json.RawMessage `json:"lspServers"`
}

var nameForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d][\pL\d._-]*$`) })

func validName(name string) bool {
	return utf8.RuneCountInString(name) <= 64 && nameForm().MatchString(name)
}

// InRoot returns the plugins in a folder of them.
func InRoot(r *source.Reader, root string) (found []Plugin) {
	for _, dir := range r.List(root) {
		if !r.IsDir(dir) {
			continue
		}
		if p, ok := Read(r, dir); ok {
			found = append(found, p)
		}
	}
	return found
}

// Read reads one plugin's manifest. With none, the folder's name is the plugin's.
func Read(r *source.Reader, dir string) (Plugin, bool) { return read(r, dir, nil) }

// read takes a marketplace's entry, if one is given, in place of a missing manifest.
func read(r *source.Reader, dir string, listed json.RawMessage) (Plugin, bool) {
	p := Plugin{Dir: dir, file: dir, manifest: manifest{EnabledByDefault: true}}
	has := func(name string) bool { return r.Exists(filepath.Join(dir, name)) }
	var err error
	switch names := []string{"plugin.json", manifestFile}; {
	case slices.ContainsFunc(names, has):
		p.file = filepath.Join(dir, names[slices.IndexFunc(names, has)])
		raw := r.JSON(p.file)
		if raw == nil {
			return p, false
		}
		err = jsonfile.Unmarshal(raw, &p.manifest)
	case listed != nil:
		err = jsonfile.Unmarshal(listed, &p.manifest)
	case slices.ContainsFunc([]string{"skills", "commands", "agents", "hooks/hooks.json", ".mcp.json", ".lsp.json"}, has):
	case has(marketplaceFile):
		err = errors.New("this is a marketplace; name one of its plugins, as in SOURCE#NAME")
	default:
		err = errors.New("there is no plugin.json or .claude-plugin/plugin.json in this folder")
	}
	if p.Name = strings.Join(strings.Fields(cmp.Or(p.Name, filepath.Base(dir))), "-"); err == nil && !validName(p.Name) {
		err = errors.New(`the "name" may have only letters, digits, dots, hyphens and underscores`)
	}
	if err != nil {
		r.Skip(p.file, "%v", err)
	}
	return p, err == nil
}

// locate returns the usual paths and the manifest's, each once, and the objects
// that the manifest has in place of a path.
func (p Plugin) locate(r *source.Reader, more json.RawMessage, usual ...string) (paths []string, inline []json.RawMessage) {
	add := func(name string, mustExist bool) {
		name = filepath.FromSlash(strings.TrimPrefix(name, "${CLAUDE_PLUGIN_ROOT}/"))
		switch path := filepath.Join(p.Dir, name); {
		case !filepath.IsLocal(name):
			r.Skip(p.file, "%q is outside the plugin", name)
		case mustExist && !r.Exists(path):
			r.Skip(p.file, "%q does not exist", name)
		case !slices.Contains(paths, path):
			paths = append(paths, path)
		}
	}
	for _, name := range usual {
		add(name, false)
	}
	for _, raw := range source.OneOrMany(more) {
		if name := ""; json.Unmarshal(raw, &name) == nil {
			add(name, true)
		} else {
			inline = append(inline, raw)
		}
	}
	return paths, inline
}

// either returns OpenHarness's file if it exists, and else Claude Code's.
func (p Plugin) either(r *source.Reader, ours, theirs string) string {
	if r.Exists(filepath.Join(p.Dir, ours)) {
		return ours
	}
	return theirs
}

// Skills returns the plugin's skills and commands, named "plugin:name".
func (p Plugin) Skills(r *source.Reader) (found []skills.Skill) {
	roots, _ := p.locate(r, p.MoreSkills, cmp.Or(p.SkillsDir, "skills"))
	for _, root := range roots {
		found = append(found, skills.InRoot(r, root)...)
	}
	paths, tables := p.locate(r, p.MoreCommands, "commands")
	for _, path := range paths {
		found = append(found, skills.Commands(r, path)...)
	}
	for _, table := range tables {
		found = append(found, p.listedCommands(r, table)...)
	}
	for i := range found {
		found[i].Name, found[i].Plugin = p.Name+":"+found[i].Name, p.Dir
	}
	return found
}

func (p Plugin) listedCommands(r *source.Reader, raw json.RawMessage) (found []skills.Skill) {
	var table map[string]struct {
		Source       json.RawMessage `json:"source"`
		Content      string          `json:"content"`
		Description  string          `json:"description"`
		ArgumentHint string          `json:"argumentHint"`
	}
	if err := jsonfile.Unmarshal(raw, &table); err != nil {
		r.Skip(p.file, `"commands": %v`, err)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		var made []skills.Skill
		entry := table[name]
		if paths, _ := p.locate(r, entry.Source); len(paths) > 0 {
			made = skills.FromFile(r, name, paths[0])
		} else if s, err := skills.FromText(name, entry.Content); err == nil {
			made = append(made, s)
		} else {
			r.Skip(p.file, "the command %q is skipped: %v", name, err)
		}
		for _, s := range made {
			s.Description, s.Hint = cmp.Or(entry.Description, s.Description), cmp.Or(entry.ArgumentHint, s.Hint)
			found = append(found, s)
		}
	}
	return found
}

// Agents returns the plugin's subagents, named "plugin:name".
func (p Plugin) Agents(r *source.Reader) (found []work.Definition) {
	paths, _ := p.locate(r, p.MoreAgents, "agents")
	for _, path := range paths {
		for _, d := range subagents.Under(r, path) {
			d.Name, d.Prompt = p.Name+":"+d.Name, strings.ReplaceAll(d.Prompt, "${CLAUDE_PLUGIN_ROOT}", p.Dir)
			found = append(found, d)
		}
	}
	return found
}

// objects calls use with each file's JSON, and then with each that the manifest holds.
func (p Plugin) objects(r *source.Reader, more json.RawMessage, usual string, use func(file string, raw json.RawMessage)) {
	paths, inline := p.locate(r, more, usual)
	for _, path := range paths {
		if raw := r.JSON(path); raw != nil {
			use(path, raw)
		}
	}
	for _, raw := range inline {
		use(p.file, raw)
	}
}

// Hooks returns the plugin's hooks.
func (p Plugin) Hooks(r *source.Reader) (found []hooks.Hook) {
	p.objects(r, p.MoreHooks, p.either(r, cmp.Or(p.HooksFile, "hooks.json"), "hooks/hooks.json"), func(file string, raw json.RawMessage) {
		found = append(found, hooks.Parse(r, raw, hooks.Origin{File: file, Plugin: p.Dir})...)
	})
	return found
}

// Servers returns the plugin's MCP server entries, named "plugin:server".
func (p Plugin) Servers(r *source.Reader) map[string]json.RawMessage {
	servers := map[string]json.RawMessage{}
	p.objects(r, p.MoreServers, p.either(r, cmp.Or(p.MCPFile, "mcp.json"), ".mcp.json"), func(file string, raw json.RawMessage) {
		entries, err := jsonfile.Entries(raw, "mcpServers", "mcp_servers")
		if err != nil {
			r.Skip(file, `"mcpServers": %v`, err)
		}
		for name, entry := range entries {
			servers[p.Name+":"+name] = p.withRoot(entry)
		}
	})
	return servers
}

// withRoot fills the plugin's folder into the strings of some JSON.
func (p Plugin) withRoot(raw json.RawMessage) json.RawMessage {
	root, _ := json.Marshal(p.Dir) // A string cannot fail.
	return json.RawMessage(strings.ReplaceAll(string(raw), "${CLAUDE_PLUGIN_ROOT}", string(root[1:len(root)-1])))
}

// ReportTools notes the plugin's tools in Python, which cannot be loaded.
func (p Plugin) ReportTools(r *source.Reader) {
	dirs, _ := p.locate(r, nil, cmp.Or(p.ToolsDir, "tools"))
	for _, dir := range dirs {
		for _, path := range r.List(dir) {
			if filepath.Ext(path) == ".py" && !strings.HasPrefix(filepath.Base(path), "_") {
				r.Skip(path, "tools in Python are not supported; serve this one from an MCP server, listed in the plugin's .mcp.json")
			}
		}
	}
}
