package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/calendar"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/mail"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

// Agent returns the agent of a new session.
func (r *Runtime) Agent() (*harness.Agent, *loader.Toolset, error) {
	return r.agent(agentSpec{dir: r.Dir})
}

func (r *Runtime) agent(p agentSpec) (*harness.Agent, *loader.Toolset, error) {
	s, err := r.Settings()
	if err != nil {
		return nil, nil, err
	}
	r.Secrets.Add(login.Secrets(s)...) // These change when they are renewed.
	first, err := endpointOf(s, p)
	agent := &harness.Agent{
		Model: r.provider(first, err), System: r.systemPrompt(s, p), Policy: r.policy(s, p), Dir: p.dir, Environ: r.childEnviron(),
		OutputDir: filepath.Join(r.data, "tool_artifacts", p.session), MaxSteps: max(cmp.Or(p.steps, s.MaxTurns), 0), Redact: r.Secrets.Remove,
	}
	agent.Group = p.session
	for _, e := range s.Fallbacks() {
		if e.Profile != first.Profile {
			agent.Fallbacks = append(agent.Fallbacks, r.provider(e, nil))
		}
	}
	if config, enabled := s.Sandbox(nil); enabled {
		// We write there, and would follow a link that a command had left.
		config.Filesystem.DenyWrite = append(slices.Clip(config.Filesystem.DenyWrite), r.data)
		agent.Sandbox = config
	}
	if s.Memory().Enabled {
		agent.Tools = r.memory.Tools()
	}
	for _, d := range p.lineage {
		if d.MaxTurns > 0 && (agent.MaxSteps == 0 || d.MaxTurns < agent.MaxSteps) {
			agent.MaxSteps = d.MaxTurns
		}
	}
	r.Secrets.Add(r.vault.Values(vault.Owner)...)
	agent.Secret = r.vault.Lookup(vault.Owner, r.Secrets.Add)
	browsing := &browser.Session{Pool: r.browsers, Profile: browser.Owner, Window: p.session, Agent: agent}
	if p.subagent != nil {
		browsing.Window += "-" + p.subagent.ID
	}
	user := accounts.User{Vault: r.vault, Program: "oh"}
	mailTool := mail.New(user, filepath.Join(r.data, "attachments", "mail"))
	mailTool.Equip(agent)
	toolset := r.Loader.At(loader.Place{
		Dir: p.dir, Session: p.session, Resolve: agent.Policy.Resolver(p.dir), Subagent: p.subagent, Tasks: taskManager{p.thread, agent},
		Deferred: []tool.Tool{r.vault.Tool(vault.Owner, p.thread.askForSecret), mailTool, calendar.New(user), browsing.Tool()},
	})
	toolset.Equip(agent)
	return agent, toolset, nil
}

// mainAgentTools are not for subagents.
var mainAgentTools = []string{"ask_user_question", "enter_plan_mode", "exit_plan_mode", "config", "skill_manage"}

func (r *Runtime) policy(s *settings.Settings, p agentSpec) permission.Policy {
	policy := permission.Policy{
		Rules: s.Permission, Home: r.home, Closed: slices.Concat(s.SecretPaths(), r.closed, []string{r.HistoryFile(), r.snapshots().Dir}),
		Guarded: []string{r.Store.Dir, r.memory.Dir, r.memory.TeamDir}, BackupList: r.backupList,
	}
	policy.Mode = r.modeOf(s, p)
	policy.AllowedTools = slices.Concat(policy.AllowedTools, r.Allowed)
	policy.DeniedTools = slices.Concat(policy.DeniedTools, r.Denied)
	if r.Unattended {
		policy.DeniedTools = append(policy.DeniedTools, "ask_user_question", "enter_plan_mode")
	}
	for _, d := range p.lineage {
		if policy.DeniedTools = slices.Concat(policy.DeniedTools, mainAgentTools, d.Denied); len(d.Tools) > 0 {
			policy.Limits = append(policy.Limits, append(slices.Clip(d.Tools), "tool_search"))
		}
	}
	return policy
}

// systemPrompt holds nothing that changes by itself, so that providers' caches hit.
func (r *Runtime) systemPrompt(s *settings.Settings, p agentSpec) string {
	var prompt strings.Builder
	prompt.WriteString(strings.TrimSpace(cmp.Or(r.Prompt, s.SystemPrompt, basePrompt) + "\n" + r.MorePrompt))
	include := func(name, text string) {
		if text = strings.TrimSpace(text); text != "" {
			fmt.Fprintf(&prompt, "\n\n<%s>\n%s\n</%[1]s>", name, r.Secrets.Remove(text))
		}
	}
	if s.Memory().Enabled {
		include("MEMORY.md", r.index)
	}
	resolve := r.policy(s, p).Resolver(p.dir)
	for _, name := range []string{issueFile, commentsFile} {
		if path, err := resolve(projectFile(p.dir, name)); err == nil {
			include(name, readNote(path))
		}
	}
	if p.subagent != nil {
		include("role", "You are the subagent "+p.subagent.ID+". Your final answer is your report to the agent that started you.\n"+p.lineage[len(p.lineage)-1].Prompt)
	}
	situation := fmt.Sprintf("The system is %s, and the working folder is %s.", runtime.GOOS, p.dir)
	if r.Unattended {
		situation += "\nThis is a script: nobody can answer you, and a call that needs consent is denied."
	}
	if r.modeOf(s, p) == permission.Plan {
		situation += "\nPlan mode is on: you can read and propose, and every change is refused."
	}
	include("situation", situation)
	return prompt.String()
}
