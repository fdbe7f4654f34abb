package router

import (
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/md"
)

func (v *visit) describeState(state store.State) string {
	switch state {
	case store.Running:
		return v.T("Working")
	case store.Parked:
		return v.T("Waiting for a decision")
	}
	return v.T("Idle")
}

// status serves /status.
func (v *visit) status(string) error {
	return v.inConversation(func(c *store.Conversation) error {
		entries, err := v.tx.Entries(c.ID, c.ContextSeq)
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
		messages, used := tally(entries)
		return v.reply(strings.Join([]string{
			"**" + v.describeState(c.State) + "**",
			v.T("You are %s.", people.Role(v.Lang, v.sender)),
			v.describeModel(),
			v.T("Folder: %s", md.Code(place.Work)),
			v.T("Your messages in this conversation: %d, and %d waiting", messages, len(waiting)),
			v.T("Tokens: %d in (%d cached), %d out", used.Input, used.Cached, used.Output),
		}, "\n"))
	})
}

func (v *visit) describeModel() string {
	setup, err := v.Agents.Setup()
	if err == nil {
		err = setup.NoModel
	}
	if err != nil {
		return v.T("Model: none. %s", v.Explain(err))
	}
	return v.T("Model: %s, from the profile %s\nPermission mode: %s",
		md.Code(setup.Endpoint.Model), md.Code(setup.Endpoint.Profile), md.Code(string(setup.Mode)))
}

func tally(entries []harness.Entry) (messages int, used model.Usage) {
	for _, e := range entries {
		if e.Kind == harness.UserEntry {
			messages++
		}
		used.Input += e.Usage.Input
		used.Cached += e.Usage.Cached
		used.Output += e.Usage.Output
	}
	return messages, used
}
