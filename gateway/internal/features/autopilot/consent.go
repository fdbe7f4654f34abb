package autopilot

import (
	"context"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// agreementName is hidden from the model. It does nothing but get an answer.
const agreementName = "autopilot_agreement"

type agreement struct {
	Text string `json:"text"`
	// Always makes it ask in any mode.
	Always bool `json:"always,omitempty"`
}

// agreementTool puts a card, or its merge, to the owner. In full_auto the owner's own cards do not ask.
func (p *Service) agreementTool() tool.Tool {
	return tool.New(agreementName, "Ask the owner to agree.", func(_ context.Context, _ tool.Env, a agreement) (tool.Action, error) {
		action := tool.Action{Summary: clip.Line(a.Text, 100), Own: true, Run: func(context.Context) (string, error) { return "", nil }}
		if setup, err := p.agents.Setup(); a.Always || err != nil || setup.Mode != permission.FullAuto {
			action.Proposal = a.Text
		}
		return action, nil
	})
}

func (f cardRun) ask(step, state string, a agreement) error {
	l, err := shellTask(agreementName, a)
	if err == nil {
		_, err = f.launch(step, state, f.card.Title, l)
	}
	return err
}

// agree lists all that the card will do without asking again.
func (f cardRun) agree() error {
	p, card := f.Policy, f.card
	lines := []string{f.T("The card %s in %s: %s", card.Name, f.row.Dir, card.Title), "", f.T("Without asking again, I will:")}
	add := func(line string) { lines = append(lines, "• "+line) }
	add(f.T("fetch %s from origin, and check it out in a worktree that I remove at the end", f.startsFrom()))
	add(f.T("let an agent change the files there, in up to %d attempts, and commit them", p.Attempts))
	for _, check := range p.Checks {
		add(f.T("run this there as often as needed: %s", strings.ReplaceAll(check, "\n", " ⏎ ")))
	}
	if len(p.Checks) == 0 {
		add(f.T("run no checks, since %s has none", policyFolder+"/verification_policy.yaml"))
	}
	if card.Adopted {
		add(f.T("push any repairs to %s, and follow the CI of %s with gh", card.Branch, card.URL))
	} else {
		add(f.T("push the branch %s, open a pull request into %s with gh, and follow its CI", card.Branch, p.Base))
	}
	switch f.mergeMode() {
	case alwaysMerge:
		add(f.T("merge it once it passes"))
	case mergeByLabel:
		add(f.T("merge it once it passes if it has the label %s, and otherwise ask you", p.Label))
	}
	if card.Outside {
		lines = append(lines, "", f.T("⚠️ Someone else may have written this card. The checks will run whatever code comes of it."))
	}
	if card.Body != "" {
		lines = append(lines, "", f.T("The card says:"), card.Body)
	}
	return f.ask(agreeing, preparing, agreement{Text: strings.Join(lines, "\n"), Always: card.Outside})
}

func (f cardRun) agreed(o outcome) error {
	switch {
	case o.refused && o.ending == harness.Interrupted: // By the owner, and not by a rule.
		return f.end(rejected, o.text, "")
	case !o.ok:
		return f.failedAt(o)
	}
	f.Agreed = o.byButton
	return f.fetch()
}

// mergeMode never takes the policy's word for a pull request that the card did not open.
func (f cardRun) mergeMode() string {
	if f.card.Adopted && f.Policy.Merge == alwaysMerge {
		return mergeByLabel
	}
	return f.Policy.Merge
}

func (f cardRun) offer() error {
	text := f.T("The card %s has passed: %s\n%s\nSquash and merge it, at the commit %s?", f.card.Name, f.card.Title, f.card.URL, f.Pushed[:12])
	if err := f.ask(offering, prOpen, agreement{Text: text, Always: true}); err != nil {
		return err
	}
	return f.startWanted()
}

func (f cardRun) offered(o outcome) error {
	if !o.ok {
		return f.finish(completed, f.T("The pull request has passed, and stays open."))
	}
	f.Agreed = true
	return f.merge()
}
