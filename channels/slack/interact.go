package slack

import (
	"cmp"
	"context"
	"strings"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
)

// slashCommand is a use of /ohmo. The SDK's type refuses one that lacks a field we do not need.
type slashCommand struct {
	Chat    string `json:"channel_id"`
	User    string `json:"user_id"`
	Text    string `json:"text"`
	Trigger string `json:"trigger_id"`
}

// notice is an answer to a slash command that its user alone sees.
type notice struct {
	Type string `json:"response_type"`
	Text string `json:"text"`
}

// phrase is a text in each of ohmo's languages, with BOT for the bot's name.
type phrase struct{ english, chinese string }

var (
	notInChat = phrase{
		"I am not in this conversation, so I cannot answer here. Send BOT a direct message, or add me to a channel with /invite BOT.",
		"我不在这个对话中，无法在这里回复。请私信 BOT，或用 /invite BOT 把我加入频道。",
	}
	notListening = phrase{"I am set up not to answer in this conversation.", "我已被设置为不在这个对话中回复。"}
)

// in returns p in a reader's language.
func (p phrase) in(reader channels.Sender) string {
	if strings.HasPrefix(reader.Language, "zh") {
		return p.chinese
	}
	return p.english
}

func (p phrase) notice(to channels.Sender, me *identity) *notice {
	return &notice{Type: slack.ResponseTypeEphemeral, Text: strings.ReplaceAll(p.in(to), "BOT", escape(me.handle))}
}

// command hands r a slash command, or returns why the bot cannot take it there.
func (c *Channel) command(ctx context.Context, r channels.Receiver, cmd slashCommand, me *identity) (*notice, error) {
	if cmd.User == "" || cmd.Chat == "" || cmd.Trigger == "" {
		return nil, nil
	}
	lookups, cancel := context.WithTimeout(ctx, lookupBudget)
	defer cancel()
	m := channels.Message{
		Key:   me.user + ":command:" + cmd.Trigger,
		In:    channels.Address{Channel: name, Chat: cmd.Chat},
		Group: !isPrivate(cmd.Chat),
	}
	info, err := c.names.chat(lookups, cmd.Chat)
	m.From = c.names.sender(lookups, cmd.User)
	switch {
	case refused(err, "channel_not_found"), err == nil && !info.IsIM && !info.IsMpIM && !info.IsMember:
		return notInChat.notice(m.From, me), nil
	case !c.policy.listensIn(cmd.Chat):
		return notListening.notice(m.From, me), nil
	case err == nil:
		m.GroupName = info.Name
	case !m.Group:
		// This may be a chat with someone else, but the user's own is always right.
		m.In = channels.Address{Channel: name, User: cmd.User}
	}
	m.Text = c.readable(lookups, strings.TrimSpace(cmd.Text))
	if m.Text == "" {
		m.Text = "/help"
	} else if c.isCommand(m.Text) {
		m.Text = "/" + m.Text
	}
	return nil, r.Message(ctx, m)
}

// interaction is a press of a button, if Type is "block_actions".
type interaction struct {
	Type string `json:"type"`
	User struct {
		ID string `json:"id"`
	} `json:"user"`
	Container struct {
		Chat   string `json:"channel_id"`
		Thread stamp  `json:"thread_ts"`
	} `json:"container"`
	Message message `json:"message"`
	Actions []struct {
		Value string `json:"value"`
	} `json:"actions"`
}

// click hands r a press, and returns the toast.
func (c *Channel) click(ctx context.Context, r channels.Receiver, press interaction) (string, error) {
	if press.Type != string(slack.InteractionTypeBlockActions) || press.User.ID == "" || len(press.Actions) == 0 {
		return "", nil
	}
	lookups, cancel := context.WithTimeout(ctx, lookupBudget)
	defer cancel()
	return r.Click(ctx, channels.Click{From: c.names.sender(lookups, press.User.ID), Data: press.Actions[0].Value})
}

// showToast takes a call of its own, so it belongs after the ack.
func (c *Channel) showToast(ctx context.Context, press interaction, toast string) {
	if toast == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := literal(toast)
	if thread := cmp.Or(press.Message.thread(), press.Container.Thread); thread != "" && thread != press.Message.Stamp {
		options = append(options, slack.MsgOptionTS(string(thread)))
	}
	if _, err := c.sdk.PostEphemeralContext(ctx, press.Container.Chat, press.User.ID, options...); err != nil {
		c.log.Warn("could not show the answer to a click on Slack", "error", err)
	}
}
