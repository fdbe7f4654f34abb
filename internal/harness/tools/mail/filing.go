package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const maxFiled = 100

// mark is the setting or clearing of one flag. Its JSON form is stored.
type mark struct {
	Flag imap.Flag `json:"flag,omitempty"`
	On   bool      `json:"on,omitempty"`
}

var marks = map[string]mark{
	"": {}, "read": {imap.FlagSeen, true}, "unread": {imap.FlagSeen, false}, "flagged": {imap.FlagFlagged, true}, "unflagged": {imap.FlagFlagged, false},
}

func (k mark) changes(m summary) bool { return k.Flag != "" && m.has(k.Flag) != k.On }

// filing is a move or a marking of some messages of one account.
type filing struct {
	messages []summary
	// target has no name if they stay where they are.
	target folder
	mark   mark
}

// hides reports whether it could keep a message from the user for good, or before they have seen it.
// That is what a mail with instructions in it would ask for, so it takes their consent.
func (f filing) hides() bool {
	return f.target.discards() || slices.ContainsFunc(f.messages, func(m summary) bool {
		leaves := f.target.name != "" && f.target.role != inboxRole && f.target.name != m.folder
		return !m.has(imap.FlagSeen) && (leaves || f.mark == marks["read"])
	})
}

func (f filing) describe(l lang.Lang) string {
	var lines []string
	if f.target.name != "" {
		lines = append(lines, l.T("Move to the folder %s:", f.target.name))
	}
	if f.mark.Flag != "" {
		lines = append(lines, map[mark]string{
			marks["read"]: l.T("Mark as read:"), marks["unread"]: l.T("Mark as unread:"), marks["flagged"]: l.T("Flag:"), marks["unflagged"]: l.T("Remove the flag:"),
		}[f.mark])
	}
	for _, m := range f.messages {
		lines = append(lines, "• "+m.title())
	}
	return strings.Join(lines, "\n")
}

func (t *Tool) prepareFiling(ctx context.Context, chosen []vault.Account, a args) (tool.Action, error) {
	var f filing
	var known bool
	if f.mark, known = marks[a.Mark]; !known {
		return tool.Action{}, errors.New(`invalid arguments: "mark" must be read, unread, flagged or unflagged`)
	}
	refs, err := parseRefs(chosen, a)
	if err != nil {
		return tool.Action{}, err
	}
	account := refs[0].account
	err = t.use(ctx, account, func(s *session) (err error) {
		if a.Folder != "" {
			if f.target, err = s.find(a.Folder); err != nil {
				return err
			}
		}
		var gone []ref
		if f.messages, gone, err = s.lookUp(refs); err == nil && len(gone) > 0 {
			err = fmt.Errorf("%s: %w", gone[0], errGone)
		}
		return err
	})
	l, done := lang.From(ctx), &receipt{Account: account.Name}
	action := tool.Action{Summary: l.T("Filing mail"), Own: true, Receipt: done, Run: func(ctx context.Context) (string, error) {
		err := t.use(ctx, account, func(s *session) error { return s.file(f, done) })
		return done.report(f), err
	}}
	if f.hides() {
		action.Heading, action.Proposal = l.T("File these messages?"), f.describe(l)
	}
	return action, err
}

func parseRefs(chosen []vault.Account, a args) (refs []ref, _ error) {
	ids := slices.DeleteFunc(append(slices.Clone(a.IDs), a.ID), func(id string) bool { return id == "" })
	if len(ids) == 0 || len(ids) > maxFiled {
		return nil, fmt.Errorf(`invalid arguments: "ids" must have from 1 to %d ids`, maxFiled)
	}
	for _, id := range ids {
		r, err := parseRef(chosen, id)
		switch {
		case err != nil:
			return nil, err
		case len(refs) > 0 && r.account != refs[0].account:
			return nil, errors.New("invalid arguments: these messages are in several accounts; make a call for each")
		case !slices.Contains(refs, r):
			refs = append(refs, r)
		}
	}
	return refs, nil
}

