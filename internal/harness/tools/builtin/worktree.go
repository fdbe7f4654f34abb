package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

var (
	//go:embed worktree_enter.md
	enterWorktreeDoc string
	//go:embed worktree_exit.md
	exitWorktreeDoc string
)

// worktreesFolder is under the main checkout.
const worktreesFolder = ".openharness/worktrees"

type enterWorktreeArgs struct {
	Branch         string `json:"branch"`
	Path           string `json:"path,omitempty" jsonschema:"default .openharness/worktrees/BRANCH in the repository"`
	CreateBranch   *bool  `json:"create_branch,omitempty" jsonschema:"default true"`
	BaseRef        string `json:"base_ref,omitempty" jsonschema:"where a new branch starts; default HEAD"`
	Cwd            string `json:"cwd,omitempty" jsonschema:"the repository; default the working folder"`
	OutsideSandbox bool   `json:"outside_sandbox,omitempty" jsonschema:"only after the sandbox blocked it; asks the owner"`
}

type exitWorktreeArgs struct {
	Path           string `json:"path,omitempty" jsonschema:"default the working folder"`
	Keep           bool   `json:"keep,omitempty" jsonschema:"leave the worktree, but do not remove it"`
	Discard        bool   `json:"discard_changes,omitempty" jsonschema:"remove it with its uncommitted work; always asks the user"`
	OutsideSandbox bool   `json:"outside_sandbox,omitempty" jsonschema:"only after the sandbox blocked it; asks the owner"`
}

func worktreeTools() []tool.Tool {
	return []tool.Tool{tool.New("enter_worktree", enterWorktreeDoc, prepareEnterWorktree), tool.New("exit_worktree", exitWorktreeDoc, prepareExitWorktree)}
}

var notInFolderName = regexp.MustCompile(`[^\pL\pN_.-]+|^\.+`)

func prepareEnterWorktree(ctx context.Context, env tool.Env, a enterWorktreeArgs) (tool.Action, error) {
	if strings.TrimSpace(a.Branch) == "" {
		return tool.Action{}, emptyField("branch")
	}
	if strings.HasPrefix(a.Branch, "-") || strings.HasPrefix(a.BaseRef, "-") {
		return tool.Action{}, errors.New(`invalid arguments: a branch's name cannot start with "-"`)
	}
	if a.BaseRef != "" && !valueOr(a.CreateBranch, true) {
		return tool.Action{}, errors.New(`invalid arguments: "base_ref" is only for a new branch`)
	}
	repo, err := findCheckout(env, cmp.Or(a.Cwd, "."))
	if err != nil {
		return tool.Action{}, fmt.Errorf("%w; name the repository in cwd", err)
	}
	path := cmp.Or(a.Path, filepath.Join(repo.main, worktreesFolder, notInFolderName.ReplaceAllString(a.Branch, "-")))
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(repo.top, path)
	}
	if path, err = env.Resolve(path); err != nil {
		return tool.Action{}, err
	}
	entered := "The working folder is now " + path + ", on the branch " + a.Branch + "."
	summary := lang.From(ctx).T("Entering a worktree for %s", clip.Line(a.Branch, summaryLength))
	// This is also the way back in after an interrupted call.
	if there, err := findCheckout(env, path); err == nil && there.top == path && there.common == repo.common && there.branch() == a.Branch {
		return moving(env, summary, path, "The worktree was there already. "+entered), nil
	}
	words := []string{"git", "worktree", "add", path, a.Branch}
	if valueOr(a.CreateBranch, true) {
		words = []string{"git", "worktree", "add", "-b", a.Branch, path, cmp.Or(a.BaseRef, "HEAD")}
	}
	line, err := shellLine(words...)
	if err != nil {
		return tool.Action{}, err
	}
	exclusion, err := repo.exclusion(path)
	if err != nil {
		return tool.Action{}, err
	}
	action, err := prepareBash(ctx, env, bashArgs{Command: line + exclusion, Cwd: repo.top, OutsideSandbox: a.OutsideSandbox})
	run := action.Run
	action.Summary, action.Run = summary, func(ctx context.Context) (string, error) {
		if output, err := run(ctx); err != nil {
			return output, err
		}
		env.Switch(tool.Switch{Dir: path})
		return entered, nil
	}
	return action, err
}

// moving is an action that changes nothing but the conversation's folder.
func moving(env tool.Env, summary, dir, done string) tool.Action {
	return tool.Action{Summary: summary, Own: true, Run: func(context.Context) (string, error) {
		env.Switch(tool.Switch{Dir: dir})
		return done, nil
	}}
}

