package relay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/talk"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// recipient is a person or a group that a sender may write to.
type recipient struct {
	// id is a person's, or a group's holder. It is stored with a scheduled message.
	id, name string
	// accounts also name it. They tell namesakes apart.
	accounts []string
	// person is zero for a group.
	person store.Person
	chat   channels.Address
}

func (r recipient) isGroup() bool { return r.person.ID == "" }

// label has the role, since people choose their own names, and for the owner the account too.
func (r recipient) label(l lang.Lang, withAccount bool) string {
	role := l.T("member")
	switch {
	case r.isGroup():
		role = l.T("group")
	case r.person.Owner:
		role = l.T("owner")
	}
	if withAccount && len(r.accounts) > 0 {
		role += ", " + r.accounts[0]
	}
	return fmt.Sprintf("%s (%s)", r.name, role)
}

// recipientsOf returns the admitted people, and the groups that the sender is known to be in.
func (s *Service) recipientsOf(tx *store.Tx, sender store.Person) (all []recipient, _ error) {
	everyone, err := tx.People()
	groups, groupsErr := talk.GroupsOf(tx, sender)
	if err := cmp.Or(err, groupsErr); err != nil {
		return nil, err
	}
	for _, p := range everyone {
		admitted, err := s.people.Admitted(tx, p)
		accounts, accountsErr := tx.Accounts(p.ID)
		if err := cmp.Or(err, accountsErr); err != nil {
			return nil, err
		}
		if !admitted || len(accounts) == 0 && !p.Owner {
			continue
		}
		r := recipient{id: p.ID, name: p.Name, person: p}
		for _, a := range accounts {
			r.accounts = append(r.accounts, a.ID)
		}
		if r.chat, err = s.people.ReachNow(tx, p); err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	for _, g := range groups {
		if id := store.GroupHolder(g.In); slices.Contains(s.people.Config.EnabledChannels, g.In.Channel) {
			all = append(all, recipient{id: id, name: cmp.Or(g.Title, id), accounts: []string{id}, chat: channels.Address{Channel: g.In.Channel, Chat: g.In.Chat}})
		}
	}
	return all, nil
}

// find takes an account, else a whole name, else a word of one. Its errors list the choices only if mayList.
func find(all []recipient, typed string, mayList bool) (recipient, error) {
	typed = strings.TrimPrefix(strings.TrimSpace(typed), "@")
	same := func(name string) bool { return strings.EqualFold(name, typed) }
	found, problem := all, "nobody who has written to you, and no group of the user's, has the name %q"
	for _, matches := range []func(recipient) bool{
		func(r recipient) bool {
			return slices.ContainsFunc(r.accounts, same) || r.person.Owner && same("owner")
		},
		func(r recipient) bool { return same(r.name) },
		func(r recipient) bool { return slices.ContainsFunc(strings.Fields(r.name), same) },
	} {
		matching := slices.DeleteFunc(slices.Clone(all), func(r recipient) bool { return !matches(r) })
		if len(matching) == 1 {
			return matching[0], nil
		}
		if len(matching) > 1 {
			found, problem = matching, "more than one has the name %q"
			break
		}
	}
	problem = fmt.Sprintf(problem, typed)
	if !mayList {
		return recipient{}, errors.New(problem + "; ask the user for the full name that the chat app shows")
	}
	var choices []string
	for _, r := range found[:min(len(found), 50)] {
		choices = append(choices, strconv.Quote(r.label(lang.English, true)))
	}
	return recipient{}, fmt.Errorf("%s; give the name or the account of one of these: %s", problem, strings.Join(choices, ", "))
}
