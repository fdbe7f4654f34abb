package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
)

const (
	// privateNote, before a user's id, has the room in which they last wrote in private.
	privateNote = channels.Kept + "private:"
	// movedNote, before a room's id, has the room that has replaced it.
	movedNote = channels.Kept + "moved:"
	// maxSearchedRooms bounds the search for a private room that is not on record.
	maxSearchedRooms = 200
	maxMoves         = 20
)

// place is where a message is about to go. Its room's state is fresh from the server,
// since this replica may not be listening, or may not have caught up.
type place struct {
	*room
	thread string
	group  bool
}

func (c *Channel) placeFor(ctx context.Context, to channels.Address) (place, error) {
	id, user := splitID(to.Chat)
	if id != "" && user == "" {
		r, err := c.groupRoom(ctx, id)
		return place{r, to.Thread, true}, err
	}
	r, err := c.privateRoom(ctx, id, cmp.Or(user, to.User))
	if err != nil || r.id != id {
		return place{room: r}, err
	}
	return place{room: r, thread: to.Thread}, nil
}

// groupRoom follows a room's upgrades. It reads the members, who may be many, only if they need keys.
func (c *Channel) groupRoom(ctx context.Context, id string) (*room, error) {
	for range maxMoves {
		next, err := c.services.Note(ctx, movedNote+id)
		if err != nil {
			return nil, err
		}
		if next == "" {
			break
		}
		id = next
	}
	err := c.call(ctx, http.MethodGet, v3("rooms", id, "state", typeEncryption, ""), nil, nil)
	if r, _ := errors.AsType[*refusal](err); r != nil && r.Code == "M_NOT_FOUND" {
		return newRoom(id, nil), nil
	} else if err != nil {
		return nil, err
	}
	r, err := c.readRoom(ctx, id)
	if err == nil && r.encryption() == nil {
		err = errors.New("the Matrix server left a room's encryption out of its state")
	}
	return r, err
}

// privateRoom returns a room that only a user and the bot can read: the one with id if it still is
// such a room, or else another. It makes one if need be, unless the user has left theirs.
func (c *Channel) privateRoom(ctx context.Context, id, user string) (*room, error) {
	search := roomSearch{Channel: c, user: user}
	if r, err := search.try(ctx, id); r != nil || err != nil {
		return r, err
	}
	last, err := c.services.Note(ctx, privateNote+user)
	if err != nil {
		return nil, err
	}
	if r, err := search.try(ctx, last); r != nil || err != nil {
		return r, err
	}
	// Two senders must not each make a room.
	unlock, err := c.services.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ctx = context.WithValue(ctx, holdsLock{}, true)
	r, err := search.joinedRooms(ctx)
	switch {
	case err == nil && r == nil && search.left:
		return nil, permanent(fmt.Errorf("%s has left the private chat with the bot, and must start a new one", user))
	case err == nil && r == nil:
		r, err = c.createPrivateRoom(ctx, user)
	}
	if err != nil {
		return nil, err
	}
	return r, c.services.SetNotes(ctx, map[string]string{privateNote + user: r.id})
}

// roomSearch looks for a user's private room.
type roomSearch struct {
	*Channel
	user string
	// left is set once a room is found that the user has left, or has put the bot out of.
	left bool
}

// try returns nil for a room that will not do.
func (s *roomSearch) try(ctx context.Context, id string) (*room, error) {
	if id == "" {
		return nil, nil
	}
	r, err := s.readRoom(ctx, id)
	switch {
	case err != nil && !isPermanent(err):
		return nil, err
	case !r.has(s.user) || !r.has(s.config.UserID):
		s.left = true
	case s.isPrivate(r, s.user) && r.replacement() == "":
		return r, nil
	}
	return nil, nil
}

// joinedRooms takes no room that a third person has been in, since they may have set it up. It works on
// a copy of the search, because other people's rooms do not show that the user has left theirs.
func (s roomSearch) joinedRooms(ctx context.Context) (*room, error) {
	var answer struct {
		Rooms []string `json:"joined_rooms"`
	}
	// Another sender may have made the room while this one waited for the lock.
	last, err := s.services.Note(ctx, privateNote+s.user)
	if err == nil {
		err = s.call(ctx, http.MethodGet, v3("joined_rooms"), nil, &answer)
	}
	if err != nil {
		return nil, err
	}
	for _, id := range append([]string{last}, answer.Rooms[:min(len(answer.Rooms), maxSearchedRooms)]...) {
		if r, err := s.try(ctx, id); err != nil || r != nil && (id == last || len(r.members) == 2) {
			return r, err
		}
	}
	return nil, nil
}

type roomRequest struct {
	Preset   string         `json:"preset"`
	IsDirect bool           `json:"is_direct"`
	Invite   []string       `json:"invite"`
	State    []initialState `json:"initial_state,omitempty"`
}

type initialState struct {
	Type    string          `json:"type"`
	Content json.RawMessage `json:"content"`
}

// createPrivateRoom encrypts the room if both sides can read that.
func (c *Channel) createPrivateRoom(ctx context.Context, user string) (*room, error) {
	type deviceKeys[T any] struct {
		ByUser map[string]T `json:"device_keys"`
	}
	request := roomRequest{Preset: "trusted_private_chat", IsDirect: true, Invite: []string{user}}
	if e2ee.Available {
		var keys deviceKeys[map[string]json.RawMessage]
		if err := c.call(ctx, http.MethodPost, v3("keys", "query"), deviceKeys[[]string]{map[string][]string{user: {}}}, &keys); err != nil {
			return nil, err
		}
		if len(keys.ByUser[user]) > 0 {
			request.State = []initialState{{typeEncryption, json.RawMessage(`{"algorithm":"m.megolm.v1.aes-sha2"}`)}}
		}
	}
	var created struct {
		ID string `json:"room_id"`
	}
	if err := c.call(ctx, http.MethodPost, v3("createRoom"), request, &created); err != nil {
		return nil, err
	}
	r, err := c.readRoom(ctx, created.ID)
	if err == nil && !c.isPrivate(r, user) {
		// Each further try would leave one more room behind.
		err = permanent(errors.New("the Matrix server made a room for " + user + " that is not private, or did not invite them"))
	}
	return r, err
}
