package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// invocation is one run of a slash command.
type invocation struct {
	*Session
	slash.Input
	ctx context.Context
	t   *thread
	// These three are nil if the settings are broken, which only the commands in [alwaysWork] meet.
	agent    *harness.Agent
	toolset  *loader.Toolset
	settings *settings.Settings
}

type handler = slash.Handler[*invocation]

// alwaysWork are the commands that run with broken settings, so that the user can fix them or leave.
var alwaysWork = []string{"exit", "stop", "help", "config"}

func handlers() []handler {
	all := slices.Concat(
		adapt(common.Commands(lang.English), commonRequest),
		adapt(common.TaskCommands(lang.English), taskRequest),
		adapt(common.TerminalCommands(), terminalRequest),
		[]handler{slash.Handle(func(o *invocation) (string, error) {
			return common.ManagePermits(o.Input, permitList{o.Session})
		}, common.PermitCommand(lang.English))},
		memoryCommands(),
		historyCommands(),
		undoCommands(),
		projectCommands(),
		inspectCommands(),
		loginCommands(),
	)
	for i := range all {
		all[i].Description = strings.TrimSuffix(all[i].Description, " (owner)")
		if form, ok := extraForms()[all[i].Name]; ok {
			all[i] = form.addTo(all[i])
		}
	}
	return all
}

// Commands describes the built-in commands of oh.
func Commands() []slash.Command { return slash.Describe(handlers()) }

func adapt[R any](shared []slash.Handler[R], request func(*invocation) R) []handler {
	return slash.Adapt(shared, func(run slash.Func[R]) slash.Func[*invocation] {
		return func(o *invocation) (string, error) { return run(request(o)) }
	})
}

func (s *Session) handle(ctx context.Context, in input) {
	name, args, isCommand := slash.Parse(in.text)
	if !isCommand && s.answer(in.text) {
		return
	}
	echo := s.runtime.Secrets.Remove(in.text)
	if strings.EqualFold(name, "login") || strings.EqualFold(name, "config") {
		echo = "/" + name // The rest may be a key.
	}
	s.locked(func() {
		s.view.Event(backend.Event{Item: &backend.Item{ID: s.nextID("sent"), Kind: backend.User, Text: echo}})
	})
	if !isCommand {
		s.say([]harness.Entry{{Kind: harness.UserEntry, Text: in.text, Images: in.pictures}}, in.piped)
		return
	}
	answer, err := s.command(ctx, name, args, in)
	s.locked(func() {
		if err != nil {
			s.view.Fail(s.runtime.Secrets.Remove(adviceForOh.Replace(err.Error())))
		} else if answer != "" {
			s.view.Answer(s.runtime.Secrets.Remove(answer))
		}
	})
	s.refresh()
}

// command runs a built-in command, or gives the agent what a skill, plugin or MCP prompt expands to.
func (s *Session) command(ctx context.Context, name, args string, in input) (answer string, err error) {
	h, builtIn := slash.Lookup(handlers(), name)
	o := &invocation{Session: s, Input: slash.NewInput(lang.English, h.Command, args), ctx: ctx, t: s.current()}
	if !s.runtime.Unattended {
		o.ShowPicker = func(p slash.Picker) { s.locked(func() { s.view.Event(backend.Event{Picker: &p}) }) }
	}
	if o.settings, err = s.runtime.Settings(); err == nil {
		o.agent, o.toolset, err = o.t.agent()
	}
	if err != nil && !slices.Contains(alwaysWork, h.Name) {
		return "", err
	}
	if builtIn {
		return h.Run(o)
	}
	entries := []harness.Entry{{Kind: harness.UserEntry, Text: in.text, Images: in.pictures}}
	if c, ok := o.toolset.Command(name); ok {
		entries, err = c.Expand(args)
	} else {
		err = unknownCommand(name, o.toolset)
	}
	if err == nil {
		s.say(entries, in.piped)
	}
	return "", err
}

// unknownCommand returns advice for a misspelt or absent command, or nil if the text should go to the model.
func unknownCommand(name string, toolset *loader.Toolset) error {
	if use, absent := slash.Instead(slash.Terminal, name); use != "" {
		return fmt.Errorf("oh has no /%s; use %s", name, md.Code(use))
	} else if absent {
		return fmt.Errorf("oh has no /%s; /help lists what it has", name)
	}
	var names []string
	for _, c := range Commands() {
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

// list is a Markdown list, or none if it is empty.
func list(lines []string, none string) string {
	if len(lines) == 0 {
		return none
	}
	return "- " + strings.Join(lines, "\n- ")
}
