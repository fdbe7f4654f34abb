package autopilot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// ScanLimit is how many issues, and pull requests, a scan takes unless told.
const ScanLimit = 10

// Scan has gh list the newest open "issues", "prs" or "all", which become cards. If
// then is set, the next card starts afterwards. It returns what to tell the owner.
func (q *OpenQueue) Scan(what string, limit int, then *Limits) (string, error) {
	issues := fmt.Sprintf("gh issue list --state open --limit %d --json number,title,body,labels", limit)
	pulls := fmt.Sprintf("gh pr list --state open --limit %d --json number,title,body,labels,url,headRefName,isDraft,isCrossRepository", limit)
	line := map[string]string{"issues": issues, "prs": pulls, "all": issues + " && " + pulls}[what]
	switch {
	case line == "" || limit < 1 || limit > 50:
		return "", people.Refusal(q.T("A scan is of issues, prs or all, and takes from 1 to 50 of each."))
	case q.row.Scanning:
		return "", people.Refusal(q.T("A scan is already under way here."))
	}
	l, err := shellTask("bash", command{Line: line, Dir: q.row.Dir, Seconds: commandSeconds})
	if err != nil {
		return "", err
	}
	l.Source, l.Origin, l.Description, l.Swayed = fromCard, cardStep{Queue: q.row.ID, Then: then}.Encode(), "autopilot scan", true
	l.Key, l.Dir, l.Target, q.row.Scanning = rand.Text(), q.row.Dir, q.target, true
	_, err = q.Tasks.Start(q.tx, q.chat, l)
	return q.T("Scanning %s.", q.row.Dir), errors.Join(err, saveQueue(q.tx, q.row))
}

// tick is a schedule's run. It returns why nothing was done, if so.
func (p *Service) tick(tx *store.Tx, chat *store.Conversation, s *schedule.Schedule) (obstacle string, err error) {
	q, err := p.Open(tx, chat, s.Target, s.Dir)
	if err == nil {
		_, err = q.Scan("all", ScanLimit, &Limits{})
	}
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		return string(refusal), nil
	}
	return "", err
}

// scanned says nothing after a tick, unless something new has gone wrong.
func (q *OpenQueue) scanned(o outcome, then *Limits) error {
	q.row.Scanning = false
	if o.task.State == work.Killed {
		return saveQueue(q.tx, q.row)
	}
	added, err := q.takeIn(slices.Concat(jsonLines[[]item](o.log)...))
	if err != nil {
		return err
	}
	report, trouble := q.T("New cards from the scan: %d.", added), ""
	if !o.ok {
		trouble = q.T("The step “%s” failed.", "scan") + "\n" + md.Block("", o.text)
	}
	if then != nil && !o.refused {
		_, _, err = q.startNext(false, *then)
		if refusal, ok := errors.AsType[people.Refusal](err); ok {
			trouble = md.Lines(string(refusal))
		} else if err != nil {
			return err
		}
	}
	silent := then != nil && (trouble == "" || trouble == q.row.Trouble)
	if q.row.Trouble = trouble; trouble != "" {
		report = "⚠️ " + trouble
	}
	if err := errors.Join(saveQueue(q.tx, q.row), q.note(report)); err != nil || silent {
		return err
	}
	return q.post(report, !o.ok)
}

// takeIn passes over what has ever had a card, drafts, and forks, whose code is a stranger's.
func (q *OpenQueue) takeIn(items []item) (added int, err error) {
	known, err := q.cards("")
	if err != nil {
		return 0, err
	}
	for _, it := range slices.Backward(items) {
		hasCard := func(c Card) bool {
			return c.Issue == it.Number || c.Pull == it.Number || it.Branch != "" && c.Branch == it.Branch && underWay(c)
		}
		if it.Draft || it.Fork || slices.ContainsFunc(known, hasCard) {
			continue
		}
		card := &Card{Title: it.Title, Body: it.Body, Outside: true, Origin: fromIssue, Issue: it.Number}
		if it.Branch != "" {
			card.Origin, card.Issue, card.Adopted, card.Pull, card.URL, card.Branch = fromPull, 0, true, it.Number, it.URL, it.Branch
		}
		if card.Score = scores[card.Origin]; it.hasLabel("bug", "regression", "urgent", "critical", "blocker", "p0", "p1") {
			card.Score += 12
		}
		if err := q.enqueue(card); errors.As(err, new(people.Refusal)) {
			break // The queue is full.
		} else if err != nil {
			return added, err
		}
		added++
	}
	return added, nil
}