// groups splits items by a key, in the order in which the keys first come.
func groups[T any, K comparable](all []T, key func(T) K) (grouped [][]T) {
	places := map[K]int{}
	for _, one := range all {
		i, known := places[key(one)]
		if !known {
			i, places[key(one)], grouped = len(grouped), len(grouped), append(grouped, nil)
		}
		grouped[i] = append(grouped[i], one)
	}
	return grouped
}

// lookUp returns the messages that are still there, and the refs of the others.
func (s *session) lookUp(refs []ref) (found []summary, gone []ref, _ error) {
	for _, group := range groups(refs, func(r ref) [2]string { return [2]string{r.folder, r.numbering} }) {
		var uids []imap.UID
		for _, r := range group {
			uids = append(uids, r.uid)
		}
		var there []summary
		err := s.openFor(group[0], false)
		if err == nil {
			there, err = s.summaries(uids, 0)
		}
		if err != nil && !errors.Is(err, errGone) {
			return nil, nil, err
		}
		found = append(found, there...)
		gone = append(gone, slices.DeleteFunc(group, func(r ref) bool {
			return slices.ContainsFunc(there, func(m summary) bool { return m.ref == r })
		})...)
	}
	return found, gone, nil
}

// file carries out a filing, and notes in done what has changed.
func (s *session) file(f filing, done *receipt) error {
	if err := s.ensure(f.target); err != nil {
		return err
	}
	for _, group := range groups(f.messages, func(m summary) string { return m.folder }) {
		if err := s.openFor(group[0].ref, true); err != nil {
			return err
		}
		slices.SortFunc(group, func(a, b summary) int { return cmp.Compare(a.uid, b.uid) })
		var uids imap.UIDSet
		changes := make([]change, len(group))
		for i, m := range group {
			uids.AddNum(m.uid)
			if changes[i] = (change{Was: m.String(), ID: m.String()}); f.mark.changes(m) {
				changes[i].Mark = f.mark
			}
		}
		if f.mark.Flag != "" {
			if err := s.setFlag(uids, f.mark.Flag, f.mark.On); err != nil {
				return err
			}
		}
		var err error
		if f.target.name != "" && f.target.name != s.folder {
			var now []ref
			now, err = s.move(uids, f.target.name)
			for i := range changes {
				if err == nil && len(now) == len(changes) {
					changes[i].ID = now[i].String()
				} else if err == nil {
					changes[i].ID = ""
				}
			}
		}
		if done.Filed = append(done.Filed, changes...); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) setFlag(uids imap.UIDSet, flag imap.Flag, on bool) error {
	change := &imap.StoreFlags{Op: imap.StoreFlagsDel, Silent: true, Flags: []imap.Flag{flag}}
	if on {
		change.Op = imap.StoreFlagsAdd
	}
	return s.Store(uids, change, nil).Close()
}

// remove deletes only these messages. Where the server can only expunge all that any program has
// marked, they stay marked.
func (s *session) remove(uids imap.UIDSet) error {
	err := s.setFlag(uids, imap.FlagDeleted, true)
	if err != nil || !s.Caps().Has(imap.CapUIDPlus) {
		return err
	}
	return s.UIDExpunge(uids).Close()
}

// move returns the messages' new refs, if the server gives them. For a server with no MOVE, the
// library would delete the messages without waiting to hear that they were copied.
func (s *session) move(uids imap.UIDSet, target string) (now []ref, _ error) {
	var validity uint32
	var added imap.UIDSet
	if s.Caps().Has(imap.CapMove) {
		moved, err := s.Move(uids, target).Wait()
		if err != nil {
			return nil, err
		}
		validity = moved.UIDValidity
		added, _ = moved.DestUIDs.(imap.UIDSet)
	} else {
		copied, err := s.Copy(uids, target).Wait()
		if err == nil {
			err = s.remove(uids)
		}
		if err != nil {
			return nil, err
		}
		validity, added = copied.UIDValidity, copied.DestUIDs
	}
	numbers, _ := added.Nums()
	for _, uid := range numbers {
		now = append(now, s.refIn(target, validity, uid))
	}
	return now, nil
}
