package autopilot

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The parties whose word can allow a pull request to be merged.
const (
	byPolicy = "policy"
	byButton = "button"
)

// item is an issue or a pull request, as gh prints it.
type item struct {
	Number           int
	Title, Body, URL string
	State            string
	Labels           []struct{ Name string }
	Branch           string    `json:"headRefName"`
	Head             string    `json:"headRefOid"`
	Draft            bool      `json:"isDraft"`
	Fork             bool      `json:"isCrossRepository"`
	Checks           []ciCheck `json:"statusCheckRollup"`
}

func (i item) hasLabel(names ...string) bool {
	return slices.ContainsFunc(i.Labels, func(label struct{ Name string }) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, label.Name) })
	})
}

// ciCheck is a check run, with Name, Status and Conclusion, or a commit status, with Context and State.
type ciCheck struct {
	Name, Status, Conclusion string
	Context, State           string
	DetailsURL, TargetURL    string
}

// judge counts as a failure whatever has ended in a way that it does not know.
func judge(checks []ciCheck) (pending bool, failures []string) {
	for _, c := range checks {
		switch result := cmp.Or(c.Conclusion, c.State); {
		case c.State == "" && c.Status != "COMPLETED", result == "PENDING", result == "EXPECTED":
			pending = true
		case result != "SUCCESS" && result != "NEUTRAL" && result != "SKIPPED":
			failures = append(failures, cmp.Or(c.Name, c.Context)+": "+result+" "+cmp.Or(c.DetailsURL, c.TargetURL))
		}
	}
	return pending, failures
}

func (f cardRun) watch() error {
	return f.run(watching, waitingCI, command{Line: fmt.Sprintf("gh pr view %d --json state,isDraft,headRefOid,labels,statusCheckRollup", f.card.Pull)})
}

var actionsRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/actions/runs/(\d+)`) })

func (f cardRun) watched(o outcome) error {
	pull, parsed := lastJSON[item](o.log)
	known, now := o.ok && parsed, f.tx.Now()
	// For a moment after a push, GitHub still shows the checks of the commit before.
	current := known && pull.Head == f.Pushed
	if current && len(pull.Checks) > 0 && f.Seen.IsZero() {
		f.Seen = now
	}
	pending, failures := judge(pull.Checks)
	switch {
	case known && pull.State == "MERGED":
		return f.finish(merged, f.T("The pull request is merged."))
	case known && pull.State == "CLOSED":
		return f.fail(f.T("The pull request was closed."), "")
	case !current || pending:
	case len(failures) > 0:
		f.Failure = strings.Join(failures[:min(len(failures), 20)], "\n")
		if run := actionsRun().FindStringSubmatch(f.Failure); run != nil {
			return f.run(readingLog, waitingCI, command{Line: "gh run view " + run[1] + " --log-failed"})
		}
		return f.logRead(outcome{})
	case len(pull.Checks) == 0 && now.Sub(f.Watched) >= f.Policy.Grace, len(pull.Checks) > 0 && now.Sub(f.Seen) >= f.Policy.Settle:
		f.Merge = f.whoMerges(pull)
		return f.tidy()
	}
	switch {
	case now.Sub(f.Watched) < f.Policy.Timeout, current && !pending:
		return errors.Join(f.Tasks.Again(f.tx, o.conversation, o.task, now.Add(f.Policy.Poll)), saveCard(f.tx, f.row, f.card))
	case !known:
		return f.failedAt(o)
	case !current:
		return f.fail(f.T("Someone else has pushed to the pull request."), "")
	}
	return f.fail(f.T("CI did not finish in time."), "")
}

func (f cardRun) logRead(o outcome) error {
	if o.ok {
		f.Failure += "\n" + o.text
	}
	return f.retry(f.T("CI failed."), f.Failure)
}

// whoMerges leaves a change that nothing has checked to the owner.
func (f cardRun) whoMerges(pull item) string {
	switch mode := f.mergeMode(); {
	case mode == neverMerge || pull.Draft:
		return ""
	case len(pull.Checks)+len(f.Policy.Checks) > 0 && (mode == alwaysMerge || pull.hasLabel(f.Policy.Label)):
		return byPolicy
	}
	return byButton
}
