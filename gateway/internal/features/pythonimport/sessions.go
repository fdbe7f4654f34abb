package pythonimport

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/python"
)

// oldSession waits for its chat. SavedAt is in Unix milliseconds.
type oldSession struct {
	SavedAt int64           `json:"saved_at"`
	Entries []harness.Entry `json:"entries"`
}

// importSessions stores each chat's sessions under its old key. They join a
// conversation when the chat next writes, since only then is it known whose that is.
func (m *Importer) importSessions() error {
	var all []python.Snapshot
	for _, path := range python.SessionFiles(m.Memory.Workspace.Dir) {
		s, err := python.ReadSnapshot(path)
		if err != nil {
			m.say("- Skipped sessions/%s: %v", filepath.Base(path), err)
			continue
		}
		all = append(all, s)
	}
	// A session is in several files, of which the latest counts.
	slices.SortStableFunc(all, func(a, b python.Snapshot) int { return cmp.Compare(b.SavedAt, a.SavedAt) })
	byKey, count, pictures := map[string][]oldSession{}, 0, ""
	if !m.Preview {
		pictures = filepath.Join(m.Memory.Workspace.MediaDir(), "imported")
	}
	for _, s := range all {
		isNew, err := m.isNew("session " + s.Key + " " + s.ID)
		if err != nil {
			return err
		} else if !isNew {
			continue
		}
		entries, err := s.Transcript(pictures)
		if err != nil {
			m.say("- Skipped pictures of the session %s: %v", s.ID, err)
		}
		if key := cmp.Or(s.Key, terminalKey); len(entries) > 0 {
			byKey[key], count = append([]oldSession{{int64(s.SavedAt * 1000), entries}}, byKey[key]...), count+1
		}
	}
	for key, sessions := range byKey {
		waiting, err := pending(m.Tx, key)
		encoded, encodeErr := json.Marshal(append(waiting, sessions...))
		if err := cmp.Or(err, encodeErr, m.Tx.SetChannelNote(noteOwner, sessionKey+key, string(encoded))); err != nil {
			return err
		}
	}
	m.say("- Conversations: %d. Each chat goes on with its latest, and /resume lists the others.", count)
	return nil
}

func pending(tx *store.Tx, key string) (sessions []oldSession, err error) {
	stored, err := tx.ChannelNote(noteOwner, sessionKey+key)
	if stored == "" {
		return nil, err
	}
	return sessions, json.Unmarshal([]byte(stored), &sessions)
}

// adopt gives an idle conversation the imported sessions of a message's chat. If it
// has been written to already, they become its earlier ones. The caller saves c.
func adopt(tx *store.Tx, c *store.Conversation, m channels.Message) error {
	if c.State != store.Idle {
		return nil
	}
	own, shared := python.SessionKeys(m.In.Channel, m.In.Chat, m.In.Thread, m.From.ID, m.Group)
	if m.In == people.Local {
		own, shared = terminalKey, ""
	}
	sessions, err := pending(tx, own)
	if len(sessions) > 0 {
		err = tx.SetChannelNote(noteOwner, sessionKey+own, "")
	} else if err == nil && shared != "" && c.NextSeq == 1 {
		sessions, err = pending(tx, shared)
	}
	if len(sessions) == 0 || err != nil {
		return err
	}
	current, err := tx.Entries(c.ID, c.ContextSeq)
	// A schedule's report may have come first, and must not displace the old history.
	spoken := slices.ContainsFunc(current, func(e harness.Entry) bool {
		return e.Kind == harness.UserEntry && e.From == "" || e.Kind == harness.SummaryEntry
	})
	err = errors.Join(err, tx.CloseSession(c))
	for i, s := range sessions {
		for j, e := range s.Entries {
			s.Entries[j].Outside = m.Group && e.Kind == harness.UserEntry && !strings.Contains(e.Preface, m.From.ID)
		}
		first := c.NextSeq
		if err = errors.Join(err, tx.Append(c, s.Entries...)); spoken || i < len(sessions)-1 {
			err = errors.Join(err, tx.CloseSession(c))
		}
		if s.SavedAt > 0 {
			err = errors.Join(err, tx.Backdate(c, first, s.SavedAt))
		}
	}
	if c.TurnSeq = c.NextSeq; spoken {
		return errors.Join(err, tx.SetContext(c, harness.Context(current)))
	}
	if len(current) > 0 {
		err = errors.Join(err, tx.SetContext(c, slices.Concat(sessions[len(sessions)-1].Entries, harness.Context(current))))
	}
	c.Memory.Extracted = c.NextSeq // Their facts have been noted or passed over already.
	return err
}
