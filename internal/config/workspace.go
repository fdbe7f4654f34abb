// Package config is ohmo's own folder, ~/.ohmo: its configuration, its
// persona and the files of the people it talks to. Package workspace,
// at the module's root, is the part that other programs may use.
package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

const (
	configFile    = "gateway.json"
	envFile       = "gateway.env"
	stateFile     = "state.json"
	databaseFile  = "ohmo.db"
	soulFile      = "soul.md"
	identityFile  = "identity.md"
	userFile      = "user.md"
	bootstrapFile = "BOOTSTRAP.md"
	workDir       = "work"
	peopleDir     = "people"
	snapshotsDir  = "snapshots"
	secretsDir    = "secrets"
)

//go:embed templates
var templates embed.FS

// Workspace is a workspace folder, which need not exist yet.
type Workspace struct {
	// Dir is absolute.
	Dir string
}

// Locate returns the workspace named by flag, else by OHMO_WORKSPACE, else ~/.ohmo.
func Locate(flag string) (Workspace, error) {
	dir, err := paths.ExpandHome(cmp.Or(flag, strings.TrimSpace(os.Getenv("OHMO_WORKSPACE")), "~/.ohmo"))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return Workspace{}, fmt.Errorf("cannot find the workspace (%w); name it with --workspace or OHMO_WORKSPACE", err)
	}
	return Workspace{Dir: dir}, nil
}

// Init creates what is missing and returns the paths of the files it made. It
// never changes a file. BOOTSTRAP.md is made only in a workspace that has never
// been used, so once deleted it stays deleted.
func (w Workspace) Init() (created []string, err error) {
	names := w.seeds()
	if err := os.MkdirAll(w.path(workDir), 0o700); err != nil {
		return nil, fmt.Errorf("create the workspace: %w", err)
	}
	for _, name := range names {
		switch err := w.seed(name); {
		case err == nil:
			created = append(created, w.path(name))
		case !errors.Is(err, fs.ErrExist):
			return created, fmt.Errorf("create the workspace: %w", err)
		}
	}
	return created, nil
}

// seeds names the files that Init makes if they are missing.
func (w Workspace) seeds() []string {
	names := []string{soulFile, identityFile, userFile, configFile}
	if !slices.ContainsFunc([]string{stateFile, databaseFile, soulFile, identityFile, userFile}, w.has) {
		// It comes first because each of the others marks the workspace as used.
		names = append([]string{bootstrapFile, stateFile}, names...)
	}
	return names
}

func (w Workspace) seed(name string) error {
	content, err := templates.ReadFile("templates/" + name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(w.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // A cut template would pass for the user's own text.
	}
	return err
}

// formerTemplates are the SHA-256 hashes of what earlier releases seeded, and their users' workspaces still hold.
var formerTemplates = []string{
	"e5937f2d97eab8b85281ecb090cc556e681e43f5f678120450a0940766f9ecf6", // soul.md
	"c6b471a8e86cd9d9c873df7699ae64ffd972cdccad8ec400c01b69f8bb51f0da", // BOOTSTRAP.md
}

// IsAsSeeded reports whether one of the files that Init makes is missing or has not been changed.
func (w Workspace) IsAsSeeded(name string) bool {
	template, _ := templates.ReadFile("templates/" + name) // A file without one starts empty.
	content, err := os.ReadFile(w.path(name))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return bytes.Equal(content, template) || slices.Contains(formerTemplates, fmt.Sprintf("%x", sha256.Sum256(content)))
}

// ConfigPath is gateway.json.
func (w Workspace) ConfigPath() string { return w.path(configFile) }

// DatabasePath is the file of the embedded database.
func (w Workspace) DatabasePath() string { return w.path(databaseFile) }

// Snapshots is the folder with what a person's /undo needs.
func (w Workspace) Snapshots(person string) string { return filepath.Join(w.Dir, snapshotsDir, person) }

// SecretsDir is the folder with everyone's stored secrets.
func (w Workspace) SecretsDir() string { return w.path(secretsDir) }

// EnvPath is the file of variables that the ohmo program takes for those that its environment lacks.
func (w Workspace) EnvPath() string { return w.path(envFile) }

// RunPath is where a gateway records how to reach it. OHMO_RUN_DIR moves it out
// of the workspace, so that replicas which share that folder each have their own.
func (w Workspace) RunPath() string {
	dir := strings.TrimSpace(os.Getenv("OHMO_RUN_DIR"))
	if !filepath.IsAbs(dir) {
		dir = w.path(dir)
	}
	return filepath.Join(dir, "run.json")
}

// SecretPaths lists the files and folders that are closed to every tool.
func (w Workspace) SecretPaths() []string {
	return append(w.paths(configFile, envFile, stateFile, "settings.json", "credentials.json", "logs", "backups", "outbox", snapshotsDir, secretsDir,
		databaseFile, databaseFile+"-wal", databaseFile+"-shm", databaseFile+"-journal", databaseFile+".lock",
		databaseFile+".opening", databaseFile+".damaged", "."+databaseFile+".used", "."+databaseFile+".access"), w.RunPath())
}

// PrivatePaths lists the files and folders that are closed to tools in a group.
func (w Workspace) PrivatePaths() []string {
	return append(w.paths(userFile, heartbeatFile, "memory", peopleDir, "sessions", "attachments", "artifacts"), w.MediaDir())
}

// PersonaPaths lists the files that instruct the agent in later conversations.
func (w Workspace) PersonaPaths() []string {
	return w.paths(soulFile, identityFile, userFile, bootstrapFile, heartbeatFile, "memory", "skills", "plugins")
}

// IntroductionFiles returns BOOTSTRAP.md, and the file in which the first conversation names the agent.
func (w Workspace) IntroductionFiles() (bootstrap, identity string) {
	return w.path(bootstrapFile), w.path(identityFile)
}

func (w Workspace) path(name string) string { return filepath.Join(w.Dir, name) }

func (w Workspace) paths(names ...string) []string {
	for i, name := range names {
		names[i] = w.path(name)
	}
	return names
}

func (w Workspace) has(name string) bool { return paths.Exists(w.path(name)) }
