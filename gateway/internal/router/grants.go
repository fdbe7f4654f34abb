package router

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// grants serves /grants. In private, the owner also sees those given to members.
func (v *visit) grants(args string) error {
	grants, err := v.tx.Grants(v.sender.ID, v.sender.Owner && !v.message.Group)
	if err != nil {
		return err
	}
	words := strings.Fields(strings.ToLower(args))
	switch {
	case len(grants) == 0:
		return v.reply(v.T("Nothing is always allowed. The “Always allow” button on a request adds to this list."))
	case len(words) == 0 || words[0] == "list":
		return v.reply(v.listGrants(v.T("Always allowed:"), grants) + "\n\n" + v.revokeHint(grants))
	case len(words) != 2 || words[0] != "revoke":
		return v.reply(v.revokeHint(grants))
	}
	doomed := slices.DeleteFunc(slices.Clone(grants), func(g store.Grant) bool {
		return words[1] != "all" && strings.TrimPrefix(words[1], "#") != strconv.FormatInt(g.ID, 10)
	})
	if len(doomed) == 0 {
		return v.reply(v.T("There is no such grant. /grants lists them."))
	}
	for _, g := range doomed {
		if err := v.tx.Revoke(g); err != nil {
			return err
		}
	}
	return v.reply(v.listGrants(v.T("Revoked:"), doomed))
}

func (v *visit) revokeHint(grants []store.Grant) string {
	return v.T("Take one back with `/grants revoke %d`, or all with `/grants revoke all`.", grants[0].ID)
}

func (v *visit) listGrants(title string, grants []store.Grant) string {
	lines := []string{title}
	for _, g := range grants {
		line := fmt.Sprintf("**%d**: ", g.ID) + v.T("%s, in %s", md.Code(approval.Label(v.Lang, g.Grant)), md.Code(g.Dir))
		if g.Person != v.sender.ID {
			line = v.T("%s, for %s", line, md.Text(g.PersonName))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
