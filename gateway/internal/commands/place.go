package commands

import (
	"errors"
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// inPlace is inConversation with the conversation's folders.
func (o *Request) inPlace(use func(*store.Conversation, agents.Place) error) error {
	return o.InConversation(func(c *store.Conversation) error {
		place, err := o.Agents.PlaceOf(o.tx, c, o.sender)
		if err != nil {
			return err
		}
		return use(c, place)
	})
}

func (o *Request) changeFolder(path string) error {
	return o.inPlace(func(c *store.Conversation, place agents.Place) error {
		if path == "" {
			return o.Reply(o.T("Folder: %s", md.Code(place.Work)))
		}
		if c.State != store.Idle {
			return o.Reply(o.T("Let me finish first, or send /stop."))
		}
		if path == "-" {
			c.Dir = ""
			return o.Reply(o.T("I am back in the usual folder."))
		}
		dir, refusal := o.Agents.Folder(c, o.sender, place, strings.Trim(path, `"'`))
		if refusal != nil {
			return o.Reply(md.Lines(o.Explain(refusal)))
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return o.Reply(o.T("%s is not a folder.", md.Code(dir)))
		}
		c.Dir = dir
		return o.Reply(o.T("Folder: %s", md.Code(dir)))
	})
}

// setPlan restarts a running turn, so that the mode holds from its next call on.
func (o *Request) setPlan(setting string) error {
	return o.InConversation(func(c *store.Conversation) error {
		switch strings.ToLower(setting) {
		case "", "on":
			c.Plan = new(true)
		case "off":
			c.Plan = new(false)
		default:
			return o.Reply(o.T("Type `/plan on` or `/plan off`."))
		}
		if err := o.Turns.Restart(o.tx, c); err != nil {
			return err
		}
		if err := o.planSubagents(c); err != nil {
			return err
		}
		return o.Reply(o.describeMode(c))
	})
}

// planSubagents holds those at work to plan mode too. They stay in it until they end.
func (o *Request) planSubagents(c *store.Conversation) error {
	running, err := o.tx.RunningTasks(c.Actor)
	for _, t := range running {
		if !*c.Plan || t.Root != c.ID || t.Source != store.FromTask || t.Kind != work.AgentWork {
			continue
		}
		child, err := o.tx.Conversation(t.Conversation)
		if err != nil {
			return err
		}
		child.Plan = c.Plan
		if err := errors.Join(o.Turns.Restart(o.tx, child), o.tx.Save(child)); err != nil {
			return err
		}
	}
	return err
}

func (o *Request) describeMode(c *store.Conversation) string {
	setup, err := o.Agents.Setup()
	if err != nil {
		return md.Lines(o.Explain(err))
	}
	return o.T("Permission mode: %s", md.Code(string(setup.ModeOf(c, o.sender))))
}
