package session

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/profiles"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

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

func (o *invocation) login() (string, error) {
	if o.args == "" {
		return o.runAuth("status")
	}
	profile, key := o.verb, o.rest
	if key == "" {
		e, _ := o.endpoint() // With none, the user must name one.
		profile, key = e.Profile, o.args
	}
	if _, err := profiles.Find(o.settings, key); err == nil {
		return "", fmt.Errorf("to log in to that profile, run `oh auth login %s`, or type `/login %[1]s KEY`", key)
	}
	if o.rig.Secrets.Add(key); profile == "" {
		return "", errors.New("no profile is in use, so name one: `/login PROFILE KEY`")
	}
	return "Stored the key of " + md.Code(profile) + ".", o.settings.StoreKey(profile, key)
}

func (o *invocation) logout() (string, error) {
	e, _ := o.endpoint() // With none, the command says what to do.
	return o.runAuth("logout", "--", cmp.Or(o.args, e.Profile))
}
