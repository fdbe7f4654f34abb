// Package auth is the auth command: keys, subscriptions and the choice of profile.
package auth

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// Pin is a workspace's own choice of profile, which beats active_profile.
type Pin struct {
	// Workspace returns its folder.
	Workspace func() (string, error)
	// Get returns "" if there is none.
	Get func() (string, error)
	// Set tells the user of anything that remains to be done.
	Set func(cmd *cobra.Command, profile string) error
}

// Settings loads those of the pin's workspace or, for a nil pin, the shared ones.
func (p *Pin) Settings() (*settings.Settings, error) {
	if p == nil {
		return settings.LoadUsual()
	}
	workspace, err := p.Workspace()
	if err != nil {
		return nil, err
	}
	return settings.LoadFor(workspace)
}

// New returns the command. pin is nil for a program that follows active_profile.
func New(pin *Pin) *cobra.Command {
	root := &cobra.Command{Use: "auth", Short: "Log in to a model service or a subscription, and choose which to use"}
	var o options
	add := func(cmd *cobra.Command, args cobra.PositionalArgs, fixed string, run func(*session, context.Context, string) error) *cobra.Command {
		cmd.Args, cmd.RunE = args, func(cmd *cobra.Command, args []string) error {
			s := &session{options: o, pin: pin, cmd: cmd, out: cmd.OutOrStdout(), command: root.CommandPath()}
			if err := s.load(); err != nil {
				return err
			}
			return run(s, cmd.Context(), append(args, fixed)[0])
		}
		root.AddCommand(cmd)
		return cmd
	}
	optional := cobra.MaximumNArgs(1)
	login := add(&cobra.Command{
		Use: "login [PROVIDER]", Short: "Store an API key, or log in to a subscription: chatgpt, codex, claude or copilot",
	}, optional, "", (*session).login)
	chatGPT := add(&cobra.Command{Use: "chatgpt-login", Short: "Sign in with ChatGPT"}, cobra.NoArgs, "chatgpt", (*session).login)
	add(&cobra.Command{Use: "codex-login", Short: "Check the login that the Codex CLI has made"}, cobra.NoArgs, "codex", (*session).login)
	claude := add(&cobra.Command{
		Use: "claude-login", Short: "Check your claude program's login, or store a token for it",
		Long: "Check your claude program's login, or store a token for it.\n\n" + claudeOnAServer,
	}, cobra.NoArgs, "claude", (*session).login)
	copilot := add(&cobra.Command{
		Use: "copilot-login", Short: "Log in to GitHub Copilot", Long: "Log in to GitHub Copilot.\n\n" + copilotWays,
	}, cobra.NoArgs, "copilot", (*session).login)
	add(&cobra.Command{Use: "logout [PROVIDER]", Short: "Remove a stored key or login; by default, the one in use"}, optional, "", (*session).logout)
	add(&cobra.Command{Use: "copilot-logout", Short: "Remove the Copilot login"}, cobra.NoArgs, "copilot", (*session).logout)
	add(&cobra.Command{Use: "status", Short: "List the profiles with their keys and logins, asking no service"}, cobra.NoArgs, "", (*session).status)
	add(&cobra.Command{Use: "switch PROFILE", Short: "Use another profile"}, cobra.ExactArgs(1), "", (*session).switchTo)

	for _, cmd := range []*cobra.Command{login, claude, copilot} {
		cmd.Flags().BoolVar(&o.stdin, "stdin", false, "read the key or token from standard input")
	}
	for _, cmd := range []*cobra.Command{login, chatGPT} {
		cmd.Flags().BoolVar(&o.paste, "paste", false, "ChatGPT: read the browser's last address from standard input")
		cmd.Flags().BoolVar(&o.newAccount, "new-account", false, "ChatGPT: sign in with another account than last time")
	}
	for _, cmd := range []*cobra.Command{login, copilot} {
		cmd.Flags().StringVar(&o.github.ClientID, "client-id", "", "Copilot: the client `id` of your GitHub OAuth app (default $"+clientIDVariable+", else the last one)")
		cmd.Flags().StringVar(&o.github.Domain, "github-domain", "", "Copilot: a GitHub Enterprise `domain`, such as company.ghe.com (default the last one)")
	}
	return root
}

// session is one run of a command.
type session struct {
	options
	pin *Pin
	cmd *cobra.Command
	out io.Writer
	// command is how the user calls the auth command.
	command  string
	settings *settings.Settings
}

func (s *session) load() (err error) {
	s.settings, err = s.pin.Settings()
	return err
}

func (s *session) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

// inUse returns the profile that the program would use now, and the pinned one.
func (s *session) inUse() (profile, pinned string, err error) {
	if s.pin != nil {
		if pinned, err = s.pin.Get(); err != nil {
			return "", "", err
		}
	}
	e, _ := s.settings.Endpoint(pinned) // None may be usable yet.
	return e.Profile, pinned, nil
}

// aliases are the names of vendors and key sources, which the Python version takes.
var aliases = map[string]string{
	"anthropic": "claude-api", "openai": "openai-compatible", "dashscope": "qwen", "zhipu": "glm",
	"claude": "claude-subscription", "anthropic_claude": "claude-subscription", "openai_codex": "codex",
}

func (s *session) find(name string) (settings.Endpoint, error) {
	vendor := strings.ToLower(name)
	for _, suffix := range []string{"_api_key", "_subscription", "_oauth"} {
		vendor = strings.TrimSuffix(vendor, suffix)
	}
	choices, names := s.settings.Choices(), s.names()
	for _, wanted := range []string{name, aliases[vendor], vendor} {
		if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, wanted) }); i >= 0 {
			return choices[i], nil
		}
	}
	return settings.Endpoint{}, fmt.Errorf("there is no profile %q; %s", name, suggest.OrList(name, names))
}

func (s *session) names() (names []string) {
	for _, e := range s.settings.Choices() {
		names = append(names, e.Profile)
	}
	return names
}
