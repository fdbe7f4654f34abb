package router

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

func (v *visit) describeState(state store.State) string {
	switch state {
	case store.Running:
		return v.T("Working")
	case store.Parked:
		return v.T("Waiting for a decision")
	case store.Asleep:
		return v.T("Waiting for the model's limit to reset")
	}
	return v.T("Idle")
}

// status serves /status.
func (v *visit) status(string) error {
	return v.inConversation(func(c *store.Conversation) error {
		used, err := v.tx.SessionSpend(c)
		if err != nil {
			return err
		}
		waiting, err := v.tx.Inbox(c.ID)
		if err != nil {
			return err
		}
		place, err := v.Agents.PlaceOf(v.tx, c, v.sender)
		if err != nil {
			return err
		}
		return v.reply(strings.Join([]string{
			"**" + v.describeState(c.State) + "**",
			v.T("You are %s.", people.Role(v.Lang, v.sender)),
			v.describeModel(),
			v.T("Folder: %s", md.Code(place.Work)),
			v.describeMode(c),
			v.T("Messages waiting: %d", len(waiting)),
			v.T("This conversation: %s", ledger.TokenCounts(v.Lang, used)),
		}, "\n"))
	})
}
