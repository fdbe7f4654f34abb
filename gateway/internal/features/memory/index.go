package memory

import (
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	indexBatch = 500
	// maxMessageBytes is how much of a message is indexed.
	maxMessageBytes = 16_000
	// A pause of sittingGap starts a new sitting.
	sittingGap = time.Hour
	// agentName is the speaker of the agent's own messages.
	agentName = "ohmo"
)

// Index brings the holder's finished turns into the index, except for what the
// model still sees of the conversation current. That waits until it is needed, or
// until the conversation is quiet, which keeps it off the path of a reply.
func (m Memory) Index(current int64) error {
	waiting, err := unindexedOf(m.Tx, m.Holder, current)
	for _, u := range waiting {
		if err := m.index(u); err != nil {
			return err
		}
	}
	return err
}

func (m Memory) index(u unindexed) error {
	person, err := m.Tx.Person(u.Person)
	if err != nil {
		return err
	}
	index, err := LockIndex(m.Tx, m.Holder, MessageIndex)
	if err != nil {
		return err
	}
	if ours, err := markIndexed(m.Tx, u); !ours {
		return err // Another transaction came first.
	}
	count, _ := index.Size()
	last, err := index.Document(count - 1)
	zone, outside := m.People.Location(person), false
	for from := u.From; from < u.To && err == nil; from += indexBatch {
		var entries []store.Stored
		if entries, err = m.Tx.StoredEntries(u.Conversation, from, int(min(indexBatch, u.To-from))); err != nil {
			return err
		}
		var documents []*Document
		for _, e := range entries {
			outside = outside || e.Outside
			if isSpeech(e) {
				d := &Document{
					Text: m.Secrets.Remove(clip.Head(e.Text, maxMessageBytes)), Speaker: person.Name, At: time.UnixMilli(e.CreatedAt).In(zone),
					Conversation: u.Conversation, Seq: e.Seq, Person: person.ID,
				}
				if e.Kind == harness.AssistantEntry {
					d.Speaker, d.Outside = agentName, outside
				}
				d.Opens = last == nil || last.Conversation != d.Conversation || d.At.Sub(last.At) > sittingGap
				documents, last = append(documents, d), d
			}
			outside = outside && e.Ending == ""
		}
		err = index.Add(documents...)
	}
	return err
}

// isSpeech picks what the person or the agent said in the chat.
func isSpeech(e store.Stored) bool {
	return !e.Copied && e.Text != "" && e.Text != forgotten && (e.Kind == harness.AssistantEntry || e.Kind == harness.UserEntry && e.From == "" && !e.Expanded)
}
