package channels

import (
	"log/slog"
	"net/http"
)

// Platform describes a chat app to the rest of ohmo, which decides nothing by an
// app's name. Every field but Name may be left out.
type Platform struct {
	// Name is that of its channels, and Title is what people call it.
	Name, Title string
	// LocalTitles holds the title in other languages, by a tag such as "zh".
	LocalTitles map[string]string
	// ParseID returns a user id as the platform spells it, or false for anything
	// else, such as a username. If it is nil, any word is an id.
	ParseID func(text string) (id string, ok bool)
	// ExampleID is a user id to show in help texts.
	ExampleID string
	// Usernames lets allow_from list a [Sender.Username] in place of an id.
	Usernames bool
	// CommandSign is what people type before a command. It defaults to "/".
	CommandSign string
	// PublicThreads means that everyone in a group can read its threads, so they share
	// the group's memory and folder. Otherwise each thread has its own.
	PublicThreads bool
	// ReplyThreads means that a thread in a private chat is only a way to reply, and so is part of that chat's conversation.
	ReplyThreads bool
	// CreatesGroups means that its channels are [GroupCreator]s, for help texts.
	CreatesGroups bool

	// The rest is for an app whose channel ohmo opens itself, from gateway.json.

	// NewSettings returns the defaults for the keys under channel_configs.NAME.
	NewSettings func() Settings
	// CredentialKey is the key whose value switches the channel on.
	CredentialKey string
	Setup         Setup
	// LocalSetup, if set, returns Setup in another language, by a tag such as "zh".
	LocalSetup func(tag string) Setup
}

// Describer is a Channel that describes its platform. Any other gets the [Platform]
// of the built-in app of its name, or else the defaults.
type Describer interface {
	Platform() Platform
}

// Settings points to a struct with a field for each key of a channel. A field's
// json tag names its key, and its env tag the variable that beats it.
type Settings interface {
	Summary() Summary
	// Open makes the channel, and uses no network.
	Open(Host) (Channel, error)
}

// Summary is the part of a channel's [Settings] that ohmo itself acts on.
type Summary struct {
	// Off means that the channel is switched off, whatever else is set.
	Off bool
	// DMPolicy and Proxy are empty if they are unset.
	DMPolicy, Proxy string
	AllowFrom       []string
	// LimitsDMs narrows private chats to the owner and DMFrom.
	LimitsDMs bool
	DMFrom    []string
	// Account tells this bot from others. The channel's notes are stored under its
	// hash, so it should be a part of the credentials that outlasts a new token.
	Account string
	// Webhook means that events come over HTTP, and not through Listen.
	Webhook bool
}

// Host is what ohmo provides to a channel that it opens.
type Host struct {
	// HTTPClient goes through the channel's proxy.
	HTTPClient *http.Client
	Logger     *slog.Logger
	// Managed reports whether a group was made with /group.
	Managed func(chat string) bool
}
