package autopilot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const listedCards = 30

func (p *Service) commands(l lang.Lang) []commands.Handler {
	return []commands.Handler{
		slash.Handle(p.onQueue(ship), slash.Command{Name: "ship", Usage: "TITLE :: DETAILS", Description: l.T("Make a change in this repository, and open a pull request (owner)"), Who: slash.Owner}),
		slash.Handle(p.onQueue(manageQueue), slash.Command{Name: "autopilot", Usage: "[list|add|run-next|scan|journal …]", Description: l.T("Show or manage this repository's queue of cards (owner)"), Who: slash.Owner}),
	}
}

// onQueue gives run, which answers in plain text, the queue of the conversation's repository.
func (p *Service) onQueue(run func(*commands.Request, *OpenQueue) (string, error)) slash.Func[*commands.Request] {
	return commands.InConversation(func(r *commands.Request) (string, error) {
		c := r.Conversation
		startsWork := r.Command.Name == "ship" || slices.Contains([]string{"run-next", "tick", "install-cron"}, r.Verb)
		if startsWork && c.Plan != nil && *c.Plan {
			return r.T("Plan mode is on. Type `/plan off` first."), nil
		}
		place, err := p.agents.PlaceOf(r.Tx, c, r.Sender)
		if err != nil {
			return "", err
		}
		queue, err := p.Open(r.Tx, c, r.Target(), place.Work)
		if err != nil {
			return "", err
		}
		text, err := run(r, queue)
		return md.Lines(cmp.Or(text, r.T("There is nothing to show."))), err
	})
}

func ship(r *commands.Request, q *OpenQueue) (string, error) {
	title, details, _ := strings.Cut(r.Args, "::")
	return q.Ship(title, details)
}

func manageQueue(r *commands.Request, q *OpenQueue) (string, error) {
	joined := func(lines []string, err error) (string, error) {
		if len(lines) > listedCards {
			lines = append(lines[:listedCards], "…")
		}
		return strings.Join(lines, "\n"), err
	}
	queued := func(card *Card, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return r.T("Queued %s: %s", card.Name, card.Title), nil
	}
	switch args := r.Rest; r.Verb {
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
		return queued(q.Add(Idea, title, details))
	case "retry":
		return queued(q.Retry(args))
	case "drop":
		return r.T("Noted."), q.Drop(args)
	case "scan":
		return q.Scan(cmp.Or(strings.ToLower(args), "all"), ScanLimit, nil)
	case "tick":
		return q.Scan("all", ScanLimit, &Limits{})
	case "run-next":
		return q.RunNext(Limits{})
	case "install-cron":
		return q.InstallCron()
	}
	return r.T("Add one of: %s.", "status, list [STATE], add TITLE :: DETAILS, drop CARD, retry CARD, scan [issues|prs], run-next, tick, journal, context, install-cron"), nil
}
