package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/claudecode"
)

var nameList = regexp.MustCompile(`^[\w|, -]+$`)

func (h *Hook) prepareMatcher() error {
	if tool, specifier := claudecode.Rule(h.If); specifier != "" && tool != "bash" {
		return errors.New(`an "if" can look into Bash(…) only; name other tools with no brackets`)
	}
	matcher := textfile.Plain(h.Matcher)
	aboutTools := h.event == harness.PreToolUse || h.event == harness.PostToolUse
	var err error
	switch {
	case matcher == "" || matcher == "*" || h.claude && (h.event == harness.UserPromptSubmit || h.event == harness.Stop):
		return nil
	case nameList.MatchString(matcher) && (h.claude || aboutTools):
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune("|, ", r) })
		h.matches = func(subject string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, subject) })
		}
		return nil
	case !h.claude:
		matcher, err = pattern.Regexp(strings.ReplaceAll(matcher, `\`, `\\`), pattern.EntireString)
	}
	compiled, invalid := regexp.Compile(matcher)
	if err = cmp.Or(err, invalid); err != nil {
		return fmt.Errorf(`the "matcher" cannot be used: %w`, err)
	}
	h.matches = compiled.MatchString
	return nil
}

func (r *Runner) applies(h *Hook, e harness.HookEvent) bool {
	switch {
	case h.event != e.Name:
		return false
	case e.Name == harness.PostToolUse && (h.claude || h.onFailure) && e.Failed != h.onFailure:
		return false
	case e.Name == harness.SessionStart && e.Trigger != "" && !h.claude:
		return false // OpenHarness starts a session only once.
	case h.If != "" && !r.meets(h.If, e.Call):
		return false
	}
	return h.matches == nil || slices.ContainsFunc(r.subjects(h, e), h.matches)
}

// meets reports whether a call matches a hook's condition, such as "Bash(git *)". A line that
// cannot be parsed matches, so that a guard is not skipped.
func (r *Runner) meets(condition string, call model.Call) bool {
	tool, specifier := claudecode.Rule(condition)
	var args struct{ Command string }
	if named, _ := path.Match(tool, call.Name); !named || specifier == "" || json.Unmarshal([]byte(call.Args), &args) != nil {
		return named
	}
	line := shell.Scan(args.Command, r.Dir, "")
	return line.Unparsable || slices.ContainsFunc(line.Commands, shell.NewRule(specifier, "").Matches)
}

// subjects returns the texts that a matcher is tried on.
func (r *Runner) subjects(h *Hook, e harness.HookEvent) []string {
	switch {
	case h.claude && e.Name == harness.Notification:
		return []string{permissionPrompt}
	case e.Call.Name != "":
		return append([]string{e.Call.Name}, claudecode.Names(e.Call.Name)...)
	case e.Name == harness.UserPromptSubmit:
		return []string{e.Text}
	case !h.claude:
		return []string{string(e.Name)}
	case e.Name == harness.SubagentStop && r.Subagent != nil:
		return []string{r.Subagent.Type}
	case e.Name == harness.SessionStart:
		return []string{cmp.Or(e.Trigger, startup)}
	}
	return []string{e.Trigger}
}
