package mail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"

	"github.com/ohmo-dev/ohmo/internal/files/mailtext"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
)

// ownSuffix ends the first half of each Message-ID that this tool makes.
const ownSuffix = ".ohmo@"

func (o *outgoing) messageID(user accounts.User, call string) string {
	_, domain, _ := strings.Cut(o.account.Name, "@")
	return user.NewID(call, o.hash()) + ownSuffix + domain
}

// encode returns the message as it is sent, and the Bcc header, which goes before it only in the user's own copy.
func (o *outgoing) encode(id string, now time.Time) (bcc, message []byte, err error) {
	pointers := func(list mailtext.Addresses) (all []*mail.Address) {
		for _, a := range list {
			all = append(all, &a)
		}
		return all
	}
	var h mail.Header
	h.SetAddressList("From", pointers(o.sender()))
	h.SetAddressList("To", pointers(o.to))
	h.SetAddressList("Cc", pointers(o.cc))
	h.Set("Subject", encodeSubject(o.subject))
	h.SetDate(now)
	h.SetMessageID(id)
	if n := len(o.references); n > 0 {
		h.SetMsgIDList("In-Reply-To", o.references[n-1:])
		h.SetMsgIDList("References", o.references)
	}
	var hidden []string
	for _, a := range o.bcc {
		hidden = append(hidden, a.String())
	}
	if len(hidden) > 0 {
		bcc = []byte("Bcc: " + strings.Join(hidden, ",\r\n ") + "\r\n")
	}
	var out bytes.Buffer
	err = o.write(&out, h)
	return bcc, out.Bytes(), err
}

func (o *outgoing) write(out io.Writer, h mail.Header) error {
	const plain = "text/plain; charset=utf-8"
	fill := func(part io.WriteCloser, err error, data []byte) error {
		if err == nil {
			_, err = part.Write(data)
			err = cmp.Or(err, part.Close())
		}
		return err
	}
	body := []byte(strings.TrimRight(o.body, "\n") + "\n")
	if len(o.files) == 0 {
		h.Set("Content-Type", plain)
		part, err := mail.CreateSingleInlineWriter(out, h)
		return fill(part, err, body)
	}
	parts, err := mail.CreateWriter(out, h)
	if err != nil {
		return err
	}
	var text mail.InlineHeader
	text.Set("Content-Type", plain)
	part, err := parts.CreateSingleInline(text)
	if err := fill(part, err, body); err != nil {
		return err
	}
	for _, f := range o.files {
		// A text's charset is unknown, and a message may not be in base64.
		mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(f.name)), ";")
		if mediaType == "" || strings.HasPrefix(mediaType, "message/") {
			mediaType = "application/octet-stream"
		}
		var attached mail.AttachmentHeader
		attached.SetContentType(mediaType, map[string]string{"name": f.name})
		attached.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
		part, err := parts.CreateAttachment(attached)
		if err := fill(part, err, f.data); err != nil {
			return err
		}
	}
	return parts.Close()
}

// encodeSubject also encodes one that only looks encoded, which would otherwise be read as other words than were shown.
func encodeSubject(subject string) string {
	if encoded := mime.BEncoding.Encode("utf-8", subject); encoded != subject || !strings.Contains(subject, "=?") {
		return encoded
	}
	var words []string
	for piece := range slices.Chunk([]byte(subject), 45) {
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString(piece)+"?=")
	}
	return strings.Join(words, " ")
}
