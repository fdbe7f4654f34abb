package harness

import (
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
)

// ToolList is the allowed-tools of a slash command that the user has typed. It allows nothing: a
// request that it covers offers the whole list as the task's consent. Its JSON form is stored.
type ToolList struct {
	Command string   `json:"command"`
	Tools   []string `json:"tools"`
}

// maxListBytes is the longest list that a prompt offers. Nobody would read a longer one.
const maxListBytes = 600

// grant is the consent to the list. No tool's call needs one of this form.
func (l ToolList) grant() permission.Grant {
	return permission.Grant{Tool: "allowed-tools", Dir: "/" + l.Command, Scope: strings.Join(l.Tools, ", ")}
}

// listCovering returns the list of the command that began this turn, if it covers a call that asks only
// because the rules do not allow it. A supervised user gets no offer, since they could then agree, on a
// request that is theirs to decide, to what only the owner may.
func (r *run) listCovering(p prepared, req Request) *ToolList {
	turn := r.history.turn()
	i := slices.IndexFunc(turn, func(e Entry) bool { return e.Listed != nil })
	if i < 0 || r.Policy.Supervised || req.Caution != "" || req.Job != "" || len(turn[i].Listed.grant().Scope) > maxListBytes {
		return nil
	}
	if !r.Policy.Covers(turn[i].Listed.Tools, p.call.Name, r.Dir, p.action) {
		return nil
	}
	return turn[i].Listed
}
