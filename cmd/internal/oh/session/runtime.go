package session

import (
	"cmp"
	_ "embed"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ohmo-dev/ohmo/docs"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/projectmemory"
	"github.com/ohmo-dev/ohmo/cmd/internal/oh/sessionfile"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

//go:embed base.md
var basePrompt string

// Config is what the command line says of a session.
type Config struct {
	// Dir is the absolute working folder.
	Dir     string
	Overlay settings.Overlay
	// Mode is empty for that of the settings.
	Mode            permission.Mode
	Allowed, Denied []string
	// Prompt replaces the start of the system prompt, and MorePrompt adds to it.
	Prompt, MorePrompt string
	Bare               bool
	// Unattended means that nobody can be asked.
	Unattended bool
	// Log may be nil. What it writes must pass through Secrets.
	Log     *slog.Logger
	Secrets *redact.Secrets
}

// Runtime builds agents from the current settings. Creating it starts nothing and writes nothing. It must be closed.
type Runtime struct {
	Config
	Loader *loader.Loader
	Store  sessionfile.Store

	home, settingsDir, data string
	// closed lists ohmo's secret files, and backupList is the file that lists its backups. Tools may read neither.
	closed     []string
	backupList string
	memory     *projectmemory.Memory
	vault      *vault.Vault
	browsers   *browser.Pool

	mu        sync.Mutex
	loaded    *settings.Settings
	environ   []string
	providers map[settings.Endpoint]model.Provider
	// index is read once, so that saving a note keeps the prompt as it is.
	index string
}

// NewRuntime fails if the settings are broken.
func NewRuntime(c Config) (*Runtime, error) {
	r := &Runtime{Config: c, providers: map[settings.Endpoint]model.Provider{}}
	var err error
	if r.settingsDir, err = settings.Dir(); err != nil {
		return nil, err
	}
	if r.home, err = os.UserHomeDir(); err != nil {
		return nil, err
	}
	if r.data, err = filepath.Abs(cmp.Or(os.Getenv("OPENHARNESS_DATA_DIR"), filepath.Join(r.settingsDir, "data"))); err != nil {
		return nil, err
	}
	if w, err := config.Locate(""); err == nil {
		r.closed, r.backupList = w.SecretPaths(), w.BackupList()
	}
	r.Store, r.memory = sessionfile.Open(r.data, c.Dir), projectmemory.Open(filepath.Join(r.data, "memory", sessionfile.Project(c.Dir)), c.Dir)
	r.vault = vault.Open(settings.SecretsDir(r.settingsDir))
	r.browsers = browser.NewPool(settings.SecretsDir(r.settingsDir), r.browserConfig)
	r.Loader = loader.New(loader.Options{Bare: c.Bare, Manual: docs.Pages, Log: c.Log, Secrets: c.Secrets.Add})
	s, err := r.Settings()
	if err != nil {
		r.Loader.Close()
		return nil, err
	}
	r.index = r.memory.Index(s.Memory().MaxLines, s.Memory().MaxBytes)
	return r, nil
}

// HistoryFile is for what the user has typed. It is closed to tools.
func (r *Runtime) HistoryFile() string { return filepath.Join(r.data, "history") }

// Close ends the programs that its agents have started.
func (r *Runtime) Close() {
	r.browsers.Close()
	r.Loader.Close()
}

func (r *Runtime) browserConfig() (browser.Config, error) {
	s, err := r.Settings()
	if err != nil {
		return browser.Config{}, err
	}
	return browser.Config{Web: s.Web(), DeniedTools: slices.Concat(s.Permission.DeniedTools, r.Denied)}, nil
}

// Settings returns the current settings. If the files are broken it fails, and never
// falls back to those last read, which might lack a denial.
func (r *Runtime) Settings() (*settings.Settings, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.loaded != nil && !r.loaded.Changed() {
		return r.loaded, nil
	}
	loaded, err := r.Overlay.Load(r.settingsDir)
	if err != nil {
		return nil, err
	}
	r.Secrets.Add(loaded.Secrets()...)
	r.loaded, r.environ = loaded, r.Secrets.Scrub(os.Environ())
	r.Loader.Configure(loaded, r.environ)
	return loaded, nil
}

func (r *Runtime) childEnviron() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.environ)
}

// overrides is what commands have changed for this session, which takes precedence over the settings and flags.
type overrides struct {
	profile, model, effort string
	mode                   permission.Mode
	// steps is negative for no limit.
	steps int
}

// agentSpec is all that an agent is built from, besides the settings.
type agentSpec struct {
	// thread is nil for an agent that is only shown, and never run.
	thread *thread
	overrides
	session, dir string
	plan         *bool
	subagent     *loader.Subagent
	lineage      []work.Definition
}

func (r *Runtime) modeOf(s *settings.Settings, p agentSpec) permission.Mode {
	mode := cmp.Or(p.mode, r.Mode, s.Permission.Mode)
	switch {
	case p.plan != nil && *p.plan, slices.ContainsFunc(p.lineage, func(d work.Definition) bool { return d.Plan }):
		return permission.Plan
	case p.plan != nil && mode == permission.Plan:
		return permission.Default
	}
	return mode
}
