package outbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// warn tells a chat, ahead of its waiting messages, that one is stuck. It reports
// whether that arrived, which shows that the app itself is up.
func (o *Outbox) warn(ctx context.Context, d *store.Delivery) bool {
	channel, enabled := o.Channels[d.Message.To.Channel]
	l, err := o.readersLanguage(o.DB.Read(ctx), d.Message)
	if !enabled || err != nil {
		return false
	}
	text := l.T("⏳ One of my messages is not getting through. I will keep trying for a few minutes.")
	if name := d.Message.FileName(); name != "" {
		text = l.T("⏳ The file %s is not getting through. I will keep trying for a few minutes.", md.Code(name))
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	id, err := channel.Send(ctx, channels.Outgoing{To: d.Message.To, Part: channel.Split(text)[0], Silent: true, Key: partKey(d) + "-w"})
	if err == nil {
		d.Troubles().Warning, d.Troubles().WarnedAt = cmp.Or(id, "sent"), o.DB.Now()
	}
	return err == nil
}

func (o *Outbox) readersLanguage(tx *store.Tx, l store.OutboxMessage) (lang.Lang, error) {
	reader, err := tx.PersonAt(l.To)
	if reader == nil && err == nil {
		reader, err = tx.ActorOf(l.Conversation)
	}
	return o.People.Language(*cmp.Or(reader, &store.Person{})), err
}

// followUp tidies after a message that is done with, and reports one that has failed.
func (o *Outbox) followUp(tx *store.Tx, d *store.Delivery) error {
	l := d.Message
	if d.State == store.Pending {
		return nil
	}
	if l.Spooled != "" && d.State != store.Undeliverable { // The owner may have it sent again.
		tx.AfterCommit(func() {
			if err := os.RemoveAll(filepath.Dir(l.Spooled)); err != nil {
				o.Log.Warn("could not remove a file from the outbox", "error", err)
			}
		})
	}
	var err error
	if d.Warned() {
		_, err = o.Post(tx, store.OutboxMessage{Target: store.Target{To: l.To}, Deletes: d.Trouble.Warning})
	}
	switch {
	case d.State != store.Undeliverable || tidies(l):
		return err
	case l.Leads:
		return errors.Join(err, o.withholdPrompt(tx, d))
	case l.Notice:
		// The message that it reports is already on the owner's list.
		d.State = store.Dismissed
		return errors.Join(err, tx.SaveDelivery(d))
	}
	return errors.Join(err, o.reportFailure(tx, d))
}

// withholdPrompt keeps anyone from being asked about details that they were never shown.
func (o *Outbox) withholdPrompt(tx *store.Tx, details *store.Delivery) error {
	prompt, err := tx.DeliveryAfter(*details)
	if prompt == nil {
		return err
	}
	prompt.State, prompt.LastError = store.Dismissed, details.LastError
	return errors.Join(tx.SaveDelivery(prompt), o.reportFailure(tx, prompt))
}

func (o *Outbox) reportFailure(tx *store.Tx, d *store.Delivery) error {
	message := d.Message
	l, err := o.readersLanguage(tx, message)
	if err != nil {
		return err
	}
	reason, text := md.Code(clip.Line(d.LastError, 200)), ""
	switch {
	case message.IfRefused != "":
		text = message.IfRefused
	case message.FileName() != "":
		text = l.T("⚠️ I could not send the file %s, and have given up: %s. Ask me to send it again, or in another form.", md.Code(message.FileName()), reason)
	case len(message.Buttons) > 0:
		text = l.T("⚠️ I could not send a message with buttons: %s. If I am waiting for your decision, send /stop and ask in other words, or decide it in the console.", reason)
	case d.PartsSent > len(d.Unsent):
		text = l.T("⚠️ A part of my message could not be sent: %s. Ask me to put it differently.", reason)
	default:
		text = l.T("⚠️ My message could not be sent: %s. Ask me to put it differently.", reason)
	}
	_, err = o.Post(tx, store.OutboxMessage{Target: *cmp.Or(message.Asker, &message.Target), Conversation: message.Conversation, Text: text, Notice: true})
	return err
}
