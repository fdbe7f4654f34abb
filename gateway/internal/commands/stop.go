package commands

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// stop ends the turn, the tasks that it started and its unsent replies. Earlier tasks,
// such as a dev server, end only with "all", or when there is nothing else to stop.
func (o *Request) stop(args string) error {
	return o.InConversation(func(c *store.Conversation) error {
		dropped, err := o.Turns.DropReplies(o.tx, c)
		if err != nil {
			return err
		}
		tasks, err := o.tx.RunningTasks(c.Actor)
		if err != nil {
			return err
		}
		inTurn := c.State != store.Idle
		all := strings.EqualFold(args, "all") || !inTurn && dropped == 0
		var stopped, left []store.Task
		for _, t := range slices.DeleteFunc(tasks, func(t store.Task) bool { return t.Parent != c.ID }) {
			if !all && (!inTurn || t.Source != store.FromTask || t.Turn != c.TurnSeq) {
				left = append(left, t)
				continue
			}
			if err := o.Tasks.Stop(o.tx, t.Conversation, false); err != nil {
				return err
			}
			stopped = append(stopped, t)
		}
		remark := o.describeStop(dropped, stopped, left)
		switch {
		case inTurn:
			return o.Turns.Stop(o.tx, c, o.sender, o.Target(), remark)
		case remark != "":
			return o.Reply(o.T("Stopped.") + " " + remark)
		case c.Following:
			c.Following = false
			return o.Reply(o.T("Nothing is running. I will keep quiet in this thread until you mention me."))
		}
		return o.Reply(o.T("Nothing is running."))
	})
}

func (o *Request) describeStop(dropped int, stopped, left []store.Task) string {
	list := func(tasks []store.Task) string {
		var names []string
		for _, t := range tasks {
			names = append(names, md.Code(t.ID)+" "+md.Text(t.Description))
		}
		return strings.Join(names, ", ")
	}
	var sentences []string
	if dropped > 0 {
		sentences = append(sentences, o.T("I will not send the rest of my reply."))
	}
	if len(stopped) > 0 {
		sentences = append(sentences, o.T("Tasks ended: %s.", list(stopped)))
	}
	if len(left) > 0 {
		sentences = append(sentences, o.T("Still running: %s. %s ends that too.", list(left), md.Code(slash.Sign(o.message.In.Channel)+"stop all")))
	}
	return strings.Join(sentences, " ")
}