func prepareExitWorktree(ctx context.Context, env tool.Env, a exitWorktreeArgs) (tool.Action, error) {
	if a.Keep && a.Discard {
		return tool.Action{}, errors.New(`invalid arguments: give only one of "keep" and "discard_changes"`)
	}
	tree, err := findCheckout(env, cmp.Or(a.Path, "."))
	if err != nil {
		return tool.Action{}, err
	}
	// A path that is gone must not stand for the checkout above it.
	if named, _ := env.Resolve(a.Path); tree.gitDir == tree.common || a.Path != "" && named != tree.top {
		return tool.Action{}, fmt.Errorf("%s is not a linked worktree; `git worktree list` shows them", cmp.Or(a.Path, env.Dir))
	}
	l, back := lang.From(ctx), "The working folder is now "+tree.main+"."
	summary := l.T("Leaving the worktree %s", filepath.Base(tree.top))
	if a.Keep {
		return moving(env, summary, tree.main, back), nil
	}
	if tree.branch() == "" && !a.Discard {
		return tool.Action{}, errors.New("the worktree is on no branch, so its commits could be lost; make a branch there first, or set discard_changes")
	}
	untracked, known := tree.untracked()
	if !known && !a.Discard {
		return tool.Action{}, errors.New("the files that git ignores there cannot be listed, and would be lost; " +
			"show the user `git status --ignored`, and then set keep or discard_changes")
	}
	// Git would delete the untracked files that a setting hides from its status.
	words := []string{"git", "-c", "status.showUntrackedFiles=normal", "worktree", "remove", tree.top}
	if a.Discard {
		words = []string{"git", "worktree", "remove", "--force", tree.top}
	}
	line, err := shellLine(words...)
	if err != nil {
		return tool.Action{}, err
	}
	action, err := prepareBash(ctx, env, bashArgs{Command: line, Cwd: tree.main, OutsideSandbox: a.OutsideSandbox})
	switch {
	case a.Discard:
		action.Proposal = l.T("Remove this worktree, and lose its uncommitted work and ignored files for good:") + "\n" + line
	case len(untracked) > 0:
		action.Proposal = l.T("Remove this worktree:") + "\n" + line
	}
	if len(untracked) > 0 {
		action.Proposal += "\n\n" + l.T("These are not in git, and are deleted with it:") + "\n" + listNames(untracked)
	}
	here, _ := env.Resolve(".")
	run := action.Run
	action.Summary, action.Run = summary, func(ctx context.Context) (string, error) {
		// In a sandbox git can empty the working folder, but not take it away.
		if output, err := run(ctx); err != nil && os.Remove(tree.top) != nil {
			return output, fmt.Errorf("%w; if there is uncommitted work, commit it, or set keep or discard_changes", err)
		}
		if _, inside := relativeTo(tree.top, here); !inside {
			return "Removed.", nil
		}
		env.Switch(tool.Switch{Dir: tree.main})
		return "Removed. " + back, nil
	}
	return action, err
}

func shellLine(words ...string) (line string, err error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("invalid arguments: %q has a control character", word)
		}
	}
	return strings.Join(quoted, " "), nil
}

func relativeTo(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// checkout is found by reading files, since git itself may run only with consent.
type checkout struct {
	// main is the top of the repository's first checkout, and common its git folder.
	top, gitDir, main, common string
}

func findCheckout(env tool.Env, written string) (c checkout, err error) {
	dir, err := env.Resolve(written)
	if err != nil {
		return c, err
	}
	for c.top = dir; ; c.top = filepath.Dir(c.top) {
		if _, err := os.Lstat(filepath.Join(c.top, ".git")); err == nil {
			break
		}
		if c.top == filepath.Dir(c.top) {
			return c, fmt.Errorf("%s is not in a git repository", dir)
		}
	}
	follow := func(from, link string) (string, error) {
		if !filepath.IsAbs(link) {
			link = filepath.Join(from, link)
		}
		return env.Resolve(link)
	}
	if c.gitDir, err = follow(c.top, cmp.Or(strings.TrimPrefix(gitFile(c.top, ".git"), "gitdir: "), ".git")); err != nil {
		return c, err
	}
	if c.common, err = follow(c.gitDir, gitFile(c.gitDir, "commondir")); err != nil {
		return c, err
	}
	switch {
	case c.gitDir == c.common:
		c.main = c.top
	case filepath.Base(c.common) == ".git":
		c.main = filepath.Dir(c.common)
	default:
		c.main = c.common // A bare repository has no checkout of its own.
	}
	c.main, err = env.Resolve(c.main)
	return c, err
}

// gitFile returns "" for anything but a small, plain file.
func gitFile(dir, name string) string {
	path := filepath.Join(dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}

// branch is empty if the head is detached.
func (c checkout) branch() string {
	if name, ok := strings.CutPrefix(gitFile(c.gitDir, "HEAD"), "ref: refs/heads/"); ok {
		return name
	}
	return ""
}

var patternSyntax = regexp.MustCompile(`[\\*?\[ ]`)

// exclusion returns the commands, if any are needed, that keep path out of git status.
func (c checkout) exclusion(path string) (string, error) {
	relative, inside := relativeTo(c.main, path)
	if nearer, ok := relativeTo(c.top, path); ok {
		relative, inside = nearer, true
	}
	if strings.HasPrefix(relative, worktreesFolder+"/") {
		relative = worktreesFolder
	}
	pattern, info := "/"+patternSyntax.ReplaceAllString(relative, `\$0`)+"/", filepath.Join(c.common, "info")
	if !inside || slices.Contains(strings.Split(gitFile(info, "exclude"), "\n"), pattern) {
		return "", nil
	}
	if short, ok := relativeTo(c.top, info); ok {
		info = short
	}
	folder, err := shellLine(info)
	quoted, patternErr := shellLine(pattern)
	return fmt.Sprintf(` && mkdir -p %s && printf '\n%%s\n' %s >> %[1]s/exclude`, folder, quoted), cmp.Or(err, patternErr)
}
