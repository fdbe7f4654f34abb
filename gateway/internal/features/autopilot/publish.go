package autopilot

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// The steps here change the remote. After one that is lost, the remote is asked
// what came of it, and it is done again only if nothing did.

func (f cardRun) push() error {
	if f.Head == f.Pushed {
		return f.open()
	}
	// By its id, so that only the commit which was checked can go.
	return f.run(pushing, verifying, command{Line: "git push origin " + shell.Quote(f.Head+":refs/heads/"+f.card.Branch)})
}

func (f cardRun) pushed(o outcome) error {
	if !o.ok {
		return f.failedAt(o)
	}
	f.Pushed = f.Head
	return f.open()
}

func (f cardRun) lookForPush() error {
	return f.run(findPush, verifying, command{Line: "git ls-remote origin " + shell.Quote("refs/heads/"+f.card.Branch)})
}

func (f cardRun) foundPush(o outcome) error {
	switch {
	case !o.ok:
		return f.failedAt(o)
	case strings.Contains(o.log, f.Head):
		f.Pushed = f.Head
	}
	return f.push()
}

func (f cardRun) open() error {
	if f.card.Pull != 0 {
		f.Watched, f.Seen = f.tx.Now(), time.Time{}
		return f.watch()
	}
	// The model's words stay out, since nobody has agreed to their being published.
	body := f.card.Body
	if f.card.Issue != 0 {
		body = fmt.Sprintf("Closes #%d.", f.card.Issue)
	}
	if len(f.Policy.Checks) > 0 {
		body += "\n\nThese checks passed:\n" + md.Block("sh", strings.Join(f.Policy.Checks, "\n"))
	}
	return f.run(opening, verifying, command{Line: fmt.Sprintf("gh pr create --head=%s --base=%s --title=%s --body=%s",
		shell.Quote(f.card.Branch), shell.Quote(f.Policy.Base), shell.Quote(f.card.Title), shell.Quote(strings.TrimSpace(body)))})
}

var pullLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^https?://[\w.:/-]+/pull/([1-9]\d{0,8})$`) })

func (f cardRun) opened(o outcome) error {
	link := pullLink().FindStringSubmatch(o.log)
	if !o.ok || link == nil {
		return f.failedAt(o)
	}
	f.card.URL = link[0]
	f.card.Pull, _ = strconv.Atoi(link[1]) // The pattern has seen to that.
	return f.open()
}

func (f cardRun) lookForPull() error {
	return f.run(findPull, verifying, command{Line: "gh pr list --head=" + shell.Quote(f.card.Branch) + " --state all --json number,url,isCrossRepository"})
}

func (f cardRun) foundPull(o outcome) error {
	pulls, parsed := lastJSON[[]item](o.log)
	if !o.ok || !parsed {
		return f.failedAt(o)
	}
	if i := slices.IndexFunc(pulls, func(p item) bool { return !p.Fork }); i >= 0 {
		f.card.Pull, f.card.URL = pulls[i].Number, pulls[i].URL
	}
	return f.open()
}

func (f cardRun) tidy() error {
	return f.run(tidying, waitingCI, command{Line: "git -c status.showUntrackedFiles=normal worktree remove " + shell.Quote(f.worktree())})
}

// tidied goes on whatever happened: a worktree with uncommitted files stays.
func (f cardRun) tidied(outcome) error {
	switch f.Merge {
	case byPolicy:
		return f.merge()
	case byButton:
		return f.offer()
	}
	return f.finish(completed, f.T("The pull request has passed, and stays open."))
}

func (f cardRun) merge() error {
	return f.run(merging, prOpen, command{Line: fmt.Sprintf("gh pr merge %d --squash --match-head-commit %s", f.card.Pull, f.Pushed)})
}

func (f cardRun) mergeTried(o outcome) error {
	if !o.ok {
		return f.failedAt(o)
	}
	f.Merge = "" // It is never to be asked for again.
	return f.lookForMerge()
}

func (f cardRun) lookForMerge() error {
	return f.run(findMerge, prOpen, command{Line: fmt.Sprintf("gh pr view %d --json state", f.card.Pull)})
}

func (f cardRun) foundMerge(o outcome) error {
	pull, parsed := lastJSON[item](o.log)
	switch {
	case !o.ok || !parsed:
		return f.failedAt(o)
	case pull.State == "MERGED":
		return f.finish(merged, f.T("The pull request is merged."))
	case f.Merge != "":
		return f.merge()
	}
	return f.finish(completed, f.T("GitHub has taken the merge, but has not made it yet."))
}

// jsonLines returns the values that gh printed, each on a line of its own among its warnings.
func jsonLines[T any](output string) (values []T) {
	for line := range strings.Lines(output) {
		var value T
		if json.Unmarshal([]byte(line), &value) == nil {
			values = append(values, value)
		}
	}
	return values
}

func lastJSON[T any](output string) (value T, found bool) {
	if values := jsonLines[T](output); len(values) > 0 {
		return values[len(values)-1], true
	}
	return value, false
}
