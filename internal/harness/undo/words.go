package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// maxListed keeps a list within one chat message.
const maxListed = 10

func (f Files) private(path string) bool { return f.Private != nil && f.Private(path) }

// cause leaves out an error's path, which may be private or in the store.
func (Files) cause(err error) string {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return clip.Line(err.Error(), 200)
}

// shown quotes a name that could pass for several lines, or for another name.
func shown(path string) string {
	if quoted := strconv.Quote(path); strings.ReplaceAll(quoted[1:len(quoted)-1], `\\`, `\`) != path {
		return quoted
	}
	return path
}

// list words sorted paths, a line each. A folder stands for those within it.
func (f Files) list(l lang.Lang, paths []string, line func(path string) string) (lines []string) {
	within, tops := map[string]int{}, []string{}
	for _, path := range paths {
		top := path
		for dir := filepath.Dir(top); dir != top; dir = filepath.Dir(top) {
			if _, listed := slices.BinarySearch(paths, dir); !listed {
				break
			}
			top = dir
		}
		if top == path {
			tops = append(tops, top)
		} else {
			within[top]++
		}
	}
	rest := len(paths)
	for _, top := range tops {
		if len(lines) == maxListed || f.private(top) {
			continue
		}
		text := line(shown(top))
		if within[top] > 0 {
			text += " " + l.T("(with %s inside)", lang.Count(within[top]))
		}
		lines, rest = append(lines, text), rest-1-within[top]
	}
	if rest > 0 {
		lines = append(lines, line(l.T("… and %s more", lang.Count(rest))))
	}
	return lines
}

// Describe words a plan in plain text: what it does, and then what it leaves.
func (f Files) Describe(l lang.Lang, p *snapshot.Plan) (does, leaves []string) {
	if p.Running {
		return nil, []string{l.T("A command of that turn is still running. Wait for it, or stop it with /tasks, and then try again.")}
	}
	does = slices.Concat(
		f.list(l, p.Changed, func(path string) string {
			if filepath.Base(path) == ".git" {
				return l.T("Restore the commits, branches and staging area of %s", filepath.Dir(path))
			}
			return l.T("Restore %s", path)
		}),
		f.list(l, p.Deleted, func(path string) string { return l.T("Bring back %s", path) }),
		f.list(l, p.Added, func(path string) string { return l.T("Delete %s", path) }),
	)
	leaves = slices.Concat(
		f.list(l, p.ChangedSince, func(path string) string { return l.T("%s has changed since, so it stays as it is.", path) }),
		f.list(l, p.Repositories, func(path string) string {
			return l.T("The history in %s stays as it is, since it cannot go back as a whole.", path)
		}),
		f.list(l, p.NotKept, func(path string) string { return l.T("No copy is kept of %s, so it stays as it is.", path) }),
		f.gaps(l, p.Report, func(path string) string { return path }),
	)
	if p.LongStep {
		leaves = append(leaves, l.T("A command ran for over a minute. Whatever you changed in its folder meanwhile counts as its work."))
	}
	return does, leaves
}

func (f Files) gaps(l lang.Lang, r snapshot.Report, quote func(string) string) []string {
	lines := f.list(l, slices.Sorted(slices.Values(r.Missed)), func(path string) string {
		return l.T("There is no snapshot of %s, which was too large or could not be copied.", quote(path))
	})
	if r.Dropped {
		lines = append(lines, l.T("That turn's snapshots have been dropped: they were old or erased, or the store was full."))
	}
	return lines
}

// Apply carries out a plan. Its error names the paths that could not be restored.
func (f Files) Apply(ctx context.Context, p *snapshot.Plan) error {
	failed, err := p.Apply(ctx)
	if len(failed) == 0 {
		return err
	}
	l, paths := lang.From(ctx), slices.Sorted(maps.Keys(failed))
	lines := f.list(l, paths, func(path string) string { return path })
	return errors.Join(errors.New(l.T("The rest is done, but these could not be restored (%s):", f.cause(failed[paths[0]]))+"\n"+strings.Join(lines, "\n")), err)
}

// Reach is what turns did beyond the files that undo covers.
type Reach struct {
	Hosts []string
	// RanPrograms is set if they ran commands or MCP tools.
	RanPrograms bool

	receipts []receipt
}

// Add takes in more of the turns' entries.
func (r *Reach) Add(entries []harness.Entry) {
	names := map[string]string{}
	for _, e := range entries {
		for _, call := range e.Calls {
			names[call.ID] = call.Name
		}
		name := names[e.CallID]
		r.RanPrograms = r.RanPrograms || e.Kind == harness.StartEntry && (name == "bash" || name == "task_create" || strings.HasPrefix(name, "mcp__"))
		r.Hosts = append(r.Hosts, e.Hosts...)
		if e.Receipt != nil {
			r.addReceipt(receipt{name, e.CallID, e.Receipt}, e.Kind == harness.ResultEntry)
		}
	}
	slices.Sort(r.Hosts)
	r.Hosts = slices.Compact(r.Hosts)
}

func (r Reach) hosts(l lang.Lang, quote func(string) string) string {
	var names []string
	for _, host := range r.Hosts[:min(len(r.Hosts), 2*maxListed)] {
		names = append(names, quote(host))
	}
	if rest := len(r.Hosts) - len(names); rest > 0 {
		names = append(names, l.T("… and %s more", lang.Count(rest)))
	}
	return strings.Join(names, ", ")
}

// Describe says in plain text what no undo takes back.
func (r Reach) Describe(l lang.Lang) (lines []string) {
	if len(r.Hosts) > 0 {
		lines = append(lines, l.T("What was sent to %s cannot be taken back.", r.hosts(l, shown)))
	}
	if r.RanPrograms {
		lines = append(lines, l.T("What commands did outside their folders, and what MCP tools did, is not undone."))
	}
	return lines
}

// Trace lists, in Markdown, the files that a turn changed and the hosts that it reached.
func (f Files) Trace(l lang.Lang, turn string, reach Reach) string {
	r := f.Store.Report([]string{turn})
	lines := slices.Concat(
		f.list(l, r.Changed, func(path string) string { return l.T("Changed: %s", md.Code(path)) }),
		f.list(l, r.Added, func(path string) string { return l.T("Added: %s", md.Code(path)) }),
		f.list(l, r.Deleted, func(path string) string { return l.T("Deleted: %s", md.Code(path)) }),
		f.gaps(l, r, md.Code),
	)
	if len(reach.Hosts) > 0 {
		lines = append(lines, l.T("Hosts reached: %s", reach.hosts(l, md.Code)))
	}
	text := ""
	if len(lines) > 0 {
		text = "- " + strings.Join(lines, "\n- ")
	}
	if len(r.Programs) > 0 {
		text += "\n\n" + f.warnOfPrograms(l, r.Programs)
	}
	return text
}

func (f Files) warnOfPrograms(l lang.Lang, programs []snapshot.Program) string {
	var lines []string
	for _, p := range programs {
		if f.private(p.Path) {
			p.Path = filepath.Join("…", filepath.Base(p.Path))
		}
		line := md.Code(shown(p.Path))
		switch {
		case p.Nested:
			line = l.T("%s, a new repository inside another", line)
		case p.Key != "":
			line = fmt.Sprintf("%s: %s", line, md.Code(shown(clip.Line(p.Key, 100))))
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		if len(lines) > maxListed {
			lines[maxListed] = l.T("… and %s more", lang.Count(len(programs)-maxListed))
			break
		}
	}
	return l.T("⚠️ This turn has changed what git runs later, outside any sandbox. Look at it before you next use git there, or take it back with /undo:") +
		"\n\n- " + strings.Join(lines, "\n- ")
}
