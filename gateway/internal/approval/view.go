package approval

import (
	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Show returns an open request as it is put to decider, in one piece of Markdown
// however long it is, and its buttons.
func (d *Service) Show(tx *store.Tx, a store.Approval, decider store.Person) (markdown string, buttons [][]channels.Button, err error) {
	p := prompt{Lang: d.People.Language(decider), Approval: a, decider: decider, zone: d.People.Location(decider), budget: d.Budget, config: d.People.Config}
	if p.requester, err = tx.Person(a.Requester); err != nil {
		return "", nil, err
	}
	if p.task, err = tx.PeekTask(a.Conversation); err != nil {
		return "", nil, err
	}
	title, detail, _ := p.describe()
	return d.Outbox.Secrets.Remove(p.compose(title, detail)), p.buttons(), nil
}
