package schedule

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (k *Scheduler) commands(l lang.Lang) []commands.Handler {
	return []commands.Handler{
		slash.Handle(commands.InConversation(k.manageSchedules), slash.Command{Name: "cron", Usage: "[on|off|run|delete|history NAME]", Description: l.T("List or manage your schedules")}),
	}
}

func (k *Scheduler) manageSchedules(r *commands.Request) (string, error) {
	schedules, name := ListOf(r.Tx, r.Conversation, r.Sender, r.Lang), r.Rest
	zone := k.People.Location(r.Sender)
	switch r.Verb {
	case "on", "off":
		return r.T("Noted."), schedules.Toggle(name, r.Verb == "on")
	case "delete":
		return r.T("Noted."), schedules.Delete(name)
	case "run":
		return r.T("Started. It posts only if it has something to say, and %s shows how it went.", md.Code("/cron history "+name)), k.RunNow(schedules, name, r.Sender.Owner)
	case "history":
		lines, err := schedules.History(name, 10, zone)
		return cmp.Or(md.Lines(strings.Join(lines, "\n")), r.T("It has not run yet.")), err
	}
	all, err := schedules.All()
	var lines []string
	for _, one := range all {
		if one.Person != "" || k.Workspace.HasHeartbeat() {
			lines = append(lines, "- "+md.Text(schedules.Describe(one, one.When.InWords(r.Lang), zone)))
		}
	}
	if len(lines) == 0 {
		return r.T("You have no schedules here. Just tell me, as in “remind me at 7 to stretch”."), err
	}
	return strings.Join(append(lines, "", r.T("Add `on`, `off`, `run`, `delete` or `history`, and a name.")), "\n"), err
}
