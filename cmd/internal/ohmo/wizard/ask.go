package wizard

import (
	"context"
	"strings"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/form"
	"github.com/ohmo-dev/ohmo/internal/configure"
)

func confirm(ctx context.Context, title string, answer bool) (bool, error) {
	err := form.Ask(ctx, huh.NewConfirm().Title(title).Value(&answer))
	return answer, err
}

func text(ctx context.Context, input *huh.Input, answer string) (string, error) {
	err := form.Ask(ctx, input.Value(&answer))
	return strings.TrimSpace(answer), err
}

func secret(ctx context.Context, title, help string) (string, error) {
	return text(ctx, huh.NewInput().Title(title).Description(help).EchoMode(huh.EchoModePassword), "")
}

type nextStep int

const (
	tryAgain nextStep = iota
	keep
	skip
)

// check runs a test, reports how it went and, if it failed, asks what to do.
// Keeping a failed answer serves a machine that is offline for now.
func (w *wizard) check(ctx context.Context, what string, test func(context.Context) (string, error)) (nextStep, error) {
	w.say("Checking %s…", what)
	testCtx, cancel := context.WithTimeout(ctx, configure.CheckTimeout)
	defer cancel()
	result, err := test(testCtx)
	if err == nil {
		w.say("✓ %s", result)
		return keep, nil
	}
	w.say("✗ %v", err)
	choice := tryAgain
	err = form.Ask(ctx, huh.NewSelect[nextStep]().Title("What now?").Value(&choice).Options(
		huh.NewOption("Enter it again", tryAgain), huh.NewOption("Keep it anyway", keep), huh.NewOption("Skip this step", skip),
	))
	return choice, err
}
