package localchat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

const (
	// A page takes no line that would bring it over pageBytes of JSON, but for its first.
	pageBytes = 120 << 10
	// outputBytes is how much of a tool's output comes unasked.
	outputBytes = 1 << 10
)

// currentPage is a page of the current conversation, or of what has changed in it.
type currentPage struct {
	chatapi.Update
	Title string `json:"title"`
	// View and Stamp come back with the next request. Whole means that the lines replace all that are shown.
	View  string `json:"view"`
	Stamp string `json:"stamp"`
	Whole bool   `json:"whole,omitempty"`
	// Pushes means that some browser is notified of what nobody reports as seen.
	Pushes bool `json:"pushes,omitempty"`
}

// current waits for changes if it is given the view, and otherwise answers with a page.
func (a API) current(tx *store.Tx, r *http.Request) (p currentPage, err error) {
	var v view
	look := func() (differs bool, err error) {
		v, err = a.Channel.view(tx)
		p.View, p.Stamp = v.Name, fmt.Sprint(crc32.ChecksumIEEE(fmt.Append(nil, p.Activity)))
		return p.View != r.FormValue("view") || p.Stamp != r.FormValue("stamp"), err
	}
	if r.FormValue("view") != "" {
		p.Lines, err = a.poll(tx, r, &p.Update, look)
		p.Lines = slices.DeleteFunc(p.Lines, func(l chatapi.Line) bool { return l.ID <= v.Line })
		for i := range p.Lines {
			prepare(&p.Lines[i])
		}
	}
	if p.Whole = p.View == "" || p.View != r.FormValue("view"); p.Whole && err == nil {
		var activityErr, revisionErr error
		p.Activity, activityErr = a.activity(tx)
		p.Revision, revisionErr = chatlines.Revision(tx)
		_, err = look()
		if err = cmp.Or(err, activityErr, revisionErr); err == nil {
			p.Lines, p.Earlier, err = a.linesBefore(tx, v, cmp.Or(number(r.FormValue("before")), math.MaxInt64))
		}
	}
	if err != nil {
		return p, err
	}
	open, openErr := tx.OpenSession(v.conversation)
	if open != nil {
		p.Title = a.Router.Outbox.Secrets.Remove(open.Title)
	}
	browsers, pushErr := subscribers(tx)
	p.Lines, p.Pushes = append([]chatapi.Line{}, p.Lines...), len(browsers) > 0
	p.Status, err = a.status(tx)
	return p, cmp.Or(err, openErr, pushErr)
}

// linesBefore returns the view's page that ends just before a line, and the id that gives the page before that, or 0.
func (a API) linesBefore(tx *store.Tx, v view, before int64) (lines []chatapi.Line, earlier int64, err error) {
	end := v.End
	if before < 0 {
		end = before - entryIDs
	} else {
		var more bool
		if lines, more, err = chatlines.Before(tx, before, true); err != nil {
			return nil, 0, err
		}
		if more && len(lines) > 0 && lines[0].ID > v.Line+1 {
			earlier = lines[0].ID
		}
		lines = slices.DeleteFunc(lines, func(l chatapi.Line) bool { return l.ID <= v.Line || l.Deleted })
	}
	if earlier == 0 {
		older, first, err := a.history(tx, v, end)
		if err != nil {
			return nil, 0, err
		}
		if lines = append(older, lines...); first > v.Start {
			earlier = first + entryIDs
		}
	}
	size := 0
	for i := range slices.Backward(lines) {
		prepare(&lines[i])
		encoded, _ := json.Marshal(lines[i]) // Plain values always encode.
		if size += len(encoded); size > pageBytes && i < len(lines)-1 {
			return lines[i+1:], lines[i+1].ID, nil
		}
	}
	return lines, earlier, nil
}

// prepare gives the agent's text as a tree alone, and clips a tool's.
func prepare(l *chatapi.Line) {
	switch {
	case l.From == "agent":
		l.Tree, l.Text = chatmd.Tree(l.Text), ""
	case l.Call != nil && len(l.Text) > outputBytes:
		l.Text, l.Clipped = strings.ToValidUTF8(l.Text[:outputBytes], ""), true
	}
}

// output answers with the whole text of a line that was clipped, or with none if the line is gone.
func (a API) output(tx *store.Tx, r *http.Request) (chatapi.Toast, error) {
	id := number(chi.URLParam(r, "id"))
	if id >= 0 {
		l, err := chatlines.ByID(tx, id)
		return chatapi.Toast{Text: cmp.Or(l, &chatapi.Line{}).Text}, err
	}
	v, err := a.Channel.view(tx)
	if err != nil {
		return chatapi.Toast{}, err
	}
	entries, err := tx.EntriesBetween(v.conversation.ID, id-entryIDs, id-entryIDs+1)
	if len(entries) == 0 {
		return chatapi.Toast{}, err
	}
	return chatapi.Toast{Text: a.Router.Outbox.Secrets.Remove(entries[0].Text)}, err
}
