package router

import (
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/md"
)

var stateWords = map[store.State]string{
	store.Idle:    "Idle",
	store.Running: "Working",
	store.Parked:  "Waiting for a decision",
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
		role := "a member"
		if v.sender.Owner {
			role = "the owner"
		}
		messages, used := tally(entries)
		return v.reply(strings.Join([]string{
			"**" + stateWords[c.State] + "**",
			"You are " + role + ".",
			v.describeModel(),
			"Folder: " + md.Code(v.Agents.WorkDir(v.sender)),
			fmt.Sprintf("Your messages in this conversation: %d, and %d waiting", messages, len(waiting)),
			fmt.Sprintf("Tokens: %d in (%d cached), %d out", used.Input, used.Cached, used.Output),
		}, "\n"))
	})
}

func (v *visit) describeModel() string {
	setup, err := v.Agents.Setup()
	if err == nil {
		err = setup.NoModel
	}
	if err != nil {
		return "Model: none. " + err.Error()
	}
	return fmt.Sprintf("Model: %s, from the profile %s\nPermission mode: %s",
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
