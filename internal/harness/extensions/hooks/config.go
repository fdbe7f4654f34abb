// Package hooks runs the user's hooks, as OpenHarness or Claude Code would.
package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shellfill"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// theirEvents has Claude Code's name for each event.
var theirEvents = map[harness.HookName]string{
	harness.SessionStart: "SessionStart", harness.SessionEnd: "SessionEnd", harness.UserPromptSubmit: "UserPromptSubmit",
	harness.PreToolUse: "PreToolUse", harness.PostToolUse: "PostToolUse", harness.Notification: "Notification",
	harness.Stop: "Stop", harness.SubagentStop: "SubagentStop", harness.PreCompact: "PreCompact", harness.PostCompact: "PostCompact",
}

// failureEvent is Claude Code's post_tool_use for the calls that fail.
const failureEvent = "PostToolUseFailure"

const maxTimeout = time.Hour

// Origin is where hooks are written.
type Origin struct {
	File string
	// Plugin and Project are the folders of whichever the file belongs to.
	Plugin, Project string
}

// Hook is one valid hook.
type Hook struct {
	written
	Origin
	event harness.HookName
	// claude is set for Claude Code's shape, which decides the payload and what blocks.
	claude, onFailure bool
	timeout           time.Duration
	matches           func(subject string) bool
	// line is Command, made ready for the shell.
	line string
}

// written is a hook of either shape, or Claude Code's group of them.
type written struct {
	Type           string            `json:"type"`
	Matcher        string            `json:"matcher"`
	If             string            `json:"if"`
	Command        string            `json:"command"`
	Args           []string          `json:"args" exact:"true"`
	URL            string            `json:"url"`
	Headers        map[string]string `json:"headers"`
	AllowedEnvVars []string          `json:"allowedEnvVars"`
	Prompt         string            `json:"prompt"`
	Timeout        json.RawMessage   `json:"timeout"`
	TimeoutSeconds json.RawMessage   `json:"timeout_seconds"`
	BlockOnFailure *bool             `json:"block_on_failure"`
	Async          bool              `json:"async"`
	Hooks          json.RawMessage   `json:"hooks"`
}

// InSettings returns the hooks under a settings file's "hooks" key.
func InSettings(r *source.Reader, origin Origin) []Hook {
	var file struct {
		Hooks    json.RawMessage `json:"hooks"`
		Disabled bool            `json:"disableAllHooks"`
	}
	if raw := r.JSON(origin.File); raw != nil {
		if err := jsonfile.Unmarshal(raw, &file); err != nil {
			r.Skip(origin.File, "%v", err)
		}
	}
	if file.Hooks == nil || file.Disabled {
		return nil
	}
	return Parse(r, file.Hooks, origin)
}

// Parse reads an object of events, which may be wrapped in {"hooks": …}.
func Parse(r *source.Reader, raw json.RawMessage, origin Origin) (hooks []Hook) {
	events, err := jsonfile.Entries(raw, "hooks")
	if err != nil {
		r.Skip(origin.File, `"hooks" must have one list for each event: %v`, err)
	}
	for _, name := range slices.Sorted(maps.Keys(events)) {
		if strings.EqualFold(name, "description") {
			continue
		}
		event, err := eventNamed(name)
		if err != nil {
			r.Skip(origin.File, "%v", err)
			continue
		}
		for i, entry := range source.OneOrMany(events[name]) {
			found, err := parseEntry(entry, Hook{Origin: origin, event: event, onFailure: isEvent(name, failureEvent)})
			if hooks = append(hooks, found...); err != nil {
				r.Skip(origin.File, "hook %d of %s is skipped: %s", i+1, name, strings.ReplaceAll(err.Error(), "\n", "; "))
			}
		}
	}
	return hooks
}

func isEvent(name, theirs string) bool {
	return strings.EqualFold(strings.ReplaceAll(name, "_", ""), theirs)
}

func eventNamed(name string) (harness.HookName, error) {
	var known []string
	for ours, theirs := range theirEvents {
		if known = append(known, string(ours), theirs); isEvent(name, theirs) {
			return ours, nil
		}
	}
	if isEvent(name, failureEvent) {
		return harness.PostToolUse, nil
	}
	slices.Sort(known)
	if meant, ok := suggest.Nearest(name, known); ok {
		return "", fmt.Errorf("there is no event %q, so its hooks never run; did you mean %q?", name, meant)
	}
	return "", fmt.Errorf("there is no event %q, so its hooks never run", name)
}

