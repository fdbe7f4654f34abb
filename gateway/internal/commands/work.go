package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const listedTasks = 15

func (o *Request) tasks(args string) error {
	order, id := slash.CutWord(args)
	return o.InConversation(func(c *store.Conversation) error {
		all, err := o.tx.Tasks(c.ID)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(t store.Task) bool { return strings.EqualFold(t.ID, id) })
		switch order = strings.ToLower(order); {
		case i >= 0 && (order == "output" || order == "show"):
			text, err := o.Tasks.Output(o.tx, all[i])
			return errors.Join(err, o.Reply(describeTask(all[i])+"\n"+md.Block("", work.LastLines(text, 3_000))))
		case i >= 0 && order == "stop":
			// A subagent that waits for this one must hear of it.
			return errors.Join(o.Tasks.Stop(o.tx, all[i].Conversation, all[i].Parent != c.ID), o.Reply(o.T("Stopped.")))
		case len(all) == 0:
			return o.Reply(o.T("There are no tasks here."))
		}
		var lines []string
		for n, t := range all {
			if t.State == work.Running || n >= len(all)-listedTasks {
				lines = append(lines, describeTask(t))
			}
		}
		return o.Reply(strings.Join(append(lines, "", o.T("Add `output` or `stop`, and an id.")), "\n"))
	})
}

func describeTask(t store.Task) string {
	line := fmt.Sprintf("%s %s (%s, %s)", md.Code(t.ID), md.Text(t.Description), t.Kind, t.State)
	if t.Progress > 0 {
		line += fmt.Sprintf(" %d%%", t.Progress)
	}
	return strings.TrimSpace(line + " " + md.Text(t.Note))
}

func (o *Request) listAgents(string) error {
	return o.inPlace(func(c *store.Conversation, place agents.Place) error {
		var lines []string
		for _, d := range o.Agents.Definitions(c, o.sender, place) {
			lines = append(lines, md.Code(d.Name)+": "+md.Text(clip.Line(d.Description, 120)))
		}
		all, err := o.tx.Tasks(c.ID)
		for _, t := range all {
			if t.Kind == work.AgentWork && t.State == work.Running {
				lines = append(lines, "", describeTask(t))
			}
		}
		return errors.Join(err, o.Reply(strings.Join(lines, "\n")))
	})
}

func (o *Request) cron(args string) error {
	return o.InConversation(func(c *store.Conversation) error {
		return o.replyOrRefuse(o.manageSchedules(schedule.ListOf(o.tx, c, o.sender, o.Lang), args))
	})
}

func (o *Request) manageSchedules(schedules schedule.List, args string) (string, error) {
	order, name := slash.CutWord(args)
	zone := o.People.Location(o.sender)
	switch strings.ToLower(order) {
	case "on", "off":
		return o.T("Noted."), schedules.Toggle(name, strings.EqualFold(order, "on"))
	case "delete":
		return o.T("Noted."), schedules.Delete(name)
	case "run":
		return o.T("Noted."), o.Scheduler.RunNow(schedules, name, o.sender.Owner)
	case "history":
		lines, err := schedules.History(name, 10, zone)
		return cmp.Or(md.Lines(strings.Join(lines, "\n")), o.T("It has not run yet.")), err
	}
	all, err := schedules.All()
	var lines []string
	for _, s := range all {
		if s.Person != "" || o.Workspace.HasHeartbeat() {
			lines = append(lines, "- "+md.Text(schedules.Describe(s, zone)))
		}
	}
	if len(lines) == 0 {
		return o.T("You have no schedules here. Just tell me, as in “remind me at 7 to stretch”."), err
	}
	return strings.Join(append(lines, "", o.T("Add `on`, `off`, `run`, `delete` or `history`, and a name.")), "\n"), err
}
