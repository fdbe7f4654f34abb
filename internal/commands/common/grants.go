package common

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Grants lists what has been allowed with "Always allow".
type Grants func() ([]Grant, error)

// Grant is one of them.
type Grant struct {
	Number     int64
	Label, Dir string
	// For names the person who has it, unless that is the user.
	For    string
	Revoke func() error
}

func grantCommands(l lang.Lang) []Handler {
	return []Handler{slash.Handle(manageGrants, slash.Command{Name: "grants", Usage: "[revoke N|all]", Description: l.T("List or revoke what is always allowed")})}
}

func manageGrants(r Request) (string, error) {
	grants, err := r.Grants()
	if len(grants) == 0 || err != nil {
		return r.T("Nothing is always allowed. The “Always allow” button on a request adds to this list."), err
	}
	hint := r.T("Take one back with `/grants revoke %d`, or all with `/grants revoke all`.", grants[0].Number)
	if slash.OnlyShows(r.Args) {
		return listGrants(r, r.T("Always allowed:"), grants) + "\n\n" + hint, nil
	}
	if r.Verb != "revoke" || r.Rest == "" {
		return "", slash.Refusal(hint)
	}
	grants = slices.DeleteFunc(grants, func(g Grant) bool {
		return !strings.EqualFold(r.Rest, "all") && strings.TrimPrefix(r.Rest, "#") != strconv.FormatInt(g.Number, 10)
	})
	if len(grants) == 0 {
		return "", slash.Refusal(r.T("There is no such grant. /grants lists them."))
	}
	for _, g := range grants {
		if err := g.Revoke(); err != nil {
			return "", err
		}
	}
	return listGrants(r, r.T("Revoked:"), grants), nil
}

func listGrants(r Request, title string, grants []Grant) string {
	lines := []string{title}
	for _, g := range grants {
		line := fmt.Sprintf("**%d**: ", g.Number) + r.T("%s, in %s", md.Code(g.Label), md.Code(g.Dir))
		if g.For != "" {
			line = r.T("%s, for %s", line, md.Text(g.For))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
