package auth

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const (
	checkPatience    = time.Minute
	clientIDVariable = "COPILOT_CLIENT_ID"

	claudeOnAServer = "On a server, run `claude setup-token` on a machine with a browser. Give its token to this\n" +
		"command with --stdin, or set CLAUDE_CODE_OAUTH_TOKEN. Only the claude program is given it."
	copilotWays = "Give --client-id, that of a GitHub OAuth app of your own with device flow enabled,\nor a token with --stdin."
)

// options are the flags of the login commands.
type options struct {
	stdin, paste, newAccount bool
	github                   login.GitHub
}

// SignIn logs in to e's subscription on the terminal. A token for Claude is put in
// e, for the caller to save. The other logins are saved at once.
func SignIn(ctx context.Context, out io.Writer, e *settings.Endpoint) error {
	return (&session{out: out}).obtain(ctx, e)
}

func (s *session) login(ctx context.Context, name string) error {
	if name == "" {
		if !cmdline.HasTerminal() {
			return fmt.Errorf("there is no terminal to choose on; name one of %s", strings.Join(s.names(), ", "))
		}
		if err := form.Ask(ctx, huh.NewSelect[string]().Title("Log in to which service?").Options(huh.NewOptions(s.names()...)...).Value(&name)); err != nil {
			return err
		}
	}
	e, err := s.find(name)
	if err != nil {
		return err
	}
	if err := s.obtain(ctx, &e); err != nil {
		return err
	}
	typed := e.APIKey != "" && e.KeySource == ""
	failure := check(ctx, e)
	// Only a key that is known to be wrong is not kept: the machine may be offline for now.
	if rejected, ok := errors.AsType[*model.Error](failure); ok && rejected.Kind == model.Unauthorized && typed {
		return errors.New("the service rejected that, so it was not saved")
	} else if ok && rejected.Kind == model.Unauthorized {
		return advice(failure)
	}
	if typed {
		err = s.settings.Save(e)
	}
	if err = cmp.Or(err, s.load()); err != nil {
		return err
	}
	if failure != nil {
		s.say("The profile %s is set up, but its check failed: %v", e.Profile, advice(failure))
	} else {
		s.say("The profile %s works.", e.Profile)
	}
	current, _, err := s.inUse()
	if err == nil && current != e.Profile {
		s.say("To use it, run `%s switch %s`.", s.command, e.Profile)
	}
	return err
}

func check(ctx context.Context, e settings.Endpoint) error {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	return modelclient.Check(ctx, e)
}

func (s *session) obtain(ctx context.Context, e *settings.Endpoint) (err error) {
	var key string
	switch e.Login {
	case settings.ChatGPTLogin:
		return s.chatGPT(ctx, *e)
	case settings.CopilotLogin:
		return s.copilot(ctx, *e)
	case settings.CodexLogin:
		return nil // The Codex CLI makes it, and the check says how.
	case settings.ClaudeLogin:
		// Without the program, the check says how to get it.
		if _, missing := exec.LookPath("claude"); missing != nil && s.stdin {
			return errors.New("the claude program is not on the PATH; install Claude Code")
		} else if missing == nil && (s.stdin || cmdline.HasTerminal()) {
			key, err = s.secret(ctx, "A token from `claude setup-token`", "Press Enter to keep the login that claude has.", true)
		}
	default:
		key, err = s.secret(ctx, "API key for "+e.Profile, "", false)
	}
	if key != "" {
		e.APIKey, e.KeySource = key, ""
	}
	return err
}

func (s *session) secret(ctx context.Context, title, help string, optional bool) (secret string, err error) {
	switch {
	case s.stdin:
		secret, err = s.line()
	case cmdline.HasTerminal():
		err = form.Ask(ctx, huh.NewInput().Title(title).Description(help).EchoMode(huh.EchoModePassword).Value(&secret))
	default:
		return "", errors.New("there is no terminal to ask on; give the key on standard input, with --stdin")
	}
	if secret = strings.TrimSpace(secret); err == nil && !login.IsToken(secret) && (secret != "" || !optional || s.stdin) {
		return "", errors.New("that is not a key or a token, which is one word; nothing was saved")
	}
	return secret, err
}

func (s *session) line() (string, error) {
	lines := bufio.NewScanner(s.cmd.InOrStdin())
	lines.Scan()
	return strings.TrimPrefix(lines.Text(), "\uFEFF"), lines.Err()
}

func (s *session) copilot(ctx context.Context, e settings.Endpoint) error {
	last := login.LastGitHub(e)
	github := login.GitHub{Domain: cmp.Or(s.github.Domain, last.Domain), ClientID: cmp.Or(s.github.ClientID, os.Getenv(clientIDVariable), last.ClientID)}
	if e.APIKey != "" {
		s.say("The token from %s is used in place of this login until you remove it.", e.KeySource)
	}
	if github.ClientID == "" && !s.stdin {
		if !cmdline.HasTerminal() {
			return errors.New("there is no terminal to ask on; give --client-id, that of a GitHub OAuth app of your own, or a token with --stdin")
		}
		input := huh.NewInput().Title("The client id of your GitHub OAuth app").Description("It needs device flow enabled. Press Enter to give a token instead.")
		if err := form.Ask(ctx, input.Value(&github.ClientID)); err != nil {
			return err
		}
	}
	if github.ClientID = strings.TrimSpace(github.ClientID); github.ClientID != "" && !s.stdin {
		return github.DeviceFlow(ctx, e, func(address, code string) { s.say("Open %s and enter the code %s", address, code) })
	}
	token, err := s.secret(ctx, "A GitHub token that may use Copilot", "", false)
	if err != nil {
		return err
	}
	// A wrong token must not replace a login that works.
	trial, err := github.WithToken(e, token)
	if err != nil {
		return err
	}
	if failure, ok := errors.AsType[*model.Error](check(ctx, trial)); ok && failure.Kind == model.Unauthorized {
		return errors.New("GitHub rejected that token, so it was not saved")
	}
	return github.Save(e, token)
}

func (s *session) chatGPT(ctx context.Context, e settings.Endpoint) error {
	if !s.paste && !cmdline.HasTerminal() {
		return errors.New("there is no terminal to ask on; add --paste, and give the browser's last address on standard input")
	}
	attempt, err := login.BeginSignIn(e, s.newAccount)
	if err != nil {
		return err
	}
	defer attempt.Close()
	s.say("Continue with ChatGPT at this address:\n\n%s\n", attempt.URL)
	s.say("A browser on another machine ends on a page that cannot load. Paste that page's address here.")
	var address string
	if s.paste {
		address, err = s.line()
	} else {
		address, err = awaitAddress(ctx, attempt)
	}
	if err == nil {
		err = attempt.Finish(ctx, address)
	}
	if err == nil {
		s.say("Signed in. Requests count against your plan; see and limit them at https://chatgpt.com/settings/usage")
	}
	return err
}

// awaitAddress takes whichever comes first: the browser, or a pasted address.
func awaitAddress(ctx context.Context, attempt *login.SignIn) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var pasted string
	var err error
	asked := make(chan struct{})
	go func() {
		defer close(asked)
		err = form.Ask(ctx, huh.NewInput().Title("The address").Validate(attempt.Recognise).Value(&pasted))
	}()
	select {
	case address := <-attempt.Returned:
		cancel()
		<-asked // Only now is the terminal as it was.
		return address, nil
	case <-asked:
		return pasted, err
	}
}
