package mail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/ohmo-dev/ohmo/internal/files/mailtext"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxMessageBytes = 100 << 20
	// pageBytes is below the size at which the gate cuts a result.
	pageBytes = 14_000
	maxThread = 20
)

// download reads a whole message as it arrives, and gives its attachments to save, which may be nil.
func (s *session) download(m summary, save func(name string, content io.Reader) error) (read *mailtext.Message, err error) {
	if m.size > maxMessageBytes {
		return nil, fmt.Errorf("the message has %s, which is over the limit of %d MB", mailtext.Size(m.size), maxMessageBytes>>20)
	}
	if err := s.openFor(m.ref, false); err != nil {
		return nil, err
	}
	fetch := s.Fetch(imap.UIDSetNum(m.uid), &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{{Peek: true}}})
	err = errGone
	for data := fetch.Next(); data != nil; data = fetch.Next() {
		for item := data.Next(); item != nil; item = data.Next() {
			if body, ok := item.(imapclient.FetchItemDataBodySection); ok && body.Literal != nil {
				read, err = mailtext.ReadSaving(io.LimitReader(body.Literal, maxMessageBytes), save)
			}
		}
	}
	return read, cmp.Or(fetch.Close(), err)
}

func (s *session) show(r ref, offset int, zone *time.Location) (string, error) {
	m, err := s.summary(r)
	if err != nil {
		return "", err
	}
	read, err := s.download(m, nil)
	if err != nil {
		return "", err
	}
	text := render(m, read, zone)
	if offset < 0 || offset >= len(text) {
		return "", fmt.Errorf("the message ends at offset %d", len(text))
	}
	page := clip.Head(text[offset:], pageBytes)
	if end := offset + len(page); end < len(text) {
		page += fmt.Sprintf("\n[More follows: continue with offset %d.]", end)
	}
	return page, nil
}

// render keeps the sender's own time zone in the date, since their "at ten" is in that, and adds the user's.
func render(m summary, read *mailtext.Message, zone *time.Location) string {
	return fmt.Sprintf("%s, arrived %s%s\n%s", m.label(), m.arrived.In(zone).Format("Mon 2006-01-02 15:04 -07:00"), m.states(), read)
}

var replyPrefixes = regexp.MustCompile(`(?i)^((re|fwd?|aw|wg|sv|回复|答复|转发) ?[:：] ?)+`)

// thread shows the messages that are linked to one by their references. The subject only helps to
// find them, since not every server can search those headers.
func (s *session) thread(r ref, zone *time.Location) (string, error) {
	start, err := s.summary(r)
	if err != nil {
		return "", err
	}
	found := results{}
	if linked := slices.DeleteFunc(append(slices.Clone(start.References), start.ID), func(id string) bool { return id == "" }); len(linked) > 0 {
		criteria := either(header("Message-ID", linked[0]), either(header("References", linked[0]), header("In-Reply-To", linked[0])))
		for _, id := range linked[max(len(linked)-2, 1):] {
			criteria = either(criteria, either(header("Message-ID", id), header("In-Reply-To", id)))
		}
		if subject := replyPrefixes.ReplaceAllString(start.Subject, ""); subject != "" {
			criteria = either(header("Subject", subject), criteria)
		}
		related := func(m summary) bool {
			return slices.Contains(linked, m.ID) || slices.ContainsFunc(m.References, func(id string) bool { return slices.Contains(linked, id) })
		}
		folders, err := s.searched()
		if err == nil {
			err = s.collect(&found, folders, scan{text: &criteria, matches: related, keep: related}, batchSize)
		}
		if err != nil {
			return "", err
		}
	}
	all := []summary{start}
	for _, m := range found.found {
		if !slices.ContainsFunc(all, func(known summary) bool { return known.ID == m.ID }) {
			all = append(all, m)
		}
	}
	slices.SortStableFunc(all, func(a, b summary) int {
		return cmp.Or(a.arrived.Compare(b.arrived), len(a.References)-len(b.References))
	})
	var shown []string
	if earlier := len(all) - maxThread; earlier > 0 {
		shown, all = []string{fmt.Sprintf("%d earlier messages are left out; search finds them.", earlier)}, all[earlier:]
	}
	for i, m := range all {
		read, err := s.download(m, nil)
		if errors.Is(err, errGone) {
			continue
		} else if err != nil {
			return strings.Join(shown, "\n\n"), err
		}
		if i > 0 {
			read.Text = withoutLastQuote(read.Text)
		}
		text := render(m, read, zone)
		if room := (pageBytes - len(strings.Join(shown, ""))) / (len(all) - i); len(text) > room {
			text = clip.Head(text, max(room-50, 0)) + "\n[Cut: read shows all of it.]"
		}
		shown = append(shown, text)
	}
	return strings.Join(append(shown, found.notes...), "\n\n"), nil
}

// withoutLastQuote drops the quotation that ends a reply. One that is answered below it stays.
func withoutLastQuote(text string) string {
	lines := strings.Split(text, "\n")
	end := len(lines)
	for end > 1 && (strings.HasPrefix(lines[end-1], ">") || strings.TrimSpace(lines[end-1]) == "") {
		end--
	}
	if end == len(lines) {
		return text
	}
	return strings.Join(lines[:end], "\n") + "\n[quotation left out]"
}
