package learning

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func serve(r *commands.Request) (string, error) {
	if r.Message.Group {
		return r.T("What you have taught me is private, so send me /learned in private."), nil
	}
	persona := r.Conversation.Persona
	all, err := lock(r.Tx, r.Sender.ID)
	if err != nil {
		return "", err
	}
	if slash.OnlyShows(r.Args) {
		return list(r, all, persona)
	}
	name, changes := r.Args, r.Rest != "" && (r.Verb == "undo" || r.Verb == "remove")
	if changes {
		name = r.Rest
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(l Lesson) bool { return l.State != Kept || l.Persona != persona })
	found, ok := skills.Find(kept, name, func(l Lesson) (string, string) { return l.Skill.Name, "" })
	versions := all.versions(persona, found.Skill.Name)
	latest, shown := versions.latest(), md.Code(found.Skill.Name)
	switch {
	case changes && r.Verb == "undo" && len(versions) > 1:
		return r.T("%s is back at version %d.", shown, len(versions)-1), all.move(r.Tx, &latest, Undone)
	case changes && r.Verb == "undo" && ok:
		return r.T("I have taken back that version of %s.", shown), all.move(r.Tx, &latest, Undone)
	case latest.Skill.Text == "":
		return "", slash.Refusal(r.T("You have taught me no skill %s. /learned lists them.", md.Code(clip.Line(name, 100))))
	case changes:
		removal := &Lesson{Person: r.Sender.ID, Persona: persona, Record: Record{Skill: skills.Learned{Name: latest.Skill.Name}}}
		return r.T("Removed %s. %s brings it back.", shown, md.Code("/learned undo "+latest.Skill.Name)), all.move(r.Tx, removal, Kept)
	}
	return r.T("%s, version %d", shown, len(versions)) + "\n" + show(latest.Skill), nil
}

func list(r *commands.Request, all lessons, persona string) (string, error) {
	learned, err := InUse(r.Tx, r.Sender.ID, persona)
	var lines []string
	for _, skill := range learned {
		about := md.Text(clip.Line(skill.Description, 100))
		if skill.Amends {
			about = r.T("your corrections to the installed skill")
		}
		lines = append(lines, r.T("%s, version %d", md.Code(skill.Name), len(all.versions(persona, skill.Name)))+": "+about)
	}
	return cmp.Or(strings.Join(lines, "\n"), r.T("You have taught me no skill yet. After a long task, or when you correct how I do something, I may offer to keep one.")), err
}
