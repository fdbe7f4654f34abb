// Package permit describes consent to a boundary: the folders that may change, the hosts
// that may be reached and the secrets that may be used. Calls within it run unasked.
package permit

import (
	"path/filepath"
	"slices"
)

// Permit is a boundary. It also states what a call needs. Its JSON form is stored.
type Permit struct {
	// Folders may be changed at any depth. They are absolute, with no links.
	Folders []string `json:"folders,omitempty"`
	// Hosts are as [ParseHost] returns them, or [AnyHost].
	Hosts []string `json:"hosts,omitempty"`
	// Sites are further hosts, which the web tools may reach and commands may not.
	Sites []string `json:"sites,omitempty"`
	// Acts are further sites, on which the browser may also click, and type text and their own secrets.
	Acts []string `json:"acts,omitempty"`
	// Secrets names those that commands may use through a placeholder, and Revealed
	// those whose value they may have.
	Secrets  []string `json:"secrets,omitempty"`
	Revealed []string `json:"revealed,omitempty"`
	// Pushes may be made, and their pull requests opened, with the user's own credentials.
	Pushes []Push `json:"pushes,omitempty"`
}

// Push is one branch of a remote repository.
type Push struct {
	// Remote is the name that the command uses for URL. It is only for display.
	Remote string `json:"remote"`
	URL    string `json:"url"`
	Branch string `json:"branch"`
}

// Secret is a stored value that commands use and the model never sees.
type Secret struct {
	// Name is that of the variable which commands get.
	Name  string
	Value string
	// Hosts, as [ParseHost] returns them, are the only ones that are sent the value.
	Hosts []string
}

// IsZero reports whether p allows nothing.
func (p Permit) IsZero() bool { return Permit{}.Covers(p) }

// Covers reports whether p allows all that need does.
func (p Permit) Covers(need Permit) bool {
	return covers(p.Folders, need.Folders, holdsFolder) && covers(p.Hosts, need.Hosts, holdsHost) &&
		covers(slices.Concat(p.Hosts, p.Sites, p.Acts), need.Sites, holdsHost) && covers(p.Acts, need.Acts, holdsHost) &&
		covers(p.Secrets, need.Secrets, equal) && covers(p.Revealed, need.Revealed, equal) && covers(p.Pushes, need.Pushes, samePush)
}

// With returns the permit that allows what either does, and names nothing twice.
func (p Permit) With(more Permit) Permit {
	return Permit{
		Folders: union(p.Folders, more.Folders, holdsFolder), Hosts: union(p.Hosts, more.Hosts, holdsHost),
		Secrets: union(p.Secrets, more.Secrets, equal), Revealed: union(p.Revealed, more.Revealed, equal),
		Sites: union(p.Sites, more.Sites, holdsHost), Acts: union(p.Acts, more.Acts, holdsHost), Pushes: union(p.Pushes, more.Pushes, samePush),
	}
}

func covers[T any](held, needed []T, holds func(outer, inner T) bool) bool {
	return !slices.ContainsFunc(needed, func(inner T) bool {
		return !slices.ContainsFunc(held, func(outer T) bool { return holds(outer, inner) })
	})
}

func union[T any](a, b []T, holds func(outer, inner T) bool) (all []T) {
	for _, item := range slices.Concat(a, b) {
		if !covers(all, []T{item}, holds) {
			all = append(slices.DeleteFunc(all, func(inner T) bool { return holds(item, inner) }), item)
		}
	}
	return all
}

func holdsFolder(outer, inner string) bool {
	rest, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(rest)
}

func equal(a, b string) bool { return a == b }

func samePush(a, b Push) bool { return a.URL == b.URL && a.Branch == b.Branch }
