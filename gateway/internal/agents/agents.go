// Package agents sets the harness up for one person in one conversation: its
// model, its prompt, and what it may touch.
package agents

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/provider"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/harness/tool/builtin"
	"github.com/ohmo-dev/ohmo/internal/redact"
	"github.com/ohmo-dev/ohmo/workspace"
)

// Factory makes agents. It reads the persona for every turn, and the model
// settings whenever they have changed.
type Factory struct {
	workspace   workspace.Workspace
	config      *workspace.Config
	secrets     *redact.Secrets
	home        string
	settingsDir string
	tools       []tool.Tool

	mu     sync.Mutex
	loaded *Setup
}

// Setup is the model settings as last read.
type Setup struct {
	Settings *settings.Settings
	Endpoint settings.Endpoint
	// NoModel says why there is no usable endpoint, if so.
	NoModel error
	Mode    permission.Mode

	model   model.Provider
	environ []string
}

// NewFactory returns a Factory, which adds the settings' keys to secrets.
func NewFactory(w workspace.Workspace, config *workspace.Config, secrets *redact.Secrets) (*Factory, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	dir, err := settings.Dir()
	return &Factory{workspace: w, config: config, secrets: secrets, home: home, settingsDir: dir, tools: builtin.Core()}, err
}

// Setup returns the current settings. Broken ones are an error, and never give
// way to older ones, which might lack a denial.
func (f *Factory) Setup() (*Setup, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loaded != nil && !f.loaded.Settings.Changed() {
		return f.loaded, nil
	}
	loaded, err := settings.Load(f.settingsDir)
	if err != nil {
		return nil, err
	}
	f.secrets.Add(loaded.Secrets()...)
	s := &Setup{Settings: loaded, Mode: loaded.Permission.Mode, environ: f.secrets.Scrub(os.Environ())}
	if f.config.PermissionMode != "" {
		s.Mode = permission.Mode(f.config.PermissionMode)
	}
	if s.Endpoint, s.NoModel = loaded.Endpoint(f.config.ProviderProfile); s.NoModel == nil {
		s.model, s.NoModel = provider.New(s.Endpoint)
	}
	if s.NoModel != nil {
		s.model = noModel{s.NoModel}
	}
	f.loaded = s
	return s, nil
}

// noModel fails each request, which leaves /run working without a model.
type noModel struct{ reason error }

func (n noModel) Stream(context.Context, model.Request, func(string)) (model.Response, error) {
	return model.Response{}, &model.Error{Kind: model.Unauthorized, Advice: n.reason.Error()}
}

// WorkDir returns the folder in which a person's tools work.
func (f *Factory) WorkDir(actor store.Person) string {
	if actor.Owner {
		return f.config.WorkingDir
	}
	return f.workspace.Member(actor.ID).WorkDir
}

// For returns the agent for a conversation's next run.
func (f *Factory) For(c *store.Conversation, actor store.Person) (*harness.Agent, error) {
	setup, err := f.Setup()
	if err != nil {
		return nil, err
	}
	system, err := f.systemPrompt(setup, c, actor)
	if err != nil {
		return nil, err
	}
	agent := &harness.Agent{
		Model: setup.model, System: system, Tools: f.tools, Dir: f.WorkDir(actor), Environ: setup.environ,
		OutputDir: f.outputDir(c), MaxSteps: setup.Settings.MaxTurns, Redact: f.secrets.Remove,
	}
	agent.Policy = f.policy(setup, c, actor)
	return agent, os.MkdirAll(agent.Dir, 0o700)
}

// outputDir keeps a group's output apart from the private "artifacts" folder.
func (f *Factory) outputDir(c *store.Conversation) string {
	id := strconv.FormatInt(c.ID, 10)
	if c.Shared {
		return filepath.Join(f.workspace.Dir, "groups", "artifacts", id)
	}
	return filepath.Join(f.workspace.Dir, "artifacts", id)
}

func (f *Factory) policy(setup *Setup, c *store.Conversation, actor store.Person) permission.Policy {
	policy := permission.Policy{
		Rules: setup.Settings.Permission, Home: f.home,
		Closed: slices.Concat(f.workspace.SecretPaths(), setup.Settings.SecretPaths()),
	}
	policy.Mode = setup.Mode
	member := f.workspace.Member(actor.ID)
	switch {
	case actor.Owner && c.Shared:
		policy.Closed = append(policy.Closed, f.workspace.PrivatePaths()...)
	case actor.Owner:
	case c.Shared:
		policy.Supervised, policy.Roots = true, []string{member.WorkDir, f.outputDir(c)}
	default:
		policy.Supervised, policy.Roots = true, []string{member.Dir, f.outputDir(c)}
	}
	return policy
}
