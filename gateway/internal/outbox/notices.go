package outbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// warn tells a chat, ahead of its waiting letters, that one is stuck. It reports
// whether that arrived, which shows that the app itself is up.
func (o *Outbox) warn(ctx context.Context, d *store.Delivery) bool {
	channel, enabled := o.Channels[d.Letter.To.Channel]
	l, err := o.readersLanguage(o.DB.Read(ctx), d.Letter)
	if !enabled || err != nil {
		return false
	}
	text := l.T("⏳ One of my messages is not getting through. I will keep trying for a few minutes.")
	if name := d.Letter.FileName(); name != "" {
		text = l.T("⏳ The file %s is not getting through. I will keep trying for a few minutes.", md.Code(name))
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	id, err := channel.Send(ctx, channels.Outgoing{To: d.Letter.To, Part: channel.Split(text)[0], Silent: true, Key: partKey(d) + "-w"})
	if err == nil {
		d.Troubles().Warning = cmp.Or(id, "sent")
	}
	return err == nil
}

func (o *Outbox) readersLanguage(tx *store.Tx, l store.Letter) (lang.Lang, error) {
	reader, err := tx.PersonAt(l.To)
	if reader == nil && err == nil {
		reader, err = tx.ActorOf(l.Conversation)
	}
	return o.People.Language(*cmp.Or(reader, &store.Person{})), err
}

// followUp tidies after a letter that is done with, and reports one that has failed.
func (o *Outbox) followUp(tx *store.Tx, d *store.Delivery) error {
	l := d.Letter
	if d.State == store.Pending {
		return nil
	}
	if l.Spooled != "" {
		tx.AfterCommit(func() {
			if err := os.RemoveAll(filepath.Dir(l.Spooled)); err != nil {
				o.Log.Warn("could not remove a file from the outbox", "error", err)
			}
		})
	}
	var err error
	if d.Warned() {
		_, err = o.Post(tx, store.Letter{Target: store.Target{To: l.To}, Deletes: d.Trouble.Warning})
	}
	switch {
	case d.State != store.Undeliverable || tidies(l):
		return err
	case l.Notice:
		// The letter that it reports is already on the owner's list.
		d.State = store.Dismissed
		return errors.Join(err, tx.SaveDelivery(d))
	}
	return errors.Join(err, o.reportFailure(tx, d))
}

func (o *Outbox) reportFailure(tx *store.Tx, d *store.Delivery) error {
	letter := d.Letter
	l, err := o.readersLanguage(tx, letter)
	if err != nil {
		return err
	}
	reason, text := md.Code(clip.Line(d.LastError, 200)), ""
	switch {
	case letter.IfRefused != "":
		text = letter.IfRefused
	case letter.FileName() != "":
		text = l.T("⚠️ I could not send the file %s, and have given up: %s. Ask me to send it again, or in another form.", md.Code(letter.FileName()), reason)
	case len(letter.Buttons) > 0:
		text = l.T("⚠️ I could not send a message with buttons: %s. If I am waiting for your decision, send /stop and ask in other words, or decide it in the console.", reason)
	case d.PartsSent > len(d.Unsent):
		text = l.T("⚠️ A part of my message could not be sent: %s. Ask me to put it differently.", reason)
	default:
		text = l.T("⚠️ My message could not be sent: %s. Ask me to put it differently.", reason)
	}
	_, err = o.Post(tx, store.Letter{Target: *cmp.Or(letter.Asker, &letter.Target), Conversation: letter.Conversation, Text: text, Notice: true})
	return err
}
