package loader

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skillstore"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// skillStore is where skills are installed: in the workspace if there is one.
func (l *extensionCache) skillStore() skillstore.Store {
	roots := l.own("skills")
	return skillstore.Store{Dir: roots[len(roots)-1], Environ: l.environ}
}

type manageArgs struct {
	Action string   `json:"action" jsonschema:"install, update, remove or list"`
	Source string   `json:"source,omitempty" jsonschema:"to install: a folder, an archive (such as one the user sent) or a git address"`
	Held   string   `json:"held,omitempty" jsonschema:"to install: the id of what an earlier call fetched"`
	Names  []string `json:"names,omitempty" jsonschema:"the skills; default for install: all in the source"`
}

// skillManager changes the installed skills. Preparing a call may reach no other machine, so a git address takes
// two calls: one fetches and holds its skills, and the next asks for consent to exactly those.
type skillManager struct {
	store    skillstore.Store
	home     string
	settings *settings.Settings
}

func (m skillManager) tool() tool.Tool {
	return tool.New("skill_manage", "Install, update, remove or list the user's skills. The user is shown what a skill holds and needs, and is asked; do not ask first.", m.prepare)
}

func (m skillManager) prepare(ctx context.Context, env tool.Env, a manageArgs) (tool.Action, error) {
	l := lang.From(ctx)
	m.store.Resolve = env.Resolve
	switch {
	case a.Action == "list":
		return tool.Action{Summary: l.T("Listing the skills"), ReadOnly: true, Run: func(context.Context) (string, error) { return m.list(), nil }}, nil
	case a.Action == "remove" && len(a.Names) > 0:
		return m.remove(l, a.Names)
	case (a.Action == "install" || a.Action == "update") && a.Held != "":
		b, err := m.store.Held(a.Held)
		if err == nil {
			err = b.Keep(a.Names)
		}
		if err != nil {
			return tool.Action{}, err
		}
		return m.install(l, b), nil
	case a.Action == "install" && a.Source != "":
		r := skillstore.ParseRequest(a.Source, func(path string) string { return paths.Absolute(path, env.Dir, m.home) })
		if len(a.Names) > 0 {
			r.Only = a.Names
		}
		return m.inspect(ctx, env, r, a.Source)
	case a.Action == "update":
		return m.update(ctx, env, a.Names)
	}
	return tool.Action{}, errors.New(`invalid arguments: "action" is list, update, install with a "source" or "held", or remove with "names"`)
}

func (m skillManager) list() string {
	all, problems := m.store.List()
	lines := []string{fmt.Sprintf("%d skills are in %s.", len(all), m.store.Dir)}
	for _, s := range all {
		line := s.Name
		if s.Origin != nil {
			line += " from " + s.Origin.InWords()
		}
		lines = append(lines, strings.TrimSuffix(line+"; "+s.Unmet.InWords(lang.English), "; "))
	}
	return strings.Join(append(lines, problems...), "\n")
}

func (m skillManager) update(ctx context.Context, env tool.Env, names []string) (tool.Action, error) {
	requests, err := m.store.Updates(names...)
	switch {
	case err != nil:
		return tool.Action{}, err
	case len(requests) == 0:
		return tool.Action{}, errors.New("no skill was installed from anywhere, so none can be updated")
	case len(requests) > 1:
		return tool.Action{}, errors.New("these skills have several sources; make a call with the names of each source's:\n" + m.list())
	}
	return m.inspect(ctx, env, requests[0], requests[0].Source)
}

// inspect takes the source as it was written too, since the gate looks for that among the user's words.
func (m skillManager) inspect(ctx context.Context, env tool.Env, r skillstore.Request, written string) (tool.Action, error) {
	l := lang.From(ctx)
	if !skillstore.IsAddress(r.Source) {
		b, err := m.store.Inspect(ctx, r)
		if err != nil {
			return tool.Action{}, err
		}
		return m.install(l, b), nil
	}
	address, _ := url.Parse(r.Source) // One such as git@host:path has no scheme, and so asks.
	isWeb := address != nil && address.Scheme == "https"
	if address != nil && address.Scheme == "file" {
		if _, err := env.Resolve(filepath.FromSlash(address.Path)); err != nil {
			return tool.Action{}, err
		}
	}
	action := tool.Action{Summary: l.T("Fetching skills"), Outside: true, Run: func(ctx context.Context) (string, error) {
		if isWeb {
			if err := guard.New(m.settings.Web().AllowPrivate).JudgeProxied(ctx, address.Hostname()); err != nil {
				return "", fmt.Errorf("%w; the user can run `skill install` with it in a terminal", err)
			}
		}
		return m.fetch(ctx, r)
	}}
	if action.ReadOnly = isWeb; isWeb {
		action.Fetches = written
	} else { // It may use the user's SSH keys, or reach this machine's own services.
		action.Heading, action.Proposal = l.T("Fetch from this address?"), r.Source
	}
	return action, nil
}

func (m skillManager) fetch(ctx context.Context, r skillstore.Request) (string, error) {
	b, err := m.store.Inspect(ctx, r)
	if err != nil {
		return "", err
	}
	if len(b.Pending()) == 0 {
		return "Everything is up to date.", nil
	}
	var items []listed
	for _, c := range b.Pending() {
		items = append(items, listed{c.Name, c.Description})
	}
	return fmt.Sprintf(`Nothing is installed yet. Call again with {"action": "install", "held": %q}, and "names" if the user wants only some of these:`, b.Digest()) +
		"\n" + listWithin(items, skillPartBytes/2), m.store.Hold(b)
}

func (m skillManager) install(l lang.Lang, b *skillstore.Bundle) tool.Action {
	if len(b.Pending()) == 0 {
		return tool.Action{Summary: l.T("Listing the skills"), ReadOnly: true, Run: func(context.Context) (string, error) { return "Everything is up to date.", nil }}
	}
	// A long prompt is cut in chat, with the whole in a file.
	return tool.Action{
		Summary: l.T("Installing skills"), Heading: l.T("Install these skills (%d)?", len(b.Pending())), Proposal: b.Describe(l, b.TextBytes() <= maxShownBytes), Hash: b.Digest(),
		Run: func(ctx context.Context) (string, error) {
			done, err := m.store.Install(ctx, b)
			if err != nil {
				return "", err
			}
			return done.InWords(lang.English, false) + "\nThey can be loaded from the user's next message on.", nil
		},
	}
}

// maxShownBytes is the most of skills' own text that a request for consent carries.
const maxShownBytes = 256 << 10

func (m skillManager) remove(l lang.Lang, names []string) (tool.Action, error) {
	var places []string
	for _, name := range names {
		path, err := m.store.Locate(name)
		if err != nil {
			return tool.Action{}, err
		}
		places = append(places, clip.Valid(path))
	}
	return tool.Action{Summary: l.T("Removing skills"), Heading: l.T("Remove these skills?"), Proposal: strings.Join(places, "\n"), Run: func(ctx context.Context) (out string, _ error) {
		for _, name := range names {
			done, err := m.store.Remove(ctx, name)
			if err != nil {
				return out, err
			}
			out += done.InWords(lang.English, true) + "\n"
		}
		return out, nil
	}}, nil
}
