package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ohmo-dev/ohmo/internal/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/redact"
	"github.com/ohmo-dev/ohmo/internal/textfile"
)

// Overlay is settings for one run, which are never saved. The zero value changes nothing.
type Overlay struct {
	files   []*jsonfile.File
	servers map[string]MCPServer
	// paths are closed to tools, as settings.json is.
	paths, warnings []string
}

func isInline(source string) bool { return strings.HasPrefix(strings.TrimSpace(source), "{") }

// AddSettings takes a file's path or a JSON object, with the keys of settings.json.
// Its denials add to the user's, and its other keys replace theirs.
func (o *Overlay) AddSettings(source string) error {
	path, name, err := o.fileFor(source)
	if err != nil {
		return err
	}
	if isInline(source) {
		defer os.Remove(path)
	}
	file, err := jsonfile.Read(path)
	if err == nil {
		report := file.Decode(new(settingsJSON))
		err = report.Err()
		for _, warning := range report.Warnings() {
			o.warnings = append(o.warnings, strings.ReplaceAll(warning, path, name))
		}
	}
	if err == nil && file.Has("hooks") {
		err = file.Errorf(jsonfile.Key{"hooks"}, "hooks cannot be given for one run; put them in settings.json or a plugin")
	}
	if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), path, name))
	}
	o.files = append(o.files, file)
	return nil
}

// fileFor puts inline JSON in a temporary file, so that it is checked as files are.
func (o *Overlay) fileFor(source string) (path, name string, err error) {
	if !isInline(source) {
		if path, err = filepath.Abs(source); err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return "", "", fmt.Errorf("there is no file %s; give a file's path or a JSON object", source)
		}
		o.paths = append(o.paths, path)
		return path, source, nil
	}
	file, err := os.CreateTemp("", "settings-*.json")
	if err != nil {
		return "", "", err
	}
	_, err = file.WriteString(source)
	return file.Name(), "the JSON", errors.Join(err, file.Close())
}

// AddMCPServers takes a file's path or a JSON object: servers by name, alone or
// under "mcpServers" or "mcp_servers".
func (o *Overlay) AddMCPServers(source string) error {
	if !isInline(source) {
		path, _, err := o.fileFor(source)
		if err != nil {
			return err
		}
		text, err := textfile.Read(path)
		if source = text.Content; err != nil {
			return err
		}
	}
	var entries map[string]json.RawMessage
	data, err := hujson.Standardize([]byte(source + "\n"))
	if err == nil {
		err = json.Unmarshal(data, &entries)
	}
	for _, key := range []string{"mcpServers", "mcp_servers"} {
		if inner := entries[key]; inner != nil && err == nil {
			entries = nil
			err = json.Unmarshal(inner, &entries)
		}
	}
	if err != nil { // The parser's own error may quote a secret.
		return errors.New(`it must be a JSON object such as {"mcpServers": {"NAME": {"command": "…"}}}`)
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
	s.warnings, s.overlays = append(s.warnings, o.warnings...), o.paths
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
