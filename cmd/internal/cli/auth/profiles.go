package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"text/tabwriter"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// These two are the sources of stored keys.
const (
	credentialsFile = "credentials.json"
	settingsFile    = "settings.json"
)

func (s *session) status(ctx context.Context, _ string) error {
	current, _, err := s.inUse()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	for _, e := range s.settings.Choices() {
		mark := " "
		if e.Profile == current {
			mark = "*"
		}
		state, err := s.describe(ctx, e)
		if err != nil && !e.Ready() {
			state = "not set up"
		} else if err != nil {
			state = err.Error()
		}
		fmt.Fprintf(table, "%s %s\t%s\n", mark, e.Profile, state)
	}
	if current == "" {
		fmt.Fprintf(table, "None is in use; run `%s login`.\n", s.command)
	}
	return table.Flush()
}

// describe says where a profile's key or login is, or how to get one.
func (s *session) describe(ctx context.Context, e settings.Endpoint) (string, error) {
	switch {
	case e.Login == settings.ClaudeLogin:
		if _, err := exec.LookPath("claude"); err != nil {
			return "", errors.New("the claude program is not on the PATH; install Claude Code")
		}
		if e.APIKey != "" {
			return "your claude program, with the token from " + e.KeySource, nil
		}
		return fmt.Sprintf("your claude program, whose login `%s claude-login` checks", s.command), nil
	case e.Login != "":
		state, err := login.Describe(ctx, e)
		return state, advice(err)
	case e.APIKey != "":
		return "the key from " + e.KeySource, nil
	}
	if _, err := s.settings.Named(e.Profile, ""); err != nil {
		return "", fmt.Errorf("the profile %s has no key; run `%s login %[1]s`", e.Profile, s.command)
	}
	return "needs no key", nil
}

// advice returns the part of a provider's error that is for the user.
func advice(err error) error {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return errors.New(failure.Advice)
	}
	return err
}

func (s *session) switchTo(ctx context.Context, name string) error {
	e, err := s.find(name)
	if err != nil {
		return err
	}
	if _, err := s.describe(ctx, e); err != nil {
		return err
	}
	if err := cmp.Or(s.settings.Store().Set(map[string]string{"active_profile": e.Profile}), s.load()); err != nil {
		return err
	}
	current, _, err := s.inUse()
	if err == nil && current != e.Profile && s.pin != nil {
		if err = s.pin.Set(s.cmd, e.Profile); err == nil {
			current, _, err = s.inUse()
		}
	}
	if err != nil {
		return err
	}
	s.say("The profile is now %s, with the model %s.", e.Profile, e.Model)
	if current != e.Profile {
		s.say("A variable such as OPENHARNESS_PROFILE overrides that here; unset it.")
	}
	return nil
}

func (s *session) logout(ctx context.Context, name string) error {
	current, pinned, err := s.inUse()
	if name = cmp.Or(name, current, pinned); name == "" {
		return cmp.Or(err, fmt.Errorf("no profile is in use; name one, as in `%s logout chatgpt`", s.command))
	}
	e, err := s.find(name)
	if err != nil {
		return err
	}
	removed := false
	switch e.Login {
	case settings.ChatGPTLogin:
		removed, err = login.ForgetChatGPT(ctx, e)
	case settings.CopilotLogin:
		removed, err = login.ForgetCopilot(e)
	case settings.CodexLogin:
		s.say("The login belongs to the Codex CLI, so it is left alone; `codex logout` ends it.")
		return nil
	case settings.ClaudeLogin:
		defer s.say("The claude program's own login is left alone; `claude auth logout` ends it.")
	}
	if errors.Is(err, login.ErrNotRevoked) {
		defer s.say("%v.", err)
		err = nil
	}
	// One stored key may hide another.
	for last := ""; err == nil && e.APIKey != last && (e.KeySource == credentialsFile || e.KeySource == settingsFile); removed = true {
		if last, err = e.APIKey, cmp.Or(s.settings.Store().RemoveKey(e.APIKey), s.load()); err == nil {
			e, err = s.find(e.Profile)
		}
	}
	switch {
	case err != nil:
		return err
	case removed:
		s.say("Logged out of %s.", e.Profile)
	default:
		s.say("Nothing was removed for %s.", e.Profile)
	}
	if e.APIKey != "" {
		s.say("It still has the key from %s; remove it there.", e.KeySource)
	}
	return nil
}
