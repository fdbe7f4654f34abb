package plugins

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	marketplaceFile = ".claude-plugin/marketplace.json"
	manifestFile    = ".claude-plugin/plugin.json"
)

// listing is a marketplace's entry, which serves as the manifest of a plugin that has none.
type listing struct {
	name string
	// dir is empty for a plugin that is kept elsewhere.
	dir string
	raw json.RawMessage
}

// listings returns the entries of the marketplace in a folder, if it is one.
func listings(root string) (all []listing) {
	var market struct {
		Metadata struct {
			PluginRoot string `json:"pluginRoot"`
		} `json:"metadata"`
		Plugins []json.RawMessage `json:"plugins"`
	}
	_ = json.Unmarshal(new(source.Reader).JSON(filepath.Join(root, marketplaceFile)), &market) // A damaged one lists nothing.
	for _, raw := range market.Plugins {
		var entry struct{ Name, Source string }
		_ = json.Unmarshal(raw, &entry) // The source of a plugin that is kept elsewhere is an object.
		if entry.Source != "" && !strings.HasPrefix(entry.Source, "./") {
			entry.Source = filepath.Join(market.Metadata.PluginRoot, entry.Source)
		}
		l := listing{name: entry.Name, raw: raw}
		if filepath.IsLocal(entry.Source) {
			l.dir = filepath.Join(root, entry.Source)
		}
		all = append(all, l)
	}
	return all
}

// findListed returns the folder within a source that inner means, as a plugin's name or else as a
// path, and the entry for it in a marketplace at or above the source.
func findListed(from, inner string) (folder string, entry json.RawMessage, err error) {
	if from, err = filepath.Abs(from); err != nil {
		return "", nil, err
	}
	_, notThere := os.Stat(filepath.Join(from, inner))
	for _, l := range listings(from) {
		if l.name == inner && l.dir != "" {
			folder, err = filepath.Rel(from, l.dir)
			return folder, l.raw, err
		} else if l.name == inner && notThere != nil {
			var kept struct{ Source json.RawMessage }
			_ = json.Unmarshal(l.raw, &kept) // It has been read once.
			return "", nil, fmt.Errorf("the marketplace only points to %s; install it from its own repository: %s", inner, clip.Line(string(kept.Source), 300))
		}
	}
	dir := filepath.Join(from, inner)
	for root := filepath.Dir(dir); root != filepath.Dir(root); root = filepath.Dir(root) {
		for _, l := range listings(root) {
			if l.dir == dir {
				return inner, l.raw, nil
			}
		}
	}
	return inner, nil, nil
}

// writeManifest gives a copied plugin a manifest. The copy may hold links, which are not followed out of it.
func writeManifest(dir string, manifest json.RawMessage) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(manifestFile), 0o700); err != nil {
		return err
	}
	return root.WriteFile(manifestFile, manifest, 0o600)
}
