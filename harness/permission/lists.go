package permission

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/claudecode"
)

const (
	bashTool  = "bash"
	readTool  = "read_file"
	fetchTool = "web_fetch"
)

var editTools = []string{"edit_file", "write_file", "notebook_edit"}

// entry is one item of a tool list, such as "grep" or "Bash(git add:*)".
type entry struct {
	written, tool string
	// only is what stands in the brackets. Empty, the entry is for every call.
	only string
}

func parseList(list []string) []entry {
	entries := make([]entry, len(list))
	for i, written := range list {
		name, only := claudecode.Rule(written)
		if only = strings.TrimSpace(only); only == "*" || only == ":*" {
			only = ""
		}
		entries[i] = entry{strings.TrimSpace(written), name, only}
	}
	return entries
}

// parseRules is parseList for allowed_tools and denied_tools, in which Claude
// Code's "Edit" stands for every tool that edits.
func parseRules(list []string) []entry {
	entries := parseList(list)
	for _, e := range entries {
		if e.tool == editTools[0] && strings.HasPrefix(e.written, "Edit") {
			for _, name := range editTools[1:] {
				entries = append(entries, entry{e.written, name, e.only})
			}
		}
	}
	return entries
}

func (e entry) names(toolName string) bool {
	if start, isPattern := strings.CutSuffix(e.tool, "*"); isPattern {
		return strings.HasPrefix(toolName, start)
	}
	isServer := strings.HasPrefix(e.tool, "mcp__") && strings.Count(e.tool, "__") == 1
	return e.tool == toolName || isServer && strings.HasPrefix(toolName, e.tool+"__")
}

// checkable reports whether a call shows enough to be held against the entry.
// One that is not allows nothing, and as a denial it refuses the whole tool.
func (e entry) checkable() bool {
	return e.only == "" || e.tool == bashTool || slices.Contains(editTools, e.tool) ||
		e.tool == fetchTool && strings.HasPrefix(e.only, "domain:")
}

// closesPaths reports whether, as a denial, the entry is one of the path rules.
func (e entry) closesPaths() bool { return e.tool == readTool && e.only != "" }

func (e entry) deniesAll(toolName string) bool {
	return e.names(toolName) && !e.closesPaths() && (e.only == "" || !e.checkable())
}

// MayUse reports false if the tool lists refuse every call of a tool.
func (p Policy) MayUse(toolName string) bool {
	for _, list := range p.Limits {
		if !slices.ContainsFunc(parseList(list), func(e entry) bool { return e.names(toolName) && e.checkable() }) {
			return false
		}
	}
	return !slices.ContainsFunc(parseRules(p.DeniedTools), func(e entry) bool { return e.deniesAll(toolName) })
}

// call is an action with what is needed to match it against allowed_tools and denied_tools.
type call struct {
	tool.Action
	name, workDir, home string
}

// toolDenial takes the commands found in the call's line. What holds for bash
// holds for every tool that runs a command.
func (p Policy) toolDenial(c call, commands []string) string {
	for _, e := range parseRules(p.DeniedTools) {
		if e.deniesAll(c.name) || c.Command != "" && e.deniesAll(bashTool) || e.only != "" && c.fallsUnder(e, commands) {
			return e.written + " is listed in denied_tools"
		}
	}
	asBash := c
	asBash.name = bashTool
	for _, list := range p.Limits {
		if entries := parseList(list); !c.coveredBy(entries) || c.Command != "" && !asBash.coveredBy(entries) {
			return "this agent is limited to " + strings.Join(list, ", ")
		}
	}
	return ""
}

// fallsUnder reports whether a denial with brackets applies. It errs towards yes.
func (c call) fallsUnder(e entry, commands []string) bool {
	switch {
	case e.tool == bashTool:
		return slices.ContainsFunc(commands, shell.NewRule(e.only, c.home).Matches)
	case e.tool == fetchTool && e.checkable():
		return c.Fetches != "" && (inDomain(c.Fetches, e.only, "") || inDomain(c.Fetches, e.only, "*."))
	case slices.Contains(editTools, e.tool) && c.Path != "":
		rules := pathRules{dir: c.workDir, home: c.home, ignoreCase: ignoresCase}
		return slices.ContainsFunc(rules.denialGlobs(e.only), func(g pathGlob) bool { return g.matches(rules.key(c.Path)) })
	}
	return false
}

// coveredBy reports whether a list allows all that the call does. It errs towards no.
func (c call) coveredBy(entries []entry) bool {
	var commands []shell.Rule
	for _, e := range entries {
		switch {
		case !e.names(c.name) || !e.checkable():
		case e.only == "":
			return true
		case e.tool == bashTool:
			commands = append(commands, shell.NewRule(e.only, c.home))
		case e.tool == fetchTool:
			if inDomain(c.Fetches, e.only, "") {
				return true
			}
		case c.Path != "":
			rules := pathRules{dir: c.workDir, home: c.home, ignoreCase: ignoresCase}
			if rules.glob(e.only).matches(rules.key(c.Path)) {
				return true
			}
		}
	}
	return len(commands) > 0 && shell.Covered(c.Command, c.home, commands)
}

func inDomain(address, rule, subdomains string) bool {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	domain := strings.ToLower(strings.TrimSpace(strings.TrimPrefix(rule, "domain:")))
	matched, _ := path.Match(subdomains+domain, strings.TrimSuffix(strings.ToLower(u.Hostname()), "."))
	return matched
}

// pathGlob is a path as Claude Code's rules write it, in the manner of .gitignore.
type pathGlob struct {
	// folder is in the form that [pathRules.key] gives.
	folder, glob string
}

func (g pathGlob) matches(key string) bool {
	rest, inside := strings.CutPrefix(key, g.folder)
	rest = strings.TrimSuffix(rest, "/")
	return inside && (g.glob == "" || g.glob == rest || doublestar.MatchUnvalidated(g.glob, rest) || doublestar.MatchUnvalidated(g.glob+"/**", rest))
}

// glob reads "//a" as absolute, and both "/a" and "./a" as in the working folder.
func (r *pathRules) glob(written string) pathGlob {
	folder, glob := r.dir, strings.TrimSuffix(written, "/")
	switch {
	case strings.HasPrefix(written, "//"):
		folder = separator
	case strings.HasPrefix(written, "~/"):
		folder, glob = r.home, glob[1:]
	case !strings.Contains(glob, "/") && glob != ".":
		glob = "**/" + glob
	}
	// The part before the first wildcard may hold links.
	literal := glob + "/"
	if i := strings.IndexAny(glob, "*?[{"); i >= 0 {
		literal = glob[:strings.LastIndex(glob[:i], "/")+1]
	}
	return pathGlob{r.key(realPath(filepath.Join(folder, literal))), r.fold(glob[min(len(literal), len(glob)):])}
}

// denialGlobs also reads "/a" as absolute, which is what its writer may have meant.
func (r *pathRules) denialGlobs(written string) []pathGlob {
	if strings.HasPrefix(written, "/") && !strings.HasPrefix(written, "//") {
		return []pathGlob{r.glob(written), r.glob("/" + written)}
	}
	return []pathGlob{r.glob(written)}
}
