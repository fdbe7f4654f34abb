package memory

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// profileButton starts the data of the Undo button for user.md: the conversation and the entry follow.
const profileButton = "profile"

// showProfileEdit shows a change to user.md that outside text may have brought about, unless the user has just seen it in a prompt.
func (k *Service) showProfileEdit(tx *store.Tx, c *store.Conversation, seq int64, edit harness.Edit) error {
	if swayed, err := tasks.Swayed(tx, c); !swayed || edit.Stale() {
		return err
	}
	started, err := tx.EntriesBetween(c.ID, seq-1, seq)
	if err != nil || len(started) == 0 || started[0].Basis == harness.ByConsent {
		return err
	}
	p, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	before, _ := os.ReadFile(edit.Original) // A new file has none.
	after, _ := os.ReadFile(edit.Path)      // Stale has just read it.
	l, diff := k.People.Language(p), strings.TrimPrefix(udiff.Unified("a", "b", string(before), string(after)), "--- a\n+++ b\n")
	_, err = k.Outbox.Post(tx, store.OutboxMessage{
		Target: c.Target, Text: l.T("After reading text from outside, I changed user.md:") + "\n" + md.Block("diff", diff), Silent: true,
		Buttons: [][]channels.Button{{{Label: l.T("Undo"), Data: fmt.Sprintf("%s:%d:%d", profileButton, c.ID, seq)}}},
	})
	return err
}

func (m Memory) clickProfileUndo(data string) (string, error) {
	l := m.lang()
	seq, _ := strconv.ParseInt(data, 10, 64) // No entry has the number 0.
	entries, err := m.Tx.EntriesBetween(m.Conversation.ID, seq, seq+1)
	if len(entries) == 0 || entries[0].Edit == nil || entries[0].Edit.Stale() {
		return l.T("%s has changed since, so it stays as it is.", "user.md"), err
	}
	return l.T("Undone."), entries[0].Edit.Undo()
}
