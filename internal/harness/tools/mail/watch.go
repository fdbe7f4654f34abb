package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

const (
	// maxReported fits in one prompt. Any more wait for the next call.
	maxReported   = 30
	maxRemembered = 100
	day           = 24 * time.Hour
)

// position is a cursor. Its JSON form is stored.
type position struct {
	// Numbering stands for the account, the folder and its UIDVALIDITY. UID is the last that was looked at.
	Numbering string   `json:"numbering"`
	UID       imap.UID `json:"uid"`
	// Newest is the latest arrival so far, and Seen has tags of the latest messages.
	Newest time.Time `json:"newest,omitzero"`
	Seen   []string  `json:"seen,omitempty"`
	// When a server numbers a folder anew, old and new mail are mixed up to the UID Mixed. They are told
	// apart by Seen, and by Floor, which is what Newest was.
	Mixed imap.UID  `json:"mixed,omitempty"`
	Floor time.Time `json:"floor,omitzero"`
}

func tagOf(m summary) string { return accounts.Tag(8, m.ID, m.From, m.Subject, m.Date.Unix()) }

func (p *position) remember(m summary) {
	p.Seen = append(p.Seen[max(len(p.Seen)+1-maxRemembered, 0):], tagOf(m))
	if m.arrived.After(p.Newest) && m.arrived.Before(time.Now().Add(day)) {
		p.Newest = m.arrived
	}
}

func (p *position) isNew(m summary) bool {
	known := slices.Contains(p.Seen, tagOf(m))
	if m.uid > p.Mixed {
		return !known || m.ID == "" // One that is known has been moved back in.
	}
	// A restore can also reset the times of arrival, so the sender's date counts too.
	return !known && !m.arrived.Before(p.Floor) && (m.Date.IsZero() || m.Date.After(p.Floor.Add(-day)))
}

// NewSince lists the messages that have come since a cursor and match a filter, oldest first, with the
// ids that the tool takes. text is outside text, and is empty if there are none. An empty cursor only
// takes the present position. next replaces the cursor, and on failure equals it. The filter's
// Account is the caller's to resolve, as with [accounts.User.One].
func NewSince(ctx context.Context, account vault.Account, filter Filter, cursor string) (text, next string, err error) {
	var p position
	if cursor != "" {
		if err := json.Unmarshal([]byte(cursor), &p); err != nil {
			return "", cursor, fmt.Errorf("the position in the mailbox is damaged: %w", err)
		}
	}
	var found []summary
	err = withSession(ctx, account, func(s *session) (err error) {
		found, err = s.advance(&p, filter)
		return err
	})
	encoded, encodeErr := json.Marshal(p)
	if err = cmp.Or(err, encodeErr); err != nil {
		return "", cursor, err
	}
	var lines []string
	for _, m := range found {
		lines = append(lines, m.describe(time.UTC))
	}
	if len(lines) > 0 {
		text = "New mail for " + account.Name + ", with times in UTC. The mail tool reads a message by its id.\n" + strings.Join(lines, "\n")
	}
	return text, string(encoded), nil
}

func (s *session) advance(p *position, filter Filter) ([]summary, error) {
	watched, err := s.find(cmp.Or(filter.Folder, inbox))
	if err == nil {
		err = s.open(watched.name, false)
	}
	if err != nil {
		return nil, err
	}
	latest, err := s.latest(batchSize)
	if err != nil {
		return nil, err
	}
	last, numbering := slices.Max(append(latest, 0)), accounts.Tag(8, s.account.Name, watched.name, s.selected.UIDValidity)
	switch p.Numbering {
	case numbering:
	case "":
		known, err := s.summaries(latest, 0)
		for _, m := range known {
			p.remember(m)
		}
		p.Numbering, p.UID = numbering, last
		return nil, err
	default:
		p.Numbering, p.UID, p.Mixed, p.Floor = numbering, 0, last, p.Newest
	}
	if last <= p.UID {
		return nil, nil
	}
	sc := filter.scan()
	sc.keep, sc.plain.UID = p.isNew, []imap.UIDSet{{{Start: p.UID + 1, Stop: last}}}
	if p.UID < p.Mixed && !p.Floor.IsZero() {
		sc.plain.Since = p.Floor.Add(-day)
	}
	uids, err := s.candidates(sc)
	if err != nil {
		return nil, err
	}
	uids = slices.DeleteFunc(uids, func(uid imap.UID) bool { return uid <= p.UID || uid > last })
	slices.Sort(uids)
	found, seen, err := s.take(sc, uids, maxReported)
	if p.UID = last; err == nil && seen < len(uids) {
		p.UID = uids[seen-1]
	}
	for _, m := range found {
		p.remember(m)
	}
	return found, err
}

// latest returns the UIDs of the open folder's last n messages, in order. Not every server gives a UIDNEXT.
func (s *session) latest(n uint32) (uids []imap.UID, _ error) {
	count := s.selected.NumMessages
	if count == 0 {
		return nil, nil
	}
	found, err := s.Fetch(imap.SeqSet{{Start: count - min(n, count) + 1, Stop: count}}, &imap.FetchOptions{UID: true}).Collect()
	for _, m := range found {
		if m.UID != 0 {
			uids = append(uids, m.UID)
		}
	}
	slices.Sort(uids)
	return uids, err
}
