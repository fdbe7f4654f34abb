package feishu

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	everyone = "@_all"

	// The look-ups for a message must fit the 3 s that Feishu waits for its ack.
	quoteTimeout = 1500 * time.Millisecond
	nameTimeout  = 500 * time.Millisecond
)

// audience is whom a message is for.
type audience int

const (
	nobody audience = iota // no human wrote it, or its group is not listened to
	theBot                 // or perhaps the bot, if the message is marked as unaddressed
	theGroup
)

// normalise returns what a human said, and to whom. bot is the bot's open id.
func (c *Channel) normalise(ctx context.Context, e envelope, bot string) (m channels.Message, to audience) {
	said := e.read()
	hearsAll, hearsMentions := c.policyFor(e)
	if !hearsMentions || !e.human || e.sender == "" || e.deleted || strings.TrimSpace(said.text) == "" && said.attachments == nil {
		return m, nobody
	}
	m = channels.Message{
		Key: e.id, ID: e.id, From: channels.Sender{ID: e.sender}, Group: e.group, Attachments: said.attachments,
		In: channels.Address{Channel: name, Chat: e.chat, Thread: e.threadRoot()},
	}
	if e.sent > 0 {
		m.Sent = time.UnixMilli(e.sent)
	}
	// A person can only forward a card, and forwarded words must not run as their command.
	forwards := e.kind == cardKind || e.kind == forwardKind
	if forwards {
		said.text = ""
	}
	var toBot, toOthers bool
	m.Text, toBot, toOthers = c.address(e, said.text, bot)
	toBot = toBot || hearsAll || !toOthers && command.MatchString(m.Text)
	// Calls count against a monthly quota, so the quote of a group's own talk is read only to learn if it is the bot's.
	if _, quotesHuman := c.heard.Get(e.parent); toBot || !toOthers && (e.thread != "" || !quotesHuman) {
		_, own := c.posted.Get(e.parent)
		m.Quote = c.quoteFor(ctx, e)
		toBot = toBot || m.Quote != nil && m.Quote.FromBot || own && e.thread == ""
	}
	if to, m.Unaddressed = theBot, !toBot; m.Unaddressed && (toOthers || e.thread == "") {
		to = theGroup
	}
	switch {
	case forwards:
		m.Quote, m.Attachments = c.forwarded(ctx, e, to), []channels.Attachment{{Kind: "forwarded message"}}
	case m.Text == "" && m.Quote == nil && m.Attachments == nil:
		m.Text = e.withNames(said.text) // a mention alone is a greeting
	}
	m.From.Name, m.GroupName = c.namesFor(ctx, e, to)
	return m, to
}

func (c *Channel) forwarded(ctx context.Context, e envelope, to audience) *channels.Quote {
	if to == theBot {
		e = c.whole(ctx, e)
	}
	said := e.read()
	return &channels.Quote{Text: said.text, Attachments: said.attachments}
}

// namesFor makes do with old names for a group's own talk, which so costs at most one call for each person.
func (c *Channel) namesFor(ctx context.Context, e envelope, to audience) (sender, group string) {
	sender, _ = c.names.Get(e.sender)
	if to == theBot || sender == "" {
		sender = c.senderName(ctx, e)
	}
	if _, settled := c.names.Get(e.sender); !settled && sender == "" && to == theGroup {
		c.names.Put(e.sender, "", time.Minute) // or a slow look-up would be waited for at each remark
	}
	if group, _ = c.names.Get(e.chat); to == theBot && e.group {
		group = c.groupName(ctx, e.chat)
	}
	return sender, group
}

func (c *Channel) policyFor(e envelope) (hearsAll, hearsMentions bool) {
	policy := c.cfg.GroupPolicy
	hearsAll = !e.group || policy == "open" || policy != "mention" && c.cfg.Managed(e.chat)
	return hearsAll, hearsAll || policy != "managed"
}

var (
	placeholder = regexp.MustCompile(`@_(?:user_[0-9]+|all) ?`)
	// A command needs no mention, so that a prompt's typed answer works as it is shown.
	command = regexp.MustCompile(`^/[A-Za-z][\w-]*(?:\s|$)`)
)

