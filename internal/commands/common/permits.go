package common

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/permittext"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Permits is a program's permits, as one user may see and change them.
type Permits interface {
	List() ([]Permit, error)
	// Add gives the user a lasting permit, or refuses.
	Add(permit.Permit) error
}

// Permit is one of them.
type Permit struct {
	permit.Permit
	// ID is what the user types to name it.
	ID string
	// Job names the schedule that it belongs to, if any, and For its holder unless that is the user.
	Job, For string
	Lasts    bool
	Revoke   func() error
	// Keep makes it last. It is nil if the user cannot do that.
	Keep func() error
}

// Describe says in Markdown how long p holds, and what it allows.
func (p Permit) Describe(l lang.Lang) string {
	until := l.T("For a task under way")
	if p.Job != "" {
		until = l.T("For the job %s", md.Code(p.Job))
	} else if p.Lasts {
		until = l.T("Until revoked")
	}
	if p.For != "" {
		until = l.T("%s, for %s", until, md.Text(p.For))
	}
	return l.T("%s: I may %s.", until, permittext.Describe(l, p.Permit))
}

// PermitCommand declares /permit, which [ManagePermits] serves.
func PermitCommand(l lang.Lang) slash.Command {
	return slash.Command{Name: "permit", Usage: "[keep N|revoke N|revoke all|allow FOLDER [HOST…]]", Description: l.T("List, keep or revoke permits")}
}

// ManagePermits serves /permit.
func ManagePermits(r slash.Input, permits Permits) (string, error) {
	if r.Verb == "allow" {
		return addPermit(r, permits)
	}
	all, err := permits.List()
	hint := r.T("`/permit keep N` makes one last, `/permit revoke N` or `all` takes back, and `/permit allow ~/project api.example.com` gives a lasting one.")
	switch {
	case err != nil:
		return "", err
	case slash.OnlyShows(r.Args) && len(all) == 0:
		return r.T("There are no permits. “Allow for this task” on a request gives one.") + "\n\n" + hint, nil
	case slash.OnlyShows(r.Args):
		return listPermits(r.Lang, r.T("Permits:"), all) + "\n\n" + hint, nil
	case r.Verb != "keep" && r.Verb != "revoke" || r.Rest == "":
		return "", slash.Refusal(hint)
	}
	chosen := slices.DeleteFunc(all, func(p Permit) bool {
		return !strings.EqualFold(strings.TrimPrefix(r.Rest, "#"), p.ID) && (r.Verb != "revoke" || !strings.EqualFold(r.Rest, "all"))
	})
	switch {
	case len(chosen) == 0:
		return "", slash.Refusal(r.T("There is no such permit: one for a task ends with it. /permit lists them."))
	case r.Verb == "keep" && chosen[0].Keep == nil:
		return "", slash.Refusal(r.T("Only the permit of a task can be made to last, and only by the owner."))
	case r.Verb == "keep":
		chosen[0].Lasts = true
		return chosen[0].Describe(r.Lang), chosen[0].Keep()
	}
	for _, p := range chosen {
		if err := p.Revoke(); err != nil {
			return "", err
		}
	}
	return listPermits(r.Lang, r.T("Revoked:"), chosen), nil
}

func listPermits(l lang.Lang, title string, permits []Permit) string {
	lines := []string{title}
	for _, p := range permits {
		lines = append(lines, fmt.Sprintf("**%s**: %s", p.ID, p.Describe(l)))
	}
	return strings.Join(lines, "\n")
}

func addPermit(r slash.Input, permits Permits) (string, error) {
	p, err := ParsePermit(r.Lang, r.Rest)
	if err != nil {
		return "", err
	}
	return Permit{Permit: p, Lasts: true}.Describe(r.Lang), permits.Add(p)
}

// ParsePermit reads a folder, which may hold spaces, and the hosts after it. Its error is a [slash.Refusal].
func ParsePermit(l lang.Lang, text string) (permit.Permit, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return permit.Permit{}, err
	}
	words := strings.Fields(text)
	for n := len(words); n > 0; n-- {
		written := strings.Trim(strings.Join(words[:n], " "), `"'“”`)
		if written == "~" || strings.HasPrefix(written, "~/") {
			written = home + written[1:]
		}
		dir, err := filepath.EvalSymlinks(written)
		if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() || !filepath.IsAbs(dir) {
			continue
		}
		p := permit.Permit{Folders: []string{dir}}
		if home, _ = filepath.EvalSymlinks(home); p.Covers(permit.Permit{Folders: []string{home}}) {
			return p, slash.Refusal(l.T("A permit cannot be for your home folder, or one above it. Name one project, as in `/permit allow ~/project`."))
		}
		if p.Hosts, err = permit.ParseHosts(strings.Fields(strings.ReplaceAll(strings.Join(words[n:], " "), ",", " "))); err != nil {
			return p, slash.Refusal(md.Text(err.Error()))
		}
		return p, nil
	}
	return permit.Permit{}, slash.Refusal(l.T("Give a folder that exists, by its full path, and then any hosts, as in `/permit allow ~/project api.example.com`."))
}
