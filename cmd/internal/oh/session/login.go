package session

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func loginCommands() []handler {
	return []handler{
		slash.Handle(logIn, slash.Command{Name: "login", Usage: "[[PROFILE] KEY]", Description: "Show the logins, or store an API key", TerminalOnly: true}),
		slash.Handle(logOut, slash.Command{Name: "logout", Usage: "[PROFILE]", Description: "Remove a stored key or login", TerminalOnly: true}),
	}
}

// runAuth runs `oh auth`, with no terminal to ask on.
func (o *invocation) runAuth(args ...string) (string, error) {
	var out strings.Builder
	cmd := auth.New(nil)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(""))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.ExecuteContext(o.ctx)
	return md.Block("", strings.TrimRight(strings.ReplaceAll(out.String(), "`auth ", "`oh auth "), "\n")), err
}

func logIn(o *invocation) (string, error) {
	if o.Args == "" {
		return o.runAuth("status")
	}
	profile, key := o.Verb, o.Rest
	if key == "" {
		e, _ := models{o}.Endpoint() // With none, the user must name one.
		profile, key = e.Profile, o.Args
	}
	if _, err := profiles.Find(o.settings, key); err == nil {
		return "", fmt.Errorf("to log in to that profile, run `oh auth login %s`, or type `/login %[1]s KEY`", key)
	}
	if o.runtime.Secrets.Add(key); profile == "" {
		return "", errors.New("no profile is in use, so name one: `/login PROFILE KEY`")
	}
	return "Stored the key of " + md.Code(profile) + ".", o.settings.StoreKey(profile, key)
}

func logOut(o *invocation) (string, error) {
	e, _ := models{o}.Endpoint() // With none, the command says what to do.
	return o.runAuth("logout", "--", cmp.Or(o.Args, e.Profile))
}
