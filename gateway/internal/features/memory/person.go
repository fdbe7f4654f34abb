package memory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/learning"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/talk"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Export returns all that the database holds of m's person, as files by name.
func (m Memory) Export() (map[string][]byte, error) {
	var record struct {
		Person    store.Person
		Accounts  []store.Account
		Grants    []store.Grant
		Shares    []people.Share
		Schedules []schedule.Schedule
		Profiles  []Profile
		// PersonaProfiles has those that the other personas keep, by their names.
		PersonaProfiles map[string][]Profile `json:",omitempty"`
		Notes           [][]Note
		Spend           []ledger.DailySpend
		Talk            []talk.Line
		Lessons         []learning.Lesson
	}
	var errs [8]error
	tx, id := m.Tx, m.Person.ID
	record.Person = m.Person
	record.Accounts, errs[0] = tx.Accounts(id)
	record.Grants, errs[1] = tx.Grants(id, false)
	record.Shares, errs[2] = people.Shares(tx, id)
	record.Schedules, errs[3] = schedule.Of(tx, m.Person)
	record.Profiles, errs[4] = profilesOf(tx, id)
	record.Spend, errs[5] = ledger.SpendSince(tx, "")
	record.Talk, errs[6] = talk.LinesOf(tx, id)
	record.Lessons, errs[7] = learning.Of(tx, id)
	record.Spend = slices.DeleteFunc(record.Spend, func(d ledger.DailySpend) bool { return d.Person != id })
	record.PersonaProfiles = map[string][]Profile{}
	for _, persona := range m.Workspace.PersonaNames() {
		versions, err := profilesOf(tx, store.WithPersona(id, persona))
		if errs[4] = errors.Join(errs[4], err); len(versions) > 0 {
			record.PersonaProfiles[persona] = versions
		}
	}
	files := map[string][]byte{}
	err := m.eachOwn(func(_ string, theirs []Note) error {
		for _, n := range theirs {
			versions, err := VersionsOf(tx, n)
			if record.Notes = append(record.Notes, versions); err != nil {
				return err
			}
		}
		return nil
	}, func(c *store.Conversation) error {
		entries, err := tx.Entries(c.ID, 0)
		files[fmt.Sprintf("conversations/%d.md", c.ID)] = []byte(m.Secrets.Remove(harness.Markdown(entries)))
		return err
	})
	if err := errors.Join(append(errs[:], err)...); err != nil {
		return nil, err
	}
	files["person.json"], err = json.MarshalIndent(record, "", "  ")
	return files, err
}

// eachOwn visits the person's conversations, and their notes with each holder.
func (m Memory) eachOwn(visitNotes func(holder string, theirs []Note) error, visit func(*store.Conversation) error) error {
	ids, err := m.Tx.ConversationsOf("", m.Person.ID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		c, err := m.Tx.Conversation(id)
		if err == nil {
			err = visit(c)
		}
		if err != nil {
			return err
		}
	}
	holders, err := Holders(m.Tx)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		all, err := NotesOf(m.Tx, holder)
		if err == nil {
			err = visitNotes(holder, slices.DeleteFunc(all, func(n Note) bool { return !m.isOwn(holder) && n.Author != m.Person.ID }))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Erase removes all that the database holds of m's person, in groups too.
func (m Memory) Erase() error {
	queues, said, prompts := map[string]bool{}, map[string]bool{}, map[int64]bool{}
	err := m.eachOwn(m.eraseFrom, func(c *store.Conversation) error {
		if c.State == store.Running {
			return m.refuse(lang.Errorf("I am still working for them; try again when that has ended."))
		}
		entries, err := m.Tx.Entries(c.ID, 0)
		for _, e := range entries {
			said[e.Text] = e.Text != ""
		}
		messages, promptsErr := m.Tx.PromptsOf(c.ID)
		for _, id := range messages {
			prompts[id] = true
		}
		queues[store.SendQueueOf(c.Target.To)] = !c.Shared
		return cmp.Or(err, promptsErr)
	})
	accounts, accountsErr := m.Tx.Accounts(m.Person.ID)
	if err := cmp.Or(err, accountsErr); err != nil {
		return err
	}
	for _, a := range accounts {
		queues[a.ID] = true
	}
	if err := errors.Join(talk.Erase(m.Tx, m.Person), m.Tx.Erase(m.Person)); err != nil {
		return err
	}
	// Others' chats have had the prompts for their calls, the verdicts on those, and notices that name them.
	name, inOthersChats := search.Phrases{search.Terms(m.Person.Name)}, map[string]bool{}
	err = m.Tx.EraseDeliveries(func(d store.Delivery) bool {
		l := d.Message
		private, visited := queues[store.SendQueueOf(l.To)]
		if prompts[d.ID] || prompts[l.Amends] || l.Asker != nil && queues[store.SendQueueOf(l.Asker.To)] {
			prompts[d.ID], inOthersChats[l.Text] = true, l.Text != ""
			return true
		}
		return private || d.State != store.Pending && (visited || said[l.Text] || name.In(l.Text))
	})
	return cmp.Or(err, m.eraseLocalChat(func(text string) bool { return m.Person.Owner || inOthersChats[text] }, chatlines.Gone{}))
}

func (m Memory) eraseFrom(holder string, theirs []Note) error {
	noteIndex, err := LockIndex(m.Tx, holder, NoteIndex)
	if err != nil {
		return err
	}
	messages, err := LockIndex(m.Tx, holder, MessageIndex)
	if err != nil {
		return err
	}
	files, err := LockIndex(m.Tx, holder, FileIndex)
	if err != nil {
		return err
	}
	if m.isOwn(holder) {
		return errors.Join(noteIndex.Drop(), messages.Drop(), files.Drop())
	}
	isTheirs := func(d Document) bool { return d.Person == m.Person.ID }
	documents, err := messages.Documents(isTheirs)
	passages, passagesErr := files.Documents(isTheirs)
	err = errors.Join(err, passagesErr, messages.Remove(documents...), files.Remove(passages...), m.eraseExcerpts(holder, passages))
	for _, n := range theirs {
		err = errors.Join(err, noteIndex.EraseNote(&n))
	}
	return cmp.Or(err, eraseRecalled(m.Tx, holder, documents, theirs))
}

// eraseRecalled removes the lines in which a group's turns were reminded of some messages and notes.
func eraseRecalled(tx *store.Tx, holder string, messages []*Document, notes []Note) error {
	said := map[string][]string{}
	for _, d := range messages {
		said[d.Speaker] = append(said[d.Speaker], clip.Line(d.Text, len(d.Text)))
	}
	isTheirs := func(line string) bool {
		if quote := recalledMessage.FindStringSubmatch(line); quote != nil {
			return slices.ContainsFunc(said[quote[1]], func(text string) bool { return strings.Contains(text, strings.Trim(quote[2], "…")) })
		}
		return slices.ContainsFunc(notes, func(n Note) bool { return strings.HasPrefix(line, fmt.Sprintf("- Note #%d ", n.ID)) })
	}
	if len(messages)+len(notes) == 0 {
		return nil
	}
	return tx.ErasePrefaceLines(holder, recallHeader, isTheirs)
}

// recalledMessage matches a line from [Quote], and captures its speaker and its text.
var recalledMessage = regexp.MustCompile(`^- [\d-]+, (.*?): (.*)`)
