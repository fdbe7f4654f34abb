package store

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
)

// personaMark joins a route or a holder to the name of its persona.
const personaMark = ":persona:"

// Route identifies a conversation, and has what a new one is made from.
type Route struct {
	Name, Actor, Persona string
	Shared               bool
}

// DefaultRoute is that of a person's conversation with the default persona in a chat. Its name
// holds the person, so that nobody inherits a conversation along with an account.
func DefaultRoute(person string, in channels.Address, group, byPerson bool) Route {
	route := Route{Name: person, Actor: person, Shared: group}
	if !byPerson || group || in.Thread != "" {
		route.Name = strings.Join([]string{person, in.Channel, in.Chat, in.Thread}, ":")
	}
	return route
}

// RouteOf is [DefaultRoute] for the persona that a chat is bound to. In private, only the owner has personas.
func (tx *Tx) RouteOf(p Person, in channels.Address, group, byPerson bool) (route Route, err error) {
	in = tx.WithoutReplyThread(in, group)
	route = DefaultRoute(p.ID, in, group, byPerson)
	if group || p.Owner {
		route.Persona, err = tx.PersonaAt(in)
	}
	route.Name = WithPersona(route.Name, route.Persona)
	return route, err
}

// WithoutReplyThread leaves out a thread that is only a way to reply, and so has its chat's conversation and persona.
func (tx *Tx) WithoutReplyThread(in channels.Address, group bool) channels.Address {
	if !group && tx.db.options.Platforms.Named(in.Channel).ReplyThreads {
		in.Thread = ""
	}
	return in
}

// HolderOf returns whose memory a route's conversation is part of. A thread that may be private has its own.
func (tx *Tx) HolderOf(route Route, in channels.Address) string {
	holder := route.Actor
	if route.Shared {
		if holder = GroupHolder(in); in.Thread != "" && !tx.db.options.Platforms.Named(in.Channel).PublicThreads {
			holder += ":" + in.Thread
		}
	}
	return WithPersona(holder, route.Persona)
}

// WithPersona returns the holder of what a persona keeps for a person or a group.
func WithPersona(holder, persona string) string {
	if persona == "" {
		return holder
	}
	return holder + personaMark + persona
}

// CutPersona undoes [WithPersona].
func CutPersona(holder string) (rest, persona string) {
	rest, persona, _ = strings.Cut(holder, personaMark)
	return rest, persona
}

func placeOf(in channels.Address) string { return in.Channel + ":" + in.Chat + ":" + in.Thread }

// PersonaAt returns the persona of a thread, or else of its chat.
func (tx *Tx) PersonaAt(in channels.Address) (string, error) {
	// The chat's place is the start of the thread's, and so the shorter.
	persona, err := First(tx, Column[string], `SELECT persona FROM persona_bindings WHERE place IN ($1, $2) ORDER BY length(place) DESC LIMIT 1`,
		placeOf(in), placeOf(channels.Address{Channel: in.Channel, Chat: in.Chat}))
	return *cmp.Or(persona, new("")), err
}

// BindPersona has a persona answer in a chat or a thread from now on.
func (tx *Tx) BindPersona(in channels.Address, persona string) error {
	return tx.Exec(`INSERT INTO persona_bindings (place, persona) VALUES ($1, $2) ON CONFLICT (place) DO UPDATE SET persona = $2`, placeOf(in), persona)
}

// FirstAddress returns an address with the id that its chat had before any move.
func (tx *Tx) FirstAddress(in channels.Address) (channels.Address, error) {
	first, err := First(tx, Column[string], `SELECT first_chat FROM moved_chats WHERE channel = $1 AND chat = $2`, in.Channel, in.Chat)
	in.Chat = *cmp.Or(first, &in.Chat)
	return in, err
}

// NoteMove makes a group's new id stand for its first one, unless it already has a history of its own.
func (tx *Tx) NoteMove(from, to channels.Address) error {
	first, err := tx.FirstAddress(from)
	own, ownErr := tx.ConversationsUnder(GroupHolder(to))
	if err := cmp.Or(err, ownErr); err != nil || len(own) > 0 || first.Chat == to.Chat {
		return err
	}
	return tx.Exec(`INSERT INTO moved_chats (channel, chat, first_chat) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, to.Channel, to.Chat, first.Chat)
}
