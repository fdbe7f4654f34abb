package autopilot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const policyFolder = ".openharness/autopilot"

// The ways in which a pull request may be merged without a button.
const (
	neverMerge   = "pr_only"
	mergeByLabel = "label_gated"
	alwaysMerge  = "fully_auto"
)

// autopilotFile is the part of OpenHarness's autopilot_policy.yaml that counts here.
type autopilotFile struct {
	Execution struct {
		Model    string `yaml:"default_model"`
		MaxTurns int    `yaml:"max_turns"`
		Base     string `yaml:"base_branch"`
		Attempts int    `yaml:"max_attempts"`
	}
	GitHub struct {
		Prefix  string  `yaml:"pr_branch_prefix"`
		Poll    float64 `yaml:"ci_poll_interval_seconds"`
		Timeout float64 `yaml:"ci_timeout_seconds"`
		Grace   float64 `yaml:"no_checks_grace_seconds"`
		Settle  float64 `yaml:"checks_settle_seconds"`
		Merge   struct {
			Mode  string
			Label string `yaml:"required_label"`
		} `yaml:"auto_merge"`
	}
}

// checkEntry is a command, or a mapping with one.
type checkEntry struct{ Command string }

func (c *checkEntry) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&c.Command)
	}
	type mapping checkEntry
	return node.Decode((*mapping)(c))
}

var branchName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_./+@-]*$`) })

// readPolicy reads the files of the main checkout, which no card works in.
func readPolicy(repo string) (p Policy, err error) {
	var file autopilotFile
	e, g := &file.Execution, &file.GitHub
	e.MaxTurns, e.Base, e.Attempts = 40, "main", 3
	g.Prefix, g.Poll, g.Timeout, g.Grace, g.Settle = "autopilot/", 20, 1800, 60, 20
	g.Merge.Mode, g.Merge.Label = mergeByLabel, "autopilot:merge"
	var verification struct{ Commands []checkEntry }
	var release struct {
		NeedsPerson bool `yaml:"merge_requires_human"`
	}
	err = errors.Join(readYAML(repo, "autopilot_policy.yaml", &file), readYAML(repo, "verification_policy.yaml", &verification), readYAML(repo, "release_policy.yaml", &release))
	g.Merge.Mode = textfile.Keyword(g.Merge.Mode)
	switch mode := g.Merge.Mode; {
	case err != nil:
		return p, err
	case mode != neverMerge && mode != mergeByLabel && mode != alwaysMerge:
		return p, lang.Errorf("In autopilot_policy.yaml, auto_merge.mode must be pr_only, label_gated or fully_auto, not %q.", mode)
	case e.MaxTurns < 1 || e.Attempts < 1 || e.Attempts > 10:
		return p, lang.Errorf("In autopilot_policy.yaml, max_turns must be at least 1, and max_attempts from 1 to 10.")
	case !branchName().MatchString(e.Base) || !branchName().MatchString(g.Prefix+"a"):
		return p, lang.Errorf("In autopilot_policy.yaml, base_branch and pr_branch_prefix must be names like main and autopilot/.")
	case mode == alwaysMerge && release.NeedsPerson:
		g.Merge.Mode = mergeByLabel
	}
	seconds := func(n float64) time.Duration { return time.Duration(min(max(n, 0), 7*24*3600) * float64(time.Second)) }
	p = Policy{
		Limits: Limits{Model: e.Model, MaxTurns: e.MaxTurns}, Base: e.Base, Prefix: g.Prefix, Attempts: e.Attempts,
		Merge: g.Merge.Mode, Label: g.Merge.Label, Poll: max(seconds(g.Poll), time.Second), Timeout: seconds(g.Timeout), Grace: seconds(g.Grace), Settle: seconds(g.Settle),
	}
	for _, entry := range verification.Commands {
		command := strings.TrimSpace(entry.Command)
		if command == "" {
			return p, lang.Errorf("In verification_policy.yaml, each of the commands must be a shell line, or have one as its command.")
		}
		if applies(repo, command) {
			p.Checks = append(p.Checks, command)
		}
	}
	return p, nil
}

// applies leaves out the commands that OpenHarness wrote into every repository's
// file, where it would not have run them either.
func applies(repo, command string) bool {
	var needs string
	switch {
	case command == "uv run pytest -q", command == "uv run ruff check src tests scripts":
		needs = "pyproject.toml"
	case strings.HasPrefix(command, "cd frontend/terminal && "):
		needs = "frontend/terminal/package.json"
	}
	_, err := os.Stat(filepath.Join(repo, needs))
	return err == nil
}

// readYAML follows no link out of the repository, since the content is shown in a chat.
func readYAML[T any](repo, name string, into *T) error {
	name = filepath.Join(policyFolder, name)
	root, err := os.OpenRoot(repo)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var content []byte
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		err = errors.New("it is not a plain file of at most 1 MB")
	} else if err == nil {
		content, err = root.ReadFile(name)
	}
	var text textfile.Text
	if err == nil {
		text, err = textfile.Decode(content)
	}
	if err == nil {
		err = yaml.Unmarshal([]byte(textfile.Unfence(text.Content)), into)
	}
	if err != nil {
		return lang.Errorf("The policy %s cannot be read: %s", filepath.Join(repo, name), err.Error())
	}
	return nil
}

// mainCheckout returns the top of the repository that dir is in, or "". For a
// worktree that is the checkout which it belongs to.
func mainCheckout(dir string) string {
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil; dir = filepath.Dir(dir) {
		link := filepath.Join(dir, ".git")
		info, missing := os.Stat(link)
		if missing == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(link)
			if top, _, ok := strings.Cut(strings.TrimPrefix(string(content), "gitdir: "), "/.git/worktrees/"); ok {
				if !filepath.IsAbs(top) {
					top = filepath.Join(dir, top)
				}
				top, _ = filepath.EvalSymlinks(top)
				return top
			}
		}
		if missing == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}
