package githubtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Label is on an issue or a pull request.
type Label struct {
	Name string `json:"name"`
}

// Issue is also the start of a pull request.
type Issue struct {
	Number int     `json:"number"`
	Title  string  `json:"title"`
	Body   string  `json:"body"`
	Labels []Label `json:"labels"`
	URL    string  `json:"url"`
	State  string  `json:"state"`
}

// Pull is a pull request.
type Pull struct {
	Issue
	Head   string  `json:"headRefName"`
	Base   string  `json:"baseRefName"`
	Commit string  `json:"headRefOid"`
	Draft  bool    `json:"isDraft"`
	Fork   bool    `json:"isCrossRepository"`
	Checks []Check `json:"statusCheckRollup"`
}

// Check is a job of GitHub Actions, whose run has the number 77.
type Check struct {
	Name       string `json:"name"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	URL        string `json:"detailsUrl"`
}

// FailedLog is what the failed jobs of a run printed.
const FailedLog = "build\tTest\t2031-03-01T07:15:00Z the changelog is missing"

const site = "https://github.example/owner/repo"

// AddIssue opens an issue.
func (s *Server) AddIssue(issue Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issues = append(s.issues, s.numbered(issue, "issues"))
}

// AddPull opens a pull request from a branch that has been pushed.
func (s *Server) AddPull(pull Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pull.Issue = s.numbered(pull.Issue, "pull")
	s.pulls = append(s.pulls, &pull)
}

func (s *Server) numbered(issue Issue, kind string) Issue {
	issue.Number, issue.State = len(s.issues)+len(s.pulls)+1, "OPEN"
	issue.URL, issue.Labels = fmt.Sprintf("%s/%s/%d", site, kind, issue.Number), append([]Label{}, issue.Labels...)
	return issue
}

// Pulls returns the pull requests, oldest first.
func (s *Server) Pulls() (pulls []Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pulls {
		pulls = append(pulls, *p)
	}
	return pulls
}

// CI sets what the checks of a commit are, each time they are looked at.
func (s *Server) CI(checks func(commit string) []Check) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checks = checks
}

// errUsage marks what the real program would not understand, or this one does not.
var errUsage = errors.New("unknown use")

// usages gives the flags of each command, with "=" after those that take a value.
var usages = map[string]string{
	"issue list": "state= limit= json=", "pr list": "state= limit= head= json=", "pr view": "json=",
	"pr create": "head= base= title= body=", "pr merge": "squash match-head-commit=", "run view": "log-failed",
}

func (s *Server) serveGh(w http.ResponseWriter, r *http.Request) {
	var args []string
	body, _ := io.ReadAll(r.Body)
	if _, password, _ := r.BasicAuth(); password != s.Token || json.Unmarshal(body, &args) != nil {
		http.Error(w, "HTTP 401: Bad credentials", http.StatusUnauthorized)
		return
	}
	name := strings.Join(args[:min(2, len(args))], " ")
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	for flag := range strings.FieldsSeq(usages[name]) {
		if flag, valued := strings.CutSuffix(flag, "="); valued {
			flags.String(flag, "", "")
		} else {
			flags.Bool(flag, false, "")
		}
	}
	output, err := "", errUsage
	if usages[name] != "" && flags.Parse(args[2:]) == nil {
		output, err = s.answer(name, command{flags})
	}
	if errors.Is(err, errUsage) {
		s.t.Errorf("gh %q: %v", args, err)
	}
	if s.record(r, name); err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	fmt.Fprint(w, output)
}

type command struct{ *pflag.FlagSet }

func (c command) value(flag string) string { return c.Lookup(flag).Value.String() }

func (s *Server) answer(name string, c command) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if numbered := name == "pr view" || name == "pr merge" || name == "run view"; numbered != (c.NArg() == 1) || c.NArg() > 1 {
		return "", errUsage
	}
	switch name {
	case "issue list":
		return list(c, s.issues, func(i Issue) string { return i.State })
	case "pr list":
		pulls := slices.DeleteFunc(slices.Clone(s.pulls), func(p *Pull) bool { return c.Changed("head") && p.Head != c.value("head") })
		return list(c, pulls, func(p *Pull) string { return p.State })
	case "pr create":
		return s.create(c)
	case "run view":
		if c.Arg(0) != "77" || !c.Changed("log-failed") {
			return "", errUsage
		}
		return FailedLog + "\n", nil
	}
	i := slices.IndexFunc(s.pulls, func(p *Pull) bool { return strconv.Itoa(p.Number) == c.Arg(0) })
	if i < 0 {
		return "", fmt.Errorf("GraphQL: Could not resolve to a PullRequest with the number of %s", c.Arg(0))
	}
	p := s.pulls[i]
	p.Commit, p.Checks = s.Git("rev-parse", "refs/heads/"+p.Head), []Check{}
	if name == "pr merge" {
		return "", s.merge(p, c)
	}
	if s.checks != nil {
		for _, check := range s.checks(p.Commit) {
			check.URL = site + "/actions/runs/77/job/1"
			p.Checks = append(p.Checks, check)
		}
	}
	object, err := pick(c, p)
	return object + "\n", err
}

func (s *Server) create(c command) (string, error) {
	head, base := c.value("head"), cmp.Or(c.value("base"), "main")
	switch {
	case head == "" || c.value("title") == "" || !c.Changed("body"):
		return "", fmt.Errorf("%w: --head, --title and --body are needed with no terminal", errUsage)
	case slices.ContainsFunc(s.pulls, func(p *Pull) bool { return p.Head == head && p.State == "OPEN" }):
		return "", fmt.Errorf("a pull request for branch %q into branch %q already exists", head, base)
	case s.Git("rev-list", base+".."+head) == "":
		return "", fmt.Errorf("pull request create failed: GraphQL: No commits between %s and %s", base, head)
	}
	p := &Pull{Issue: s.numbered(Issue{Title: c.value("title"), Body: c.value("body")}, "pull"), Head: head, Base: base}
	s.pulls = append(s.pulls, p)
	return p.URL + "\n", nil
}

func (s *Server) merge(p *Pull, c command) error {
	switch {
	case !c.Changed("squash"):
		return fmt.Errorf("%w: a way to merge is needed with no terminal", errUsage)
	case p.State != "OPEN" || p.Draft:
		return fmt.Errorf("pull request #%d is not mergeable", p.Number)
	case c.Changed("match-head-commit") && c.value("match-head-commit") != p.Commit:
		return errors.New("GraphQL: Head branch was modified. Review and try the merge again")
	}
	tree := s.Git("merge-tree", "--write-tree", p.Base, p.Commit)
	if tree == "" {
		return fmt.Errorf("pull request #%d is not mergeable: the merge commit cannot be cleanly created", p.Number)
	}
	s.Git("update-ref", "refs/heads/"+p.Base, s.Git("commit-tree", tree, "-p", p.Base, "-m", p.Title))
	p.State = "MERGED"
	return nil
}

// list prints the newest first.
func list[T any](c command, items []T, stateOf func(T) string) (string, error) {
	state := strings.ToUpper(cmp.Or(c.value("state"), "open"))
	limit, err := strconv.Atoi(cmp.Or(c.value("limit"), "30"))
	if err != nil || limit < 1 {
		return "", errUsage
	}
	var objects []string
	for _, item := range slices.Backward(items) {
		object, err := pick(c, item)
		if err != nil {
			return "", err
		}
		if len(objects) < limit && (state == "ALL" || state == stateOf(item)) {
			objects = append(objects, object)
		}
	}
	return "[" + strings.Join(objects, ",") + "]\n", nil
}

// pick prints only the fields that were asked for.
func pick[T any](c command, item T) (string, error) {
	var all map[string]json.RawMessage
	encoded, err := json.Marshal(item)
	if err := errors.Join(err, json.Unmarshal(encoded, &all)); err != nil {
		return "", err
	}
	picked := map[string]json.RawMessage{}
	for field := range strings.SplitSeq(c.value("json"), ",") {
		if picked[field] = all[field]; all[field] == nil {
			return "", fmt.Errorf("%w: the JSON field %q", errUsage, field)
		}
	}
	encoded, err = json.Marshal(picked)
	return string(encoded), err
}
