package autopilot

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
)

// The views are lines of plain text.

func describe(c Card) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%s [%s] %s (%s, %d) %s %s", c.Name, c.State, c.Title, c.Origin, c.Score, c.URL, c.Note)), " ")
}

// Status counts the cards, and shows those under way and the next.
func (q *OpenQueue) Status() ([]string, error) {
	all, err := q.cards("")
	lines, counts := []string{q.row.Dir}, map[string]int{}
	var shown []string
	for _, c := range all {
		if counts[c.State]++; underWay(c) || c.State == queued && counts[queued] == 1 {
			shown = append(shown, describe(c))
		}
	}
	for _, state := range states {
		if counts[state] > 0 || state == queued {
			lines = append(lines, fmt.Sprintf("%s: %d", state, counts[state]))
		}
	}
	return append(lines, shown...), err
}

// List shows the cards in a state, or all of them, state by state.
func (q *OpenQueue) List(state string) (lines []string, err error) {
	if state != "" && !slices.Contains(states, state) {
		return nil, people.Refusal(q.T("A card's state is one of: %s.", strings.Join(states, ", ")))
	}
	all, err := q.cards(state)
	slices.SortStableFunc(all, func(a, b Card) int { return slices.Index(states, a.State) - slices.Index(states, b.State) })
	for _, c := range all {
		lines = append(lines, describe(c))
	}
	return lines, err
}

// Journal shows the latest things that happened, oldest first.
func (q *OpenQueue) Journal(limit int) (lines []string, err error) {
	latest, err := Journal(q.tx, q.row, limit)
	for _, line := range slices.Backward(latest) {
		lines = append(lines, time.UnixMilli(line.CreatedAt).In(q.People.Location(q.person)).Format("2006-01-02 15:04 ")+line.Text)
	}
	return lines, err
}

// Context is the status, the policy that the next card would have, and the end of the journal.
func (q *OpenQueue) Context() ([]string, error) {
	status, err := q.Status()
	if err != nil {
		return nil, err
	}
	p, err := q.policy()
	if err != nil {
		return nil, err
	}
	policy := []string{"", "base_branch: " + p.Base, fmt.Sprintf("max_attempts: %d", p.Attempts), fmt.Sprintf("max_turns: %d", p.MaxTurns), "auto_merge: " + p.Merge}
	for _, check := range p.Checks {
		policy = append(policy, "command: "+check)
	}
	journal, err := q.Journal(8)
	return slices.Concat(status, policy, []string{""}, journal), err
}

const dashboardHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>Autopilot</title>
<style>body { font: 16px/1.5 system-ui; margin: 2rem } th, td { padding: .3rem .8rem; text-align: left; border-bottom: 1px solid #8884 }</style>
<h1>Autopilot</h1>
<table>
<tr><th>Card<th>State<th>Title<th>Source<th>Score<th>Pull request
`

// Dashboard is a page of the cards. It may be published, so it has no paths, details or journal.
func (q *OpenQueue) Dashboard() (string, error) {
	all, err := q.cards("")
	var page strings.Builder
	page.WriteString(dashboardHead)
	for _, c := range all {
		link := ""
		if pullLink().MatchString(c.URL) {
			link = fmt.Sprintf(`<a href="%s">#%d</a>`, html.EscapeString(c.URL), c.Pull)
		}
		fmt.Fprintf(&page, "<tr><td>%s<td>%s<td>%s<td>%s<td>%d<td>%s\n", c.Name, c.State, html.EscapeString(c.Title), c.Origin, c.Score, link)
	}
	return page.String() + "</table>\n", err
}
