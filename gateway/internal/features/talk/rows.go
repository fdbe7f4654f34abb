package talk

import (
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	// keptLines and keptFor bound what is stored for one holder.
	keptLines = 500
	keptFor   = 7 * 24 * time.Hour
)

// Line is one thing that was said in a chat. Its JSON form is stored.
type Line struct {
	Kind Kind `json:"kind"`
	// Name and Owner are of whoever said it, or to whom the agent did.
	Name  string `json:"name"`
	Owner bool   `json:"owner,omitempty"`
	Text  string `json:"text"`
	// Thread is where it was said. Top means that it was said in the chat itself, even if the app then made a thread of it.
	Thread string `json:"thread,omitempty"`
	Top    bool   `json:"top,omitempty"`
	Edited bool   `json:"edited,omitempty"`
	// Emoji is set on a reaction, whose Text is the message that it is on.
	Emoji string `json:"emoji,omitempty"`

	Person string `json:"-"`
	// Conversation is the one that has it already, if any.
	Conversation int64 `json:"-"`
	number, at   int64
	// source finds the line again, when its message changes.
	source string
}

// Kind says how a line came about.
type Kind string

// The kinds of line.
const (
	// Said is a message to the agent, and Overheard one among people.
	Said      Kind = "said"
	Overheard Kind = "overheard"
	Answered  Kind = "answered"
	Reacted   Kind = "reacted"
	// PassedOn is a message that the agent delivered here for someone.
	PassedOn Kind = "passed_on"
)

func sourceOf(in channels.Address, id string) string { return in.Channel + ":" + in.Chat + ":" + id }

// Add appends a line to a holder's talk, in place of any from the same message.
func Add(tx *store.Tx, holder string, l Line) error {
	number, err := store.One(tx, store.Column[int64], `INSERT INTO talk_counts (holder, lines) VALUES ($1, 1)
		ON CONFLICT (holder) DO UPDATE SET lines = talk_counts.lines + 1 RETURNING lines`, holder)
	if err == nil && l.Edited {
		err = remove(tx, l.source)
	}
	if err == nil && number > keptLines {
		err = tx.Exec(`DELETE FROM talk WHERE holder = $1 AND number <= $2`, holder, number-keptLines)
	}
	if err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO talk (holder, number, person_id, conversation_id, source, record, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		holder, number, l.Person, l.Conversation, l.source, store.JSON(&l), tx.NowMillis())
}

func remove(tx *store.Tx, source string) error {
	return tx.Exec(`DELETE FROM talk WHERE source = $1`, source)
}

const selectLines = `SELECT record, person_id, conversation_id, number, created_at FROM talk WHERE `

func (l *Line) fields() []any {
	return []any{store.JSON(l), &l.Person, &l.Conversation, &l.number, &l.at}
}

// unread returns the lines of a conversation's holder that it has neither had nor been told, oldest first.
func unread(tx *store.Tx, c *store.Conversation) ([]Line, error) {
	return store.All(tx, (*Line).fields, selectLines+`holder = $1 AND conversation_id <> $2
		AND number > coalesce((SELECT number FROM talk_read WHERE conversation_id = $2), 0) ORDER BY number`, c.Holder, c.ID)
}

func markRead(tx *store.Tx, c *store.Conversation, last Line) error {
	return tx.Exec(`INSERT INTO talk_read (conversation_id, number) VALUES ($1, $2) ON CONFLICT (conversation_id) DO UPDATE SET number = $2`, c.ID, last.number)
}

func rewrite(tx *store.Tx, source, text string) error {
	l, err := store.First(tx, (*Line).fields, selectLines+`source = $1`, source)
	if l == nil {
		return err
	}
	l.Text = text
	return tx.Exec(`UPDATE talk SET record = $2 WHERE source = $1`, source, store.JSON(l))
}

func prune(tx *store.Tx) error {
	return tx.Exec(`DELETE FROM talk WHERE created_at < $1`, tx.Now().Add(-keptFor).UnixMilli())
}

// LinesOf returns what is kept of a person's talk, and of the agent's answers to them.
func LinesOf(tx *store.Tx, person string) ([]Line, error) {
	return store.All(tx, (*Line).fields, selectLines+`person_id = $1 ORDER BY created_at`, person)
}

// Matching returns the texts in a holder's talk that match, and a function that erases their lines.
func Matching(tx *store.Tx, holder string, matches func(string) bool) (texts []string, erase func() error, _ error) {
	var numbers []int64
	err := store.Each(tx, (*Line).fields, func(l Line) {
		if matches(l.Text) {
			texts, numbers = append(texts, l.Text), append(numbers, l.number)
		}
	}, selectLines+`holder = $1 ORDER BY number`, holder)
	return texts, func() (err error) {
		for _, number := range numbers {
			err = errors.Join(err, tx.Exec(`DELETE FROM talk WHERE holder = $1 AND number = $2`, holder, number))
		}
		return err
	}, err
}

// Group is a group in which an admitted person has written.
type Group struct {
	In    channels.Address
	Title string
}

// noteGroup keeps the title that it has if the app gives none.
func noteGroup(tx *store.Tx, g Group) error {
	return tx.Exec(`INSERT INTO group_chats (channel, chat, title) VALUES ($1, $2, $3)
		ON CONFLICT (channel, chat) DO UPDATE SET title = $3 WHERE $3 <> '' AND group_chats.title <> $3`, g.In.Channel, g.In.Chat, g.Title)
}

// GroupsOf returns the groups in which a person has spoken to the agent or has lately talked. For the owner it returns all.
func GroupsOf(tx *store.Tx, p store.Person) ([]Group, error) {
	const inGroup = `substr(holder || ':', 1, length(channel || chat) + 8) = 'group:' || channel || ':' || chat || ':'`
	return store.All(tx, func(g *Group) []any { return []any{&g.In.Channel, &g.In.Chat, &g.Title} },
		`SELECT channel, chat, title FROM group_chats WHERE $2 OR EXISTS (SELECT 1 FROM conversations WHERE actor_id = $1 AND `+inGroup+`)
		OR EXISTS (SELECT 1 FROM talk WHERE person_id = $1 AND source <> '' AND `+inGroup+`) ORDER BY title, channel, chat`, p.ID, p.Owner)
}

// Titles returns the groups' titles, by "CHANNEL:CHAT".
func Titles(tx *store.Tx) (map[string]string, error) {
	groups, err := GroupsOf(tx, store.Person{Owner: true})
	titles := map[string]string{}
	for _, g := range groups {
		titles[g.In.Channel+":"+g.In.Chat] = g.Title
	}
	return titles, err
}
