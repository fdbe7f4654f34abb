package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	pageSize = 100
	// maxPages bounds one walk through a chat's history.
	maxPages = 20
	// nonceLife is how long a nonce is relied on. Discord promises "a few minutes".
	nonceLife = time.Minute
)

// history returns messages, oldest first. from is "after=ID", "before=ID" or empty.
// One that cannot be decoded keeps its id and nothing else.
func (c *Channel) history(ctx context.Context, channel, from string, limit int) ([]*message, error) {
	var raw []json.RawMessage
	path := fmt.Sprintf("/channels/%v/messages?limit=%d&%s", parseSnowflake(channel), limit, from)
	if err := c.read(ctx, channel, strings.TrimSuffix(path, "&"), &raw); err != nil {
		return nil, err
	}
	page := make([]*message, len(raw))
	for i := range raw {
		page[i] = new(message)
		if err := json.Unmarshal(raw[i], page[i]); err != nil {
			c.log.Warn("skipped a Discord message that cannot be decoded", "message", page[i].ID, "error", err)
			page[i] = &message{ID: page[i].ID}
		}
	}
	slices.SortFunc(page, func(a, b *message) int { return cmp.Compare(parseSnowflake(a.ID), parseSnowflake(b.ID)) })
	return page, nil
}

func after(id snowflake) string { return "after=" + id.String() }

// earlierCopy returns the id of what an earlier try of m posted, if that was too
// long ago for the nonce to find it. History shows no nonces, so it goes by content.
func (c *Channel) earlierCopy(ctx context.Context, channel string, m channels.Outgoing, d draft, file *channels.File) (string, error) {
	if m.MaybeSentSince.IsZero() || m.Key != "" && time.Since(m.MaybeSentSince) < nonceLife {
		return "", nil
	}
	var me discordgo.User
	if err := c.read(ctx, "@me", "/users/@me", &me); err != nil {
		return "", err
	}
	since := snowflakeAt(m.MaybeSentSince)
	for range maxPages {
		page, err := c.history(ctx, channel, after(since), pageSize)
		if err != nil && !isPermanent(err) {
			return "", err
		}
		for _, old := range page {
			since = parseSnowflake(old.ID)
			if nonce, known := c.posted.Get(old.ID); known && nonce != d.Nonce {
				continue // another message, however alike
			}
			if old.Author.ID == me.ID && old.copies(d, file) && (old.Reference.MessageID == "" || old.Reference.MessageID == m.ReplyTo) {
				return old.ID, nil
			}
		}
		if len(page) < pageSize {
			break
		}
	}
	return "", nil
}

func (m *message) copies(d draft, file *channels.File) bool {
	if file != nil {
		// Discord rewrites file names, so the size has to do.
		return len(m.Attachments) == 1 && m.Attachments[0].Size == len(file.Data)
	}
	// Two prompts may read the same, and differ only in what their buttons send.
	var shown, wanted []string
	for _, row := range m.Components {
		for _, button := range row.Components {
			shown = append(shown, button.CustomID)
		}
	}
	for _, row := range d.Components {
		for _, button := range row.Components {
			wanted = append(wanted, button.(discordgo.Button).CustomID)
		}
	}
	return m.Content == strings.TrimSpace(d.Content) && slices.Equal(shown, wanted)
}

// Thread implements [channels.ThreadReader]. It reads at most 100 messages.
func (c *Channel) Thread(ctx context.Context, in channels.Address, before string, limit int) ([]channels.Quote, error) {
	if parseSnowflake(in.Thread) == 0 {
		return nil, nil
	}
	var me discordgo.User
	if err := c.read(ctx, "@me", "/users/@me", &me); err != nil {
		return nil, err
	}
	from := ""
	if parseSnowflake(before) != 0 {
		from = "before=" + parseSnowflake(before).String()
	}
	limit = min(max(limit, 1), pageSize)
	page, err := c.history(ctx, in.Thread, from, limit)
	if err != nil {
		return nil, err
	}
	if len(page) == limit {
		// A forum post's first message has the thread's own id. Notices may come first.
		opening, err := c.history(ctx, in.Thread, after(parseSnowflake(in.Thread)-1), 5)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(opening, func(m *message) bool { return m.visible() != nil }); i >= 0 && parseSnowflake(opening[i].ID) < parseSnowflake(page[0].ID) {
			page = slices.Insert(page, 0, opening[i])
		}
	}
	var quotes []channels.Quote
	for _, m := range page {
		if said := m.visible(); said != nil {
			quotes = append(quotes, *said.quote(me.ID))
		}
	}
	return quotes, nil
}
