package discord

import (
	"encoding/json"
	"time"

	"github.com/bwmarrin/discordgo"
)

// message is what we read of one. The SDK's type cannot be decoded if it holds a
// kind of component that the SDK does not know.
type message struct {
	ID           string                        `json:"id"`
	Type         discordgo.MessageType         `json:"type"`
	ChannelID    string                        `json:"channel_id"`
	GuildID      string                        `json:"guild_id"` // not in history
	WebhookID    string                        `json:"webhook_id"`
	Author       discordgo.User                `json:"author"`
	Content      string                        `json:"content"`
	Edited       time.Time                     `json:"edited_timestamp"`
	Flags        discordgo.MessageFlags        `json:"flags"`
	Mentions     []discordgo.User              `json:"mentions"`
	MentionRoles []string                      `json:"mention_roles"`
	Attachments  []discordgo.MessageAttachment `json:"attachments"`
	Stickers     []discordgo.StickerItem       `json:"sticker_items"`
	Components   []component                   `json:"components"`
	Embeds       []discordgo.MessageEmbed      `json:"embeds"`
	Poll         *poll                         `json:"poll"`
	Activity     *discordgo.MessageActivity    `json:"activity"`
	Application  discordgo.MessageApplication  `json:"application"`
	Theme        *json.RawMessage              `json:"shared_client_theme"`
	Reference    discordgo.MessageReference    `json:"message_reference"`
	Referenced   *message                      `json:"referenced_message"`
	Forwarded    []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

// messageClass says what becomes of a type of message.
type messageClass int

const (
	// unknown is a type that is newer than this table. The model is told its number.
	unknown messageClass = iota
	// speech is what a person or an app wrote.
	speech
	// notice is ignored, since Discord wrote it in someone's name and it asks nothing of the bot.
	notice
)

// classes holds every type in Discord's documents. Those given by number are newer than the SDK.
var classes = map[discordgo.MessageType]messageClass{
	discordgo.MessageTypeDefault:            speech,
	discordgo.MessageTypeReply:              speech,
	discordgo.MessageTypeChatInputCommand:   speech, // an app's answer to a command
	discordgo.MessageTypeContextMenuCommand: speech,

	discordgo.MessageTypeRecipientAdd:                          notice,
	discordgo.MessageTypeRecipientRemove:                       notice,
	discordgo.MessageTypeCall:                                  notice,
	discordgo.MessageTypeChannelNameChange:                     notice,
	discordgo.MessageTypeChannelIconChange:                     notice,
	discordgo.MessageTypeChannelPinnedMessage:                  notice,
	discordgo.MessageTypeGuildMemberJoin:                       notice,
	discordgo.MessageTypeUserPremiumGuildSubscription:          notice,
	discordgo.MessageTypeUserPremiumGuildSubscriptionTierOne:   notice,
	discordgo.MessageTypeUserPremiumGuildSubscriptionTierTwo:   notice,
	discordgo.MessageTypeUserPremiumGuildSubscriptionTierThree: notice,
	discordgo.MessageTypeChannelFollowAdd:                      notice,
	discordgo.MessageTypeGuildDiscoveryDisqualified:            notice,
	discordgo.MessageTypeGuildDiscoveryRequalified:             notice,
	discordgo.MessageTypeThreadCreated:                         notice,
	discordgo.MessageTypeThreadStarterMessage:                  notice, // stands for the message that it refers to

	16: notice, 17: notice, // warnings about the server's listing
	22: notice,                                     // a reminder to invite people
	24: notice,                                     // an action of AutoMod
	25: notice, 26: notice, 32: notice, 44: notice, // purchases, and offers of them
	27: notice, 28: notice, 29: notice, 31: notice, // a stage's start, end, speaker and topic
	36: notice, 37: notice, 38: notice, 39: notice, // security alerts
	46: notice, // a poll's end
}

// written reports whether someone wrote the message, or may have.
func (m *message) written() bool { return m.Author.ID != "" && classes[m.Type] != notice }

// words returns the author's own text. That of an unknown type may be someone else's.
func (m *message) words() string {
	if classes[m.Type] != speech {
		return ""
	}
	return m.Content
}

// visible returns what a reader of a thread sees in m's place, or nil for a notice.
func (m *message) visible() *message {
	switch {
	case m.Type == discordgo.MessageTypeThreadStarterMessage:
		return m.Referenced
	case m.written():
		return m
	}
	return nil
}
