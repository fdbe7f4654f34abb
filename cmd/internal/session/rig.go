package session

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/cmd/internal/projectmemory"
	"github.com/ohmo-dev/ohmo/cmd/internal/snapshot"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/kit"
	"github.com/ohmo-dev/ohmo/internal/harness/provider"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/work"
	"github.com/ohmo-dev/ohmo/internal/login"
	"github.com/ohmo-dev/ohmo/internal/redact"
	"github.com/ohmo-dev/ohmo/internal/workspace"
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

// Rig makes agents. Making it starts nothing and writes nothing. It must be closed.
type Rig struct {
	Config
	Kit   *kit.Kit
	Store snapshot.Store

	home, settingsDir, data string
	// closed is the personal agent's secrets.
	closed []string
	memory *projectmemory.Memory

	mu        sync.Mutex
	loaded    *settings.Settings
	environ   []string
	providers map[settings.Endpoint]model.Provider
	// index is read once, so that saving a note keeps the prompt as it is.
	index string
}

// NewRig fails if the settings are broken.
func NewRig(c Config) (*Rig, error) {
	r := &Rig{Config: c, providers: map[settings.Endpoint]model.Provider{}}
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
	if w, err := workspace.Locate(""); err == nil {
		r.closed = w.SecretPaths()
	}
	r.Store, r.memory = snapshot.Open(r.data, c.Dir), projectmemory.Open(filepath.Join(r.data, "memory", snapshot.Project(c.Dir)), c.Dir)
	r.Kit = kit.New(kit.Options{Bare: c.Bare, NoSchedules: true, Log: c.Log, Secrets: c.Secrets.Add})
	s, err := r.Settings()
	if err != nil {
		r.Kit.Close()
		return nil, err
	}
	r.index = r.memory.Index(s.Memory().MaxLines, s.Memory().MaxBytes)
	return r, nil
}

// HistoryFile is for what the user has typed. It is closed to tools.
func (r *Rig) HistoryFile() string { return filepath.Join(r.data, "history") }

// Close ends the programs that its agents have started.
func (r *Rig) Close() { r.Kit.Close() }

// Settings returns them as they are now. Broken ones never give way to older
// ones, which might lack a denial.
func (r *Rig) Settings() (*settings.Settings, error) {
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
	r.Kit.Configure(loaded, r.environ)
	return loaded, nil
}

func (r *Rig) childEnviron() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.environ)
}

// choice is what commands have changed for this session.
type choice struct {
	profile, model, effort string
	mode                   permission.Mode
	// steps is negative for no limit.
	steps int
}

// post is where, and as what, an agent works.
type post struct {
	choice
	session, dir string
	plan         *bool
	subagent     *kit.Subagent
	lineage      []work.Definition
}

func (r *Rig) modeOf(s *settings.Settings, p post) permission.Mode {
	mode := cmp.Or(p.mode, r.Mode, s.Permission.Mode)
	switch {
	case p.plan != nil && *p.plan, slices.ContainsFunc(p.lineage, func(d work.Definition) bool { return d.Plan }):
		return permission.Plan
	case p.plan != nil && mode == permission.Plan:
		return permission.Default
	}
	return mode
}

// Endpoint returns the model that a new session uses.
func (r *Rig) Endpoint() (settings.Endpoint, error) {
	s, err := r.Settings()
	if err != nil {
		return settings.Endpoint{}, err
	}
	return endpointOf(s, post{})
}

// advice turns what the settings say to a user of ohmo into what suits oh.
var advice = strings.NewReplacer("`ohmo config set", "`oh config set", "`ohmo config`", "`oh setup`", "`ohmo auth", "`oh auth", " and restart the gateway", "", " or --profile", "")

func endpointOf(s *settings.Settings, p post) (e settings.Endpoint, err error) {
	if p.profile != "" {
		e, err = s.Named(p.profile, "")
	} else {
		e, err = s.Endpoint("")
	}
	if err != nil {
		return e, errors.New(advice.Replace(err.Error()))
	}
	e = s.WithModel(e, p.model)
	e.Effort = cmp.Or(p.effort, e.Effort)
	for _, d := range p.lineage {
		// Definitions often name one of Claude's models, which means nothing to another vendor.
		isClaude := slices.ContainsFunc([]string{"claude", "sonnet", "opus", "haiku"}, func(name string) bool { return strings.HasPrefix(d.Model, name) })
		if !isClaude || e.Format == settings.AnthropicFormat {
			e = s.WithModel(e, d.Model)
		}
		if slices.Contains(settings.Efforts(), d.Effort) {
			e.Effort = d.Effort
		}
	}
	return e, nil
}

func (r *Rig) provider(e settings.Endpoint, err error) model.Provider {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.providers[e] == nil {
		r.providers[e], err = provider.New(e)
	}
	if err != nil {
		delete(r.providers, e)
		return noModel{err}
	}
	return r.providers[e]
}

// noModel fails each request, which leaves the commands and the fallbacks working.
type noModel struct{ reason error }

