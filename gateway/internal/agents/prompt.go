package agents

import (
	"cmp"
	_ "embed"
	"fmt"
	"runtime"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/config"
)

//go:embed base.md
var basePrompt string

// systemPrompt holds nothing that changes by itself, such as the time, so that
// providers' caches hit. What all conversations share comes first.
func (f *Factory) systemPrompt(setup *Setup, c *store.Conversation, actor store.Person, place Place, read func() (config.Persona, error)) (string, error) {
	persona, err := read()
	if err != nil {
		return "", err
	}
	var prompt strings.Builder
	prompt.WriteString(strings.TrimSpace(cmp.Or(setup.Settings.SystemPrompt, basePrompt)))
	include := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&prompt, "\n\n<%s>\n%s\n</%[1]s>", name, text)
		}
	}
	include("soul.md", persona.Soul)
	include("identity.md", persona.Identity)
	switch {
	case c.Shared:
	case actor.Owner:
		include("user.md", persona.User)
		if !c.Background {
			include("BOOTSTRAP.md", persona.Bootstrap)
		}
	default:
		user, err := f.workspace.Member(actor.ID).User()
		if err != nil {
			return "", err
		}
		include("user.md", user)
	}
	if t := place.Task; t != nil && t.Source == store.FromTask && len(t.Lineage) > 0 {
		include("role", "You are the subagent "+t.ID+". Your final answer is your report to the agent that started you; the user does not see it.\n"+t.Lineage[len(t.Lineage)-1].Prompt)
	}
	include("situation", f.situation(setup, c, actor, place))
	return prompt.String(), nil
}

func (f *Factory) situation(setup *Setup, c *store.Conversation, actor store.Person, place Place) string {
	lines := []string{fmt.Sprintf("The system is %s, and the working folder is %s.", runtime.GOOS, place.Work)}
	if actor.Owner {
		lines = append(lines, "You are talking to your owner. The files above are in the workspace folder, "+f.workspace.OfPersona(c.Persona).Dir+".")
	} else {
		lines = append(lines, "You are talking to a member, not your owner. Your file tools see only their own folder, and their commands go to the owner for consent.")
	}
	switch {
	case c.Shared:
		lines = append(lines, "This is a group: others read all you say. The working folder is the group's own: keep its shared lists and files there. Using a file from anywhere else asks its holder in private.")
	case !actor.Owner:
		lines = append(lines, "Keep lasting facts about them in "+f.workspace.Member(actor.ID).UserFile+".")
	}
	if len(place.Shared) > 0 {
		lines = append(lines, "The owner has also opened these folders to them: "+strings.Join(place.Shared, ", ")+".")
	}
	if setup.ModeOf(c, actor) == permission.Plan {
		lines = append(lines, "Plan mode is on: you can read and propose, and every change is refused. exit_plan_mode puts your plan to the user.")
	}
	return strings.Join(lines, "\n")
}
