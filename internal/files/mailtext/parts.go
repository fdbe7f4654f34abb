package mailtext

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"mime/quotedprintable"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// stubBytes is the size under which a plain text may only say to look at the HTML.
const stubBytes = 400

// walker fills in a message from its parts.
type walker struct {
	*Message
	save func(name string, content io.Reader) error
	err  error
	// room is the bytes of text that may still be read.
	room, parts int
	// charset is the first that a part has named.
	charset string
}

type shown struct {
	text     string
	fromHTML bool
}

func (w *walker) part(f fields, body io.Reader, depth int) shown {
	mediaType, params := parameters(f["content-type"])
	disposition, more := parameters(f["content-disposition"])
	w.charset = cmp.Or(w.charset, params["charset"])
	if strings.HasPrefix(mediaType, "multipart/") {
		return w.multipart(mediaType, params["boundary"], body, depth)
	}
	content := &tolerant{Reader: decodeTransfer(f["content-transfer-encoding"], body), damaged: &w.Damaged}
	name := cmp.Or(more["filename"], params["name"])
	if !strings.Contains(mediaType, "/") {
		mediaType = "text/plain"
	}
	if isText := mediaType == "text/plain" || mediaType == "text/html" || mediaType == "message/delivery-status"; isText && disposition != "attachment" && (name == "" || depth == 0) {
		return w.text(content, mediaType, params["charset"])
	}
	a := Attachment{Name: w.fileName(name, mediaType), MediaType: clip.Line(oneLine(mediaType), 100)}
	if w.save != nil {
		w.err = w.save(a.Name, content)
	}
	if w.err == nil {
		_, _ = io.Copy(io.Discard, content) // It only ends.
	}
	a.Size = content.size
	w.Attachments = append(w.Attachments, a)
	return shown{}
}

func (w *walker) text(content io.Reader, mediaType, label string) shown {
	raw, _ := io.ReadAll(io.LimitReader(content, int64(w.room)+1)) // It only ends.
	if len(raw) > w.room {
		raw, w.Cut = []byte(clip.Head(string(raw), w.room)), true
	}
	w.room -= len(raw)
	text, guessed := decodeText(raw, mediaType, label)
	w.Guessed = w.Guessed || guessed
	if text = strings.ReplaceAll(text, "\r\n", "\n"); mediaType == "text/html" {
		return shown{htmlText(text), true}
	}
	return shown{text: strings.TrimSpace(text)}
}

func (w *walker) multipart(mediaType, boundary string, body io.Reader, depth int) (all shown) {
	if depth == maxDepth {
		w.Cut = true
		return all
	}
	parts := &splitter{source: bufio.NewReader(body), delimiter: []byte("--" + boundary)}
	preamble, _ := io.ReadAll(io.LimitReader(parts, int64(w.room)+1)) // It only ends.
	if !parts.next() {
		// The boundary is missing or wrong, and the source is better than nothing.
		w.Damaged = true
		return w.text(bytes.NewReader(preamble), "text/plain", w.charset)
	}
	var texts []string
	for more := true; more; more = w.err == nil && parts.next() {
		if w.parts++; w.parts > maxParts {
			w.Cut = true
			break
		}
		part := bufio.NewReader(parts)
		switch one := w.part(readPartFields(part), part, depth+1); {
		case one.text == "":
		case mediaType != "multipart/alternative":
			texts, all.fromHTML = append(texts, one.text), all.fromHTML || one.fromHTML
		case all.text == "" || prefers(one, all):
			all = one
		}
	}
	w.Damaged = w.Damaged || parts.broken
	all.text = cmp.Or(all.text, strings.Join(texts, "\n\n"))
	return all
}

// prefers takes the plain one of two alternatives, which is shorter, unless it is a stub.
func prefers(one, other shown) bool {
	isStub := func(plain, html shown) bool { return len(plain.text) < stubBytes && len(html.text) > 3*len(plain.text) }
	if one.fromHTML {
		return other.fromHTML || isStub(other, one)
	}
	return !other.fromHTML || !isStub(one, other)
}

func (w *walker) fileName(name, mediaType string) string {
	name, _ = decodeText([]byte(name), "text/plain", w.charset)
	name = decodeWords(name)
	if name = strings.Trim(name[strings.LastIndexAny(name, `/\`)+1:], ". "); name != "" {
		return clip.Tail(name, 150) // The end has the extension.
	}
	extension := map[string]string{"message/rfc822": ".eml", "text/calendar": ".ics", "application/pdf": ".pdf", "image/png": ".png", "image/jpeg": ".jpg"}[mediaType]
	return fmt.Sprint("attachment-", len(w.Attachments)+1, extension)
}

// decodeText believes UTF-8 over a label, since programs often leave a wrong one in place.
func decodeText(raw []byte, mediaType, label string) (text string, guessed bool) {
	label, _, _ = strings.Cut(strings.Trim(strings.ToLower(label), `"' `), " ")
	isASCII := utf8.RuneCount(raw) == len(raw)
	if utf8.Valid(raw) && (!isASCII || !strings.Contains(label, "2022") && !strings.Contains(label, "16")) {
		return strings.TrimPrefix(string(raw), "\uFEFF"), false
	}
	encoding, name, certain := charset.DetermineEncoding(raw, mediaType+"; charset="+label)
	decoded, _ := encoding.NewDecoder().Bytes(raw) // What it cannot decode, it replaces.
	return strings.TrimPrefix(string(decoded), "\uFEFF"), name == "windows-1252" && (!certain || strings.Contains(label, "ascii"))
}

func decodeTransfer(encoding string, body io.Reader) io.Reader {
	switch strings.ToLower(strings.Trim(encoding, `"; `)) {
	case "base64":
		return base64.NewDecoder(base64.RawStdEncoding, &base64Letters{source: bufio.NewReader(body)})
	case "quoted-printable":
		return quotedprintable.NewReader(bufio.NewReaderSize(body, 256<<10)) // It takes no line that is longer than the buffer.
	}
	return body
}
