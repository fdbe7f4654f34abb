package slack

import (
	"fmt"
	"slices"
	"strings"
)

// policy says where the bot listens, and where it answers.
type policy struct {
	// everything makes all that is said in a group count as addressed to the bot.
	everything bool
	// restricted closes all groups but those listed.
	restricted bool
	listed     []string

	ignoreDMs, replyInThread bool
}

func newPolicy(cfg Config) (policy, error) {
	p := policy{listed: slices.Clone(cfg.GroupAllowFrom), ignoreDMs: cfg.IgnoreDMs, replyInThread: cfg.ReplyInThread}
	switch strings.ToLower(strings.TrimSpace(cfg.GroupPolicy)) {
	case "", "mention":
	case "open":
		p.everything = true
	case "allowlist":
		p.everything, p.restricted = true, true
	default:
		return p, fmt.Errorf("group_policy for Slack must be mention, open or allowlist, not %q", cfg.GroupPolicy)
	}
	return p, nil
}

func (p policy) listensIn(chat string) bool {
	if isPrivate(chat) {
		return !p.ignoreDMs
	}
	return !p.restricted || slices.Contains(p.listed, chat)
}
