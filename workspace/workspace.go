// Package workspace is ohmo's own folder, ~/.ohmo: its configuration, its
// persona and the files of the people it talks to.
package workspace

import "github.com/ohmo-dev/ohmo/internal/config"

// Workspace is a workspace folder, which need not exist yet.
type Workspace struct {
	// Dir is absolute.
	Dir string
}

// Locate returns the workspace in dir, else that of OHMO_WORKSPACE, else ~/.ohmo.
func Locate(dir string) (Workspace, error) {
	w, err := config.Locate(dir)
	return Workspace(w), err
}

// Init creates what is missing and returns the paths of the files it made. It never changes a file.
func (w Workspace) Init() (created []string, err error) { return config.Workspace(w).Init() }

// Get returns what gateway.json holds for a dotted key, as `ohmo config get` does,
// or "" if it is unset. Secrets are masked, and ${VAR} is not filled in.
func (w Workspace) Get(key string) (string, error) { return config.Workspace(w).Get(key) }

// Set changes dotted keys of gateway.json together, and keeps the rest as it
// was written. Values are given as text, and "null" unsets a key. Nothing is
// written unless the result is valid.
func (w Workspace) Set(values map[string]string) error { return config.Workspace(w).Set(values) }

// SecretPaths lists the files and folders that are closed to every tool.
func (w Workspace) SecretPaths() []string { return config.Workspace(w).SecretPaths() }
