package channels

import "context"

// Observer is a [Receiver] that also takes what happens around the messages to the bot, as
// the gateway's does. Its methods are called, and their errors treated, as Message is.
type Observer interface {
	// Overheard takes a human's message in a group that is not for the bot, such as talk
	// among its members or a command for another bot.
	Overheard(ctx context.Context, m Message) error

	// Edited takes a message as it reads after its sender changed it, with the Key, ID and Sent
	// of the original. In a group, Unaddressed marks any that is not for the bot.
	Edited(ctx context.Context, m Message) error

	// Deleted takes the id of a message that was removed from a chat. in may lack the thread.
	Deleted(ctx context.Context, in Address, id string) error

	// Reacted takes a human's reaction to any message that may be the bot's.
	Reacted(ctx context.Context, r Reaction) error

	// Moved reports that a group goes on under another id. Its history stays under the first,
	// so the channel must deliver what is still sent there.
	Moved(ctx context.Context, from, to Address) error
}

// Reaction is an emoji that someone put on a message, or took off.
type Reaction struct {
	// Key is the same each time the platform repeats this event, and unique within the channel.
	Key  string
	From Sender
	// In may lack the thread.
	In Address
	// Message is the id of the message. OnBot is set if the platform tells that it is the bot's.
	Message string
	OnBot   bool
	// Emoji is the emoji itself, or else its name.
	Emoji   string
	Removed bool
}

// ObserverOf returns r as an Observer, or one that ignores everything if r is none.
func ObserverOf(r Receiver) Observer {
	if observer, ok := r.(Observer); ok {
		return observer
	}
	return ignorer{}
}

type ignorer struct{}

func (ignorer) Overheard(context.Context, Message) error       { return nil }
func (ignorer) Edited(context.Context, Message) error          { return nil }
func (ignorer) Deleted(context.Context, Address, string) error { return nil }
func (ignorer) Reacted(context.Context, Reaction) error        { return nil }
func (ignorer) Moved(context.Context, Address, Address) error  { return nil }
