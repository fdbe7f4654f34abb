package loader

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/plugins"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skillstore"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// pluginServers returns the MCP server entries of the enabled plugins, named
// "plugin:server", with ${CLAUDE_PLUGIN_ROOT} filled in. The map is shared.
func (l *Loader) pluginServers() map[string]json.RawMessage {
	l.mu.Lock()
	cache := l.cache
	l.mu.Unlock()
	return cache.currentGlobal().servers
}

// PluginTool is the one of [Toolset.UserTools] whose arguments are a [PluginChange].
const PluginTool = "plugin"

// PluginChange is a request to install, remove, switch or trust a plugin.
type PluginChange struct {
	// Verb is install, uninstall, enable, disable, trust or untrust.
	Verb string `json:"verb"`
	// Target is a folder or a git URL, a plugin's name, or a project's folder.
	Target string `json:"target,omitempty"`
}

// Apply makes the change for someone who works in dir, and says what it did. environ is git's
// environment.
func (c PluginChange) Apply(ctx context.Context, s *settings.Settings, o Options, dir string, environ []string) (string, error) {
	return newExtensionCache(s, o, environ).change(ctx, c, dir, environ)
}

func (l *extensionCache) change(ctx context.Context, c PluginChange, dir string, environ []string) (string, error) {
	say := lang.From(ctx)
	switch c.Verb {
	case "install":
		return l.install(ctx, c.Target, dir, environ)
	case "trust", "untrust":
		return l.trust(say, l.realPath(c.Target, dir), c.Verb == "trust")
	case "uninstall", "enable", "disable":
	default:
		return "", errors.New("the verb must be install, uninstall, enable, disable, trust or untrust")
	}
	all := l.buildView(l.currentGlobal(), Place{Dir: dir}).inventory.Plugins
	i := slices.IndexFunc(all, func(p Plugin) bool { return strings.EqualFold(p.Name, c.Target) })
	if i < 0 {
		// One whose manifest is broken has no name but its folder's.
		for _, root := range l.own("plugins") {
			for _, path := range new(source.Reader).List(root) {
				if c.Verb == "uninstall" && path == root+string(os.PathSeparator)+c.Target {
					return l.uninstall(say, c.Target, path)
				}
			}
		}
		return "", errors.New(say.T("There is no plugin %q; `plugin list` shows them.", c.Target))
	}
	switch p := all[i]; {
	case c.Verb == "uninstall" && p.Project != "":
		return "", errors.New(say.T("%s is part of the project in %s; disable it instead.", p.Name, p.Project))
	case c.Verb == "uninstall":
		return l.uninstall(say, p.Name, p.Dir)
	case c.Verb == "disable":
		return say.T("Disabled %s.", p.Name), l.settings.EnablePlugin(p.Name, false)
	case !p.Trusted:
		return "", errors.New(say.T("%s stays off until its project is trusted, with `plugin trust %s`.", p.Name, p.Project))
	default:
		return say.T("Enabled %s.", p.Name), l.settings.EnablePlugin(p.Name, true)
	}
}

func (l *extensionCache) uninstall(say lang.Lang, name, dir string) (string, error) {
	if filepath.Dir(dir) == l.own("plugins")[0] && !l.settings.Store().IsMachines() {
		return "", errors.New(say.T("%s is installed for every workspace; disable it instead.", name))
	}
	return say.T("Uninstalled %s.", name), os.RemoveAll(dir)
}

func (l *extensionCache) install(ctx context.Context, from, dir string, environ []string) (string, error) {
	say := lang.From(ctx)
	var secrets redact.Secrets
	if plugins.IsAddress(from) {
		secrets.Add(jsonfile.Passwords(from)...)
	} else {
		from = l.realPath(from, dir)
	}
	roots := l.own("plugins")
	p, err := plugins.Install(ctx, roots[len(roots)-1], from, environ)
	if errors.Is(err, plugins.ErrNoPlugin) {
		return l.installSkills(ctx, from, secrets.Remove(err.Error()))
	}
	if err != nil {
		return "", errors.New(secrets.Remove(err.Error()))
	}
	r := &source.Reader{}
	found, _ := plugins.Read(r, p.Dir) // Its problems should name the files where they now are.
	lines := []string{say.T("Installed %s. Skills and commands: %d, agents: %d, hooks: %d, MCP servers: %d.",
		p.Name, len(found.Skills(r)), len(found.Agents(r)), len(found.Hooks(r)), len(found.Servers(r)))}
	for _, server := range found.Languages(r) {
		if process.Find(environ, server.Command) != "" {
			lines = append(lines, say.T("Its language server is %s.", server.Command))
		} else {
			lines = append(lines, say.T("Its language server is %s, which is not on PATH; install that too.", server.Command))
		}
	}
	if found.ReportTools(r); !l.enabled(p) {
		lines = append(lines, say.T("It is off until `plugin enable %s`.", p.Name))
	}
	return strings.Join(append(lines, r.Problems...), "\n"), nil
}

// installSkills serves a source that is no plugin, for the reason given, but may have plain skills.
func (l *extensionCache) installSkills(ctx context.Context, from, reason string) (string, error) {
	say, store := lang.From(ctx), l.skillStore()
	b, err := store.Inspect(ctx, skillstore.ParseRequest(from, func(path string) string { return path }))
	if err != nil {
		return "", errors.New(reason + "\n" + say.Explain(err))
	}
	shown := b.Describe(say, false)
	done, err := store.Install(ctx, b)
	if err != nil {
		return "", err
	}
	return shown + "\n\n" + done.InWords(say, false) + "\n" + say.T("These are plain skills, and not a plugin: `skill list` shows them."), nil
}

func (l *extensionCache) trust(say lang.Lang, project string, trusted bool) (string, error) {
	others := slices.DeleteFunc(slices.Clone(l.TrustedProjects), func(listed string) bool { return l.realPath(listed, "") == project })
	switch info, err := os.Stat(project); {
	case !trusted && len(others) == len(l.TrustedProjects):
		return "", errors.New(say.T("%s is not in trusted_projects.", project))
	case !trusted:
		return say.T("%s is no longer trusted.", project), l.settings.TrustProjects(others)
	case err != nil || !info.IsDir():
		return "", errors.New(say.T("%s is not a folder.", project))
	}
	return say.T("The hooks and plugins in %s will run, and so will any that are added there.", project), l.settings.TrustProjects(append(others, project))
}

// pluginTool needs no consent, since only the user can call it.
func pluginTool(l *extensionCache) tool.Tool {
	return tool.New(PluginTool, "Change the plugins.", func(ctx context.Context, env tool.Env, c PluginChange) (tool.Action, error) {
		return tool.Action{Summary: lang.From(ctx).T("Changing the plugins"), Own: true, Run: func(ctx context.Context) (string, error) {
			done, err := l.change(ctx, c, env.Dir, env.Environ)
			if err != nil {
				return "", err
			}
			return done, nil
		}}, nil
	})
}
