// Package localchat is the owner's chat in the browser and the terminal: a channel
// like the others, whose platform is the gateway's own database.
package localchat

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// Channel keeps its files in Dir.
type Channel struct {
	DB  *store.DB
	Dir string
	// ByPerson means that the owner has one conversation for all their private chats.
	ByPerson bool

	changes signal
}

// Name implements [channels.Channel].
func (*Channel) Name() string { return people.Local.Channel }

// Listen implements [channels.Channel]. Messages come through [API].
func (*Channel) Listen(ctx context.Context, _ channels.Receiver) error {
	<-ctx.Done()
	return ctx.Err()
}

// Split implements [channels.Channel]. Each client renders the Markdown itself.
func (*Channel) Split(markdown string) []channels.Part {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	return []channels.Part{{Markup: markdown}}
}

func (c *Channel) add(ctx context.Context, name string, l chatapi.Line) (string, error) {
	id, _, err := c.addWithFiles(ctx, name, l)
	return id, err
}

// addWithFiles also returns the stored line's files. If the name was taken, those are the first ones, and l's are removed.
func (c *Channel) addWithFiles(ctx context.Context, name string, l chatapi.Line) (_ string, files []chatapi.File, _ error) {
	var id int64
	err := c.DB.Update(ctx, func(tx *store.Tx) (err error) {
		tx.AfterCommit(c.changes.announce)
		if err := chatlines.Lock(tx); err != nil {
			return err
		}
		shown, err := c.viewBefore(tx, &l)
		if err != nil {
			return err
		}
		var displaced []chatapi.Line
		if id, displaced, err = chatlines.Add(tx, name, l); err != nil {
			return err
		}
		if len(l.Files) > 0 {
			stored, err := chatlines.ByID(tx, id)
			if err != nil {
				return err
			}
			files = cmp.Or(stored, &l).Files
		}
		unused := slices.DeleteFunc(slices.Clone(l.Files), func(f chatapi.File) bool {
			return slices.ContainsFunc(files, func(kept chatapi.File) bool { return kept.ID == f.ID })
		})
		for _, old := range displaced {
			unused = append(unused, old.Files...)
		}
		for _, file := range unused {
			tx.AfterCommit(func() { _ = os.Remove(c.path(file.ID)) }) // It only takes up room.
		}
		return errors.Join(shown.keep(tx, displaced), queuePush(tx, id, l))
	})
	return strconv.FormatInt(id, 10), files, err
}

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, m channels.Outgoing) (string, error) {
	return c.add(ctx, "out:"+cmp.Or(m.Key, rand.Text()), chatapi.Line{From: "agent", Text: m.Part.Markup, Buttons: m.Buttons, Preview: m.Preview, Silent: m.Silent})
}

// SendFile implements [channels.FileSender].
func (c *Channel) SendFile(ctx context.Context, m channels.Outgoing, f channels.File) (string, error) {
	return c.StreamFile(ctx, m, f.Name, f.Content())
}

// StreamFile implements [channels.FileStreamer].
func (c *Channel) StreamFile(ctx context.Context, m channels.Outgoing, name string, content *io.SectionReader) (string, error) {
	id, err := c.keep(content)
	if err != nil {
		return "", err
	}
	return c.add(ctx, "out:"+m.Key, chatapi.Line{From: "agent", Files: []chatapi.File{{ID: id, Name: name}}, Silent: m.Silent})
}

// ShowCall adds a call's line, or brings it up to date.
func (c *Channel) ShowCall(ctx context.Context, call chatapi.Call, output string) error {
	id, err := c.add(ctx, "call:"+call.Key, chatapi.Line{From: "tool", Text: output, Call: &call})
	if err != nil || call.Running {
		return err
	}
	_, err = c.change(ctx, id, func(l *chatapi.Line) {
		if l.Call != nil {
			l.Text, l.Call.Running, l.Call.Failed = output, false, call.Failed
		}
	})
	return err
}

func (c *Channel) keep(content io.Reader) (id string, err error) {
	id = rand.Text()
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return id, err
	}
	return id, atomicfile.Stream(c.path(id), func(file io.Writer) error {
		_, err := io.Copy(file, content)
		return err
	})
}

func (c *Channel) path(id string) string { return filepath.Join(c.Dir, filepath.Base("/"+id)) }

// Download implements [channels.Downloader].
func (c *Channel) Download(_ context.Context, ref string) (io.ReadCloser, error) {
	file, err := os.Open(c.path(ref))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, channels.ErrGone
	}
	return file, err
}

func (c *Channel) change(ctx context.Context, id string, change func(*chatapi.Line)) (found bool, err error) {
	number, _ := strconv.ParseInt(id, 10, 64) // No line has the id 0.
	err = c.DB.Update(ctx, func(tx *store.Tx) (err error) {
		tx.AfterCommit(c.changes.announce)
		var finished chatapi.Line
		found, err = chatlines.Change(tx, number, func(l *chatapi.Line) {
			wasDraft := l.Preview
			if change(l); wasDraft {
				finished = *l
			}
		})
		return errors.Join(err, queuePush(tx, number, finished))
	})
	return found, err
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	found, err := c.change(ctx, id, func(l *chatapi.Line) {
		l.Text, l.Buttons, l.Preview, l.Silent = m.Part.Markup, m.Buttons, m.Preview, m.Silent
	})
	if !found && err == nil {
		return channels.ErrGone
	}
	return err
}

// Delete implements [channels.Editor].
func (c *Channel) Delete(ctx context.Context, _ channels.Address, id string) error {
	_, err := c.change(ctx, id, func(l *chatapi.Line) { *l = chatapi.Line{Deleted: true} })
	return err
}
