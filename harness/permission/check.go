package permission

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// Check judges a prepared call made in the working folder workDir. It knows
// nothing of grants: the caller compares those with the verdict's Needs.
func (p Policy) Check(toolName, workDir string, a tool.Action) Verdict {
	if a.Input != nil {
		return p.checkInput(toolName, workDir, a)
	}
	changes := !a.ReadOnly && a.Question == nil
	v := Verdict{Host: a.Host || a.Command != "" || changes && a.Path == "" && a.ActsOn == "" && !a.Own}
	var line shell.Findings
	if a.Command != "" {
		a.Dir = cmp.Or(a.Dir, workDir)
		line = shell.Scan(a.Command, a.Dir, p.Home)
	}
	c := call{a, toolName, workDir, p.Home}
	v.Reason = cmp.Or(p.pathDenial(workDir, a, line.Paths), p.toolDenial(c, line.Commands), p.commandDenial(line.Texts), signInDenial(line.Commands))
	v.Guarded = a.Guarded || changes && p.guards(append(line.Paths, a.Path))
	v.Pushes = slices.ContainsFunc(line.Commands, shell.IsPush)
	switch {
	case v.Reason != "":
	case toolName == bashTool && !p.Supervised && !a.Unconfined && !line.Unparsable && !usesSecrets(a) && p.onlyReads(workDir, a):
		v.Effect, v.ReadOnly, v.Guarded = Allow, true, a.Guarded
	case changes && p.Mode == Plan:
		v.Reason = "plan mode is on, so nothing may be changed; describe the change instead"
	case line.Unparsable:
		// The denials could not be checked, so only a person can let it run.
		v.Effect = Ask
	case p.IsOwn(a), a.Command == "" && slices.ContainsFunc(p.Unasked, func(path string) bool { return a.Path == realPath(path) }):
		v.Effect = Allow
	case (!changes || a.Own) && (!p.Supervised || !v.Host):
		v.Effect = Allow
	case (p.Mode == FullAuto || c.coveredBy(parseRules(p.AllowedTools))) && (!p.Supervised || !v.Host) && len(a.Uses.Revealed) == 0:
		v.Effect = Allow
	default:
		v.Effect, v.Needs = Ask, p.needs(toolName, realPath(workDir), a)
		v.Permittable = p.permittable(a, v)
	}
	if a.Command != "" && p.asksForSecrets(v) {
		v = p.WithSecrets(v, p.secretsOf(a.Command, line))
	}
	if a.Command != "" && len(p.Public) > 0 {
		v = p.WithPrivate(v, p.privateOf(a, line))
	}
	return v
}

// Covers reports whether a list, written as allowed_tools is, names all that a call does. No list
// covers a use of stored secrets, or a line that the denials could not be checked on.
func (p Policy) Covers(list []string, toolName, workDir string, a tool.Action) bool {
	if usesSecrets(a) || a.Command != "" && shell.Scan(a.Command, cmp.Or(a.Dir, workDir), p.Home).Unparsable {
		return false
	}
	return call{a, toolName, workDir, p.Home}.coveredBy(parseRules(list))
}

// IsOwn reports whether an action is an edit of [Policy.Own].
func (p Policy) IsOwn(a tool.Action) bool {
	return p.Own != "" && a.Command == "" && a.Path == realPath(p.Own)
}

// AllowsAddress reports whether the rules let a fetch go unasked to an address that the model
// composed. After outside text, only an entry of allowed_tools that names the site does.
func (p Policy) AllowsAddress(toolName string, a tool.Action, afterOutsideText bool) bool {
	entries := slices.DeleteFunc(parseRules(p.AllowedTools), func(e entry) bool { return afterOutsideText && e.only == "" })
	named := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.only == "" })
	return p.Mode == FullAuto && !afterOutsideText || call{Action: a, name: toolName}.coveredBy(entries) || call{Action: a, name: fetchTool}.coveredBy(named)
}

// DeniesSite reports whether an entry of denied_tools, such as "WebFetch(domain:example.com)", names an address's host.
func (r Rules) DeniesSite(address string) bool {
	return slices.ContainsFunc(parseRules(r.DeniedTools), func(e entry) bool {
		return e.tool == fetchTool && e.only != "" && call{Action: tool.Action{Fetches: address}}.fallsUnder(e, nil)
	})
}

func usesSecrets(a tool.Action) bool { return len(a.Uses.Secrets)+len(a.Uses.Revealed) > 0 }

// permittable leaves out what a permit's folders do not bound: later work, pushes, other uses of the
// user's git credentials, and edits to the files that instruct the agent or configure git.
func (p Policy) permittable(a tool.Action, v Verdict) bool {
	switch {
	case a.Job != "" || a.Unconfined || v.Pushes:
		return false
	case a.Command != "":
		return a.Path == "" && (!a.Uses.IsZero() || !shell.NeedsGitCredentials(a.Command, p.Home))
	}
	return a.Path != "" && !v.Guarded && gitFolderIn(strings.Split(a.Path, separator)) < 0
}

func (p Policy) guards(paths []string) bool {
	return slices.ContainsFunc(p.Guarded, func(guarded string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return path != "" && contains(realPath(guarded), realPath(path)) })
	})
}

// pathDenial judges an action's file and folder, and the paths named in its command.
func (p Policy) pathDenial(workDir string, a tool.Action, named []string) string {
	if a.Path == "" && a.Dir == "" {
		return ""
	}
	rules := newPathRules(p, workDir, ignoresCase)
	for _, path := range []string{a.Path, a.Dir} {
		if path == "" {
			continue
		}
		if _, _, err := rules.resolve(path); err != nil {
			return err.Error()
		}
	}
	for _, path := range named {
		target, links, err := followLinks(path)
		if err != nil {
			continue // The command cannot open it either.
		}
		if why := rules.whyFileClosed(path, target, links); why != "" {
			return fmt.Sprintf("the command names %s, which is closed: %s", filepath.Clean(path), why)
		}
	}
	return ""
}

func (p Policy) commandDenial(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	for _, glob := range p.DeniedCommands {
		if glob == "" {
			continue
		}
		rule := compileGlob("", glob)
		for _, text := range texts {
			if rule.MatchString(text) || p.Home != "" && rule.MatchString(strings.ReplaceAll(text, p.Home, "~")) {
				return fmt.Sprintf("the command matches %q in denied_commands", glob)
			}
		}
	}
	return ""
}
