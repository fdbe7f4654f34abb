package calendar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// receipt is what it takes to undo a call. Its JSON form is stored.
type receipt struct {
	Account string `json:"account"`
	// Undoing words its taking back, and Guests are those who may hear of that.
	Undoing string   `json:"undoing"`
	Guests  []string `json:"guests,omitempty"`
	Writes  []write  `json:"writes"`
}

// write is the change of one object.
type write struct {
	URL string `json:"url"`
	// Before is empty if it did not exist.
	Before     string `json:"before,omitempty"`
	BeforeETag string `json:"before_etag,omitempty"`
	// After is the [digest] of what is written. It stands in for the ETag if a crash keeps that from being stored.
	After     string `json:"after,omitempty"`
	AfterETag string `json:"after_etag,omitempty"`

	data string
}

// apply carries out the writes. Those that the server has refused, or that were not tried, leave the receipt.
func (r *receipt) apply(ctx context.Context, c *client) (err error) {
	for i := range r.Writes {
		w := &r.Writes[i]
		if w.AfterETag, err = c.replace(ctx, object{w.URL, w.BeforeETag, w.Before}, w.data); err == nil {
			continue
		}
		status, answered := errors.AsType[statusError](err)
		_, refused := errors.AsType[accounts.PasswordError](err)
		if r.Writes = r.Writes[:i+1]; answered && status < 500 || refused || errors.Is(err, errChanged) {
			r.Writes = r.Writes[:i]
		}
		if len(r.Writes) > 0 {
			err = fmt.Errorf("%w. The change may have been made, or a part of it; look at the agenda, and /undo takes back what was", err)
		}
		return err
	}
	return nil
}

// parse returns nil for an object that does not exist.
func parse(data string) *ics.Calendar {
	root, err := ics.Read(strings.NewReader(data), nil)
	if err != nil {
		return nil
	}
	return ics.In(root, time.UTC)
}

// digest stands for what people see of an object, however a server has rewritten it. It is empty for none.
func digest(data string) string {
	file := parse(data)
	if file == nil {
		return data[:min(len(data), 1)]
	}
	var events []string
	for _, e := range file.Events() {
		var parts []string
		for _, name := range []string{"DTSTART", "DTEND", "DURATION", "RECURRENCE-ID", "EXDATE", "RDATE", "STATUS", "TRANSP", "ATTENDEE", "URL"} {
			for _, p := range e.All(name) {
				for value := range strings.SplitSeq(p.Value, ",") {
					parts = append(parts, name+":"+strings.ToLower(value))
				}
			}
		}
		slices.Sort(parts)
		events = append(events, fmt.Sprintf("%q", append(parts,
			e.Text("SUMMARY"), e.Text("LOCATION"), e.Text("DESCRIPTION"), ics.ParseRule(e.Get("RRULE").Value).String(), fmt.Sprint(len(e.Children)))))
	}
	slices.Sort(events)
	return accounts.Tag(32, events)
}

// restoration is one object on its way back: as it is on the server, and as it would be after the steps so far.
type restoration struct {
	*client
	stored, wanted object
}

// Reverse implements [undo.Reverser]. It goes back call by call, and takes each back whole or not at all.
func (t *Tool) Reverse(ctx context.Context, encoded []json.RawMessage) (r undo.Reversal) {
	l := lang.From(ctx)
	ctx, cancel := withTimeout(ctx)
	defer cancel()
	var all []*restoration
	for _, done := range slices.Backward(undo.Receipts[receipt](encoded)) {
		made, changed, err := t.examine(ctx, done, &all)
		switch {
		case err != nil:
			r.Leaves = append(r.Leaves, l.T("Not done, since the calendar cannot be reached: %s (%s)", done.Undoing, clip.Line(err.Error(), 300)))
		case changed:
			r.Leaves = append(r.Leaves, l.T("Not done, since the event has changed since: %s", done.Undoing))
		case len(made) > 0:
			for one, w := range made {
				one.wanted = object{w.URL, w.BeforeETag, w.Before}
			}
			if r.Does = append(r.Does, done.Undoing); len(done.Guests) > 0 {
				r.Leaves = append(r.Leaves, l.T("What the server has told these people cannot be taken back, and it may tell them of this too: %s", strings.Join(done.Guests, ", ")))
			}
		}
	}
	r.Steps = append(r.Steps, func(ctx context.Context) error { return t.restore(ctx, all) })
	return r
}

// examine returns those of a call's writes that are in effect, and whether any object has changed since.
func (t *Tool) examine(ctx context.Context, done receipt, all *[]*restoration) (made map[*restoration]write, changed bool, _ error) {
	made = map[*restoration]write{}
	for _, w := range slices.Backward(done.Writes) {
		i := slices.IndexFunc(*all, func(one *restoration) bool { return one.stored.url == w.URL })
		if i < 0 {
			account, err := t.user.One(vault.Calendar, done.Account)
			if err != nil {
				return nil, false, err
			}
			c := &client{account: account}
			stored, err := c.get(ctx, w.URL)
			if err != nil {
				return nil, false, err
			}
			i, *all = len(*all), append(*all, &restoration{c, stored, stored})
		}
		one := (*all)[i]
		switch now := digest(one.wanted.data); {
		case w.AfterETag != "" && w.AfterETag == one.wanted.etag, (w.AfterETag == "" || w.After == "") && now == w.After:
			made[one] = w
		case now != digest(w.Before): // Otherwise it was never made, or has been taken back.
			changed = true
		}
	}
	return made, changed, nil
}

// restore stops at a failure, since the rest of a series must not be deleted unless its start has got it back.
func (t *Tool) restore(ctx context.Context, all []*restoration) error {
	ctx, cancel := withTimeout(ctx)
	defer cancel()
	for _, deleting := range []bool{false, true} {
		for _, one := range all {
			data := one.wanted.data
			if data == one.stored.data || deleting != (data == "") {
				continue
			}
			if file := parse(data); file != nil && len(others(file, nil)) > 0 {
				file.Touch(t.now(), cmp.Or(parse(one.stored.data), file))
				data = file.String()
			}
			if _, err := one.replace(ctx, one.stored, data); err != nil {
				return t.user.Explain(one.account, err)
			}
		}
	}
	return nil
}
