package console

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	conversationsPerPage = 50
	turnsPerPage         = 20
	// A page is cut from so many entries, or from the second number if one turn fills the first.
	usualEntries, mostEntries = 300, 3_000

	maxMessageBytes = 32 << 10
	maxToolBytes    = 4 << 10
)

type conversationList struct {
	Conversations []conversation `json:"conversations"`
	More          bool           `json:"more"`
}

type conversation struct {
	ID      int64  `json:"id"`
	Person  string `json:"person"`
	Channel string `json:"channel"`
	Group   bool   `json:"group"`
	// Title is a group's.
	Title string      `json:"title,omitempty"`
	Task  bool        `json:"task"`
	State store.State `json:"state"`
	Last  string      `json:"last"`
	At    time.Time   `json:"at"`
}

func (v *apiCall) describe(l store.Listing, titles groups) conversation {
	last := v.show(l.Last.Text, maxToolBytes)
	if l.Last.Kind == harness.AssistantEntry {
		last = chatmd.Words(chatmd.Tree(last))
	}
	if last == "" && len(l.Last.Calls) > 0 {
		last = l.Last.Calls[0].Name + " " + l.Last.Calls[0].Args
	}
	return conversation{
		ID: l.ID, Person: l.ActorName, Channel: l.Target.To.Channel, Group: l.Shared, Task: l.Background, State: l.State,
		Last: clip.Line(v.Secrets.Remove(last), 160), At: moment(l.ActiveAt), Title: titles.at(l.Target.To),
	}
}

func (v *apiCall) conversations() (conversationList, error) {
	offset, err := v.number("offset", 0, math.MaxInt32)
	titles, titlesErr := v.groups()
	if err := cmp.Or(err, titlesErr); err != nil {
		return conversationList{}, err
	}
	listings, err := v.tx.Listings(offset, conversationsPerPage+1)
	list := conversationList{[]conversation{}, len(listings) > conversationsPerPage}
	for _, l := range listings[:min(len(listings), conversationsPerPage)] {
		list.Conversations = append(list.Conversations, v.describe(l, titles))
	}
	return list, err
}

type history struct {
	conversation
	Turns []turn `json:"turns"`
	// Earlier is the value of "before" for the page ahead of this one, if there is one.
	Earlier int64 `json:"earlier,omitempty"`
}

func (v *apiCall) conversation() (history, error) {
	l, err := v.tx.Listing(v.id())
	if l == nil {
		return history{}, cmp.Or(err, missing("conversation"))
	}
	before, err := v.number("before", l.NextSeq, math.MaxInt64)
	titles, titlesErr := v.groups()
	if err := cmp.Or(err, titlesErr); err != nil {
		return history{}, err
	}
	h := history{conversation: v.describe(*l, titles), Turns: []turn{}}
	turns, earlier, err := v.turnsBefore(l.ID, min(before, l.NextSeq))
	for _, t := range turns {
		shown, err := v.trace(t)
		if err != nil {
			return h, err
		}
		h.Turns = append(h.Turns, shown)
	}
	slices.Reverse(h.Turns)
	if n := fitting(h.Turns); n < len(h.Turns) {
		h.Turns, earlier = h.Turns[:n], h.Turns[n-1].Seq
	}
	slices.Reverse(h.Turns)
	h.Earlier = earlier
	return h, err
}

// turnsBefore returns those that begin before an entry. It leaves out a turn whose
// beginning it may not have read, unless that is the only one.
func (v *apiCall) turnsBefore(conversation, before int64) (turns []receipt.Turn, earlier int64, err error) {
	for _, span := range []int64{usualEntries, mostEntries} {
		from := max(1, before-span)
		entries, err := v.tx.StoredEntries(conversation, from, int(before-from+span))
		if err != nil {
			return nil, 0, err
		}
		turns = slices.DeleteFunc(receipt.Split(conversation, entries), func(t receipt.Turn) bool { return t.Seq() >= before })
		if earlier = from; from == 1 {
			earlier = 0
		}
		if len(turns) > turnsPerPage || len(turns) > 1 && from > 1 {
			turns = turns[max(1, len(turns)-turnsPerPage):]
			return turns, turns[0].Seq(), nil
		}
		if from == 1 {
			break
		}
	}
	return turns, earlier, nil
}
