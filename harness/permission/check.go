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
	changes := !a.ReadOnly && a.Question == nil
	v := Verdict{Host: a.Host || a.Command != "" || changes && a.Path == "" && !a.Own}
	var line shell.Findings
	if a.Command != "" {
		a.Dir = cmp.Or(a.Dir, workDir)
		line = shell.Scan(a.Command, a.Dir, p.Home)
	}
	c := call{a, toolName, workDir, p.Home}
	v.Reason = cmp.Or(p.pathDenial(workDir, a, line.Paths), p.toolDenial(c, line.Commands), p.commandDenial(line.Texts), signInDenial(line.Commands))
	v.Guarded = a.Guarded || changes && p.guards(append(line.Paths, a.Path))
	switch {
	case v.Reason != "":
	case toolName == bashTool && !p.Supervised && !a.Unconfined && !line.Unparsable && p.onlyReads(workDir, a):
		v.Effect, v.ReadOnly, v.Guarded = Allow, true, a.Guarded
	case changes && p.Mode == Plan:
		v.Reason = "plan mode is on, so nothing may be changed; describe the change instead"
	case line.Unparsable:
		// The denials could not be checked, so only a person can let it run.
		v.Effect = Ask
	case p.Own != "" && a.Command == "" && a.Path == realPath(p.Own):
		v.Effect = Allow
	case (!changes || a.Own) && (!p.Supervised || !v.Host):
		v.Effect = Allow
	case (p.Mode == FullAuto || c.coveredBy(parseRules(p.AllowedTools))) && (!p.Supervised || !v.Host):
		v.Effect = Allow
	default:
		v.Effect, v.Needs = Ask, p.needs(toolName, realPath(workDir), a)
	}
	if a.Command != "" && p.asksForSecrets(v) {
		v = p.WithSecrets(v, p.secretsOf(a.Command, line))
	}
	if a.Command != "" && len(p.Public) > 0 {
		v = p.WithPrivate(v, p.privateOf(a, line))
	}
	return v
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
