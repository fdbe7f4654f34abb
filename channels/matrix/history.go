package matrix

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
)

const (
	// maxPages bounds a search through a room's history or a thread.
	maxPages = 10
	// clockSkew is how far a server's clock may be behind this machine's.
	clockSkew = 5 * time.Minute
)

// page is a stretch of history, newest first. The next starts at End in a room, and at Next in a thread.
type page struct {
	Events []event `json:"chunk"`
	End    string  `json:"end"`
	Next   string  `json:"next_batch"`
}

// readBack reads the page of path that starts at from, or the newest. query may be nil.
func (c *Channel) readBack(ctx context.Context, path, from string, query url.Values) (p page, err error) {
	all := url.Values{"dir": {"b"}, "limit": {"100"}}
	for key, values := range query {
		all[key] = values
	}
	if from != "" {
		all.Set("from", from)
	}
	err = c.call(ctx, http.MethodGet, path+"?"+all.Encode(), nil, &p)
	return p, err
}

// readEvent returns an event, decrypted if that can be done.
func (c *Channel) readEvent(ctx context.Context, room, id string) (e event, err error) {
	if err := c.call(ctx, http.MethodGet, v3("rooms", room, "event", id), nil, &e); err != nil {
		return e, err
	}
	return c.readable(ctx, room, e)
}

// readable is decrypt for an old event, which stays as it is if it cannot be read.
func (c *Channel) readable(ctx context.Context, room string, e event) (event, error) {
	e, err := c.decrypt(ctx, room, e, false)
	if errors.Is(err, e2ee.ErrUnreadable) {
		return e, nil
	}
	return e, err
}

// decrypt returns e itself if it fails, or if e is not encrypted.
func (c *Channel) decrypt(ctx context.Context, room string, e event, isNew bool) (event, error) {
	if e.Type != typeEncrypted || e.isRedacted() {
		return e, nil
	}
	device, err := c.device(ctx)
	if err != nil {
		return e, err
	}
	kind, content, err := device.Decrypt(ctx, e2ee.Event{Room: room, ID: e.ID, Sender: e.Sender, Content: e.Content, IsNew: isNew})
	if err == nil {
		e.Type, e.Content = kind, content
	}
	return e, err
}

// withEdit returns a message as an edit makes it, or false if the edit is not its sender's. The result has the edit's id, which leads to its files.
func withEdit(original, edit event) (event, bool) {
	change, before := edit.content(), original.content()
	if change.New == nil || edit.Sender != original.Sender || edit.Type != original.Type || original.isRedacted() ||
		change.Relation.Event != original.ID || before.Relation.Type == relReplace {
		return original, false
	}
	change.New.Relation, change.New.New = before.Relation, nil
	original.ID, original.Content = edit.ID, encode(change.New)
	return original, true
}

// latest returns a message as it now reads.
func (c *Channel) latest(ctx context.Context, room string, e event) (event, error) {
	edits, err := c.readBack(ctx, v1("rooms", room, "relations", e.ID, relReplace), "", url.Values{"limit": {"10"}})
	if err != nil && !isMissing(err) {
		return e, err
	}
	for _, edit := range edits.Events {
		if edit, err = c.readable(ctx, room, edit); err != nil {
			return e, err
		}
		if edited, ok := withEdit(e, edit); ok {
			return edited, nil
		}
	}
	return e, nil
}

// readQuote returns nil for a message that cannot be had.
func (c *Channel) readQuote(ctx context.Context, r *room, id string) (*channels.Quote, error) {
	e, err := c.readEvent(ctx, r.id, id)
	if isMissing(err) || err == nil && e.isRedacted() {
		return nil, nil
	}
	if err == nil {
		e, err = c.latest(ctx, r.id, e)
	}
	return new(c.quote(r, e)), err
}

func (c *Channel) quote(r *room, e event) channels.Quote {
	text, attachments := read(r.id, e)
	return channels.Quote{Author: r.sender(e.Sender), FromBot: e.Sender == c.config.UserID, Text: text, Attachments: attachments}
}

// Thread implements [channels.ThreadReader].
func (c *Channel) Thread(ctx context.Context, in channels.Address, before string, limit int) (quotes []channels.Quote, err error) {
	roomID, last := splitID(before)
	if roomID == "" {
		roomID, _ = splitID(in.Chat)
	}
	if in.Thread == "" || limit < 1 {
		return nil, nil
	}
	r, err := c.readRoom(ctx, roomID)
	if err != nil {
		return nil, err
	}
	replies, err := c.repliesBefore(ctx, roomID, in.Thread, last, limit-1)
	if err != nil {
		return nil, err
	}
	if root, err := c.readQuote(ctx, r, in.Thread); err != nil {
		return nil, err
	} else if root != nil {
		quotes = append(quotes, *root)
	}
	for _, e := range slices.Backward(replies) {
		// Not every server marks an edited message, but a preview shows by its end.
		if e, err = c.readable(ctx, roomID, e); err == nil && (e.Unsigned.Relations.Edit != nil || strings.HasSuffix(e.content().Body, "…")) {
			e, err = c.latest(ctx, roomID, e)
		}
		if err != nil {
			return nil, err
		}
		if !e.isRedacted() {
			quotes = append(quotes, c.quote(r, e))
		}
	}
	return quotes, nil
}

// repliesBefore returns up to limit of a thread's replies that are older than last, newest first.
func (c *Channel) repliesBefore(ctx context.Context, room, root, last string, limit int) ([]event, error) {
	var replies []event
	start := -1
	for from, pages := "", 0; pages < maxPages && (pages == 0 || from != "") && (start < 0 || len(replies) <= start+limit); pages++ {
		p, err := c.readBack(ctx, v1("rooms", room, "relations", root, relThread), from, nil)
		if err != nil {
			return nil, err
		}
		replies, from = append(replies, p.Events...), p.Next
		start = slices.IndexFunc(replies, func(e event) bool { return e.ID == last })
	}
	replies = replies[start+1:]
	return replies[:min(len(replies), limit)], nil
}

// findSent looks for the copy that an earlier try may have posted. A server forgets transaction ids in time, and some do when they restart.
func (c *Channel) findSent(ctx context.Context, room string, m channels.Outgoing) (id string, err error) {
	if m.MaybeSentSince.IsZero() || m.Key == "" {
		return "", nil
	}
	own := url.Values{"filter": {`{"senders":[` + string(encode(c.config.UserID)) + `]}`}}
	for from, pages := "", 0; pages < maxPages && (pages == 0 || from != ""); pages++ {
		p, err := c.readBack(ctx, v3("rooms", room, "messages"), from, own)
		if err != nil {
			return "", err
		}
		for _, e := range p.Events {
			if e.time().Before(m.MaybeSentSince.Add(-clockSkew)) {
				return "", nil
			}
			if e, err = c.readable(ctx, room, e); err != nil {
				return "", err
			}
			if sent := e.content(); e.Sender == c.config.UserID && sent.Key == m.Key {
				c.addReactions(ctx, room, e.ID, sent.Choices)
				return messageID(room, e.ID), nil
			}
		}
		from = p.End
	}
	return "", nil
}
