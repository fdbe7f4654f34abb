package people

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Role names what a person is.
func Role(l lang.Lang, p store.Person) string {
	switch {
	case p.Owner:
		return l.T("the owner")
	case p.Approver:
		return l.T("an approver")
	}
	return l.T("a member")
}

func (m Manager) list(_, _ string) (string, error) {
	everyone, err := m.Tx.People()
	if err != nil {
		return "", err
	}
	admissions, err := Admissions(m.Tx)
	if err != nil {
		return "", err
	}
	shares, err := Shares(m.Tx, "")
	if err != nil {
		return "", err
	}
	var lines, known []string
	names := map[string]string{}
	for _, p := range everyone {
		line, accounts, err := m.describe(p)
		if err != nil {
			return "", err
		}
		if names[p.ID] = p.Name; len(accounts) > 0 {
			lines, known = append(lines, line), append(known, accounts...)
		}
	}
	for _, a := range admissions {
		switch {
		case slices.Contains(known, a.Account):
		case a.Standing == Asked:
			lines = append(lines, a.Account+": "+m.T("waiting to be admitted"))
		case a.Standing == Admitted:
			lines = append(lines, a.Account+": "+m.T("admitted, and yet to write"))
		default:
			lines = append(lines, a.Account+": "+m.T("shut out"))
		}
	}
	for _, s := range shares {
		lines = append(lines, m.T("%s is shared with %s", s.Dir, cmp.Or(names[s.Holder], s.Holder)))
	}
	// Names are chosen by their bearers, and this may go to a terminal.
	return cmp.Or(md.Visible(strings.Join(lines, "\n")), m.T("Nobody has written yet.")), nil
}

func (m Manager) describe(p store.Person) (line string, accounts []string, err error) {
	held, err := m.Tx.Accounts(p.ID)
	if err != nil {
		return "", nil, err
	}
	for _, a := range held {
		accounts = append(accounts, a.ID)
	}
	role := Role(m.Lang, p)
	admitted, err := m.admittedAccounts(m.Tx, p)
	if !p.Owner && len(admitted) == 0 {
		role = m.T("shut out")
	}
	return fmt.Sprintf("%s: %s, %s (%s)", strings.Join(accounts, ", "), p.Name, role, p.ID), accounts, err
}
