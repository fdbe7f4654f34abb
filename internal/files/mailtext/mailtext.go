// Package mailtext turns a MIME message into text. It reads what mail programs really send,
// damaged messages included, in one pass and in bounded memory.
package mailtext

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// MaxTextBytes is how much is read of a message's text and HTML together.
	MaxTextBytes = 2 << 20
	maxParts     = 500
	maxDepth     = 20
)

// ErrNotMail means that the input does not start with a message's headers.
var ErrNotMail = errors.New("it is not a mail message: it has no headers")

// Message is a message as its reader sees it.
type Message struct {
	Header
	Text        string
	Attachments []Attachment
	// Cut means that a limit left some of it unread, and Damaged that a fault in it did.
	Cut, Damaged bool
	// Guessed means that its text names no charset that fits, so letters may be wrong.
	Guessed bool
}

// Attachment is a part that is not shown as text.
type Attachment struct {
	// Name is one line, and has no folder.
	Name, MediaType string
	Size            int64
}

// Read reads a message. It fails only if r does, or with [ErrNotMail].
func Read(r io.Reader) (*Message, error) { return ReadSaving(r, nil) }

// ReadSaving is [Read], and also gives save the exact bytes of each attachment, in their order.
// An error from save ends the reading.
func ReadSaving(r io.Reader, save func(name string, content io.Reader) error) (*Message, error) {
	source := &watched{Reader: r}
	body := withLineFeeds(bufio.NewReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop))))
	fields := readFields(body)
	w := &walker{Message: &Message{}, save: save, room: MaxTextBytes}
	if fields.isMail() {
		w.Text = strings.TrimSpace(clip.Valid(w.part(fields, body, 0).text))
		w.Header = fields.header(w.charset)
	} else {
		w.err = ErrNotMail
	}
	if source.err != nil {
		return nil, source.err
	}
	return w.Message, w.err
}

// watched tells a failure of the source from a fault in the message.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// String is the headers, the list of attachments and the text, with a note on whatever is missing.
func (m *Message) String() string {
	var out strings.Builder
	line := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%s: %s\n", name, value)
		}
	}
	line("From", m.From.String())
	line("To", m.To.String())
	line("Cc", m.Cc.String())
	line("Bcc", m.Bcc.String())
	if m.ReplyTo.String() != m.From.String() {
		line("Reply-To", m.ReplyTo.String())
	}
	if !m.Date.IsZero() {
		line("Date", m.Date.Format("Mon 2006-01-02 15:04 -07:00"))
	}
	line("Subject", m.Subject)
	for i, a := range m.Attachments {
		line(fmt.Sprint("Attachment ", i+1), fmt.Sprintf("%s (%s, %s)", a.Name, a.MediaType, Size(a.Size)))
	}
	out.WriteString("\n" + m.Text)
	if m.Guessed {
		out.WriteString("\n[The message does not name its charset, so some letters may be wrong.]")
	}
	if m.Damaged {
		out.WriteString("\n[The message is damaged, so some of it may be missing.]")
	}
	if m.Cut {
		out.WriteString("\n[The message is too large, so only its start was read.]")
	}
	return strings.TrimSpace(out.String())
}

// Size words a number of bytes.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%d KB", bytes>>10)
	}
	return fmt.Sprintf("%d B", bytes)
}
