// Package agents sets the harness up for one person in one conversation: its
// model, its prompt, and what it may touch.
package agents

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Factory makes agents. It reads the persona for every turn, and the model
// settings whenever they have changed.
type Factory struct {
	workspace config.Workspace
	config    *config.Config
	secrets   *redact.Secrets
	home      string
	settings  settings.Store
	channels  map[string]channels.Channel
	sources   []ToolSource
	learned   SkillSource
	// Loader must be closed.
	Loader *loader.Loader

	mu     sync.Mutex
	loaded *Setup
	// providers keep their connections, and what they have learnt of their endpoints.
	providers map[settings.Endpoint]model.Provider
}

// Setup is the settings as last read.
type Setup struct {
	Settings *settings.Settings
	Mode     permission.Mode

	environ []string
	// configured tells when gateway.json has changed.
	configured string
}

// ModeOf returns a conversation's mode. Only the owner can leave a configured plan mode.
func (s *Setup) ModeOf(c *store.Conversation, actor store.Person) permission.Mode {
	switch {
	case c.Plan == nil:
	case *c.Plan:
		return permission.Plan
	case s.Mode == permission.Plan && actor.Owner:
		return permission.Default
	}
	return s.Mode
}

// NewFactory returns a Factory, which adds the settings' keys to secrets.
func NewFactory(w config.Workspace, config *config.Config, secrets *redact.Secrets, byName map[string]channels.Channel, manual fs.FS, log *slog.Logger) (*Factory, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	saved, err := settings.StoreFor(w.Dir)
	f := &Factory{workspace: w, config: config, secrets: secrets, home: home, settings: saved, channels: byName}
	f.providers = map[settings.Endpoint]model.Provider{}
	f.Loader = loader.New(loader.Options{Workspace: w.Dir, Manual: manual, Log: log, Secrets: secrets.Add})
	return f, err
}

// Setup returns the current settings. Broken ones are an error, and never give
// way to older ones, which might lack a denial.
func (f *Factory) Setup() (*Setup, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loaded != nil && !f.loaded.Settings.Changed() && f.loaded.configured == f.workspace.ConfigStamp() {
		return f.loaded, nil
	}
	loaded, err := f.settings.Load()
	if err != nil {
		return nil, err
	}
	f.secrets.Add(loaded.Secrets()...)
	s := &Setup{Settings: loaded, Mode: loaded.Permission.Mode, environ: f.secrets.Scrub(os.Environ())}
	// Of gateway.json, only the mode applies without a restart.
	s.configured = f.workspace.ConfigStamp()
	mode := f.config.PermissionMode
	if now, err := f.workspace.Config(); err == nil {
		mode = now.PermissionMode
	} else if f.loaded != nil {
		mode = string(f.loaded.Mode)
	}
	s.Mode = cmp.Or(permission.Mode(mode), s.Mode)
	f.Loader.Configure(loaded, s.environ)
	f.loaded = s
	return s, nil
}

// For returns a conversation's agent, to be looked at. Its tools cannot be run.
func (f *Factory) For(c *store.Conversation, actor store.Person, place Place) (*harness.Agent, error) {
	return f.ForTurn(Turn{Conversation: c, Person: actor}, place)
}

// ForTurn returns the agent for a conversation's next run.
func (f *Factory) ForTurn(t Turn, place Place) (*harness.Agent, error) {
	agent, _, err := f.assemble(t, place, f.workspace.OfPersona(t.Conversation.Persona).Persona)
	if err != nil {
		return nil, err
	}
	return agent, os.MkdirAll(place.Work, 0o700)
}

// Preview returns the agent of a new conversation with the owner, and writes nothing.
func (f *Factory) Preview() (*harness.Agent, *loader.Toolset, error) {
	return f.assemble(Turn{Conversation: &store.Conversation{}, Person: store.Person{Owner: true}}, Place{Work: f.config.WorkingDir}, f.workspace.PersonaAfterInit)
}

func (f *Factory) assemble(t Turn, place Place, persona func() (config.Persona, error)) (*harness.Agent, *loader.Toolset, error) {
	c, actor := t.Conversation, t.Person
	setup, err := f.Setup()
	if err != nil {
		return nil, nil, err
	}
	if c.Shared {
		if _, err := f.workspace.Group(c.Target.To.Channel, c.Target.To.Chat); err != nil {
			return nil, nil, err
		}
	}
	chosen, err := f.personaSettings(c.Persona)
	if err != nil {
		return nil, nil, err
	}
	system, err := f.systemPrompt(setup, c, actor, place, persona)
	if err != nil {
		return nil, nil, err
	}
	t.Task = place.Task
	own := f.toolsFor(t)
	toolset := f.toolset(setup, c, actor, place, own)
	f.secrets.Add(login.Secrets(setup.Settings)...) // These change when they are renewed.
	models := f.models(setup, actor, chosen, place.Task)
	agent := &harness.Agent{
		Model: models[0], Fallbacks: models[1:], System: system, Policy: f.policy(setup, c, actor, place),
		Dir: place.Work, Environ: setup.environ, OutputDir: place.Output, MaxSteps: setup.Settings.MaxTurns, Redact: f.secrets.Remove, Spool: f.spool,
		Tools: own.Declared, UserTools: own.Hidden, OthersFolders: f.OthersFolders(actor, place), Sandbox: f.sandbox(setup, place),
	}
	agent.CheckGrowth = f.QuotaOf(actor, place).checkChange
	agent.Group = fmt.Sprint(f.workspace.Dir, ":", actor.ID, ":", cmp.Or(place.Task, &store.Task{Root: c.ID}).Root)
	toolset.Equip(agent)
	limitTools(&agent.Policy, chosen.Tools, chosen.DeniedTools)
	if place.Task != nil {
		f.confine(agent, c, place.Task, own.Tasks)
	} else if actor.Owner && !c.Shared && c.Persona == "" {
		f.allowIntroductions(agent)
	}
	for _, equip := range own.Equip {
		equip(agent)
	}
	return agent, toolset, nil
}

// personaSettings returns none for the default persona.
func (f *Factory) personaSettings(persona string) (config.PersonaSettings, error) {
	if persona == "" {
		return config.PersonaSettings{}, nil
	}
	return f.workspace.PersonaSettings(persona)
}
