package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// maxScanned is how many of a folder's messages are fetched to find those that match.
	maxScanned = 1000
	batchSize  = 50
	maxFolders = 50
)

// Filter selects messages. Its texts match anywhere in their field, in any letter case, and all
// that are set must match. Its JSON form is stored.
type Filter struct {
	Account string `json:"account,omitempty" jsonschema:"its address, if the user has several"`
	Folder  string `json:"folder,omitempty" jsonschema:"default the inbox"`
	From    string `json:"from,omitempty" jsonschema:"part of the sender's name or address"`
	To      string `json:"to,omitempty" jsonschema:"part of a recipient's name or address"`
	Subject string `json:"subject,omitempty" jsonschema:"part of the subject"`
	Text    string `json:"text,omitempty" jsonschema:"words that are all somewhere in the message"`
}

// Describe words the filter for a prompt, in one line of plain text: `new mail in the inbox, from "ann"`.
func (f Filter) Describe(l lang.Lang) string {
	parts := []string{l.T("new mail in the inbox")}
	if f.Folder != "" {
		parts[0] = l.T("new mail in the folder %q", f.Folder)
	}
	for _, p := range [][2]string{
		{f.Account, l.T("of the account %q", f.Account)},
		{f.From, l.T("from %q", f.From)},
		{f.To, l.T("to %q", f.To)},
		{f.Subject, l.T("with %q in its subject", f.Subject)},
		{f.Text, l.T("with the words %q", f.Text)},
	} {
		if p[0] != "" {
			parts = append(parts, p[1])
		}
	}
	return strings.Join(parts, ", ")
}

func (f Filter) hasText() bool { return f.From+f.To+f.Subject+f.Text != "" }

func header(name, value string) imap.SearchCriteria {
	return imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: name, Value: value}}}
}

func either(a, b imap.SearchCriteria) imap.SearchCriteria {
	return imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{a, b}}}
}

func (f Filter) criteria() imap.SearchCriteria {
	c := imap.SearchCriteria{Text: strings.Fields(f.Text)}
	if f.From != "" {
		c.And(new(header("From", f.From)))
	}
	if f.To != "" {
		c.And(new(either(header("To", f.To), header("Cc", f.To))))
	}
	if f.Subject != "" {
		c.And(new(header("Subject", f.Subject)))
	}
	return c
}

// matches stands in for a server that cannot search.
func (f Filter) matches(m summary) bool {
	holds := func(text, part string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(part)) }
	from, to := m.From.String(), m.To.String()+", "+m.Cc.String()
	return holds(from, f.From) && holds(to, f.To) && holds(m.Subject, f.Subject) &&
		!slices.ContainsFunc(strings.Fields(f.Text), func(word string) bool { return !holds(from+"\n"+to+"\n"+m.Subject+"\n"+m.text, word) })
}

// scan is a search of the open folder.
type scan struct {
	// plain has the criteria that every server takes, and text those that some do not. For such a
	// server, matches is asked in their place.
	plain   imap.SearchCriteria
	text    *imap.SearchCriteria
	matches func(summary) bool
	// keep, if set, has the last word.
	keep      func(summary) bool
	bodyBytes int64
	// inBody means that matches looks at the text.
	inBody bool
}

func (f Filter) scan() scan {
	sc := scan{matches: f.matches, bodyBytes: previewBytes, inBody: f.Text != ""}
	if f.hasText() {
		sc.text = new(f.criteria())
	}
	return sc
}

// candidates returns the UIDs that may match, the latest arrival first.
func (s *session) candidates(sc scan) (uids []imap.UID, err error) {
	if s.selected.NumMessages == 0 {
		return nil, nil
	}
	if sc.text != nil && !s.cannotSearch {
		all := sc.plain
		all.And(sc.text)
		if uids, err = s.newestFirst(&all); !isRefusal(err) {
			return uids, err
		}
		s.cannotSearch = true
	}
	return s.newestFirst(&sc.plain)
}

func (s *session) newestFirst(criteria *imap.SearchCriteria) (uids []imap.UID, _ error) {
	if s.Caps().Has(imap.CapSort) {
		sorted, err := s.UIDSort(&imapclient.SortOptions{SearchCriteria: criteria, SortCriteria: []imapclient.SortCriterion{{Key: imapclient.SortKeyArrival}}}).Wait()
		for _, uid := range slices.Backward(sorted) {
			uids = append(uids, imap.UID(uid))
		}
		return uids, err
	}
	found, err := s.UIDSearch(criteria, nil).Wait()
	if err != nil {
		return nil, err
	}
	uids = found.AllUIDs()
	slices.Reverse(uids)
	return uids, nil
}

