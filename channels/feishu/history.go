package feishu

import (
	"context"
	"slices"
	"strconv"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	pageSize = 50
	maxPages = 20
	// asSent asks for a card as it was sent, in place of a note to upgrade the app.
	asSent = "user_card_content"
	// uuidLife is a little under the hour for which Feishu drops repeats.
	uuidLife = 50 * time.Minute
)

func (c *Channel) fetch(ctx context.Context, id string) (envelope, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := c.im.Message.Get(ctx, larkim.NewGetMessageReqBuilder().MessageId(id).UserIdType("open_id").
		CardMsgContentType(asSent).WithSenderName(true).Build())
	if err != nil {
		return envelope{}, err
	}
	e := envelope{id: id, deleted: true}
	for _, item := range value(resp.Data).Items {
		if m := value(item); value(m.UpperMessageId) == "" {
			parts := e.parts
			e = fromHistory(m)
			e.parts = parts
		} else {
			e.parts = append(e.parts, fromHistory(m))
		}
	}
	return e, nil
}

// whole returns a merged forward with its messages, and a card as it was sent, if they can be had.
func (c *Channel) whole(ctx context.Context, e envelope) envelope {
	if e.kind != forwardKind && e.kind != cardKind {
		return e
	}
	// Waiting past the time for the ack only makes Feishu repeat the event.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if full, err := c.fetch(ctx, e.id); err == nil && !full.deleted {
		e.content, e.parts = full.content, full.parts
	} else {
		c.log.Warn("could not read what a Feishu message forwards", "error", err)
	}
	return e
}

// walk visits the latest messages of a "chat" or a "thread", newest first, back to
// since in Unix milliseconds or until visit returns false. A chat's history holds
// only the first message of each thread.
func (c *Channel) walk(ctx context.Context, kind, id string, since int64, visit func(envelope) bool) error {
	next := ""
	for range maxPages {
		query := larkim.NewListMessageReqBuilder().ContainerIdType(kind).ContainerId(id).SortType("ByCreateTimeDesc").
			PageSize(pageSize).CardMsgContentType(asSent).WithSenderName(true)
		if kind == "chat" { // a thread takes no times
			query.StartTime(strconv.FormatInt(since/1000, 10))
		}
		if next != "" {
			query.PageToken(next)
		}
		pageCtx, cancel := context.WithTimeout(ctx, 10*time.Second)
		resp, err := c.im.Message.List(pageCtx, query.Build())
		cancel()
		if err != nil {
			return err
		}
		page := value(resp.Data)
		for _, item := range page.Items {
			if e := fromHistory(value(item)); e.sent < since || !visit(e) {
				return nil
			}
		}
		if next = value(page.PageToken); !value(page.HasMore) {
			return nil
		}
	}
	c.log.Warn("only the latest messages of a Feishu history were read", kind, id, "messages", maxPages*pageSize)
	return nil
}

// Thread implements [channels.ThreadReader].
func (c *Channel) Thread(ctx context.Context, in channels.Address, before string, limit int) ([]channels.Quote, error) {
	if in.Thread == "" || in.Thread == before {
		return nil, nil
	}
	root, err := c.fetch(ctx, in.Thread)
	if err != nil {
		return nil, err
	}
	var quotes []channels.Quote
	if root.thread != "" {
		reached := before == ""
		err = c.walk(ctx, "thread", root.thread, 0, func(e envelope) bool {
			if reached && e.id != root.id && !e.deleted && e.kind != "system" && len(quotes) < limit {
				if e.kind == forwardKind {
					e = c.whole(ctx, e)
				}
				quotes = append(quotes, c.quoteOf(e))
			}
			reached = reached || e.id == before
			return len(quotes) < limit
		})
	}
	if !root.deleted {
		quotes = append(quotes, c.quoteOf(root))
	}
	slices.Reverse(quotes)
	return quotes, err
}

// earlierCopy looks in history for a copy of m that is too old for its uuid to
// stop a second one. Where history cannot be read, a repeat is better than a loss.
func (c *Channel) earlierCopy(ctx context.Context, m channels.Outgoing, isCopy func(envelope) bool) (id string, err error) {
	if m.MaybeSentSince.IsZero() || time.Since(m.MaybeSentSince) < uuidLife {
		return "", nil
	}
	kind, container := "chat", c.resolve(m.To)
	if m.To.Thread != "" {
		var root envelope
		if root, err = c.fetch(ctx, m.To.Thread); root.thread != "" {
			kind, container = "thread", root.thread
		}
	}
	if err == nil || messageGone(err) {
		const clockSkew = time.Minute
		err = c.walk(ctx, kind, container, m.MaybeSentSince.Add(-clockSkew).UnixMilli(), func(e envelope) bool {
			if e.sender == c.cfg.AppID && isCopy(e) {
				id = e.id
			}
			return id == ""
		})
	}
	if refused(err) || lacksRights(err) {
		return "", nil
	}
	return id, err
}
