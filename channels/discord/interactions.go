package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// deferAfter leaves half of Discord's 3 s to the network.
const deferAfter = 1500 * time.Millisecond

// interaction is a click or a slash command.
type interaction struct {
	ID        string                    `json:"id"`
	Type      discordgo.InteractionType `json:"type"`
	AppID     string                    `json:"application_id"`
	Token     string                    `json:"token"`
	ChannelID string                    `json:"channel_id"`
	GuildID   string                    `json:"guild_id"`
	Locale    string                    `json:"locale"`
	User      discordgo.User            `json:"user"`
	Member    *struct {
		User discordgo.User `json:"user"`
	} `json:"member"`
	Data struct {
		ComponentType int    `json:"component_type"`
		CustomID      string `json:"custom_id"`
		Name          string `json:"name"`
		Options       []struct {
			Value any `json:"value"` // its type is the option's
		} `json:"options"`
	} `json:"data"`

	// outcome gets what the user is to be told once the receiver has taken the
	// interaction, and is closed if it never does.
	outcome chan string
}

// interactionOf returns nil for anything but a person's slash command or click on a button.
func interactionOf(data json.RawMessage) *interaction {
	i := &interaction{outcome: make(chan string, 1)}
	if json.Unmarshal(data, i) != nil {
		return nil
	}
	if i.Member != nil {
		i.User = i.Member.User
	}
	if !isHuman(i.User) || !i.isClick() && i.Type != discordgo.InteractionApplicationCommand {
		return nil
	}
	return i
}

func (i *interaction) isClick() bool {
	return i.Type == discordgo.InteractionMessageComponent && i.Data.ComponentType == int(discordgo.ButtonComponent)
}

func (i *interaction) command() string {
	words := []string{"/" + i.Data.Name}
	for _, option := range i.Data.Options {
		if text, ok := option.Value.(string); ok {
			words = append(words, text)
		}
	}
	return strings.Join(words, " ")
}

// interact hands i to the receiver, and returns what its user is to be told. For
// a command that is the command itself, which Discord would otherwise not show.
func (l *listener) interact(ctx context.Context, i *interaction) (string, error) {
	from := senderOf(i.User)
	from.Language = i.Locale
	if i.isClick() {
		return l.receiver.Click(ctx, channels.Click{From: from, Data: i.Data.CustomID})
	}
	if err := l.fill(ctx, i.ChannelID); err != nil {
		return "", err
	}
	at, err := l.placeOf(ctx, i.ChannelID, i.GuildID)
	if err != nil {
		return "", err
	}
	m := at.message(l.at.Bot, i.ID, i.User)
	m.From, m.Text = from, i.command()
	return m.Text, l.receiver.Message(ctx, m)
}

type callback struct {
	Type discordgo.InteractionResponseType `json:"type"`
	Data *draft                            `json:"data,omitempty"`
}

// answer acknowledges i in time, whatever the receiver is busy with.
func (c *Channel) answer(ctx context.Context, i *interaction) error {
	token := url.PathEscape(i.Token)
	reply := request{method: http.MethodPost, path: "/interactions/" + parseSnowflake(i.ID).String() + "/" + token + "/callback"}
	later := request{method: http.MethodPost, path: "/webhooks/" + parseSnowflake(i.AppID).String() + "/" + token}
	reply.body = callback{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	if !i.isClick() {
		reply.body = callback{discordgo.InteractionResponseDeferredChannelMessageWithSource, ephemeral("")}
		later.method, later.path = http.MethodPatch, later.path+"/messages/@original"
	}
	select {
	case text, taken := <-i.outcome:
		if !taken {
			return nil // Discord tells the user that it failed
		}
		if text != "" {
			reply.body = callback{discordgo.InteractionResponseChannelMessageWithSource, ephemeral(text)}
		}
		_, err := c.api.do(ctx, reply)
		return err
	case <-time.After(deferAfter):
	}
	if _, err := c.api.do(ctx, reply); err != nil {
		return err
	}
	text := <-i.outcome
	if text == "" {
		return nil
	}
	body := ephemeral(text)
	if later.body = body; !i.isClick() {
		body.Flags &^= discordgo.MessageFlagsEphemeral // an edit cannot set it
	}
	_, err := c.api.do(ctx, later)
	return err
}

// ephemeral is plain text that only the interaction's user sees.
func ephemeral(text string) *draft {
	d := newDraft(render(markdown.Document{{Text: clip.Line(text, 400)}}), nil)
	d.Flags |= discordgo.MessageFlagsEphemeral
	return &d
}
