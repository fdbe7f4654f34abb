package plugins

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/lsp"
)

// Languages returns the plugin's language servers, named "plugin:server".
func (p Plugin) Languages(r *source.Reader) (found []lsp.Language) {
	p.objects(r, p.MoreLanguages, ".lsp.json", func(file string, raw json.RawMessage) {
		entries, err := jsonfile.Entries(raw, "lspServers")
		if err != nil {
			r.Skip(file, `"lspServers": %v`, err)
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			var entry struct {
				Command string            `json:"command"`
				Args    []string          `json:"args" exact:"true"`
				Env     map[string]string `json:"env"`
				IDs     map[string]string `json:"extensionToLanguage"`
				Options json.RawMessage   `json:"initializationOptions"`
			}
			if err := jsonfile.Unmarshal(p.withRoot(entries[name]), &entry); err != nil || entry.Command == "" || len(entry.IDs) == 0 {
				r.Skip(file, `the language server %q is skipped: it needs a "command" and "extensionToLanguage"`, name)
				continue
			}
			found = append(found, lsp.Language{Name: p.Name + ":" + name, IDs: entry.IDs, LanguageServer: settings.LanguageServer{
				Command: entry.Command, Args: entry.Args, Env: entry.Env, Extensions: slices.Sorted(maps.Keys(entry.IDs)), Options: string(entry.Options),
			}})
		}
	})
	return found
}
