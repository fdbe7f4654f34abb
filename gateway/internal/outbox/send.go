package outbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

const (
	sendTimeout = 30 * time.Second
	fileTimeout = 10 * time.Minute
)

type callShower interface {
	ShowCall(ctx context.Context, call chatapi.Call, output string) error
}

// send does the next piece of a message, and on success advances d.
func (o *Outbox) send(ctx context.Context, d *store.Delivery, inDoubt bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			o.Log.Error("sending a message crashed", "delivery", d.ID, "error", cause, "stack", string(debug.Stack()))
			err = &channels.SendError{Permanent: true, Err: fmt.Errorf("sending it crashed: %v", cause)}
		}
	}()
	if d.Trouble != nil && d.Trouble.Crashes >= maxCrashes {
		return errCrashes
	}
	l := d.Message
	channel, ok := o.Channels[l.To.Channel]
	if !ok {
		return fmt.Errorf("the channel %s is not enabled", l.To.Channel)
	}
	m := channels.Outgoing{To: l.To, Silent: l.Silent || d.PartsSent > 0, Key: partKey(d)}
	if inDoubt {
		m.MaybeSentSince = time.UnixMilli(d.CreatedAt)
	}
	textCtx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	switch {
	case l.Deletes != "":
		if editor, ok := channel.(channels.Editor); ok {
			err = editor.Delete(textCtx, l.To, l.Deletes)
		}
	case l.Call != nil:
		if shower, ok := channel.(callShower); ok {
			err = shower.ShowCall(textCtx, *l.Call, l.Text)
		}
	case l.File != nil || l.Spooled != "":
		d.MessageID, err = sendFile(ctx, channel, m, l)
	default:
		err = o.sendPart(textCtx, channel, m, d)
	}
	if err == nil && len(d.Unsent) == 0 {
		d.State, d.Unsent = store.Sent, nil
	}
	if err == nil && d.Trouble != nil {
		d.Trouble.Crashes = 0
	}
	return err
}

func sendFile(ctx context.Context, channel channels.Channel, m channels.Outgoing, l store.OutboxMessage) (id string, err error) {
	sender, ok := channel.(channels.FileSender)
	if !ok {
		return "", &channels.SendError{Permanent: true, Err: errors.New("the channel takes no files")}
	}
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	if l.File != nil {
		return sender.SendFile(ctx, m, *l.File)
	}
	file, err := os.Open(l.Spooled)
	if err != nil {
		return "", &channels.SendError{Permanent: errors.Is(err, fs.ErrNotExist), Err: err}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if streamer, ok := channel.(channels.FileStreamer); ok {
		return streamer.StreamFile(ctx, m, filepath.Base(l.Spooled), io.NewSectionReader(file, 0, info.Size()))
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return "", err
	}
	return sender.SendFile(ctx, m, channels.File{Name: filepath.Base(l.Spooled), Data: data})
}

func (o *Outbox) sendPart(ctx context.Context, channel channels.Channel, m channels.Outgoing, d *store.Delivery) error {
	l, parts := d.Message, d.Unsent
	if d.PartsSent == 0 {
		if parts = channel.Split(l.Text); len(parts) == 0 {
			return nil
		}
		if l.Amends != 0 {
			parts = parts[len(parts)-1:]
		}
	}
	if m.Part = parts[0]; len(parts) == 1 {
		m.Buttons = l.Buttons
	}
	var over string
	if d.PartsSent == 0 {
		if m.ReplyTo = l.ReplyTo; !d.Warned() { // It may be the edit that keeps failing.
			over = l.Replaces
		}
		if l.Amends != 0 {
			earlier, err := o.DB.Read(ctx).Delivery(l.Amends)
			if err != nil || earlier.State != store.Sent {
				return err
			}
			over = earlier.MessageID
		}
	}
	id, err := editOrSend(ctx, channel, over, m)
	if failure, ok := errors.AsType[*channels.SendError](err); ok && failure.Permanent {
		return &partRefusal{err, parts}
	}
	if err != nil {
		return err
	}
	d.MessageID, d.Unsent, d.PartsSent = id, parts[1:], d.PartsSent+1
	return nil
}

// partRefusal is an app's final refusal of the first of some parts.
type partRefusal struct {
	error
	parts []channels.Part
}

func (r *partRefusal) Unwrap() error { return r.error }

// editOrSend writes m over a message, or as a new one where that cannot be done.
func editOrSend(ctx context.Context, channel channels.Channel, over string, m channels.Outgoing) (id string, err error) {
	if editor, ok := channel.(channels.Editor); ok && over != "" {
		err := editor.Edit(ctx, over, m)
		failure, refused := errors.AsType[*channels.SendError](err)
		if cannot := errors.Is(err, channels.ErrGone) || refused && failure.Permanent; !cannot {
			return over, err
		}
	}
	return channel.Send(ctx, m)
}

// partKey holds the message's time, because ids start over in a new database.
func partKey(d *store.Delivery) string {
	return strconv.FormatInt(d.CreatedAt, 36) + "-" + strconv.FormatInt(d.ID, 36) + "-" + strconv.Itoa(d.PartsSent)
}
