package loader

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/hooks"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/plugins"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/lsp"
)

const (
	maxViews = 2_048
	// maxViewBytes bounds the text that the remembered views hold.
	maxViewBytes = 16 << 20
	maxLogged    = 1_000
)

// extensionCache is the user's extensions under one version of the settings. It reads
// nothing until it is asked, and reads again only what has changed.
type extensionCache struct {
	settings.Extensions
	settings *settings.Settings
	options  Options
	home     string
	// environ has the PATH on which the programs that skills need are looked for.
	environ []string

	global atomic.Pointer[globalExtensions]

	mu     sync.Mutex
	views  map[viewKey]*view
	bytes  int
	logged map[string]bool
}

type viewKey struct {
	dir, rights, others string
	supervised, public  bool
}

func newExtensionCache(s *settings.Settings, o Options, environ []string) *extensionCache {
	home, err := os.UserHomeDir()
	if err != nil {
		home = s.Dir()
	}
	return &extensionCache{Extensions: s.Extensions(), settings: s, options: o, home: home, environ: environ, views: map[viewKey]*view{}, logged: map[string]bool{}}
}

// own returns the folders of a name beside the settings and in the workspace.
func (l *extensionCache) own(name string) []string {
	dirs := []string{filepath.Join(l.settings.Dir(), name)}
	if l.options.Workspace != "" {
		dirs = append(dirs, filepath.Join(l.options.Workspace, name))
	}
	return dirs
}

func (l *extensionCache) enabled(p plugins.Plugin) bool {
	on, chosen := l.EnabledPlugins[p.Name]
	return on || !chosen && p.EnabledByDefault
}

// globalExtensions applies in every folder: the installed plugins, and the owner's hooks.
type globalExtensions struct {
	source.Reader
	plugins   []plugins.Plugin
	hooks     []hooks.Hook
	servers   map[string]json.RawMessage
	languages []lsp.Language
}

func (l *extensionCache) currentGlobal() *globalExtensions {
	if s := l.global.Load(); s != nil && !s.Changed() {
		return s
	}
	s := &globalExtensions{servers: map[string]json.RawMessage{}}
	if r := &s.Reader; !l.options.Bare {
		for _, file := range l.HooksFiles {
			s.hooks = append(s.hooks, hooks.InSettings(r, hooks.Origin{File: file})...)
		}
		for _, more := range l.MoreHooks {
			s.hooks = append(s.hooks, hooks.Parse(r, more.JSON, hooks.Origin{File: more.Source})...)
		}
		for _, root := range slices.Backward(l.own("plugins")) {
			s.plugins = addPlugins(r, s.plugins, root)
		}
		for _, p := range s.plugins {
			if l.enabled(p) {
				s.hooks = append(s.hooks, p.Hooks(r)...)
				maps.Copy(s.servers, p.Servers(r))
				s.languages = append(s.languages, p.Languages(r)...)
				p.ReportTools(r)
			}
		}
	}
	l.global.Store(s)
	return s
}

// addPlugins appends the plugins in root. Of two with one name, the first is used.
func addPlugins(r *source.Reader, known []plugins.Plugin, root string) []plugins.Plugin {
	for _, p := range plugins.InRoot(r, root) {
		if i := slices.IndexFunc(known, func(other plugins.Plugin) bool { return other.Name == p.Name }); i >= 0 {
			r.Skip(p.Dir, "the plugin in %s has the same name, and is used instead", known[i].Dir)
		} else {
			known = append(slices.Clip(known), p)
		}
	}
	return known
}

func (l *extensionCache) viewOf(p Place) *view {
	s, key := l.currentGlobal(), viewKey{p.Dir, p.Rights, strings.Join(p.OthersFolders, "\x00"), p.Supervised, p.Public}
	l.mu.Lock()
	v := l.views[key]
	l.mu.Unlock()
	if v == nil || v.global != s || v.Changed() {
		v = l.buildView(s, p)
		l.remember(key, v)
	}
	return v
}

func (l *extensionCache) remember(key viewKey, v *view) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(key)
	for other := range l.views {
		if len(l.views) < maxViews && l.bytes+v.size() <= maxViewBytes {
			break
		}
		l.forget(other)
	}
	l.views[key], l.bytes = v, l.bytes+v.size()
	for _, problem := range v.inventory.Problems {
		if !l.logged[problem] && len(l.logged) < maxLogged {
			l.logged[problem] = true
			l.options.Log.Warn(problem)
		}
	}
}

func (l *extensionCache) forget(key viewKey) {
	if v := l.views[key]; v != nil {
		l.bytes -= v.size()
		delete(l.views, key)
	}
}
