package router

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/autopilot"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

const listedCards = 30

// inQueue gives use the queue of the conversation's repository, and replies with its plain text.
func (v *visit) inQueue(starts bool, use func(*autopilot.Queue) (string, error)) error {
	return v.inPlace(func(c *store.Conversation, place agents.Place) error {
		if starts && c.Plan != nil && *c.Plan {
			return v.reply(v.T("Plan mode is on. Type `/plan off` first."))
		}
		pilot := autopilot.Pilot{People: v.People, Tasks: v.Turns.Tasks, Outbox: v.Outbox}
		queue, err := pilot.Open(v.tx, c, v.target(), place.Work)
		var text string
		if err == nil {
			text, err = use(queue)
		}
		return v.replyOrRefuse(md.Lines(cmp.Or(text, v.T("There is nothing to show."))), err)
	})
}

func (v *visit) ship(args string) error {
	title, details, _ := strings.Cut(args, "::")
	return v.inQueue(true, func(q *autopilot.Queue) (string, error) { return q.Ship(title, details) })
}

func (v *visit) autopilot(args string) error {
	order, rest := cutWord(args)
	order = strings.ToLower(order)
	starts := slices.Contains([]string{"run-next", "tick", "install-cron"}, order)
	return v.inQueue(starts, func(q *autopilot.Queue) (string, error) { return v.steer(q, order, rest) })
}

func (v *visit) steer(q *autopilot.Queue, order, args string) (string, error) {
	joined := func(lines []string, err error) (string, error) {
		if len(lines) > listedCards {
			lines = append(lines[:listedCards], "…")
		}
		return strings.Join(lines, "\n"), err
	}
	queued := func(card *store.Card, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return v.T("Queued %s: %s", card.Name, card.Title), nil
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
		return v.T("Noted."), q.Drop(args)
	case "scan":
		return q.Scan(cmp.Or(strings.ToLower(args), "all"), autopilot.ScanLimit, nil)
	case "tick":
		return q.Scan("all", autopilot.ScanLimit, &store.CardLimits{})
	case "run-next":
		return q.RunNext(store.CardLimits{})
	case "install-cron":
		return q.InstallCron()
	}
	return v.T("Add one of: %s.", "status, list [STATE], add TITLE :: DETAILS, drop CARD, retry CARD, scan [issues|prs], run-next, tick, journal, context, install-cron"), nil
}
