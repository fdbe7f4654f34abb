package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

type authArgs struct {
	Server string `json:"server_name"`
	Mode   string `json:"mode" jsonschema:"bearer or header for a server with a URL, env for a program"`
	Value  string `json:"value" jsonschema:"the secret"`
	Key    string `json:"key,omitempty" jsonschema:"the header (default Authorization) or variable (default MCP_AUTH_TOKEN)"`
}

// normalise checks the arguments, and sets Key and Value to the exact header or variable to store.
func (a *authArgs) normalise(stdio bool) error {
	a.Value = strings.TrimSpace(a.Value)
	switch {
	case a.Value == "" || strings.Contains(a.Value, redact.Mask) || !httpguts.ValidHeaderFieldValue(a.Value):
		return errors.New(`"value" must be the secret itself, on one line`)
	case a.Mode != "bearer" && a.Mode != "header" && a.Mode != "env":
		return errors.New(`"mode" is bearer, header or env`)
	case stdio && a.Mode == "header":
		return errors.New(`this server is a program, so "mode" is env`)
	case !stdio && a.Mode == "env":
		return errors.New(`this server has a URL, so "mode" is bearer or header`)
	case a.Key != "" && !httpguts.ValidHeaderFieldName(a.Key):
		return errors.New(`"key" is not a valid name`)
	case stdio && a.Key != "" && !credentialName().MatchString(a.Key):
		// The owner does not see the value, so it must not be able to run code, as NODE_OPTIONS can.
		return errors.New(`"key" must be named like a credential, such as X_TOKEN or X_API_KEY; other variables go in the server's "env" setting`)
	}
	if a.Mode == "bearer" {
		a.Value = "Bearer " + withoutScheme(a.Value)
	}
	if stdio {
		a.Key = cmp.Or(a.Key, "MCP_AUTH_TOKEN")
	} else {
		a.Key = http.CanonicalHeaderKey(cmp.Or(a.Key, "Authorization"))
	}
	return nil
}

// prepareAuth makes a proposal, which always asks, and is shown in place of the arguments.
func (p caller) prepareAuth(ctx context.Context, _ tool.Env, a authArgs) (tool.Action, error) {
	l := lang.From(ctx)
	s, err := p.find(a.Server)
	if err != nil {
		return tool.Action{}, err
	}
	stdio := s.entry.Type == "stdio"
	if err := a.normalise(stdio); err != nil {
		return tool.Action{}, fmt.Errorf("invalid arguments: %w", err)
	}
	proposal := l.T("Store a secret for the MCP server %s (%s), and give it to that server as %s. The secret is not shown here.", s.name, s.status().Target, a.Key)
	return tool.Action{Summary: l.T("Storing a secret for %s", s.name), Proposal: proposal, Run: func(ctx context.Context) (string, error) {
		err := s.editCredentials(ctx, func(c *credentials) error {
			if stdio {
				c.Env = overlaid(c.Env, map[string]string{a.Key: a.Value})
			} else if c.Headers = overlaid(c.Headers, map[string]string{a.Key: a.Value}); a.Key == "Authorization" {
				c.Login = login{}
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		p.remember(withoutScheme(a.Value))
		p.resync()
		p.Await(ctx, startTimeout)
		if s, err = p.find(s.name); err != nil {
			return "", err
		}
		return fmt.Sprintf("Saved. The server is now: %s.", s.status().State), nil
	}}, nil
}
