package config

import (
	"slices"
	"strings"
)

// access is who may write to one enabled channel.
type access struct {
	allowFrom []string
	pairing   bool
	// limitsDMs narrows private chats to dmFrom.
	limitsDMs bool
	dmFrom    []string
}

// Admits reports whether an enabled channel's allow_from lets a sender in. An
// entry is "*", an id, "id|username" (of which the id counts) or, on Telegram, a
// username. It does not look at Owner.
func (c *Config) Admits(channel, id, username string) bool {
	username = strings.TrimPrefix(username, "@")
	return id != "" && slices.ContainsFunc(c.access[channel].allowFrom, func(entry string) bool {
		switch entry = subject(channel, entry); {
		case entry == "*", entry == id:
			return true
		case channel != "telegram", username == "", stableID[channel].MatchString(entry):
			return false
		}
		return strings.EqualFold(strings.TrimPrefix(entry, "@"), username)
	})
}

// AllowsDM reports whether a sender who is admitted may also write in private.
func (c *Config) AllowsDM(channel, id string) bool {
	a := c.access[channel]
	return !a.limitsDMs || slices.ContainsFunc(a.dmFrom, func(entry string) bool { return entry == "*" || subject(channel, entry) == id })
}

// Pairs reports whether a stranger's first private message is put to the owner.
func (c *Config) Pairs(channel string) bool { return c.access[channel].pairing }

// InferredOwner returns the account that is the owner's when Owner is empty:
// the first user id in the first enabled channel's allow_from. It is "" if there
// is none, or if Owner is set.
func (c *Config) InferredOwner() string {
	if len(c.Owner) > 0 || len(c.EnabledChannels) == 0 {
		return ""
	}
	channel := c.EnabledChannels[0]
	for _, entry := range c.access[channel].allowFrom {
		if id := subject(channel, entry); stableID[channel].MatchString(id) {
			return channel + ":" + id
		}
	}
	return ""
}

// subject is the part of an allow_from entry that says who is meant.
func subject(channel, entry string) string {
	first, _, _ := strings.Cut(entry, "|")
	return canonicalID(channel, strings.TrimSpace(first))
}

// ParseAccount returns an account in the form "telegram:1001".
func ParseAccount(text string) (string, error) {
	var a account
	err := a.UnmarshalText([]byte(text))
	return string(a), err
}
