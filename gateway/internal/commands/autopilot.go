package commands

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const listedCards = 30

// inQueue gives use the queue of the conversation's repository, and replies with its plain text.
func (o *Request) inQueue(starts bool, use func(*autopilot.OpenQueue) (string, error)) error {
	return o.inPlace(func(c *store.Conversation, place agents.Place) error {
		if starts && c.Plan != nil && *c.Plan {
			return o.Reply(o.T("Plan mode is on. Type `/plan off` first."))
		}
		queue, err := o.Autopilot.Open(o.tx, c, o.Target(), place.Work)
		var text string
		if err == nil {
			text, err = use(queue)
		}
		return o.replyOrRefuse(md.Lines(cmp.Or(text, o.T("There is nothing to show."))), err)
	})
}

func (o *Request) ship(args string) error {
	title, details, _ := strings.Cut(args, "::")
	return o.inQueue(true, func(q *autopilot.OpenQueue) (string, error) { return q.Ship(title, details) })
}

func (o *Request) autopilot(args string) error {
	order, rest := slash.CutWord(args)
	order = strings.ToLower(order)
	starts := slices.Contains([]string{"run-next", "tick", "install-cron"}, order)
	return o.inQueue(starts, func(q *autopilot.OpenQueue) (string, error) { return o.steer(q, order, rest) })
}

func (o *Request) steer(q *autopilot.OpenQueue, order, args string) (string, error) {
	joined := func(lines []string, err error) (string, error) {
		if len(lines) > listedCards {
			lines = append(lines[:listedCards], "…")
		}
		return strings.Join(lines, "\n"), err
	}
	queued := func(card *autopilot.Card, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return o.T("Queued %s: %s", card.Name, card.Title), nil
	}
	switch order {
	case "", "status":
		return joined(q.Status())
	case "list":
		return joined(q.List(strings.ToLower(args)))
	case "journal":
		return joined(q.Journal(15))
	case "context":
		return joined(q.Context())
	case "add":
		title, details, _ := strings.Cut(args, "::")
		return queued(q.Add(autopilot.Idea, title, details))
	case "retry":
		return queued(q.Retry(args))
	case "drop":
		return o.T("Noted."), q.Drop(args)
	case "scan":
		return q.Scan(cmp.Or(strings.ToLower(args), "all"), autopilot.ScanLimit, nil)
	case "tick":
		return q.Scan("all", autopilot.ScanLimit, &autopilot.Limits{})
	case "run-next":
		return q.RunNext(autopilot.Limits{})
	case "install-cron":
		return q.InstallCron()
	}
	return o.T("Add one of: %s.", "status, list [STATE], add TITLE :: DETAILS, drop CARD, retry CARD, scan [issues|prs], run-next, tick, journal, context, install-cron"), nil
}
