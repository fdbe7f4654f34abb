package localchat

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	pageConversations = 50
	maxQueryBytes     = 200
	// excerptLead is how many characters stand before a match.
	excerptLead = 20
)

// listedConversation is a session. The current one has no number until it is closed.
type listedConversation struct {
	Number  int64     `json:"number,omitempty"`
	Title   string    `json:"title"`
	At      time.Time `json:"at"`
	Current bool      `json:"current,omitempty"`
	Excerpt string    `json:"excerpt,omitempty"`
}

type conversationList struct {
	Conversations []listedConversation `json:"conversations"`
	// Earlier is set if there may be more, and is the "before" that gives them.
	Earlier int64 `json:"earlier,omitempty"`
}

// conversations lists the latest first: all, or those in which each word of a query was said.
func (a API) conversations(tx *store.Tx, r *http.Request) (conversationList, error) {
	list := conversationList{Conversations: []listedConversation{}}
	_, c, err := a.Channel.conversation(tx)
	if c == nil {
		return list, err
	}
	sessions, err := tx.Sessions(c)
	open, openErr := tx.OpenSession(c)
	if err := cmp.Or(err, openErr); err != nil {
		return list, err
	}
	if open != nil && open.Number == 0 {
		sessions = slices.Insert(sessions, 0, *open)
	}
	var words []*regexp.Regexp
	for word := range strings.FieldsSeq(strings.ToValidUTF8(clip.Head(r.FormValue("q"), maxQueryBytes), "")) {
		words = append(words, regexp.MustCompile("(?i)"+regexp.QuoteMeta(word)))
	}
	before := number(r.FormValue("before"))
	for _, s := range sessions {
		listed := listedConversation{Number: s.Number, Title: a.Router.Outbox.Secrets.Remove(s.Title), At: time.UnixMilli(s.EndedAt), Current: open != nil && s.Number == open.Number}
		// A session that was resumed is listed as the one that goes on with it.
		if s.ResumedSeq != 0 && !listed.Current || before > 0 && (s.Number == 0 || s.Number >= before) {
			continue
		}
		if len(list.Conversations) == pageConversations {
			list.Earlier = s.Number + 1
			break
		}
		if len(words) > 0 {
			if listed.Excerpt, err = a.search(tx, c, withResumed(s, sessions), words); err != nil {
				return list, err
			}
		}
		if len(words) == 0 || listed.Excerpt != "" {
			list.Conversations = append(list.Conversations, listed)
		}
	}
	return list, nil
}

// withResumed returns a session and those that it goes on with, whose messages before a summary it lacks. all has the latest first.
func withResumed(s store.Session, all []store.Session) []store.Session {
	parts := []store.Session{s}
	for _, earlier := range all {
		if earlier.ResumedSeq == parts[len(parts)-1].FirstSeq {
			parts = append(parts, earlier)
		}
	}
	return parts
}

// search returns the text around the first match in some sessions, or "" unless their messages have all the words.
func (a API) search(tx *store.Tx, c *store.Conversation, parts []store.Session, words []*regexp.Regexp) (excerpt string, _ error) {
	type message struct {
		Text string `json:"text"`
	}
	missing := slices.Clone(words)
	visit := func(m message) {
		if !slices.ContainsFunc(missing, func(word *regexp.Regexp) bool { return word.MatchString(m.Text) }) {
			return
		}
		text := a.Router.Outbox.Secrets.Remove(m.Text)
		missing = slices.DeleteFunc(missing, func(word *regexp.Regexp) bool {
			at := word.FindStringIndex(text)
			if at != nil && excerpt == "" {
				if lead := []rune(text[:at[0]]); len(lead) > excerptLead {
					excerpt = "…" + string(lead[len(lead)-excerptLead:]) + text[at[0]:]
				}
				excerpt = clip.Line(cmp.Or(excerpt, text), 120)
			}
			return at != nil
		})
	}
	for _, s := range parts {
		err := store.Each(tx, store.WholeJSON[message], visit, `SELECT entry FROM transcript WHERE conversation_id = $1 AND seq >= $2 AND seq < $3
			AND (entry LIKE '{"kind":"user"%' OR entry LIKE '{"kind":"assistant"%' OR entry LIKE '{"kind":"summary"%') ORDER BY seq`, c.ID, s.FirstSeq, s.EndSeq)
		if visit(message{s.Title}); err != nil || len(missing) == 0 {
			return excerpt, err
		}
	}
	return "", nil
}
