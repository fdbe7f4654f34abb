package router

import (
	"errors"
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/work"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// inPlace is inConversation with the conversation's folders.
func (v *visit) inPlace(use func(*store.Conversation, agents.Place) error) error {
	return v.inConversation(func(c *store.Conversation) error {
		place, err := v.Agents.PlaceOf(v.tx, c, v.sender)
		if err != nil {
			return err
		}
		return use(c, place)
	})
}

func (v *visit) changeFolder(path string) error {
	return v.inPlace(func(c *store.Conversation, place agents.Place) error {
		if path == "" {
			return v.reply(v.T("Folder: %s", md.Code(place.Work)))
		}
		if c.State != store.Idle {
			return v.reply(v.T("Let me finish first, or send /stop."))
		}
		if path == "-" {
			c.Dir = ""
			return v.reply(v.T("I am back in the usual folder."))
		}
		dir, refusal := v.Agents.Folder(c, v.sender, place, strings.Trim(path, `"'`))
		if refusal != nil {
			return v.reply(md.Lines(v.Explain(refusal)))
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return v.reply(v.T("%s is not a folder.", md.Code(dir)))
		}
		c.Dir = dir
		return v.reply(v.T("Folder: %s", md.Code(dir)))
	})
}

// setPlan restarts a running turn, so that the mode holds from its next call on.
func (v *visit) setPlan(setting string) error {
	return v.inConversation(func(c *store.Conversation) error {
		switch strings.ToLower(setting) {
		case "", "on":
			c.Plan = new(true)
		case "off":
			c.Plan = new(false)
		default:
			return v.reply(v.T("Type `/plan on` or `/plan off`."))
		}
		if err := v.Turns.Restart(v.tx, c); err != nil {
			return err
		}
		if err := v.planSubagents(c); err != nil {
			return err
		}
		return v.reply(v.describeMode(c))
	})
}

// planSubagents holds those at work to plan mode too. They stay in it until they end.
func (v *visit) planSubagents(c *store.Conversation) error {
	running, err := v.tx.RunningTasks(c.Actor)
	for _, t := range running {
		if !*c.Plan || t.Root != c.ID || t.Source != store.FromTask || t.Kind != work.AgentWork {
			continue
		}
		child, err := v.tx.Conversation(t.Conversation)
		if err != nil {
			return err
		}
		child.Plan = c.Plan
		if err := errors.Join(v.Turns.Restart(v.tx, child), v.tx.Save(child)); err != nil {
			return err
		}
	}
	return err
}

func (v *visit) describeMode(c *store.Conversation) string {
	setup, err := v.Agents.Setup()
	if err != nil {
		return md.Lines(v.Explain(err))
	}
	return v.T("Permission mode: %s", md.Code(string(setup.ModeOf(c, v.sender))))
}
