package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Overlay is settings for one run, which are never saved. The zero value changes nothing.
type Overlay struct {
	files   []*jsonfile.File
	servers map[string]MCPServer
	hooks   []Hooks
	// paths are closed to tools, as settings.json is.
	paths, warnings []string
}

func isInline(source string) bool { return strings.HasPrefix(strings.TrimSpace(source), "{") }

// AddSettings takes a file's path or a JSON object, with the keys of settings.json.
// Its denials and hooks add to the user's, and its other keys replace theirs.
func (o *Overlay) AddSettings(source string) error {
	name, file, err := o.read(source)
	if err != nil {
		return err
	}
	report := file.Decode(new(settingsJSON))
	if err := report.Err(); err != nil {
		return err
	}
	o.files, o.warnings = append(o.files, file), append(o.warnings, report.Warnings()...)
	if file.Has("hooks") {
		o.hooks = append(o.hooks, Hooks{name, file.JSON("hooks")})
	}
	return nil
}

func (o *Overlay) read(source string) (name string, file *jsonfile.File, err error) {
	if isInline(source) {
		file, err = jsonfile.Parse("the JSON", source)
		return "--settings", file, err
	}
	if name, err = o.locate(source); err == nil {
		file, err = jsonfile.Read(name)
	}
	return name, file, err
}

func (o *Overlay) locate(source string) (string, error) {
	path, err := filepath.Abs(source)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return "", fmt.Errorf("there is no file %s; give a file's path or a JSON object", source)
	}
	o.paths = append(o.paths, path)
	return path, nil
}

// AddMCPServers takes a file's path or a JSON object: servers by name, alone or
// under "mcpServers" or "mcp_servers".
func (o *Overlay) AddMCPServers(source string) error {
	_, file, err := o.read(source)
	var entries map[string]json.RawMessage
	if err == nil {
		entries, err = jsonfile.Entries(file.JSON(), "mcpServers", "mcp_servers")
	}
	if err != nil {
		return fmt.Errorf(`%w; it must be a JSON object such as {"mcpServers": {"NAME": {"command": "…"}}}`, err)
	}
	if o.servers == nil {
		o.servers = map[string]MCPServer{}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if o.servers[name] = ParseMCPServer(name, entries[name]); o.servers[name].Err() != nil {
			return o.servers[name].Err()
		}
	}
	return nil
}

func (o *Overlay) decodeInto(w *settingsJSON) {
	for _, file := range o.files {
		below := *w
		w.Permission.DeniedTools, w.Permission.DeniedCommands, w.Permission.PathRules, w.PathRules = nil, nil, nil, nil
		file.Decode(w) // AddSettings has seen its report.
		w.Permission.DeniedTools = slices.Concat(below.Permission.DeniedTools, w.Permission.DeniedTools)
		w.Permission.DeniedCommands = slices.Concat(below.Permission.DeniedCommands, w.Permission.DeniedCommands)
		w.Permission.PathRules = slices.Concat(below.Permission.PathRules, below.PathRules, w.Permission.PathRules)
		w.Profiles, w.Prices, w.EnabledPlugins = merge(below.Profiles, w.Profiles), merge(below.Prices, w.Prices), merge(below.EnabledPlugins, w.EnabledPlugins)
		w.MCPServers, w.LanguageServers = merge(below.MCPServers, w.MCPServers), merge(below.LanguageServers, w.LanguageServers)
	}
}

func merge[T any](below, above map[string]T) map[string]T {
	all := map[string]T{}
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}

func (o *Overlay) finish(s *Settings) {
	s.warnings, s.overlays, s.moreHooks = append(s.warnings, o.warnings...), o.paths, o.hooks
	for _, file := range o.files {
		s.secrets = append(s.secrets, file.Secrets()...)
		if active := s.find(s.active); active != nil && file.Has("model") {
			active.LastModel = cmp.Or(s.written.Model, active.LastModel)
		}
	}
	s.written.MCPServers = merge(s.written.MCPServers, o.servers)
	for _, server := range o.servers {
		for name, value := range server.Env {
			s.secrets = append(s.secrets, redact.InEnviron([]string{name + "=" + value})...)
		}
	}
}
