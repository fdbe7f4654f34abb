package settings

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/python/defaults"
)

// Store is where settings are read and saved: the folder that all programs share and,
// for ohmo, the workspace. A workspace's files lie over the shared ones and take its
// changes, so that these reach neither `oh` nor another workspace.
type Store struct {
	// Dir is the shared folder.
	Dir string
	// workspace may be empty.
	workspace string
	// sharesModels is set for ~/.ohmo, since setting up a model there sets it up for the machine.
	sharesModels bool
}

// StoreFor returns the store of a workspace or, given "", the shared folder alone.
func StoreFor(workspace string) (Store, error) {
	dir, err := Dir()
	if err != nil || workspace == "" || sameFolder(workspace, dir) {
		return Store{Dir: dir}, err
	}
	home, _ := os.UserHomeDir() // Without one, no workspace is the usual one.
	return Store{Dir: dir, workspace: workspace, sharesModels: sameFolder(workspace, filepath.Join(home, ".ohmo"))}, nil
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return a == b || os.SameFile(first, second)
}

// LoadFor is [Store.Load] for [StoreFor].
func LoadFor(workspace string) (*Settings, error) {
	store, err := StoreFor(workspace)
	if err != nil {
		return nil, err
	}
	return store.Load()
}

// Load reads the settings. Every file is optional. An error names the file, the line and the key.
func (st Store) Load() (*Settings, error) { return new(Overlay).load(st) }

// paths returns the files of a name, the shared one first.
func (st Store) paths(name string) []string {
	if st.workspace == "" {
		return []string{filepath.Join(st.Dir, name)}
	}
	return []string{filepath.Join(st.Dir, name), filepath.Join(st.workspace, name)}
}

// Files returns each settings.json, the shared one first.
func (st Store) Files() []string { return st.paths(settingsFile) }

// IsMachines reports whether the store speaks for the whole machine, as `oh` and ~/.ohmo do.
func (st Store) IsMachines() bool { return st.workspace == "" || st.sharesModels }

// Get returns the value of a dotted key as it is written, or "" if it is unset. Secrets
// are masked, and ${VAR} is not filled in.
func (st Store) Get(key string) (string, error) {
	return jsonfile.GetLayered[settingsJSON](st.Files(), key)
}

// Fields lists the keys for a form.
func (st Store) Fields() ([]jsonfile.Field, error) {
	return jsonfile.Fields[settingsJSON](st.Files()...)
}

// machineKeys are the keys that ~/.ohmo saves in the shared folder: those of the models, and the terminal's look.
var machineKeys = []string{"profiles", "active_profile", "api_key", "model", "base_url", "api_format", "provider", "theme", "vim_mode"}

// Set changes dotted keys together, and keeps the rest as it was written. Values are given
// as text, and "null" unsets a key. Nothing is written unless the result is valid.
func (st Store) Set(values map[string]string) error {
	if file, err := jsonfile.ReadLayers(st.paths(settingsFile)...); err == nil && defaults.WroteSettings(file) && defaults.TurnsOff(values["sandbox.enabled"]) {
		return defaults.ErrSandboxStaysOn
	}
	shared := true
	for key := range values {
		top, _, _ := strings.Cut(strings.ToLower(key), ".")
		shared = shared && slices.Contains(machineKeys, top)
	}
	return jsonfile.SetLayered[settingsJSON](st.pathsToSave(settingsFile, shared, values), values)
}

// Check returns why values are not valid for their keys. It writes nothing.
func (st Store) Check(values map[string]string) error {
	_, err := jsonfile.Try[settingsJSON](st.Files(), values)
	return err
}

func (st Store) setKey(entry, key string) error {
	values := map[string]string{entry + ".api_key": key}
	return jsonfile.SetLayered[credentialsJSON](st.pathsToSave(credentialsFile, true, values), values)
}

// pathsToSave ends with the file that takes a change. That is the workspace's own if it
// has such a key already, since it would hide a change below it.
func (st Store) pathsToSave(name string, shared bool, values map[string]string) []string {
	paths := st.paths(name)
	if !shared || !st.sharesModels {
		return paths
	}
	own, err := jsonfile.Read(paths[1])
	for key := range values {
		if top, _, _ := strings.Cut(key, "."); err != nil || own.Mentions(top) {
			return paths
		}
	}
	return paths[:1]
}

// RemoveKey removes every stored copy of an API key: the Python version keeps several.
func (st Store) RemoveKey(key string) error {
	type stored struct {
		APIKey string `json:"api_key"`
	}
	credentials, err := jsonfile.ReadLayers(st.paths(credentialsFile)...)
	if err != nil {
		return err
	}
	written, err := jsonfile.ReadLayers(st.Files()...)
	if err != nil {
		return err
	}
	var entries map[string]stored
	var flat stored
	// Faults in other entries do not matter here.
	credentials.Decode(&entries)
	written.Decode(&flat)
	for name, entry := range entries {
		if strings.TrimSpace(entry.APIKey) == key {
			values := map[string]string{name + ".api_key": "null"}
			err = errors.Join(err, jsonfile.SetLayered[map[string]stored](st.pathsToSave(credentialsFile, true, values), values))
		}
	}
	if strings.TrimSpace(flat.APIKey) == key {
		err = errors.Join(err, st.Set(map[string]string{"api_key": "null"}))
	}
	return err
}
