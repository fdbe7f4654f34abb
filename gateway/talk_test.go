package gateway

import (
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

func (c *chatter) overhear(m channels.Message) {
	c.after(func() error { return c.receiver.Overheard(c.t.Context(), m) })
}

// answerTo waits for a job's answer to a member's command in a group.
func (c *chatter) answerTo(command string) string { return c.answerToIn("2", "-1", command) }

func (c *chatter) answerToIn(from, chat, command string) string {
	posts := c.say(from, chat, command, "").posts[chat]
	for ; !strings.Contains(posts, "for good"); time.Sleep(2 * time.Millisecond) {
		posts += c.after().posts[chat]
	}
	return posts
}

func TestForgettingShowsAndErasesOverheardTalk(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	m := c.message("2", "-1", "my locker is zq1x")
	m.Attachments = []channels.Attachment{{Kind: "photo", Ref: "a"}}
	c.overhear(m)
	holds(t, c.say("1001", "-1", "hello", "Fine").asked(), "zq1x", "when someone replies")
	holds(t, c.answerTo("/forget zq1x"), "Other messages in this chat: 1", "my locker is zq1x")
	holds(t, c.answerTo("/forget confirm"), "Erased")
	holds(t, c.say("1001", "-1", "hello", "Fine").asked()+c.say("3", "-1", "hello", "Fine").asked(), "!zq1x")
}

func TestErasingAPersonTakesTheirWordsOutOfOthersTurnsUnderAnyName(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newChatter(t, f)
		c.say("2", "-1", "my locker is zq1x", "Fine")
		c.say("2", "-1", "/memory add the locker key is zq2x", "")
		c.say("3", "-1", "my locker is zq3x", "Fine")
		holds(t, c.say("1001", "-1", "which locker?", "Fine").asked(), "Mia Berg: my locker is zq1x", "zq2x", "zq3x")
		renamed := c.message("2", "2", "hello")
		renamed.From.Name = "Max Berg"
		c.send(renamed)

		g := c.receiver.gateway
		must(t, g.db.Update(t.Context(), func(tx *store.Tx) error {
			mia, err := tx.PersonWith(people.AccountOf("direct", renamed.From))
			if err != nil {
				return err
			}
			return g.features.Memory.Of(tx, *mia).Erase()
		}))
		holds(t, c.say("1001", "-1", "and now?", "Fine").asked(), "!zq1x", "!zq2x", `(a member), to you: \"my locker is zq3x`)
	})
}