func (noModel) Info() model.Info { return model.Info{} }

func (n noModel) Stream(context.Context, model.Request, func(model.Delta)) (model.Response, error) {
	if failure, ok := errors.AsType[*model.Error](n.reason); ok {
		return model.Response{}, failure
	}
	return model.Response{}, &model.Error{Kind: model.Unauthorized, Advice: n.reason.Error()}
}

// Agent returns the agent of a new session.
func (r *Rig) Agent() (*harness.Agent, *kit.Outfit, error) { return r.agent(post{dir: r.Dir}) }

func (r *Rig) agent(p post) (*harness.Agent, *kit.Outfit, error) {
	s, err := r.Settings()
	if err != nil {
		return nil, nil, err
	}
	r.Secrets.Add(login.Secrets(s)...) // These change when they are renewed.
	first, err := endpointOf(s, p)
	agent := &harness.Agent{
		Model: r.provider(first, err), System: r.systemPrompt(s, p), Policy: r.policy(s, p), Dir: p.dir, Environ: r.childEnviron(),
		OutputDir: filepath.Join(r.data, "tool_artifacts", p.session), MaxSteps: max(cmp.Or(p.steps, s.MaxTurns), 0), Redact: r.Secrets.Remove,
	}
	for _, e := range s.Fallbacks() {
		if e.Profile != first.Profile {
			agent.Fallbacks = append(agent.Fallbacks, r.provider(e, nil))
		}
	}
	if config, enabled := s.Sandbox(); enabled {
		// We write there, and would follow a link that a command had left.
		config.Filesystem.DenyWrite = append(slices.Clip(config.Filesystem.DenyWrite), r.data)
		agent.Sandbox = config
	}
	if s.Memory().Enabled {
		agent.Tools = r.memory.Tools()
	}
	for _, d := range p.lineage {
		if d.MaxTurns > 0 && (agent.MaxSteps == 0 || d.MaxTurns < agent.MaxSteps) {
			agent.MaxSteps = d.MaxTurns
		}
	}
	outfit := r.Kit.At(kit.Place{Dir: p.dir, Session: p.session, Resolve: agent.Policy.Resolver(p.dir), Subagent: p.subagent})
	outfit.Equip(agent)
	return agent, outfit, nil
}

// leadTools are not for subagents.
var leadTools = []string{"ask_user_question", "enter_plan_mode", "exit_plan_mode", "config"}

func (r *Rig) policy(s *settings.Settings, p post) permission.Policy {
	policy := permission.Policy{
		Rules: s.Permission, Home: r.home, Closed: slices.Concat(s.SecretPaths(), r.closed, []string{r.HistoryFile()}),
		Guarded: []string{r.Store.Dir, r.memory.Dir, r.memory.TeamDir},
	}
	policy.Mode = r.modeOf(s, p)
	policy.AllowedTools = slices.Concat(policy.AllowedTools, r.Allowed)
	policy.DeniedTools = slices.Concat(policy.DeniedTools, r.Denied)
	if r.Unattended {
		policy.DeniedTools = append(policy.DeniedTools, "ask_user_question", "enter_plan_mode")
	}
	for _, d := range p.lineage {
		if policy.DeniedTools = slices.Concat(policy.DeniedTools, leadTools, d.Denied); len(d.Tools) > 0 {
			policy.Limits = append(policy.Limits, append(slices.Clip(d.Tools), "tool_search"))
		}
	}
	return policy
}

// systemPrompt holds nothing that changes by itself, so that providers' caches hit.
func (r *Rig) systemPrompt(s *settings.Settings, p post) string {
	var prompt strings.Builder
	prompt.WriteString(strings.TrimSpace(cmp.Or(r.Prompt, s.SystemPrompt, basePrompt) + "\n" + r.MorePrompt))
	include := func(name, text string) {
		if text = strings.TrimSpace(text); text != "" {
			fmt.Fprintf(&prompt, "\n\n<%s>\n%s\n</%[1]s>", name, r.Secrets.Remove(text))
		}
	}
	if s.Memory().Enabled {
		include("MEMORY.md", r.index)
	}
	resolve := r.policy(s, p).Resolver(p.dir)
	for _, name := range []string{issueFile, commentsFile} {
		if path, err := resolve(projectFile(p.dir, name)); err == nil {
			include(name, readNote(path))
		}
	}
	if p.subagent != nil {
		include("role", "You are the subagent "+p.subagent.ID+". Your final answer is your report to the agent that started you.\n"+p.lineage[len(p.lineage)-1].Prompt)
	}
	situation := fmt.Sprintf("The system is %s, and the working folder is %s.", runtime.GOOS, p.dir)
	if r.Unattended {
		situation += "\nThis is a script: nobody can answer you, and a call that needs consent is denied."
	}
	if r.modeOf(s, p) == permission.Plan {
		situation += "\nPlan mode is on: you can read and propose, and every change is refused."
	}
	include("situation", situation)
	return prompt.String()
}
