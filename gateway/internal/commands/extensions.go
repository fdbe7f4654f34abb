package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// ConverseOrInvoke starts the skill, plugin command or MCP prompt that a message
// names. Any other message, a caption too, goes to the model as it is.
func (o *Request) ConverseOrInvoke() error {
	text, slashed := strings.CutPrefix(strings.TrimSpace(o.message.Text), "/")
	if !slashed || len(o.message.Attachments) > 0 {
		return o.InConversation(o.Converse)
	}
	name, args := slash.CutWord(clip.Valid(text))
	var command loader.Command
	found := false
	err := o.InConversation(func(c *store.Conversation) error {
		// If the settings are broken, the turn says so.
		if toolset, err := o.outfit(c); err == nil && !strings.Contains(name, "/") {
			command, found = toolset.Command(name)
		}
		if !found {
			return o.converseOrAdvise(c, name)
		}
		return nil
	})
	if err != nil || !found {
		return err
	}
	entries, refusal := command.Expand(args)
	if refusal != nil {
		return o.Reply(md.Lines(o.Explain(refusal)))
	}
	item := o.Item(store.Alone, entries[1:]...)
	item.Entries[0].Text, item.Entries[0].Outside = entries[0].Text, item.Entries[0].Outside || entries[0].Outside
	item.Entries[0].Expanded = true
	return o.QueueTurn(item)
}

func (o *Request) outfit(c *store.Conversation) (*loader.Toolset, error) {
	place, err := o.Agents.PlaceOf(o.tx, c, o.sender)
	if err != nil {
		return nil, err
	}
	return o.Agents.Toolset(c, o.sender, place)
}

// describe replies with some lines about the conversation's extensions, and then
// with what was skipped.
func (o *Request) describe(lines func(*loader.Inventory) []string) error {
	return o.inPlace(func(c *store.Conversation, place agents.Place) error {
		toolset, refusal := o.Agents.Toolset(c, o.sender, place)
		if refusal != nil {
			return o.Reply(md.Lines(o.Explain(refusal)))
		}
		said := lines(toolset.Inventory)
		for _, problem := range toolset.Inventory.Problems {
			said = append(said, "", "⚠️ "+md.Text(clip.Line(problem, 500)))
		}
		return o.Reply(strings.Join(said, "\n"))
	})
}

func (o *Request) listSkills(name string) error {
	return o.describe(func(found *loader.Inventory) (lines []string) {
		for _, s := range found.Skills {
			title := md.Code(s.Name)
			if _, _, builtIn := Parse(channels.Message{Text: "/" + s.Name}); s.IsCommand && !builtIn {
				title = md.Code(strings.TrimSpace("/" + s.Name + " " + s.Hint))
			}
			if strings.EqualFold(s.Name, strings.TrimPrefix(name, "/")) {
				if lines = []string{title, md.Text(s.Description)}; s.Path != "" {
					lines = append(lines, md.Code(s.Path))
				}
				return lines
			}
			lines = append(lines, title+": "+md.Text(clip.Line(s.Description, 100)))
		}
		return lines
	})
}

func (o *Request) listHooks(string) error {
	return o.describe(func(found *loader.Inventory) []string {
		if len(found.Hooks) == 0 {
			return []string{o.T("There are no hooks.")}
		}
		return []string{md.Block("", strings.Join(found.Hooks, "\n"))}
	})
}

func (o *Request) managePlugins(args string) error {
	verb, target := slash.CutWord(args)
	change := loader.PluginChange{Verb: strings.ToLower(verb), Target: strings.Trim(target, `"'`)}
	switch {
	case slash.OnlyLooks(change.Verb):
		return o.describe(o.pluginLines)
	case change.Verb != "trust" && change.Verb != "untrust" && (target == "" || !slices.Contains([]string{"install", "uninstall", "enable", "disable"}, change.Verb)):
		return o.Reply(o.T("Add `install` and a folder or a git URL; `uninstall`, `enable` or `disable` and a name; or `trust` or `untrust`."))
	}
	return callDirectly(o, loader.PluginTool, change)
}

func (o *Request) pluginLines(found *loader.Inventory) (lines []string) {
	for _, p := range found.Plugins {
		state := o.T("in use")
		if !p.Enabled {
			state = o.T("turned off")
		} else if !p.Trusted {
			state = o.T("off until its project is trusted")
		}
		lines = append(lines, strings.TrimSpace(md.Code(p.Name)+" ("+state+") "+md.Text(clip.Line(p.Description, 100))))
	}
	if len(lines) == 0 {
		return []string{o.T("There are no plugins.")}
	}
	return lines
}

// endSession has the hooks told, once the transaction is over, that a
// conversation is being closed.
func (o *Request) endSession(c *store.Conversation) error {
	if c.NextSeq == c.SessionSeq {
		return nil
	}
	place, err := o.Agents.PlaceOf(o.tx, c, o.sender)
	if err != nil {
		return err
	}
	ended, actor := *c, o.sender
	o.tx.AfterCommit(func() {
		o.Agents.Loader.Background(func(ctx context.Context) {
			if agent, err := o.Agents.For(&ended, actor, place); err == nil {
				agent.EndSession(ctx, "clear", closingMeter{Set: o.Set, ctx: ctx, conversation: &ended})
			}
		})
	})
	return nil
}

// closingMeter records what is spent with no turn under way.
type closingMeter struct {
	*Set
	ctx          context.Context
	conversation *store.Conversation
}

func (closingMeter) Admit(context.Context) error                   { return nil }
func (closingMeter) Exhausted(context.Context, *model.Error) error { return nil }

func (m closingMeter) Spent(spend model.Spend) {
	if err := m.DB.Update(m.ctx, func(tx *store.Tx) error { return m.Ledger.Charge(tx, m.conversation, spend) }); err != nil {
		m.Log.Error("could not record a model call", "error", err)
	}
}
