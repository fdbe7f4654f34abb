package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// grants serves /grants. In private, the owner also sees those given to members.
func (o *Request) grants(args string) error {
	grants, err := o.tx.Grants(o.sender.ID, o.sender.Owner && !o.message.Group)
	if err != nil {
		return err
	}
	words := strings.Fields(strings.ToLower(args))
	switch {
	case len(grants) == 0:
		return o.Reply(o.T("Nothing is always allowed. The “Always allow” button on a request adds to this list."))
	case len(words) == 0 || words[0] == "list":
		return o.Reply(o.listGrants(o.T("Always allowed:"), grants) + "\n\n" + o.revokeHint(grants))
	case len(words) != 2 || words[0] != "revoke":
		return o.Reply(o.revokeHint(grants))
	}
	doomed := slices.DeleteFunc(slices.Clone(grants), func(g store.Grant) bool {
		return words[1] != "all" && strings.TrimPrefix(words[1], "#") != strconv.FormatInt(g.ID, 10)
	})
	if len(doomed) == 0 {
		return o.Reply(o.T("There is no such grant. /grants lists them."))
	}
	for _, g := range doomed {
		if err := o.tx.Revoke(g); err != nil {
			return err
		}
	}
	return o.Reply(o.listGrants(o.T("Revoked:"), doomed))
}

func (o *Request) revokeHint(grants []store.Grant) string {
	return o.T("Take one back with `/grants revoke %d`, or all with `/grants revoke all`.", grants[0].ID)
}

func (o *Request) listGrants(title string, grants []store.Grant) string {
	lines := []string{title}
	for _, g := range grants {
		line := fmt.Sprintf("**%d**: ", g.ID) + o.T("%s, in %s", md.Code(approval.Label(o.Lang, g.Grant)), md.Code(g.Dir))
		if g.Person != o.sender.ID {
			line = o.T("%s, for %s", line, md.Text(g.PersonName))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
