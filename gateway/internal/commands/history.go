package commands

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	listedSessions = 10
	maxExportBytes = 8 << 20
)

// history implements [common.History].
type history struct {
	*Request
	outbox *outbox.Outbox
	zone   *time.Location
}

func (h history) Entries() ([]harness.Entry, error) {
	return h.Tx.Entries(h.Conversation.ID, h.Conversation.ContextSeq)
}

func (h history) Transcript() ([]harness.Entry, error) { return h.Tx.SessionEntries(h.Conversation) }

func (h history) Rewind(n int) (int, error) {
	if h.Conversation.State != store.Idle {
		return 0, h.Busy()
	}
	entries, err := h.Entries()
	kept, dropped := harness.Rewind(entries, n)
	if dropped == 0 || err != nil {
		return 0, err
	}
	if err := h.Tx.Append(h.Conversation, harness.Entry{Kind: harness.NoteEntry, Text: common.RewindNote(h.Lang, dropped)}); err != nil {
		return 0, err
	}
	return dropped, h.Tx.SetContext(h.Conversation, kept)
}

func (h history) Export(markdown string) (string, error) {
	text := h.outbox.Secrets.Remove(markdown)
	if len(text) > maxExportBytes {
		text = h.T("(Only the last %d MB are here.)", maxExportBytes>>20) + "\n\n" + clip.Tail(text, maxExportBytes)
	}
	return "", h.SendFile(h.outbox, "conversation.md", []byte(text))
}

func (h history) Sessions() (choices []slash.Choice, current string, _ error) {
	sessions, err := h.Tx.SessionsToResume(h.Conversation)
	for _, s := range sessions[:min(len(sessions), listedSessions)] {
		ended := time.UnixMilli(s.EndedAt).In(h.zone).Format("2006-01-02 15:04")
		choices = append(choices, slash.Choice{Value: strconv.FormatInt(s.Number, 10), Label: s.Title, Detail: ended})
	}
	return choices, "", err
}

func (h history) Resume(id string) (string, error) {
	c := h.Conversation
	sessions, err := h.Tx.Sessions(c)
	number, _ := strconv.ParseInt(id, 10, 64) // No session has the number 0.
	i := slices.IndexFunc(sessions, func(s store.Session) bool { return s.Number == number })
	if i < 0 {
		return "", cmp.Or(err, common.ErrNoSession)
	}
	if c.State != store.Idle {
		return "", h.Busy()
	}
	return sessions[i].Title, h.Tx.ResumeSession(c, sessions[i])
}
