package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// invocation is one run of a slash command.
type invocation struct {
	*Session
	slash.Command
	ctx      context.Context
	t        *thread
	agent    *harness.Agent
	outfit   *loader.Toolset
	settings *settings.Settings
	// verb is the first word of args in lower case, and rest what follows it.
	args, verb, rest string
}

// handler returns Markdown for the user, which may be empty.
type handler func(*invocation) (string, error)

func handlers() map[string]handler {
	return map[string]handler{
		"help": (*invocation).help, "exit": (*invocation).exit, "stop": (*invocation).stopAll, "run": (*invocation).run, "continue": (*invocation).goOn,
		"version": func(*invocation) (string, error) { return "openharness " + version.Number, nil },
		"new":     (*invocation).startOver, "resume": (*invocation).resume, "session": (*invocation).manageSession, "tag": (*invocation).tag, "export": (*invocation).export,
		"rewind": (*invocation).rewind, "compact": (*invocation).compact, "summary": (*invocation).summary, "copy": (*invocation).copy,
		"status": (*invocation).showStatus, "context": (*invocation).showContext, "cost": (*invocation).usage, "usage": (*invocation).usage, "stats": (*invocation).stats,
		"doctor": (*invocation).doctor, "hooks": (*invocation).hooks, "skills": (*invocation).skills, "mcp": (*invocation).mcp,
		"plugin": (*invocation).plugin, "reload-plugins": (*invocation).reload, "tasks": (*invocation).manageTasks, "agents": (*invocation).agents,
		"model": (*invocation).chooseModel, "provider": (*invocation).chooseProvider, "effort": (*invocation).chooseEffort, "turns": (*invocation).chooseTurns,
		"permissions": (*invocation).chooseMode, "plan": (*invocation).choosePlan, "grants": (*invocation).manageGrants, "config": (*invocation).config,
		"login": (*invocation).login, "logout": (*invocation).logout, "theme": (*invocation).chooseTheme, "vim": (*invocation).chooseVim,
		"cd": (*invocation).changeFolder, "files": (*invocation).files, "init": (*invocation).initProject, "diff": (*invocation).diff, "branch": (*invocation).branch,
		"commit": (*invocation).commit, "issue": (*invocation).issue, "pr_comments": (*invocation).comments,
		"memory": (*invocation).memory, "dream": (*invocation).dream,
	}
}

func (s *Session) handle(ctx context.Context, in input) {
	name, args, isCommand := slash.Parse(in.text)
	if !isCommand && s.answerQuestion(in.text) {
		return
	}
	echo := s.rig.Secrets.Remove(in.text)
	if strings.EqualFold(name, "login") || strings.EqualFold(name, "config") {
		echo = "/" + name // The rest may be a key.
	}
	s.locked(func() {
		s.view.Event(backend.Event{Item: &backend.Item{ID: s.nextID("sent"), Kind: backend.User, Text: echo}})
	})
	if !isCommand {
		s.say([]harness.Entry{{Kind: harness.UserEntry, Text: in.text}}, in.piped)
		return
	}
	answer, err := s.command(ctx, name, args, in)
	s.locked(func() {
		if err != nil {
			s.view.Fail(s.rig.Secrets.Remove(advice.Replace(err.Error())))
		} else if answer != "" {
			s.view.Answer(s.rig.Secrets.Remove(answer))
		}
	})
	s.refresh()
}

func (s *Session) command(ctx context.Context, name, args string, in input) (answer string, err error) {
	o := &invocation{Session: s, ctx: ctx, t: s.current(), args: args}
	o.verb, o.rest = slash.CutWord(args)
	o.verb = strings.ToLower(o.verb)
	o.Command, _ = slash.Find(slash.InTerminal(), name)
	if o.settings, err = s.rig.Settings(); err == nil {
		o.agent, o.outfit, err = o.t.agent()
	}
	if err != nil && !slices.Contains([]string{"exit", "stop", "help", "config"}, o.Name) {
		return "", err
	}
	if run := handlers()[o.Name]; run != nil {
		return run(o)
	}
	entries := []harness.Entry{{Kind: harness.UserEntry, Text: in.text}}
	if c, ok := o.outfit.Command(name); ok {
		entries, err = c.Expand(args)
	} else {
		err = s.unknown(name, o.outfit)
	}
	if err == nil {
		s.say(entries, in.piped)
	}
	return "", err
}

