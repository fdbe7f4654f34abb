package vault

import (
	"context"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	toolDoc = `List the user's stored secrets (API keys, tokens, passwords), or ask the user for one. You never see a value: ` +
		`name the secret in bash's "secrets", and the command gets it as that environment variable; or have browser type it. ` +
		`With no arguments, this lists them. With name and hosts, it asks the user to enter one in private. Never ask for a value in chat.`
	howToAsk = `To ask the user for one, load the tool "secret" with tool_search, and call it with the name and the hosts that it is sent to. Never ask for a value in chat.`
)

type toolArgs struct {
	Name  string   `json:"name,omitempty" jsonschema:"the environment variable, such as GITHUB_TOKEN"`
	Hosts []string `json:"hosts,omitempty" jsonschema:"the only hosts that may be sent it, such as api.github.com"`
}

// Ask puts a checked request for a secret to the user, and returns what the model is told.
type Ask func(ctx context.Context, name string, hosts []string) (string, error)

// Lookup returns a harness.Agent.Secret for one holder. It gives mask each value before that is used.
func (v *Vault) Lookup(holder string, mask func(values ...string)) func(context.Context, string) (permit.Secret, error) {
	return func(_ context.Context, name string) (permit.Secret, error) {
		secrets, err := v.Of(holder)
		if err != nil {
			return permit.Secret{}, err
		}
		for _, s := range secrets {
			if s.Name == name {
				mask(s.Value)
				return permit.Secret{Name: s.Name, Value: s.Value, Hosts: s.Hosts}, nil
			}
		}
		return permit.Secret{}, fmt.Errorf("there is no secret named %.80q. %s %s", name, describe(secrets), howToAsk)
	}
}

func describe(secrets []Secret) string {
	if len(secrets) == 0 {
		return "No secrets are stored."
	}
	var names []string
	for _, s := range secrets {
		names = append(names, s.Name+" (for "+strings.Join(s.Hosts, ", ")+")")
	}
	return "The stored secrets are " + strings.Join(names, "; ") + "."
}

// Tool returns the tool with which the model lists a holder's secrets, and asks for one.
func (v *Vault) Tool(holder string, ask Ask) tool.Tool {
	return tool.New("secret", toolDoc, func(ctx context.Context, _ tool.Env, a toolArgs) (tool.Action, error) {
		l := lang.From(ctx)
		if a.Name == "" {
			return tool.Action{Summary: l.T("Listing the secrets' names"), ReadOnly: true, Run: func(context.Context) (string, error) {
				secrets, err := v.Of(holder)
				if err != nil {
					return "", err
				}
				return describe(secrets), nil
			}}, nil
		}
		name, hosts, err := Check(a.Name, a.Hosts)
		// Entering the value is the consent.
		return tool.Action{Summary: l.T("Asking for the secret %s", name), Own: true, Run: func(ctx context.Context) (string, error) { return ask(ctx, name, hosts) }}, err
	})
}

// Command is the line that sets a checked secret with a program, which is "oh" or "ohmo".
func Command(program, name string, hosts []string) string {
	line := program + " secret set " + name
	for _, host := range hosts {
		if strings.ContainsAny(host, "*[") {
			host = `"` + host + `"`
		}
		line += " --host " + host
	}
	return line
}

// AskToRun is the [Ask] of a program that has no page to enter a value on.
func AskToRun(program string) Ask {
	return func(_ context.Context, name string, hosts []string) (string, error) {
		return "Ask the user to run this in another terminal, which takes the value unseen, and to tell you when it is done:\n" + Command(program, name, hosts), nil
	}
}
