package slacktest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxPage is small, as Slack's pages may be whatever the limit.
const maxPage = 50

// paged returns one page of items, and the cursor of the next.
func paged[T any](r *request, key string, items []T) reply {
	limit, _ := strconv.Atoi(r.Get("limit"))
	start, _ := strconv.Atoi(r.Get("cursor"))
	start = min(start, len(items))
	end, next := min(start+min(cmp.Or(limit, maxPage), maxPage), len(items)), ""
	if end < len(items) {
		next = strconv.Itoa(end)
	}
	return reply{key: items[start:end], "has_more": next != "", "response_metadata": reply{"next_cursor": next}}
}

// enter returns a chat that the bot is in, or the refusal.
func (s *Server) enter(id string) (*chat, reply) {
	switch c := s.chats[id]; {
	case c == nil:
		return nil, refusal("channel_not_found")
	case !c.IsIM && !c.IsMember:
		return nil, refusal("not_in_channel")
	default:
		return c, nil
	}
}

func (s *Server) listChats(r *request) reply {
	types := strings.Split(cmp.Or(r.Get("types"), "public_channel"), ",")
	var listed []*chat
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		if c := s.chats[id]; c.IsIM && slices.Contains(types, "im") || c.IsMember && slices.Contains(types, "public_channel") {
			listed = append(listed, c)
		}
	}
	return paged(r, "channels", listed)
}

func (s *Server) chatInfo(r *request) reply {
	if c := s.chats[r.Get("channel")]; c != nil {
		return reply{"channel": c}
	}
	return refusal("channel_not_found")
}

func (s *Server) openChat(r *request) reply {
	if _, ok := userNumber(r.Get("users")); !ok {
		return refusal("user_not_found")
	}
	return reply{"channel": reply{"id": s.im(r.Get("users")).ID}}
}

// history gives a chat's top level newest first, or a thread oldest first and
// always with its root.
func (s *Server) history(r *request) reply {
	c, refused := s.enter(r.Get("channel"))
	if refused != nil {
		return refused
	}
	root := ""
	if r.method == "conversations.replies" {
		if root = r.Get("ts"); c.find(root) == nil {
			return refusal("thread_not_found")
		}
	}
	var found []message
	for _, m := range c.messages {
		// These stamps have one length, so they compare as text.
		within := m.TS > r.Get("oldest") && (r.Get("latest") == "" || m.TS < r.Get("latest"))
		if m.TS == root || within && m.view.In.Thread == root {
			if found = append(found, *m); !r.flag("include_all_metadata") {
				found[len(found)-1].Metadata = nil
			}
		}
	}
	if root == "" {
		slices.Reverse(found)
	}
	return paged(r, "messages", found)
}
