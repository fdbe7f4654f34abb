package slack

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
)

// relevance is how much a message has to do with the bot.
type relevance int

const (
	none relevance = iota
	// overheard is talk among a group's members.
	overheard
	// unaddressed is a message in a group's thread that addresses nobody.
	unaddressed
	addressed
)

// relevanceOf says whether a message is for the bot, and uses no network.
func (c *Channel) relevanceOf(m message, me *identity) relevance {
	words, attached := m.read()
	text, mentioned := withoutMention(words, me)
	empty := words == "" && len(attached) == 0 && len(m.Cards) == 0 && m.Change != deleted
	switch {
	case empty || !m.fromHuman(me) || !c.policy.listensIn(m.Chat):
		return none
	case mentioned || isPrivate(m.Chat) || c.policy.everything:
		return addressed
	case strings.HasPrefix(text, "!") && c.onMenu(text[1:]):
		return addressed
	case m.thread() != "" && !strings.HasPrefix(text, "<@"):
		return unaddressed
	}
	return overheard
}

// answerIn returns the thread in which m is answered, if any.
func (c *Channel) answerIn(m message) stamp {
	if c.policy.replyInThread && !isPrivate(m.Chat) {
		return cmp.Or(m.Root, m.Stamp)
	}
	return m.thread()
}

// handOver gives r a human's message, or a change to one. opens marks the first for the bot in its thread.
func (c *Channel) handOver(ctx context.Context, r channels.Receiver, m message, me *identity, opens bool) error {
	observer, relevance := channels.ObserverOf(r), c.relevanceOf(m, me)
	if m.Change == deleted {
		return observer.Deleted(ctx, channels.Address{Channel: name, Chat: m.Chat}, string(m.Stamp))
	}
	lookups, cancel := context.WithTimeout(ctx, lookupBudget)
	defer cancel()
	heard := c.normalise(lookups, m, me)
	if heard.Quote == nil && m.thread() != "" && (opens || !heard.Group) {
		heard.Quote = c.repliedTo(lookups, m, me, opens)
	}
	switch {
	case m.Change == edited:
		heard.Edited, heard.Unaddressed = m.Edited.At.time(), relevance != addressed
		return observer.Edited(ctx, heard)
	case relevance == overheard:
		return observer.Overheard(ctx, heard)
	}
	// Before r has it, since the answer may be under way when r returns. Others' remarks and repeats leave it as it is.
	last, _ := c.signs.asked.Get(heard.In)
	if (relevance == addressed || last.from.ID == m.User) && m.Stamp.after(stamp(last.id)) {
		c.signs.asked.Put(heard.In, question{heard.ID, cmp.Or(m.Team, me.team), heard.From}, cache.Forever)
	}
	heard.Unaddressed = relevance == unaddressed
	return r.Message(ctx, heard)
}

func (c *Channel) normalise(ctx context.Context, m message, me *identity) channels.Message {
	heard := channels.Message{
		Key:   me.user + ":" + m.Chat + ":" + string(m.Stamp),
		ID:    string(m.Stamp),
		From:  c.names.sender(ctx, m.User),
		In:    channels.Address{Channel: name, Chat: m.Chat, Thread: string(c.answerIn(m))},
		Sent:  m.Stamp.time(),
		Group: !isPrivate(m.Chat),
		Quote: c.forwarded(ctx, m),
	}
	if heard.Group {
		heard.GroupName = c.names.chatName(ctx, m.Chat)
	}
	words, attached := m.read()
	text, _ := withoutMention(words, me)
	heard.Text, heard.Attachments = c.readable(ctx, text), attached
	if rest, ok := strings.CutPrefix(heard.Text, "!"); ok && c.isCommand(rest) {
		heard.Text = "/" + rest
	}
	if heard.Text == "" && heard.Quote == nil && len(heard.Attachments) == 0 {
		heard.Text = me.handle // a mention alone is a greeting
	}
	return heard
}

var commandWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z][\w-]*)(?:[\s\x{a0}]|$)`) })

// onMenu reports whether text starts with a name given to SetMenu.
func (c *Channel) onMenu(text string) bool {
	word, menu := commandWord().FindStringSubmatch(text), c.menu.Load()
	return word != nil && menu != nil && slices.ContainsFunc(*menu, func(known channels.Command) bool {
		return strings.EqualFold(known.Name, word[1])
	})
}

// isCommand takes any word for a command until the names are known.
func (c *Channel) isCommand(text string) bool {
	return c.onMenu(text) || c.menu.Load() == nil && commandWord().MatchString(text)
}

// reference is Slack's syntax for mentions and links. A "<" that was typed comes escaped.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`) })

// withoutMention removes the first mention of the bot, and the space around the text.
func withoutMention(text string, me *identity) (rest string, mentioned bool) {
	for _, at := range reference().FindAllStringSubmatchIndex(text, -1) {
		if text[at[2]:at[3]] != "@"+me.user {
			continue
		}
		before, after := text[:at[0]], text[at[1]:]
		if strings.TrimSpace(before) == "" {
			after = strings.TrimLeft(after, ":,")
		}
		return strings.TrimSpace(strings.TrimSuffix(before, " ") + after), true
	}
	return strings.TrimSpace(text), false
}

// unescape undoes all the escapes that Slack makes.
var unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace

// readable returns text as its author typed it, as far as that can be known.
func (c *Channel) readable(ctx context.Context, text string) string {
	var b strings.Builder
	for {
		at := reference().FindStringIndex(text)
		if at == nil {
			return b.String() + unescape(text)
		}
		target, label, _ := strings.Cut(unescape(text[at[0]+1:at[1]-1]), "|")
		b.WriteString(unescape(text[:at[0]]) + c.renderLink(ctx, target, label))
		text = text[at[1]:]
	}
}

func (c *Channel) renderLink(ctx context.Context, target, label string) string {
	if id, ok := strings.CutPrefix(target, "@"); ok {
		return "@" + cmp.Or(c.names.sender(ctx, id).Name, label, id)
	}
	if id, ok := strings.CutPrefix(target, "#"); ok {
		if label == "" {
			label = c.names.chatName(ctx, id)
		}
		return "#" + cmp.Or(label, id)
	}
	if crowd, ok := strings.CutPrefix(target, "!"); ok {
		return cmp.Or(label, "@"+crowd)
	}
	// Slack makes a link of what looks like an address, such as the file name main.py.
	if slices.Contains([]string{label, "http://" + label, "mailto:" + label, "tel:" + label}, target) {
		return label
	}
	if label == "" {
		return target
	}
	return label + " (" + target + ")"
}
