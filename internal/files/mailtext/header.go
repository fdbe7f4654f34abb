package mailtext

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"mime"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/html/charset"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxHeaderBytes = 512 << 10

// Header is a message's headers, decoded. No text in it has a line break.
type Header struct {
	From, To, Cc, Bcc, ReplyTo Addresses
	Subject                    string
	// Date is zero if the message has none that can be read.
	Date time.Time
	// ID has no angle brackets. References are the ids of the messages that this one follows, oldest first.
	ID         string
	References []string
}

// Addresses is a header's mailboxes. One whose address cannot be read has only a name.
type Addresses []mail.Address

// String lists them for a reader. A name that could pass for an address, or for several, is quoted.
func (list Addresses) String() string {
	var shown []string
	for _, a := range list {
		if strings.ContainsAny(a.Name, `,;<>@"`) {
			a.Name = strconv.Quote(a.Name)
		}
		if a.Name != "" && a.Address != "" {
			a.Address = " <" + a.Address + ">"
		}
		shown = append(shown, a.Name+a.Address)
	}
	return strings.Join(shown, ", ")
}

// fields has the first value of each header, unfolded, by its name in lower case.
type fields map[string]string

var patterns = sync.OnceValue(func() (p struct{ field, address, id, parameter *regexp.Regexp }) {
	p.field = regexp.MustCompile(`^([!-9;-~]+)[ \t]*:`)
	p.address = regexp.MustCompile(`=\?\S+\?=|"[^"]*"|([^\s<>()",;:]+@[^\s<>()",;:]+)`) // One within a name is none.
	p.id = regexp.MustCompile(`<([!-;=?-~]{1,250})>`)
	p.parameter = regexp.MustCompile(`([\w-]+)(?:\*(\d+))?(\*?)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))`)
	return p
})

// readFields skips the lines that are no header, such as an mbox's first. The libraries' readers give up there.
func readFields(r *bufio.Reader) fields {
	values, name, whole := map[string][]byte{}, "", true
	for read := 0; read < maxHeaderBytes; {
		line, err := r.ReadSlice('\n')
		read += len(line)
		text := bytes.TrimRight(line, "\r\n")
		switch found := patterns().field.FindSubmatch(text); {
		case whole && len(bytes.TrimSpace(text)) == 0:
			if len(values) > 0 && len(text) == 0 {
				err = io.EOF
			}
		case !whole || text[0] == ' ' || text[0] == '\t':
			if name != "" {
				values[name] = append(values[name], text...)
			}
		case found == nil:
			name = ""
		default:
			name, text = strings.ToLower(string(found[1])), text[len(found[0]):]
			if old, repeated := values[name]; !repeated {
				values[name] = bytes.Clone(text)
			} else if name == "to" || name == "cc" {
				values[name] = append(append(old, ','), text...)
			} else {
				name = ""
			}
		}
		if whole = err == nil; !whole && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	f := fields{}
	for name, value := range values {
		f[name] = strings.TrimSpace(string(value))
	}
	return f
}

// readPartFields is readFields for a part, which may have no headers, and may then lack the empty line too.
func readPartFields(r *bufio.Reader) fields {
	if start, _ := r.Peek(200); patterns().field.Match(start) { // A part may be shorter.
		return readFields(r)
	}
	return nil
}

func (f fields) isMail() bool {
	return slices.ContainsFunc([]string{"from", "to", "subject", "date", "message-id", "content-type", "received"}, func(name string) bool {
		_, has := f[name]
		return has
	})
}

// header takes the charset of the message's text for headers that have bare 8-bit text.
func (f fields) header(label string) Header {
	text := func(name string) string {
		decoded, _ := decodeText([]byte(f[name]), "text/plain", label)
		return decoded
	}
	h := Header{
		From: addresses(text("from")), To: addresses(text("to")), Cc: addresses(text("cc")), Bcc: addresses(text("bcc")),
		ReplyTo: addresses(text("reply-to")), Subject: decodeWords(text("subject")),
	}
	h.Date, _ = mail.ParseDate(f["date"])
	if id := patterns().id.FindStringSubmatch("<" + strings.Trim(f["message-id"], "<>") + ">"); id != nil {
		h.ID = id[1]
	}
	for _, id := range patterns().id.FindAllStringSubmatch(f["references"]+f["in-reply-to"], 1000) {
		if !slices.Contains(h.References, id[1]) {
			h.References = append(h.References, id[1])
		}
	}
	return h
}

var words = &mime.WordDecoder{CharsetReader: charset.NewReaderLabel}

func decodeWords(text string) string {
	if decoded, err := words.DecodeHeader(text); err == nil {
		text = decoded
	}
	return oneLine(text)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(clip.Valid(text), func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == ' '
	}), " ")
}

func addresses(text string) (list Addresses) {
	parsed, err := (&mail.AddressParser{WordDecoder: words}).ParseList(text)
	for _, a := range parsed {
		list = append(list, mail.Address{Name: decodeWords(a.Name), Address: oneLine(a.Address)}) // Some programs quote encoded words.
	}
	if err == nil || text == "" {
		return list
	}
	from := 0
	for _, at := range patterns().address.FindAllStringSubmatchIndex(text, 1000) {
		if at[2] < 0 {
			continue
		}
		list = append(list, mail.Address{Name: decodeWords(strings.Trim(text[from:at[0]], " \t<>\",;")), Address: oneLine(text[at[0]:at[1]])})
		from = at[1]
	}
	if len(list) == 0 {
		list = Addresses{{Name: decodeWords(text)}}
	}
	return list
}

// parameters reads a Content-Type or a Content-Disposition. Package mime refuses the whole of one
// with an unquoted space or "=", and drops a name in a legacy charset.
func parameters(field string) (kind string, values map[string]string) {
	kind, rest := field, ""
	if end := strings.IndexAny(field, "; \t"); end >= 0 {
		kind, rest = field[:end], field[end:]
	}
	values = map[string]string{}
	pieces, labels := map[string]map[int]string{}, map[string]string{}
	for _, p := range patterns().parameter.FindAllStringSubmatch(rest, 100) {
		name, value := strings.ToLower(p[1]), cmp.Or(strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(p[4]), strings.TrimSpace(p[5]))
		if p[2]+p[3] == "" {
			values[name] = cmp.Or(values[name], value)
			continue
		}
		n, _ := strconv.Atoi(p[2]) // A value in one piece has no number.
		if p[3] != "" {
			if parts := strings.SplitN(value, "'", 3); n == 0 && len(parts) == 3 {
				labels[name], value = parts[0], parts[2]
			}
			if unescaped, err := url.PathUnescape(value); err == nil {
				value = unescaped
			}
		}
		if pieces[name] == nil {
			pieces[name] = map[int]string{}
		}
		pieces[name][n] = value
	}
	for name, numbered := range pieces {
		var joined []byte
		for _, n := range slices.Sorted(maps.Keys(numbered)) {
			joined = append(joined, numbered[n]...)
		}
		values[name], _ = decodeText(joined, "text/plain", labels[name])
	}
	return strings.ToLower(kind), values
}
