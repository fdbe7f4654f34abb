package router

import (
	"context"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/harness/kit"
	"github.com/ohmo-dev/ohmo/internal/md"
	"github.com/ohmo-dev/ohmo/internal/slash"
)

// converseOrInvoke starts the skill, plugin command or MCP prompt that a message
// names. Any other message, a caption too, goes to the model as it is.
func (v *visit) converseOrInvoke() error {
	text, slashed := strings.CutPrefix(strings.TrimSpace(v.message.Text), "/")
	if !slashed || len(v.message.Attachments) > 0 {
		return v.inConversation(v.converse)
	}
	name, args := cutWord(clip.Valid(text))
	var command kit.Command
	found := false
	err := v.inConversation(func(c *store.Conversation) error {
		// If the settings are broken, the turn says so.
		if outfit, err := v.outfit(c); err == nil && !strings.Contains(name, "/") {
			command, found = outfit.Command(name)
		}
		if !found {
			return v.converseOrAdvise(c, name)
		}
		return nil
	})
	if err != nil || !found {
		return err
	}
	entries, refusal := command.Expand(args)
	if refusal != nil {
		return v.reply(md.Lines(v.Explain(refusal)))
	}
	item := v.item(store.Alone, entries[1:]...)
	item.Entries[0].Text, item.Entries[0].Outside = entries[0].Text, item.Entries[0].Outside || entries[0].Outside
	item.Entries[0].Expanded = true
	return v.queueTurn(item)
}

func (v *visit) outfit(c *store.Conversation) (*kit.Outfit, error) {
	place, err := v.Agents.PlaceOf(v.tx, c, v.sender)
	if err != nil {
		return nil, err
	}
	return v.Agents.Outfit(c, v.sender, place)
}

// describe replies with some lines about the conversation's extensions, and then
// with what was skipped.
func (v *visit) describe(lines func(*kit.Inventory) []string) error {
	return v.inPlace(func(c *store.Conversation, place agents.Place) error {
		outfit, refusal := v.Agents.Outfit(c, v.sender, place)
		if refusal != nil {
			return v.reply(md.Lines(v.Explain(refusal)))
		}
		said := lines(outfit.Inventory)
		for _, problem := range outfit.Inventory.Problems {
			said = append(said, "", "⚠️ "+md.Text(clip.Line(problem, 500)))
		}
		return v.reply(strings.Join(said, "\n"))
	})
}

func (v *visit) listSkills(name string) error {
	return v.describe(func(found *kit.Inventory) (lines []string) {
		for _, s := range found.Skills {
			title := md.Code(s.Name)
			if _, _, builtIn := parseCommand(channels.Message{Text: "/" + s.Name}); s.IsCommand && !builtIn {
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

func (v *visit) listHooks(string) error {
	return v.describe(func(found *kit.Inventory) []string {
		if len(found.Hooks) == 0 {
			return []string{v.T("There are no hooks.")}
		}
		return []string{md.Block("", strings.Join(found.Hooks, "\n"))}
	})
}

func (v *visit) managePlugins(args string) error {
	verb, target := cutWord(args)
	change := kit.PluginChange{Verb: strings.ToLower(verb), Target: strings.Trim(target, `"'`)}
	switch {
	case slash.OnlyLooks(change.Verb):
		return v.describe(v.pluginLines)
	case change.Verb != "trust" && change.Verb != "untrust" && (target == "" || !slices.Contains([]string{"install", "uninstall", "enable", "disable"}, change.Verb)):
		return v.reply(v.T("Add `install` and a folder or a git URL; `uninstall`, `enable` or `disable` and a name; or `trust` or `untrust`."))
	}
	return callDirectly(v, kit.PluginTool, change)
}

func (v *visit) pluginLines(found *kit.Inventory) (lines []string) {
	for _, p := range found.Plugins {
		state := v.T("in use")
		if !p.Enabled {
			state = v.T("turned off")
		} else if !p.Trusted {
			state = v.T("off until its project is trusted")
		}
		lines = append(lines, strings.TrimSpace(md.Code(p.Name)+" ("+state+") "+md.Text(clip.Line(p.Description, 100))))
	}
	if len(lines) == 0 {
		return []string{v.T("There are no plugins.")}
	}
	return lines
}

// endSession has the hooks told, once the transaction is over, that a
// conversation is being closed.
func (v *visit) endSession(c *store.Conversation) error {
	if c.NextSeq == c.SessionSeq {
		return nil
	}
	place, err := v.Agents.PlaceOf(v.tx, c, v.sender)
	if err != nil {
		return err
	}
	ended, actor := *c, v.sender
	v.tx.AfterCommit(func() {
		v.Agents.Kit.Background(func(ctx context.Context) {
			if agent, err := v.Agents.For(&ended, actor, place); err == nil {
				agent.EndSession(ctx, "clear", closingMeter{Router: v.Router, ctx: ctx, conversation: &ended})
			}
		})
	})
	return nil
}

// closingMeter records what is spent with no turn under way.
type closingMeter struct {
	*Router
	ctx          context.Context
	conversation *store.Conversation
}

func (closingMeter) Admit(context.Context) error                   { return nil }
func (closingMeter) Exhausted(context.Context, *model.Error) error { return nil }

func (m closingMeter) Spent(spend model.Spend) {
	if err := m.DB.Update(m.ctx, func(tx *store.Tx) error { return m.Turns.Charge(tx, m.conversation, spend) }); err != nil {
		m.Log.Error("could not record a model call", "error", err)
	}
}
