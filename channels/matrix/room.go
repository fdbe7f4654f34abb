package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/channels"
)

// state is the content of any state event that matters here.
type state struct {
	Membership  string `json:"membership"`
	DisplayName string `json:"displayname"`
	IsDirect    bool   `json:"is_direct"`
	Name        string `json:"name"`
	JoinRule    string `json:"join_rule"`
	Visibility  string `json:"history_visibility"`
	Replacement string `json:"replacement_room"`
	Predecessor struct {
		Room string `json:"room_id"`
	} `json:"predecessor"`
	// BridgeBot and BridgedAs describe a bridge.
	BridgeBot string `json:"bridgebot"`
	BridgedAs string `json:"com.beeper.room_type"`
	// Live marks a location that is being shared.
	Live bool `json:"live"`
}

// UnmarshalJSON takes only keys as the specification spells them. Go would also match a look-alike
// of "membership", with which a member could pass for one who has left.
func (s *state) UnmarshalJSON(data []byte) error {
	fields := decode[map[string]json.RawMessage](data)
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool {
		return strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsUpper(r) })
	})
	type plain state
	*s = state(decode[plain](encode(fields)))
	return nil
}

// room is a room's state at some point in its history.
type room struct {
	id      string
	members map[string]state
	// others holds the content of the remaining state.
	others map[stateKey]json.RawMessage
}

type stateKey struct{ kind, key string }

func (c *Channel) readRoom(ctx context.Context, id string) (*room, error) {
	var events []event
	err := c.call(ctx, http.MethodGet, v3("rooms", id, "state"), nil, &events)
	return newRoom(id, events), err
}

func newRoom(id string, events []event) *room {
	r := &room{id: id, members: map[string]state{}, others: map[stateKey]json.RawMessage{}}
	for _, e := range events {
		r.set(e, e.Content)
	}
	return r
}

// set gives the piece of state that e is about a content, or none.
func (r *room) set(e event, content json.RawMessage) {
	switch {
	case e.StateKey == nil:
	case e.Type == typeMember:
		r.members[*e.StateKey] = decode[state](content)
	case content == nil, len(content) <= len("{}") && e.Type != typeEncryption: // Encryption cannot be switched off.
		delete(r.others, stateKey{e.Type, *e.StateKey})
	default:
		r.others[stateKey{e.Type, *e.StateKey}] = content
	}
}

func (r *room) get(kind string) state { return decode[state](r.others[stateKey{kind: kind}]) }

// encryption returns the room's settings for that, or nil if it is not encrypted.
func (r *room) encryption() json.RawMessage { return r.others[stateKey{kind: typeEncryption}] }

func (r *room) replacement() string { return r.get("m.room.tombstone").Replacement }

// has reports whether a user is in the room, or is invited.
func (r *room) has(user string) bool {
	membership := r.members[user].Membership
	return membership == "join" || membership == "invite"
}

// readers returns who is in the room or invited.
func (r *room) readers() (users []string) {
	for user := range r.members {
		if r.has(user) {
			users = append(users, user)
		}
	}
	return users
}

func (r *room) sender(user string) channels.Sender {
	return channels.Sender{ID: user, Name: cmp.Or(r.members[user].DisplayName, localPart(user))}
}

func localPart(user string) string {
	local, _, _ := strings.Cut(strings.TrimPrefix(user, "@"), ":")
	return local
}

// isClosed reports whether people can get at the room's messages only by being invited.
func (r *room) isClosed() bool {
	rule := r.get("m.room.join_rules").JoinRule
	return (rule == "" || rule == "invite" || rule == "knock") && r.get("m.room.history_visibility").Visibility != "world_readable"
}

// isPrivate reports whether nobody but a user and the bot can read a room.
func (c *Channel) isPrivate(r *room, user string) bool {
	if !r.has(user) || !r.isClosed() {
		return false
	}
	allowed := []string{user, c.config.UserID}
	for key, content := range r.others {
		switch key.kind {
		case "m.room.third_party_invite": // Someone has been invited by mail.
			return false
		case "m.bridge", "uk.half-shot.bridge":
			// The members do not show who reads on the other side, so only the user's own bridge is believed.
			bridge := decode[state](content)
			if bridge.BridgedAs != "dm" || !slices.Contains(c.config.BridgeBots, bridge.BridgeBot) {
				return false
			}
			allowed = append(allowed, bridge.BridgeBot)
		}
	}
	for other := range r.members {
		if r.has(other) && !slices.Contains(allowed, other) {
			return false
		}
	}
	return true
}

// addressIn returns the chat in which a user writes in a room. While the room is private, the chat's id
// names the user too. So nothing of that chat carries over when the room becomes a group, or is sent there.
func (c *Channel) addressIn(r *room, user string) (in channels.Address, group bool) {
	if c.isPrivate(r, user) {
		return channels.Address{Channel: name, Chat: r.id + separator + user}, false
	}
	return channels.Address{Channel: name, Chat: r.id}, true
}
