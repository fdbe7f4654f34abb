package mail

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// receipt is what a call has done. Its JSON form is stored.
type receipt struct {
	SentTo  []string `json:"sent_to,omitempty"`
	Account string   `json:"account,omitempty"`
	Filed   []change `json:"filed,omitempty"`
}

// change is the filing of one message.
type change struct {
	// Was is its id before, and ID after. That is empty if the server did not say.
	Was string `json:"was"`
	ID  string `json:"id,omitempty"`
	// Mark is set if it changed a flag.
	Mark mark `json:"mark,omitzero"`
}

func (r *receipt) report(f filing) string {
	text := fmt.Sprintf("Done for %d of %d.", len(r.Filed), len(f.messages))
	for _, c := range r.Filed {
		if c.ID != c.Was && c.ID != "" {
			text += fmt.Sprintf("\n\"%s\" now has the id \"%s\"", c.Was, c.ID)
		}
	}
	return text
}

// Reverse implements [undo.Reverser].
func (t *Tool) Reverse(ctx context.Context, encoded []json.RawMessage) (r undo.Reversal) {
	l := lang.From(ctx)
	var filed []receipt
	for _, done := range undo.Receipts[receipt](encoded) {
		if len(done.SentTo) > 0 {
			r.Leaves = append(r.Leaves, l.T("The mail to %s cannot be taken back.", clip.Line(strings.Join(done.SentTo, ", "), 200)))
		}
		if len(done.Filed) > 0 {
			filed = append(filed, done)
		}
	}
	for _, group := range groups(filed, func(done receipt) string { return done.Account }) {
		account, err := t.user.One(vault.Mail, group[0].Account)
		if err == nil {
			err = t.use(ctx, account, func(s *session) error { return t.unfile(l, s, histories(group), &r) })
		}
		if err != nil {
			r.Leaves = append(r.Leaves, l.T("Filed mail stays as it is: %s", err))
		}
	}
	return r
}

// history is all that some calls did to one message.
type history struct {
	was, id string
	// marks has the first change of each flag.
	marks []mark
}

func histories(receipts []receipt) (all []history) {
	for _, done := range receipts {
		for _, c := range done.Filed {
			i := slices.IndexFunc(all, func(h history) bool { return h.id == c.Was })
			if i < 0 {
				i, all = len(all), append(all, history{was: c.Was})
			}
			h := &all[i]
			if h.id = c.ID; c.Mark.Flag != "" && !slices.ContainsFunc(h.marks, func(k mark) bool { return k.Flag == c.Mark.Flag }) {
				h.marks = append(h.marks, c.Mark)
			}
		}
	}
	return all
}

// unfile adds the steps that put back the messages which are still where the calls left them.
func (t *Tool) unfile(l lang.Lang, s *session, all []history, r *undo.Reversal) error {
	own := []vault.Account{s.account}
	var refs []ref
	for _, h := range all {
		if now, err := parseRef(own, h.id); err == nil {
			refs = append(refs, now)
		}
	}
	found, _, err := s.lookUp(refs)
	if err != nil {
		return err
	}
	var unmarks, moves []filing
	restored := 0
	for _, m := range found {
		h := all[slices.IndexFunc(all, func(h history) bool { return h.id == m.String() })]
		steps := len(unmarks) + len(moves)
		for _, k := range h.marks {
			if k.On = !k.On; k.changes(m) {
				unmarks = append(unmarks, filing{messages: []summary{m}, mark: k})
			}
		}
		if was, err := parseRef(own, h.was); err == nil && was.folder != m.folder {
			moves = append(moves, filing{messages: []summary{m}, target: folder{name: was.folder}})
		}
		if len(unmarks)+len(moves) > steps {
			if restored++; restored <= maxListed {
				r.Does = append(r.Does, l.T("Put back as it was: %s", m.title()))
			}
		}
	}
	if restored > maxListed {
		r.Does = append(r.Does, l.T("Put back as it was: %s", l.T("… and %s more", lang.Count(restored-maxListed))))
	}
	if lost := len(all) - len(found); lost > 0 {
		r.Leaves = append(r.Leaves, l.T("Messages that are no longer where I filed them stay as they are: %d", lost))
	}
	r.Steps = append(r.Steps, func(ctx context.Context) error {
		return t.use(ctx, s.account, func(s *session) error {
			for _, f := range slices.Concat(unmarks, moves) {
				if err := s.file(f, &receipt{}); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return nil
}

const maxListed = 10
