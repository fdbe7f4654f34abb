package commands

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (o *Request) describeState(state store.State) string {
	switch state {
	case store.Running:
		return o.T("Working")
	case store.Parked:
		return o.T("Waiting for a decision")
	case store.Asleep:
		return o.T("Waiting for the model to be available again")
	}
	return o.T("Idle")
}

// status serves /status.
func (o *Request) status(string) error {
	return o.InConversation(func(c *store.Conversation) error {
		used, err := ledger.SessionSpend(o.tx, c)
		if err != nil {
			return err
		}
		waiting, err := o.tx.Inbox(c.ID)
		if err != nil {
			return err
		}
		place, err := o.Agents.PlaceOf(o.tx, c, o.sender)
		if err != nil {
			return err
		}
		return o.Reply(strings.Join([]string{
			"**" + o.describeState(c.State) + "**",
			o.T("You are %s.", people.Role(o.Lang, o.sender)),
			o.describeModel(),
			o.T("Folder: %s", md.Code(place.Work)),
			o.describeMode(c),
			o.T("Messages waiting: %d", len(waiting)),
			o.T("This conversation: %s", ledger.TokenCounts(o.Lang, used)),
		}, "\n"))
	})
}
