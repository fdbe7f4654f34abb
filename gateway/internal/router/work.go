package router

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/harness/work"
	"github.com/ohmo-dev/ohmo/internal/md"
)

const listedTasks = 15

func (v *visit) tasks(args string) error {
	order, id := cutWord(args)
	return v.inConversation(func(c *store.Conversation) error {
		all, err := v.tx.Tasks(c.ID)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(t store.Task) bool { return strings.EqualFold(t.ID, id) })
		switch order = strings.ToLower(order); {
		case i >= 0 && (order == "output" || order == "show"):
			text, err := v.Turns.Tasks.Output(v.tx, all[i])
			return errors.Join(err, v.reply(describeTask(all[i])+"\n"+md.Block("", work.LastLines(text, 3_000))))
		case i >= 0 && order == "stop":
			// A subagent that waits for this one must hear of it.
			return errors.Join(v.Turns.Tasks.Stop(v.tx, all[i].Conversation, all[i].Parent != c.ID), v.reply(v.T("Stopped.")))
		case len(all) == 0:
			return v.reply(v.T("There are no tasks here."))
		}
		var lines []string
		for n, t := range all {
			if t.State == work.Running || n >= len(all)-listedTasks {
				lines = append(lines, describeTask(t))
			}
		}
		return v.reply(strings.Join(append(lines, "", v.T("Add `output` or `stop`, and an id.")), "\n"))
	})
}

func describeTask(t store.Task) string {
	line := fmt.Sprintf("%s %s (%s, %s)", md.Code(t.ID), md.Text(t.Description), t.Kind, t.State)
	if t.Progress > 0 {
		line += fmt.Sprintf(" %d%%", t.Progress)
	}
	return strings.TrimSpace(line + " " + md.Text(t.Note))
}

func (v *visit) listAgents(string) error {
	return v.inPlace(func(c *store.Conversation, place agents.Place) error {
		var lines []string
		for _, d := range v.Agents.Definitions(c, v.sender, place) {
			lines = append(lines, md.Code(d.Name)+": "+md.Text(clip.Line(d.Description, 120)))
		}
		all, err := v.tx.Tasks(c.ID)
		for _, t := range all {
			if t.Kind == work.AgentWork && t.State == work.Running {
				lines = append(lines, "", describeTask(t))
			}
		}
		return errors.Join(err, v.reply(strings.Join(lines, "\n")))
	})
}

func (v *visit) cron(args string) error {
	return v.inConversation(func(c *store.Conversation) error {
		return v.replyOrRefuse(v.manageSchedules(schedule.BookOf(v.tx, c, v.sender, v.Lang), args))
	})
}

func (v *visit) manageSchedules(book schedule.Book, args string) (string, error) {
	order, name := cutWord(args)
	zone := v.People.Location(v.sender)
	switch strings.ToLower(order) {
	case "on", "off":
		return v.T("Noted."), book.Toggle(name, strings.EqualFold(order, "on"))
	case "delete":
		return v.T("Noted."), book.Delete(name)
	case "run":
		return v.T("Noted."), v.Turns.Clock.RunNow(book, name, v.sender.Owner)
	case "history":
		lines, err := book.History(name, 10, zone)
		return cmp.Or(md.Lines(strings.Join(lines, "\n")), v.T("It has not run yet.")), err
	}
	all, err := book.List()
	var lines []string
	for _, s := range all {
		if s.Person != "" || v.Workspace.HasHeartbeat() {
			lines = append(lines, "- "+md.Text(book.Describe(s, zone)))
		}
	}
	if len(lines) == 0 {
		return v.T("You have no schedules here. Just tell me, as in “remind me at 7 to stretch”."), err
	}
	return strings.Join(append(lines, "", v.T("Add `on`, `off`, `run`, `delete` or `history`, and a name.")), "\n"), err
}