func parseEntry(raw json.RawMessage, h Hook) (hooks []Hook, err error) {
	if err := jsonfile.Unmarshal(raw, &h.written); err != nil {
		return nil, err
	}
	if h.Hooks == nil {
		if err := h.complete(); err != nil {
			return nil, err
		}
		return []Hook{h}, nil
	}
	for _, inner := range source.OneOrMany(h.Hooks) {
		member := h
		member.written, member.claude = written{Matcher: h.Matcher}, true
		fault := jsonfile.Unmarshal(inner, &member.written)
		if fault == nil {
			fault = member.complete()
		}
		if err = errors.Join(err, fault); fault == nil {
			hooks = append(hooks, member)
		}
	}
	return hooks, err
}

// complete checks a hook, and works out what running it needs.
func (h *Hook) complete() (err error) {
	seconds := 30.0
	switch h.Type = textfile.Keyword(cmp.Or(h.Type, "command")); h.Type {
	case "command":
		if err = h.prepareCommand(); h.claude {
			seconds = 600
		}
	case "http":
		err = h.prepareRequest()
	case "prompt", "agent":
		if h.Type == "agent" {
			seconds = 60
		}
		if strings.TrimSpace(h.Prompt) == "" {
			err = errors.New(`it has no "prompt"`)
		}
	default:
		err = fmt.Errorf(`the "type" is %q, and must be command, http, prompt or agent`, h.Type)
	}
	if err != nil {
		return err
	}
	for _, raw := range []json.RawMessage{h.Timeout, h.TimeoutSeconds} {
		if raw != nil && string(raw) != "null" {
			if seconds, err = strconv.ParseFloat(strings.Trim(string(raw), `" `), 64); err != nil || !(seconds > 0) {
				return errors.New("the timeout must be a number of seconds above 0")
			}
		}
	}
	h.timeout = time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
	return h.prepareMatcher()
}

// prepareCommand quotes the variables that we set, so that no value is split or
// taken for a pattern. None is ever pasted into the line.
func (h *Hook) prepareCommand() (err error) {
	if strings.TrimSpace(h.Command) == "" {
		return errors.New(`it has no "command"`)
	}
	line := strings.ReplaceAll(h.Command, " '$ARGUMENTS'", " $ARGUMENTS")
	if h.Args != nil {
		line = ""
		for _, word := range append([]string{h.Command}, h.Args...) {
			line += ` "` + strings.ReplaceAll(shellfill.Literal(word, true), `\${CLAUDE_`, "${CLAUDE_") + `"`
		}
	}
	h.line, err = shellfill.Fill(line, func(name string, quoted bool) (string, bool) {
		return `"$` + name + `"`, !quoted && slices.Contains([]string{"ARGUMENTS", payloadVariable, "CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"}, name)
	})
	if err != nil {
		return fmt.Errorf("the command is not valid shell: %w", err)
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{(\w+)\}|\$(\w+)`)

// prepareRequest fills in variables: any in the user's own settings, and
// elsewhere only those that the hook declares.
func (h *Hook) prepareRequest() (err error) {
	fill := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			name := strings.Trim(reference, "${}")
			if own := h.Plugin == "" && h.Project == "" && reference[1] == '{'; !own && !slices.Contains(h.AllowedEnvVars, name) {
				return reference
			}
			value, set := os.LookupEnv(name)
			if !set {
				err = fmt.Errorf("the variable %s is not set", name)
			}
			return value
		})
	}
	h.URL = strings.TrimSpace(fill(h.URL))
	for name, value := range h.Headers {
		h.Headers[name] = fill(value)
	}
	if u, bad := url.Parse(h.URL); err == nil && (bad != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New(`the "url" must start with http:// or https://`)
	}
	return err
}

// String describes a hook on one line. Of an address it gives only the host,
// since the rest is often a secret.
func (h Hook) String() string {
	what := cmp.Or(h.Command, h.Prompt)
	if u, err := url.Parse(h.URL); err == nil && h.Type == "http" {
		what = u.Host
	}
	when := string(h.event)
	if h.Matcher != "" {
		when += " [" + h.Matcher + "]"
	}
	return fmt.Sprintf("%s %s: %s", when, h.Type, clip.Line(what, 100))
}