// take goes through candidates until it has enough, or has seen maxScanned. It returns how many it has seen.
func (s *session) take(sc scan, uids []imap.UID, enough int) (found []summary, seen int, _ error) {
	byHand := sc.text != nil && s.cannotSearch
	if byHand && sc.inBody {
		sc.bodyBytes = scannedBytes
	}
	for seen < min(len(uids), maxScanned) {
		size := batchSize
		if seen == 0 && !byHand {
			size = min(enough, size)
		}
		batch := uids[seen:min(seen+size, len(uids))]
		fetched, err := s.summaries(batch, sc.bodyBytes)
		if err != nil {
			return nil, seen, err
		}
		for _, m := range fetched {
			if byHand && !sc.matches(m) || sc.keep != nil && !sc.keep(m) {
				continue
			}
			m.text = strings.Clone(clip.Head(m.text, 1000))
			if found = append(found, m); len(found) == enough {
				return found, seen + slices.Index(batch, m.uid) + 1, nil
			}
		}
		seen += len(batch)
	}
	return found, seen, nil
}

// results is what a search of some folders has found.
type results struct {
	found []summary
	// unseen counts the further matches that the server has, and notes say what was not searched.
	unseen int
	notes  []string
}

// collect adds the first enough matches of each folder.
func (s *session) collect(r *results, folders []folder, sc scan, enough int) error {
	if len(folders) > maxFolders {
		r.notes = append(r.notes, "These folders were not searched; name one as \"folder\": "+describeFolders(folders[maxFolders:]))
		folders = folders[:maxFolders]
	}
	inInbox := map[string]bool{}
	for _, f := range folders {
		if f.missing {
			continue
		}
		if err := s.open(f.name, false); isRefusal(err) && f.role == "" && len(folders) > 1 {
			r.notes = append(r.notes, err.Error())
			continue
		} else if err != nil {
			return err
		}
		uids, err := s.candidates(sc)
		if err != nil {
			return err
		}
		found, seen, err := s.take(sc, uids, enough)
		if err != nil {
			return err
		}
		if len(found) < enough && seen < len(uids) {
			r.notes = append(r.notes, fmt.Sprintf(`Only %d messages of %s were looked at; for older ones, give "before".`, seen, f.name))
		} else if sc.text == nil || !s.cannotSearch {
			r.unseen += len(uids) - seen
		}
		for _, m := range found {
			if f.role != everything || !inInbox[m.ID] {
				r.found = append(r.found, m)
			}
			inInbox[m.ID] = inInbox[m.ID] || f.role == inboxRole && m.ID != ""
		}
	}
	return nil
}

type query struct {
	Filter
	since, before   time.Time
	unread, flagged bool
	limit, offset   int
}

func (q query) scan() scan {
	sc := q.Filter.scan()
	// Servers count days in their own time zones, so they are asked for a day more.
	if !q.since.IsZero() {
		sc.plain.Since = q.since.AddDate(0, 0, -1)
	}
	if !q.before.IsZero() {
		sc.plain.Before = q.before.AddDate(0, 0, 1)
	}
	if q.unread {
		sc.plain.NotFlag = []imap.Flag{imap.FlagSeen}
	}
	if q.flagged {
		sc.plain.Flag = []imap.Flag{imap.FlagFlagged}
	}
	sc.keep = func(m summary) bool {
		return !m.arrived.Before(q.since) && (q.before.IsZero() || m.arrived.Before(q.before))
	}
	return sc
}

func (s *session) foldersOf(f Filter) ([]folder, error) {
	switch {
	case f.Folder != "":
		named, err := s.find(f.Folder)
		return []folder{named}, err
	case f.hasText():
		return s.searched()
	}
	return []folder{{name: inbox, role: inboxRole}}, nil
}

// search goes on past an account that fails, and returns the others' mail with the error.
func (t *Tool) search(ctx context.Context, chosen []vault.Account, q query) (_ string, err error) {
	var r results
	for _, account := range chosen {
		err = errors.Join(err, t.use(ctx, account, func(s *session) error {
			folders, err := s.foldersOf(q.Filter)
			if err != nil {
				return err
			}
			return s.collect(&r, folders, q.scan(), q.offset+q.limit+1)
		}))
	}
	slices.SortStableFunc(r.found, func(a, b summary) int { return b.arrived.Compare(a.arrived) })
	end, zone := min(q.offset+q.limit, len(r.found)), t.user.Location()
	var lines []string
	for _, m := range r.found[min(q.offset, end):end] {
		line := m.describe(zone)
		if len(chosen) > 1 {
			line = strings.Replace(line, "\n", " in the account "+m.account.Name+"\n", 1)
		}
		lines = append(lines, line)
	}
	if rest := len(r.found) - end; rest > 0 {
		lines = append(lines, fmt.Sprintf("About %d older messages match too: continue with offset %d.", rest+r.unseen, end))
	} else if len(lines) == 0 && err == nil {
		lines = append(lines, "No mail matches.")
	}
	return strings.Join(append(lines, r.notes...), "\n"), err
}
