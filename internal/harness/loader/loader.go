// Package loader equips agents from the user's settings and folders: with the tools,
// instructions, skills, hooks, plugins and MCP servers that these describe.
package loader

import (
	"context"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/lsp"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/self"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// Options is what does not change while a program runs.
type Options struct {
	// Workspace, if set, is a further folder with skills/ and plugins/.
	Workspace string
	// Bare leaves out hooks, plugins and MCP servers.
	Bare bool
	// Manual, if set, is the program's own, for the agent to search. It is passed in so that a change to it compiles little anew.
	Manual fs.FS
	// Log may be nil.
	Log *slog.Logger
	// Secrets, if set, gets the credentials of MCP servers, to keep them out of what is shown.
	Secrets func(values ...string)
}

// Loader holds what conversations share. It is safe for concurrent use.
type Loader struct {
	options Options
	servers *mcp.Pool
	// syncing keeps older settings from reaching the servers after newer ones.
	syncing    sync.Mutex
	background *background
	// These never change.
	core, planning []tool.Tool
	manual         tool.Tool

	mu       sync.Mutex
	settings *settings.Settings
	environ  []string
	extra    []tool.Tool
	cache    *extensionCache
	// stops end the language servers of each configuration so far.
	stops []func()
}

// New returns a Loader, which must be configured before use, and closed after it.
func New(o Options) *Loader {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	return &Loader{
		options: o, core: builtin.Core(), planning: planTools(), manual: self.Manual(o.Manual),
		servers: mcp.NewPool(o.Log, o.Secrets), background: newBackground(),
	}
}

// Configure applies new settings. environ is the environment of the programs
// that the loader starts. It waits for none of them.
func (l *Loader) Configure(s *settings.Settings, environ []string) {
	defer l.syncMCP()
	cache := newExtensionCache(s, l.options, environ)
	extra, stop := builtin.Extra(s, func() []lsp.Language { return cache.currentGlobal().languages })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settings, l.environ, l.extra, l.stops = s, environ, extra, append(l.stops, stop)
	l.cache = cache
}

// Close ends every program that the loader has started.
func (l *Loader) Close() {
	l.background.close()
	l.servers.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, stop := range l.stops {
		stop()
	}
}

// Place is where and for whom an agent works.
type Place struct {
	// Dir is the working folder, and Session names the conversation to hooks and skills.
	Dir, Session string
	// Supervised is set for someone other than the owner. They cannot change the
	// settings, and nothing in their folders can make a program run.
	Supervised bool
	// Public is set if others read the conversation. The user's personal
	// instructions are then left out.
	Public bool
	// Resolve is as in [tool.Env]. It keeps closed files out of the prompt.
	Resolve func(path string) (string, error)
	// Rights must differ between places that are alike but for what Resolve
	// refuses, since what it lets through is remembered.
	Rights string
	// OthersFolders is as in [harness.Agent]. No project in them is trusted.
	OthersFolders []string
	// Subagent is set if the conversation is a subagent's.
	Subagent *Subagent
	// Tasks runs subagents and background commands. If it is nil, their tools fail.
	Tasks work.Tasks
	// Deferred are the program's own tools that tool_search adds.
	Deferred []tool.Tool
	// Configuration is the program's own files of settings.
	Configuration []self.File
	// Learned is what this person has taught.
	Learned []skills.Learned
}

// Subagent names a subagent to hooks.
type Subagent struct{ ID, Type, Description, Team string }

// Toolset is the tools, commands, subagents and prompt that an agent gets in one [Place].
type Toolset struct {
	// Tools, MoreTools and UserTools are as in [harness.Agent].
	Tools, UserTools []tool.Tool
	MoreTools        func(context.Context) []tool.Tool
	// Prompt goes at the end of the system prompt. It changes only when files do.
	Prompt string
	Agents []work.Definition
	// Commands are the slash commands. Of two with one name, the first counts.
	Commands []Command
	// Inventory is shared, and must not be changed.
	Inventory *Inventory

	hooks     harness.Hooks
	sizes     harness.Sizes
	view      *view
	catalogue *catalogue
	// environ leaves the variables that its commands get.
	environ func([]string) []string
}

// At returns the toolset for a place, as its files are now.
func (l *Loader) At(p Place) *Toolset {
	l.mu.Lock()
	s, extra, environ, cache := l.settings, l.extra, l.environ, l.cache
	l.mu.Unlock()
	const web = 2 // The first of the extra tools are always declared.
	var o *Toolset
	tasks := work.TaskTools(p.Tasks, func() []work.Definition { return o.Agents })
	deferred := slices.Concat(tasks[1:], p.Deferred, l.planning, extra[web:])
	if l.options.Manual != nil {
		deferred = append(deferred, l.manual)
	}
	if !p.Supervised && !p.Public {
		deferred = append(deferred, self.Config(append(slices.Clip(p.Configuration), self.SettingsFile(s.Store()))...))
		deferred = append(deferred, skillManager{cache.skillStore(), cache.home, s}.tool())
	}
	var names []string
	for _, t := range deferred {
		names = append(names, t.Declaration().Name)
	}
	o = &Toolset{
		Tools: slices.Concat(l.core, tasks[:1], extra[:web]), MoreTools: func(context.Context) []tool.Tool { return deferred },
		Prompt: "tool_search adds: " + strings.Join(names, " "), sizes: s.Sizes(),
		environ: s.OwnersEnviron,
	}
	if p.Supervised || p.Public {
		o.environ = settings.Listed
	}
	l.extend(o, p, cache, environ)
	return l.withMCP(p, o)
}

// Equip adds the toolset to an agent whose model, policy and folders are set.
func (o *Toolset) Equip(a *harness.Agent) {
	a.Tools, a.UserTools, a.MoreTools = slices.Concat(o.Tools, a.Tools), slices.Concat(o.UserTools, a.UserTools), o.MoreTools
	a.System, a.Environ = a.System+"\n\n"+o.Prompt, o.environ(a.Environ)
	a.Hooks, a.Sizes, a.Policy.Guarded = o.hooks, o.sizes, slices.Concat(a.Policy.Guarded, o.view.guarded)
	a.Policy.Trusted = slices.Concat(a.Policy.Trusted, o.view.trustedFolders)
	a.Swayed = a.Swayed || o.DrawsOn(a.OthersFolders)
}

// DrawsOn reports whether the prompt has text from any of the folders.
func (o *Toolset) DrawsOn(folders []string) bool {
	return slices.ContainsFunc(o.view.Opened, func(path string) bool { return paths.InAny(folders, path) })
}

// Skills returns the skills by name. They are shared, and must not be changed.
func (o *Toolset) Skills() []skills.Skill { return o.catalogue.all }
