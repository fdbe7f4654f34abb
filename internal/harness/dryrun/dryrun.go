// Package dryrun says what a run would do. It calls no model, runs no tool or
// hook, starts no server and writes nothing.
package dryrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// Run is what is to be examined.
type Run struct {
	Settings *settings.Settings
	// Endpoint is unset if NoModel says why.
	Endpoint settings.Endpoint
	NoModel  error
	// Loader has not started its servers, and has equipped Agent with Toolset.
	Loader   *loader.Loader
	Toolset  *loader.Toolset
	Agent    *harness.Agent
	Commands []slash.Command
	// Prompt is empty for an interactive session.
	Prompt string
	// Setup is the command that sets a model up.
	Setup string
}

// Examine makes the report.
func (run Run) Examine(ctx context.Context) *Report {
	r := &Report{
		Mode: "dry-run", Dir: run.Agent.Dir, ConfigPath: filepath.Join(run.Settings.Dir(), "settings.json"), PromptPreview: clip.Line(run.Prompt, 220),
		System: run.Agent.System, SystemPreview: clip.Line(run.Agent.System, 600), Skills: []skill{}, Tools: []toolInfo{}, Plugins: []plugin{}, Servers: []server{},
	}
	if run.Prompt != "" {
		r.Prompt = &run.Prompt
	}
	run.model(r)
	run.commands(r)
	run.tools(ctx, r)
	run.servers(ctx, r)
	run.extensions(r)
	run.entrypoint(r)
	r.Recommendations.Skills = recommend(run.Prompt, r.Skills)
	r.Recommendations.Tools = recommend(run.Prompt, r.Tools)
	r.Recommendations.Commands = recommend(run.Prompt, r.Commands)
	run.judge(r)
	return r
}

func (run Run) model(r *Report) {
	e, s, v := run.Endpoint, &r.Settings, &r.Validation
	s.Profile, s.Format, s.Model, s.BaseURL, s.Effort = e.Profile, e.Format, e.Model, e.BaseURL, e.Effort
	s.Mode, s.MaxTurns, s.Passes = string(run.Agent.Policy.Mode), run.Agent.MaxSteps, 1
	for _, p := range run.Settings.Profiles() {
		if p.Name == e.Profile {
			s.Label, s.Provider = p.Label, p.Provider
		}
	}
	err := run.NoModel
	if err == nil {
		_, err = modelclient.New(e)
	}
	if err == nil && e.Login != "" && !e.Ready() {
		err = fmt.Errorf("the profile %s has no login", e.Profile)
	}
	v.Auth, v.Client.Status, v.PromptChars = "configured", "ok", utf8.RuneCountInString(run.Agent.System)
	if err != nil {
		v.Auth, v.Client.Status, v.Client.Detail = "missing", "error", err.Error()
	}
}

func (run Run) commands(r *Report) {
	for _, c := range run.Commands {
		listed := command{named: named{c.Name, c.Description}, Remote: !c.TerminalOnly && c.Who != slash.Admin, AdminOptIn: c.Who == slash.Admin}
		if listed.Behaviour.Kind, listed.Behaviour.Detail = "stateful", "It can change something."; c.ReadOnly {
			listed.Behaviour.Kind, listed.Behaviour.Detail = "read_only", "It only shows something."
		}
		r.Commands = append(r.Commands, listed)
	}
	for _, c := range run.Toolset.Commands {
		if _, hidden := slash.Find(run.Commands, c.Name); !hidden {
			listed := command{named: named{c.Name, c.Description}, Remote: true}
			listed.Behaviour.Kind, listed.Behaviour.Detail = "unknown", "It starts a turn of the model."
			r.Commands = append(r.Commands, listed)
		}
	}
}

func (run Run) tools(ctx context.Context, r *Report) {
	for _, declared := range run.Agent.Declarations() {
		r.Tools = append(r.Tools, describeTool(declared, false))
	}
	for _, t := range run.Agent.MoreTools(ctx) {
		if declared := t.Declaration(); run.Agent.Policy.MayUse(declared.Name) {
			r.Tools = append(r.Tools, describeTool(declared, true))
		}
	}
}

func describeTool(declared model.Tool, deferred bool) toolInfo {
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(declared.Schema, &schema) // These schemas are our own.
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	return toolInfo{named{declared.Name, declared.Description}, append([]string{}, schema.Required...), append([]string{}, optional...), deferred, declared.Schema}
}

func (run Run) servers(ctx context.Context, r *Report) {
	configured := run.Settings.MCPServers()
	for _, status := range run.Loader.MCPServers(ctx, 0) {
		s := server{Name: status.Name, Transport: status.Transport, Target: status.Target, Status: "ok", Issues: []string{}}
		switch entry := configured[status.Name]; {
		case status.State == mcp.Disabled:
			continue
		case status.State == mcp.Skipped:
			s.Issues = append(s.Issues, status.Reason)
		case entry.Type == "stdio":
			s.Issues = append(s.Issues, checkProgram(entry)...)
		}
		if len(s.Issues) > 0 {
			s.Status = "error"
			r.Validation.MCPErrors++
		}
		r.Servers = append(r.Servers, s)
	}
	r.Validation.MCP = "configuration only; no server was started"
}

