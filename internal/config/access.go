package config

import (
	"slices"
	"strings"
)

// Admits reports whether an enabled channel's allow_from lets a sender in. An
// entry is "*", an id, "id|username" (of which the id counts) or, if the platform
// allows, a username. It does not look at Owner.
func (c *Config) Admits(channel, id, username string) bool {
	username = strings.TrimPrefix(username, "@")
	byName := username != "" && c.Platforms.Named(channel).Usernames
	return id != "" && slices.ContainsFunc(c.access[channel].AllowFrom, func(entry string) bool {
		who, isID := c.parseEntry(channel, entry)
		return who == "*" || who == id || byName && !isID && strings.EqualFold(strings.TrimPrefix(who, "@"), username)
	})
}

// AllowsDM reports whether a sender who is admitted may also write in private.
func (c *Config) AllowsDM(channel, id string) bool {
	access := c.access[channel]
	return !access.LimitsDMs || slices.ContainsFunc(access.DMFrom, func(entry string) bool {
		who, _ := c.parseEntry(channel, entry)
		return entry == "*" || who == id
	})
}

// Sign returns what people type before a command on a channel.
func (c *Config) Sign(channel string) string { return c.Platforms.Named(channel).CommandSign }

// Pairs reports whether a stranger's first private message is put to the owner.
func (c *Config) Pairs(channel string) bool { return c.access[channel].DMPolicy == "pairing" }

// InferredOwner returns the account that is the owner's when Owner is empty:
// the first user id in the first enabled channel's allow_from. It is "" if there
// is none, or if Owner is set.
func (c *Config) InferredOwner() string {
	if len(c.Owner) > 0 || len(c.EnabledChannels) == 0 {
		return ""
	}
	channel := c.EnabledChannels[0]
	for _, entry := range c.access[channel].AllowFrom {
		if id, ok := c.parseEntry(channel, entry); ok {
			return channel + ":" + id
		}
	}
	return ""
}

// parseEntry returns the part of an allow_from entry that says who is meant.
func (c *Config) parseEntry(channel, entry string) (who string, isID bool) {
	who, _, _ = strings.Cut(entry, "|")
	who = strings.TrimSpace(who)
	if id, ok := c.Platforms.Named(channel).ParseID(who); ok {
		return id, true
	}
	return who, false
}
