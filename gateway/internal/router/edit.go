package router

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	// maxEditDistance is how many entries back an edited message is looked for.
	maxEditDistance  = 500
	maxOriginalBytes = 4_000
	maxActionsNamed  = 3
)

// digestOf leaves out what an app changes by itself, such as a file's address.
func digestOf(m channels.Message) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", m.Text)
	for _, a := range m.Attachments {
		fmt.Fprintf(hash, "%q %q %d", a.Kind, a.Name, a.Size)
	}
	return base64.RawStdEncoding.EncodeToString(hash.Sum(nil)[:9])
}

// edit acts on a changed message. It never runs a command or decides a request, since the original may have done so.
func (v *incoming) edit() (result string, err error) {
	m := v.message
	v.message.Edited = cmp.Or(m.Edited, v.tx.Now())
	sender, err := v.People.Admit(v.tx, m.In.Channel, m.From)
	if sender == nil || !m.Group && !sender.Owner && !v.Config.AllowsDM(m.In.Channel, m.From.ID) {
		return "overheard", err
	}
	v.sender, v.Lang = *sender, v.People.Language(*sender)
	v.tx.ActFor(sender.ID)
	// An app may repeat an edit after a later one.
	if isNew, err := v.tx.FirstSight(fmt.Sprint("edit:", v.key(), ":", m.Edited.UnixMilli(), ":", digestOf(m))); !isNew {
		return "repeated", err
	}
	seen, changed, err := v.tx.Revise(v.key(), digestOf(m))
	switch {
	case err != nil || seen && !changed:
		return "repeated", err
	case !seen && m.Unaddressed:
		return "overheard", v.overhear()
	case !seen:
		if _, err := v.tx.FirstSightOf(v.key(), digestOf(m)); err != nil {
			return "", err
		}
	}
	if refusal := v.excess(""); refusal != "" {
		return "limited", v.refuse(refusal)
	}
	// What its sender has only now addressed to the bot is a new message.
	isNew := !seen && (m.Sent.IsZero() || v.tx.Now().Sub(m.Sent) < store.SeenFor)
	return "edited", v.InConversation(func(c *store.Conversation) error {
		if v.looksLikeCommand() {
			return errors.Join(v.retract(v.tx, c, m.ID), v.Reply(v.T("An edit runs no command, and undoes nothing. Send it as a new message.")))
		}
		if isNew {
			return v.Converse(c)
		}
		if replaced, err := v.replaceWaiting(c); replaced || err != nil {
			return cmp.Or(err, v.heard(c))
		}
		return v.correct(c)
	})
}

// looksLikeCommand covers skills too, but not a path.
func (v *incoming) looksLikeCommand() bool {
	word, _, _ := strings.Cut(strings.TrimSpace(v.message.Text), " ")
	return strings.LastIndex(word, "/") == 0 && len(v.message.Attachments) == 0
}

// retract takes a message out of a locked conversation's inbox or, if its turn waits for consent, stops that.
func (r *Router) retract(tx *store.Tx, c *store.Conversation, id string) error {
	waiting, err := tx.Inbox(c.ID)
	if i := slices.IndexFunc(waiting, func(item store.Item) bool { return item.Source == store.FromPerson && item.Target.ReplyTo == id }); i >= 0 {
		return tx.Remove(waiting[i])
	}
	if err != nil || c.State != store.Parked || c.Target.ReplyTo != id {
		return err
	}
	return errors.Join(r.Turns.Retract(tx, c), tx.Save(c))
}

// replaceWaiting gives the message's new content to its item, if no turn has taken that yet.
func (v *incoming) replaceWaiting(c *store.Conversation) (bool, error) {
	waiting, err := v.tx.Inbox(c.ID)
	i := slices.IndexFunc(waiting, func(item store.Item) bool { return len(item.Entries) > 0 && item.Entries[0].Message == v.key() })
	if i < 0 {
		return false, err
	}
	old := waiting[i]
	// An earlier edit may be waiting as a correction, and this one then is too.
	if _, note, ok := strings.Cut(old.Entries[0].Preface, correctionMark); ok {
		note, _, _ = strings.Cut(note, "\n")
		v.correction = correctionMark + note
	}
	item := v.fullItem(old.Pace)
	item.ID, item.Album, item.Part, item.Revision = old.ID, old.Album, old.Part, old.Revision+1
	return true, v.tx.Replace(item)
}

const correctionMark = "\n[The user has edited an earlier message"

// correct gives the model an edit of a message that it has read.
func (v *incoming) correct(c *store.Conversation) error {
	entries, err := v.tx.Entries(c.ID, c.NextSeq-maxEditDistance)
	if err != nil {
		return err
	}
	from := c.NextSeq - int64(len(entries))
	original, at, done := findOriginal(entries, v.key())
	v.correction = correctionMark
	if at >= 0 {
		v.correction += fmt.Sprintf(", which read %q", clip.Head(original.Text, maxOriginalBytes))
		if from+int64(at) >= c.SessionSeq && !strings.HasPrefix(original.Text, v.message.Text) {
			v.dropFiles() // The text is what has changed, and the model has had the files.
		}
	}
	inThisTurn := at >= 0 && from+int64(at) >= c.TurnSeq && c.State != store.Idle
	if inThisTurn {
		// Even a mended typo withdraws the prompt, so the model must be told to ask again.
		v.correction += ". Its new text follows, and you have not finished with it. Do what it now asks, but repeat no call that has run.]"
	} else {
		v.correction += ". Its new text follows. Nothing that was done for it has been undone, so repeat none of that. If it means the same, say so in a few words.]"
	}
	if len(done) > 0 {
		if err := v.Reply(v.T("Your edit undoes nothing. I had already done this: %s", nameActions(done))); err != nil {
			return err
		}
	}
	switch {
	case c.State == store.Idle, c.State == store.Parked && inThisTurn:
		return v.Converse(c)
	case inThisTurn: // It must overtake any prompt for the old text, whatever busy_mode says.
		return v.queue(c, v.fullItem(store.Presses))
	}
	return v.queue(c, v.fullItem(store.Waits))
}

func (v *incoming) dropFiles() {
	if v.message.Attachments = nil; v.message.Quote != nil {
		quote := *v.message.Quote
		quote.Attachments, v.message.Quote = nil, &quote
	}
}

// findOriginal returns the latest version of a message with its index, or -1, and the summaries of the actions that any version led to.
func findOriginal(entries []harness.Entry, key string) (original harness.Entry, at int, done []string) {
	at, inItsTurn := -1, false
	for i, e := range entries {
		if e.Message == key {
			original, at, inItsTurn = e, i, true
		}
		if inItsTurn && e.Kind == harness.StartEntry {
			done = append(done, e.Text)
		}
		inItsTurn = inItsTurn && e.Ending == ""
	}
	return original, at, done
}

func nameActions(summaries []string) string {
	var names []string
	for _, summary := range summaries[:min(len(summaries), maxActionsNamed)] {
		names = append(names, md.Text(clip.Line(summary, 80)))
	}
	if len(summaries) > maxActionsNamed {
		names = append(names, "…")
	}
	return strings.Join(names, "; ")
}