func checkProgram(entry settings.MCPServer) (issues []string) {
	program := entry.Command
	if filepath.Base(program) != program && !filepath.IsAbs(program) && entry.Dir != "" {
		program = filepath.Join(entry.Dir, program)
	}
	if _, err := exec.LookPath(program); err != nil {
		issues = append(issues, "the command "+entry.Command+" is not on the PATH")
	}
	if info, err := os.Stat(cmp.Or(entry.Dir, ".")); err != nil || !info.IsDir() {
		issues = append(issues, "there is no folder "+entry.Dir)
	}
	return issues
}

func (run Run) extensions(r *Report) {
	inventory := run.Toolset.Inventory
	for _, s := range inventory.Skills {
		r.Skills = append(r.Skills, skill{named{s.Name, s.Description}, cmp.Or(s.Path, "bundled")})
	}
	for _, p := range inventory.Plugins {
		listed, prefix := plugin{Name: p.Name, Enabled: p.Enabled && p.Trusted}, p.Name+":"
		for _, s := range inventory.Skills {
			if inside := strings.HasPrefix(s.Path, p.Dir+string(filepath.Separator)); inside && filepath.Base(s.Path) == "SKILL.md" {
				listed.Skills++
			} else if inside || strings.HasPrefix(s.Name, prefix) {
				listed.Commands++
			}
		}
		for _, d := range run.Toolset.Agents {
			if strings.HasPrefix(d.Name, prefix) {
				listed.Agents++
			}
		}
		for _, s := range r.Servers {
			if strings.HasPrefix(s.Name, prefix) {
				listed.Servers++
			}
		}
		r.Plugins = append(r.Plugins, listed)
	}
}

func (run Run) entrypoint(r *Report) {
	name, args, isCommand := slash.Parse(run.Prompt)
	if c, ok := slash.Find(run.Commands, name); ok {
		name = c.Name
	} else if c, ok := run.Toolset.Command(name); ok && isCommand {
		name = c.Name
	}
	i := slices.IndexFunc(r.Commands, func(c command) bool { return c.Name == name })
	switch {
	case run.Prompt == "":
		r.Entrypoint = entrypoint{Kind: "interactive_session", Detail: "open an interactive session"}
	case !isCommand:
		r.Entrypoint = entrypoint{Kind: "model_prompt", Detail: "send the prompt to the model"}
	case i < 0:
		r.Entrypoint = entrypoint{"unknown_slash_command", "find no command /" + name, &invoked{Command: name, Args: args, Behaviour: "unknown"}}
	default:
		c := r.Commands[i]
		r.Entrypoint = entrypoint{"slash_command", "run the command /" + name, &invoked{name, args, c.Description, c.Remote, c.AdminOptIn, c.Behaviour.Kind}}
	}
}

func (run Run) judge(r *Report) {
	verdict := &r.Readiness
	verdict.Level, verdict.Reasons = "ready", []string{}
	found := func(level, reason, next string) {
		if verdict.Level != "blocked" {
			verdict.Level = level
		}
		verdict.Reasons, verdict.Next = append(verdict.Reasons, reason), append(verdict.Next, next)
	}
	if r.Entrypoint.Kind == "unknown_slash_command" {
		var names []string
		for _, c := range r.Commands {
			names = append(names, c.Name)
		}
		next := "Run /help for the commands."
		if meant, ok := suggest.Nearest(r.Entrypoint.Command, names); ok {
			next = "Did you mean /" + meant + "?"
		}
		found("blocked", "There is no command /"+r.Entrypoint.Command+".", next)
	}
	if client, next := r.Validation.Client, "Run `"+run.Setup+"`."; client.Status != "ok" && r.Entrypoint.Kind == "model_prompt" {
		found("blocked", client.Detail, next)
	} else if client.Status != "ok" {
		found("warning", client.Detail, next)
	}
	for _, s := range r.Servers {
		if len(s.Issues) > 0 {
			found("warning", "The MCP server "+s.Name+": "+strings.Join(s.Issues, "; "), "Mend or remove the MCP server "+s.Name+".")
		}
	}
	if verdict.Next == nil {
		verdict.Next = []string{"Run it again without --dry-run."}
	}
}

func (n named) identity() named { return n }

// recommend returns the five things that share most words with a prompt. A word of the name counts thrice.
func recommend[T interface{ identity() named }](prompt string, things []T) []match {
	matches, wanted := []match{}, search.Terms(prompt)
	for _, thing := range things {
		m := match{named: thing.identity()}
		inName, inText := search.Terms(strings.ReplaceAll(m.Name, "_", " ")), search.Terms(m.Description)
		for _, term := range wanted {
			if slices.Contains(inName, term) {
				m.Score, m.Reasons = m.Score+3, append(m.Reasons, "its name has "+term)
			} else if slices.Contains(inText, term) {
				m.Score, m.Reasons = m.Score+1, append(m.Reasons, "its description has "+term)
			}
		}
		if m.Score > 0 {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return b.Score - a.Score })
	return matches[:min(len(matches), 5)]
}
