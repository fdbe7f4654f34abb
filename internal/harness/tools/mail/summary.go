package mail

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/ohmo-dev/ohmo/internal/files/mailtext"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// previewBytes of a body are enough for its first words, and scannedBytes for most of its text.
	previewBytes   = 4 << 10
	scannedBytes   = 32 << 10
	maxHeaderBytes = 64 << 10
)

// summary is a message's headers and the start of its text.
type summary struct {
	ref
	mailtext.Header
	text    string
	flags   []imap.Flag
	arrived time.Time
	size    int64
	// hasFiles is a guess from its type.
	hasFiles bool
}

func (m summary) has(flag imap.Flag) bool {
	return slices.ContainsFunc(m.flags, func(f imap.Flag) bool { return strings.EqualFold(string(f), string(flag)) })
}

// summaries returns those of the open folder's messages that are still there, in the order of uids.
// The server's own summary, the envelope, is not used: many decode legacy charsets wrongly.
func (s *session) summaries(uids []imap.UID, bodyBytes int64) (all []summary, _ error) {
	if len(uids) == 0 {
		return nil, nil
	}
	sections := []*imap.FetchItemBodySection{{Peek: true, Specifier: imap.PartSpecifierHeader, HeaderFields: []string{
		"From", "To", "Cc", "Reply-To", "Subject", "Date", "Message-ID", "References", "In-Reply-To", "Content-Type", "Content-Transfer-Encoding",
	}}}
	if bodyBytes > 0 {
		sections = append(sections, &imap.FetchItemBodySection{Peek: true, Specifier: imap.PartSpecifierText, Partial: &imap.SectionPartial{Size: bodyBytes}})
	}
	fetch := s.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{UID: true, Flags: true, InternalDate: true, RFC822Size: true, BodySection: sections})
	for data := fetch.Next(); data != nil; data = fetch.Next() {
		if m := s.summarise(data, bodyBytes); m.uid != 0 && !m.has(imap.FlagDeleted) {
			all = append(all, m)
		}
	}
	slices.SortFunc(all, func(a, b summary) int { return slices.Index(uids, a.uid) - slices.Index(uids, b.uid) })
	return all, fetch.Close()
}

func (s *session) summarise(data *imapclient.FetchMessageData, bodyBytes int64) (m summary) {
	var header, body []byte
	for item := data.Next(); item != nil; item = data.Next() {
		switch item := item.(type) {
		case imapclient.FetchItemDataUID:
			m.ref = s.ref(item.UID)
		case imapclient.FetchItemDataFlags:
			m.flags = item.Flags
		case imapclient.FetchItemDataInternalDate:
			m.arrived = item.Time
		case imapclient.FetchItemDataRFC822Size:
			m.size = item.Size
		case imapclient.FetchItemDataBodySection:
			// A failure to read also fails the command.
			if item.Literal != nil && item.Section.Specifier == imap.PartSpecifierText {
				body, _ = io.ReadAll(io.LimitReader(item.Literal, bodyBytes))
			} else if item.Literal != nil {
				header, _ = io.ReadAll(io.LimitReader(item.Literal, maxHeaderBytes))
			}
		}
	}
	if end := bytes.LastIndexAny(body, " \n"); int64(len(body)) == bodyBytes && end > 0 {
		body = body[:end] // Half a character would hide that the rest is UTF-8.
	}
	if read, err := mailtext.Read(bytes.NewReader(slices.Concat(bytes.TrimSpace(header), []byte("\r\n\r\n"), body))); err == nil {
		m.Header, m.text = read.Header, read.Text
	}
	m.hasFiles = bytes.Contains(bytes.ToLower(header), []byte("multipart/mixed"))
	return m
}

// summary opens a message's folder, and returns its headers.
func (s *session) summary(r ref) (summary, error) {
	if err := s.openFor(r, false); err != nil {
		return summary{}, err
	}
	found, err := s.summaries([]imap.UID{r.uid}, 0)
	if len(found) == 0 {
		return summary{}, cmp.Or(err, errGone)
	}
	return found[0], err
}

// describe is a message's two lines in a list.
func (m summary) describe(zone *time.Location) string {
	who := "from " + m.From.String()
	if len(m.From) > 0 && strings.EqualFold(m.From[0].Address, m.account.Name) {
		who += " to " + m.To.String()
	}
	return fmt.Sprintf("- %s, %s, %s%s\n  %s: %s", m.label(), m.arrived.In(zone).Format("Mon 2006-01-02 15:04"), clip.Line(who, 120), m.states(),
		clip.Line(cmp.Or(m.Subject, "(no subject)"), 120), clip.Line(clip.Head(m.text, 1000), 100))
}

func (r ref) label() string { return `id "` + r.String() + `"` }

func (m summary) states() string {
	var states []string
	for _, s := range []struct {
		holds bool
		words string
	}{
		{!m.has(imap.FlagSeen), "unread"},
		{m.has(imap.FlagFlagged), "flagged"},
		{m.has(imap.FlagAnswered), "answered"},
		{m.has(imap.FlagDraft), "draft"},
		{m.hasFiles, "attachments"},
		{m.has(submitPending), "its sending was interrupted, so it may or may not have gone"},
	} {
		if s.holds {
			states = append(states, s.words)
		}
	}
	if len(states) == 0 {
		return ""
	}
	return " (" + strings.Join(states, ", ") + ")"
}

// title is a message in a prompt.
func (m summary) title() string {
	return clip.Line(m.From.String(), 80) + ": " + clip.Line(m.Subject, 80)
}
