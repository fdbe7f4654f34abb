package discordtest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const nonceLife = 2 * time.Minute

// draft is a message as the bot writes it.
type draft struct {
	Content      *string     `json:"content"`
	Components   []component `json:"components"`
	Flags        *int        `json:"flags"`
	Reference    *reference  `json:"message_reference"`
	Nonce        string      `json:"nonce"`
	EnforceNonce bool        `json:"enforce_nonce"`
	Attachments  []struct {
		ID       int     `json:"id"`
		Name     string  `json:"filename"`
		Seconds  float64 `json:"duration_secs"`
		Waveform []byte  `json:"waveform"`
	} `json:"attachments"`
	Allowed *struct {
		Parse       []string `json:"parse"`
		Users       []string `json:"users"`
		Roles       []string `json:"roles"`
		RepliedUser bool     `json:"replied_user"`
	} `json:"allowed_mentions"`
}

var anyMention = regexp.MustCompile(`@everyone|@here|<@[!&]?[0-9]+>`)

// apply writes d over m, unless it is refused. flags are those that d may set.
func (d draft) apply(m *message, flags int) *refusal {
	next := *m
	if d.Content != nil {
		next.Content = strings.TrimSpace(*d.Content)
	}
	if d.Components != nil {
		next.Components = d.Components
	}
	if d.Flags != nil {
		next.Flags = m.Flags&^flags | *d.Flags
	}
	switch {
	case d.Content != nil && len(utf16.Encode([]rune(*d.Content))) > 2000:
		return invalid("content: Must be 2000 or fewer in length.")
	case next.Content == "" && len(next.Attachments) == 0:
		return refuse(400, 50006, "Cannot send an empty message")
	case d.Flags != nil && *d.Flags&^flags != 0:
		return invalid("flags")
	case len(d.Nonce) > 25:
		return invalid("nonce")
	case !validRows(d.Components):
		return invalid("components")
	}
	allowed := d.Allowed == nil || len(d.Allowed.Parse)+len(d.Allowed.Users)+len(d.Allowed.Roles) > 0
	next.notifies = m.notifies || allowed && anyMention.MatchString(next.Content) || d.Reference != nil && (d.Allowed == nil || d.Allowed.RepliedUser)
	*m = next
	return nil
}

func validRows(rows []component) bool {
	seen := map[string]bool{}
	for _, row := range rows {
		if row.Type != 1 || len(row.Components) < 1 || len(row.Components) > 5 {
			return false
		}
		for _, b := range row.Components {
			if b.Type != 2 || b.Style < 1 || b.Style > 4 || !within(b.Label, 80) || !within(b.CustomID, 100) || seen[b.CustomID] {
				return false
			}
			seen[b.CustomID] = true
		}
	}
	return len(rows) <= 5
}

var unknownMessage = refuse(404, 10008, "Unknown Message")

func (s *Server) create(c *call) any {
	if pause := s.Pause; pause > 0 {
		s.Pause, c.room.pausedUntil = 0, time.Now().Add(pause)
		return tooMany(c, pause)
	}
	if no := s.limit(c); no != nil {
		return no
	}
	if c.room.blocked {
		return refuse(403, 50007, "Cannot send messages to this user")
	}
	var d draft
	files, no := s.upload(c, &d)
	if d.Content != nil && s.Moderates(*d.Content) {
		return refuse(400, s.ModerationCode, "Message was blocked by automatic moderation")
	}
	m := &message{Author: bot, Attachments: files}
	if no = cmp.Or(no, s.makeVoice(d, files), d.apply(m, flagNoEmbeds|flagSilent|flagVoice), s.link(m, c.room, d.Reference)); no != nil {
		return no
	}
	if earlier := s.nonces[d.Nonce]; d.EnforceNonce && d.Nonce != "" && earlier != nil && time.Since(earlier.posted) < nonceLife {
		return s.signed(earlier)
	}
	s.nonces[d.Nonce] = m
	s.add(c.room, m)
	if s.Loses(Show(m.Content).Text) {
		return hangUp{}
	}
	return s.signed(m)
}

// link makes m a reply.
func (s *Server) link(m *message, in *room, to *reference) *refusal {
	if to == nil {
		return nil
	}
	switch earlier := in.find(to.MessageID); {
	case s.faults.NoHistory && in.Type != roomPrivate:
		return refuse(400, 160002, "Cannot reply without permission to read message history")
	case earlier != nil:
		m.Type, m.Reference, m.Referenced = typeReply, &reference{MessageID: earlier.ID}, earlier
	case to.FailIfNotExists == nil || *to.FailIfNotExists:
		return invalid("message_reference")
	}
	return nil
}

func (s *Server) edit(c *call) any {
	if no := s.limit(c); no != nil {
		return no
	}
	var d draft
	m := c.room.find(c.PathValue("id"))
	switch {
	case m == nil:
		return unknownMessage
	case m.Author != bot:
		return refuse(403, 50005, "Cannot edit a message authored by another user")
	case c.room.archived:
		return refuse(400, 50083, "Thread is archived")
	case !c.decode(&d):
		return invalid("body")
	}
	if no := d.apply(m, flagNoEmbeds); no != nil {
		return no
	}
	m.edits, m.Edited = m.edits+1, new(time.Now())
	s.dispatch(s.messageEvent("MESSAGE_UPDATE", c.room, m))
	return s.signed(m)
}

func (s *Server) remove(c *call) any {
	m := c.room.find(c.PathValue("id"))
	if m == nil {
		return unknownMessage
	}
	s.erase(c.room, m)
	return nil
}

func (s *Server) get(c *call) any {
	if s.faults.NoHistory && c.room.Type != roomPrivate {
		return refuse(403, 50001, "Missing Access")
	}
	if m := c.room.find(c.PathValue("id")); m != nil {
		return s.signed(m)
	}
	return unknownMessage
}

// history answers with the messages nearest to before or after, newest first.
func (s *Server) history(c *call) any {
	query := c.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	page := []message{}
	switch {
	case err != nil || limit < 1 || limit > 100 || query.Has("before") && query.Has("after"):
		return invalid("query")
	case c.room.ID == s.faults.BrokenHistory:
		return refuse(500, 0, "500: Internal Server Error")
	case s.faults.NoHistory && c.room.Type != roomPrivate:
		return page
	}
	for _, m := range c.room.messages {
		if number(m.ID) > number(query.Get("after")) && (!query.Has("before") || number(m.ID) < number(query.Get("before"))) {
			page = append(page, s.signed(m))
		}
	}
	if query.Has("after") {
		page = page[:min(limit, len(page))]
	}
	slices.Reverse(page)
	return page[:min(limit, len(page))]
}