// unknown returns nil for a word that is like no command, which goes to the model.
func (s *Session) unknown(name string, toolset *loader.Toolset) error {
	if use, absent := slash.Instead(slash.Terminal, name); use != "" {
		return fmt.Errorf("oh has no /%s; use %s", name, md.Code(use))
	} else if absent {
		return fmt.Errorf("oh has no /%s; /help lists what it has", name)
	}
	var names []string
	for _, c := range slash.InTerminal() {
		names = append(append(names, c.Name), c.Aliases...)
	}
	for _, c := range toolset.Commands {
		names = append(names, c.Name)
	}
	if meant, ok := suggest.Nearest(name, names); ok {
		return fmt.Errorf("there is no command /%s; did you mean /%s?", name, meant)
	}
	return nil
}

func (o *invocation) misuse() (string, error) {
	return "", errors.New("usage: " + md.Code(strings.TrimSpace("/"+o.Name+" "+o.Usage)))
}

// count reads the arguments as a positive number.
func (o *invocation) count(usual int) (n int, ok bool) {
	n, err := strconv.Atoi(cmp.Or(o.args, strconv.Itoa(usual)))
	return n, err == nil && n > 0
}

// switched reads on, off or toggle.
func (o *invocation) switched(now bool) (on, ok bool) {
	on, ok = map[string]bool{"": !now, "toggle": !now, "on": true, "off": false, "show": now}[o.verb]
	return on, ok
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// list is a Markdown list, or none if it is empty.
func list(lines []string, none string) string {
	if len(lines) == 0 {
		return none
	}
	return "- " + strings.Join(lines, "\n- ")
}

// pick shows a picker of this command's arguments, or lists them in a script.
func (o *invocation) pick(title, current string, choices []backend.Choice) (string, error) {
	var lines []string
	for i, c := range choices {
		line := strings.TrimSpace(md.Code(c.Value) + " " + md.Text(c.Detail))
		if c.Label != "" {
			line += " " + md.Text(c.Label)
		}
		if c.Value == current {
			line += " (in use)"
		}
		lines, choices[i].Label, choices[i].Value = append(lines, line), cmp.Or(c.Label, c.Value), "/"+o.Name+" "+c.Value
	}
	if o.rig.Unattended || o.args != "" || len(choices) == 0 {
		return list(lines, "There are none."), nil
	}
	o.locked(func() {
		o.view.Event(backend.Event{Picker: &backend.Picker{Title: title, Choices: choices, Current: "/" + o.Name + " " + current}})
	})
	return "", nil
}

// queue starts a turn, after any under way.
func (o *invocation) queue(first harness.Entry) (string, error) {
	o.locked(func() { o.t.accept(first) })
	return "", nil
}

func (o *invocation) help() (string, error) {
	var lines []string
	for _, c := range slash.InTerminal() {
		lines = append(lines, md.Code(strings.TrimSpace("/"+c.Name+" "+c.Usage))+": "+c.Description)
	}
	return list(lines, "") + "\n\n/skills lists the commands of skills and plugins.", nil
}

func (o *invocation) exit() (string, error) {
	o.End()
	return "", nil
}

func (o *invocation) stopAll() (answer string, _ error) {
	o.locked(func() {
		if answer = "Nothing is running."; o.t.running {
			answer = "" // The turn says so as it ends.
		} else if slices.ContainsFunc(o.tasks, func(t *thread) bool { return t.running }) {
			answer = "Stopped."
		}
		o.t.stop()
	})
	return answer, nil
}

func (o *invocation) run() (string, error) {
	if o.args == "" {
		return o.misuse()
	}
	return o.queue(shellCall(o.args, ""))
}

func (o *invocation) goOn() (string, error) {
	if len(o.t.history()) == 0 {
		return "", errors.New("there is nothing to go on with")
	}
	return o.queue(harness.Entry{Kind: harness.UserEntry, Text: "Go on."})
}