// address returns text less its mentions of the bot, and says whom it mentions.
func (c *Channel) address(e envelope, text, bot string) (rest string, toBot, toOthers bool) {
	// A mention's name counts for nothing: another bot or a person may bear it.
	isBot := func(at mention) bool { return at.id == bot || at.id == c.cfg.AppID }
	toBot = slices.ContainsFunc(e.mentions, isBot)
	toOthers = strings.Contains(text, everyone) || slices.ContainsFunc(e.mentions, func(at mention) bool { return !isBot(at) })
	text = placeholder.ReplaceAllStringFunc(text, func(found string) string {
		if slices.ContainsFunc(e.mentions, func(at mention) bool { return at.key == strings.TrimSpace(found) && isBot(at) }) {
			return ""
		}
		return found
	})
	if c.typedName != nil && e.group && c.typedName.MatchString(text) {
		text, toBot = c.typedName.ReplaceAllString(text, "$1$2"), true
	}
	return strings.TrimSpace(e.withNames(text)), toBot, toOthers
}

// typedNames matches one of names typed as "@name", or is nil if there are none.
func typedNames(names []string) *regexp.Regexp {
	var quoted []string
	for _, name := range names {
		if name = strings.TrimPrefix(strings.TrimSpace(name), "@"); name != "" {
			quoted = append(quoted, regexp.QuoteMeta(strings.ToValidUTF8(name, "")))
		}
	}
	if quoted == nil {
		return nil
	}
	return regexp.MustCompile(`(?i)(^|[^\w/.])@(?:` + strings.Join(quoted, "|") + `)(?:$|[,:，：]? |([^\w/-]))`)
}

// withNames puts names in place of the placeholders.
func (e envelope) withNames(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		key := strings.TrimSpace(found)
		if key == everyone {
			return "@all" + found[len(key):]
		}
		for _, at := range e.mentions {
			if at.key == key {
				return "@" + at.name + found[len(key):]
			}
		}
		return found
	})
}

func (c *Channel) quoteFor(ctx context.Context, e envelope) *channels.Quote {
	// Everything in a thread has the thread's first message as its parent.
	if e.parent == "" || e.parent == e.threadRoot() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, quoteTimeout)
	defer cancel()
	earlier, err := c.fetch(ctx, e.parent)
	switch {
	case earlier.deleted || messageGone(err):
		return nil
	case err != nil:
		c.log.Debug("could not read the message that a Feishu reply quotes", "error", err)
		return &channels.Quote{Attachments: []channels.Attachment{{Kind: "message", Unreadable: true}}}
	}
	return new(c.quoteOf(earlier))
}

func (c *Channel) quoteOf(e envelope) channels.Quote {
	said := e.read()
	known, _ := c.names.Get(e.sender)
	return channels.Quote{
		Author:  channels.Sender{ID: e.sender, Name: cmp.Or(e.senderName, known)},
		FromBot: e.sender == c.cfg.AppID, Text: strings.TrimSpace(e.withNames(said.text)), Attachments: said.attachments,
	}
}

// senderName reads the name from the message itself, which needs no access to contacts.
func (c *Channel) senderName(ctx context.Context, e envelope) string {
	return c.nameOf(ctx, e.sender, func(ctx context.Context) (_ string, err error) {
		if e.senderName == "" {
			e, err = c.fetch(ctx, e.id)
		}
		return e.senderName, err
	})
}

func (c *Channel) groupName(ctx context.Context, chat string) string {
	return c.nameOf(ctx, chat, func(ctx context.Context) (string, error) {
		resp, err := c.im.Chat.Get(ctx, larkim.NewGetChatReqBuilder().ChatId(chat).Build())
		return value(value(value(resp).Data).Name), err
	})
}

// nameOf returns "" for a name that is slow or impossible to look up.
func (c *Channel) nameOf(ctx context.Context, id string, lookUp func(context.Context) (string, error)) string {
	if known, ok := c.names.Get(id); ok {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, nameTimeout)
	defer cancel()
	found, err := lookUp(ctx)
	if err == nil || refused(err) || lacksRights(err) {
		c.names.Put(id, found, time.Hour)
	}
	return found
}
