//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

var linkCommand = regexp.MustCompile(`/link [\w-]{6,}`)

// slackAndTelegram is a world whose people are known on Slack alone.
func slackAndTelegram(w *world) (slack, telegram *chat) {
	chats := w.onChannels("slack", "telegram")
	chats[0].up()
	return chats[0], chats[1]
}

// linkCode asks for a code, and returns the command that uses it.
func (c *chat) linkCode(user int) string {
	c.Helper()
	c.say(user, c.Private(user), "/link")
	return linkCommand.FindString(c.see(c.Private(user), "It works once").Text)
}

func TestATaskMovesFromSlackToTelegram(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write(".ohmo/user.md", "Prefers tabs.")
		slack, telegram := slackAndTelegram(w)
		w.model.Queue(bash("touch release.txt"))
		slack.say(owner, slack.dm, "prepare the release")
		slack.awaitPrompt(slack.dm, "touch release.txt")

		code := slack.linkCode(owner)
		telegram.say(owner, telegram.dm, code)
		telegram.see(telegram.dm, "Linked.")
		slack.see(slack.dm, "telegram:1001 is now linked to you")

		w.model.Queue(modeltest.Say("The file is there."))
		telegram.say(owner, telegram.dm, "/approve")
		slack.see(slack.dm, "The file is there.")
		equal(w, "the command ran", w.exists(work("release.txt")), true)
		request := telegram.exchange(telegram.dm, "now tag it")
		w.contains("the conversation", request.Body, "prepare the release", "The file is there.", "Prefers tabs.")
		telegram.say(owner, telegram.dm, "/whoami")
		w.contains("/whoami", telegram.see(telegram.dm, "Accounts:").Text, "the owner", "slack:"+slack.UserID(owner), "telegram:1001")

		// The code is used up, and the account is a stranger's again once unlinked.
		telegram.say(stranger, telegram.Private(stranger), code)
		telegram.say(owner, telegram.dm, "/unlink")
		telegram.see(telegram.dm, "no longer linked")
		telegram.say(owner, telegram.dm, "still me?")
		telegram.WaitTaken()
		w.lacks("the conversation", slack.exchange(slack.dm, "back here").Body, "still me?")
		equal(w, "messages to the stranger", len(telegram.Messages(telegram.Private(stranger))), 0)
	})
}

func TestGuessesAtALinkCodeAreLimited(t *testing.T) {
	w := onSQLite(t)
	slack, telegram := slackAndTelegram(w)
	code, guesser := slack.linkCode(owner), telegram.Private(stranger)
	for i := range 10 {
		telegram.say(stranger, guesser, fmt.Sprint("/link WRONG", i))
	}
	telegram.say(stranger, guesser, code)
	telegram.say(owner, telegram.dm, code)
	telegram.see(telegram.dm, "Linked.")
	w.lacks("the guesser's chat", telegram.shown(guesser), "Linked.")
}

func TestAMembersCodeCannotTakeTheOwnerOver(t *testing.T) {
	w := onSQLite(t)
	slack, _ := slackAndTelegram(w)
	slack.say(owner, slack.dm, slack.linkCode(member))
	slack.see(slack.dm, "cannot be joined to another")
}
