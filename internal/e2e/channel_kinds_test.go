//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// nextRequest has the model answer whatever post leads to, and returns the request without waiting for the chat, whose pace is slow.
func (c *chat) nextRequest(post func()) modeltest.Request {
	c.Helper()
	next := len(c.model.Requests()) + 1
	post()
	return c.model.Wait(next)
}

var savedAs = regexp.MustCompile(`saved as ([^\]]+?)(\]|\. You)`)

// hasFile reports whether a message names a saved file with this content.
func hasFile(m modeltest.Message, content []byte) bool {
	return slices.ContainsFunc(savedAs.FindAllStringSubmatch(m.Text, -1), func(match []string) bool {
		saved, _ := os.ReadFile(match[1]) // A missing file has no content.
		return bytes.Equal(saved, content)
	})
}

func testKinds(c *chat) {
	kinds := c.Kinds()
	c.up()
	for _, kind := range kinds {
		last := c.nextRequest(func() { kind.Say(owner, c.dm) }).Last()
		c.contains(fmt.Sprint("the message of the kind ", kind.Name), last.Text, kind.Shows...)
		if kind.File != nil && !hasFile(last, kind.File) {
			c.Errorf("the file of %s was not saved: %s", kind.Name, last.Text)
		}
	}
}

func testReplyToFile(c *chat) {
	c.up()
	// A stranger's files are not fetched, until someone who is admitted asks about them.
	team, photo, list := c.Group(), picture(8), chattest.File{Name: "list.csv", Data: []byte("milk,2\n")}
	for _, file := range []chattest.File{photo, list} {
		id := c.Say(chattest.Post{User: stranger, In: team, Files: []chattest.File{file}})
		last := c.nextRequest(func() {
			c.Say(chattest.Post{User: member, In: team, Text: "what is this?", Mention: true, ReplyTo: id})
		}).Last()
		equal(c.world, file.Name+" was saved", hasFile(last, file.Data), true)
		equal(c.world, "pictures with "+file.Name, len(last.Images) == 1, file.Picture)
	}

	var id string
	c.nextRequest(func() {
		id = c.Say(chattest.Post{User: owner, In: c.dm, Text: "for later", Files: []chattest.File{list}})
	})
	last := c.nextRequest(func() { c.Say(chattest.Post{User: owner, In: c.dm, Text: "and this?", ReplyTo: id}) }).Last()
	c.contains("the reply in private", last.Text, "for later")
	equal(c.world, "its file was saved", hasFile(last, list.Data), true)
}

func testEdit(c *chat) {
	c.model.Queue(bash("touch monday"), bash("touch tuesday"), modeltest.Say("Booked."), modeltest.Say("It stays booked."))
	c.up()
	id := c.say(owner, c.dm, "book Monday")
	stale := c.awaitPrompt(c.dm, "touch monday")
	c.Edit(id, "book Tuesday")
	c.Click(owner, stale, "Allow once")()
	c.Click(owner, c.awaitPrompt(c.dm, "touch tuesday"), "Allow once")
	c.contains("the correction", c.model.Wait(2).Last().Text, "edited", "book Monday", "book Tuesday")
	answer := c.see(c.dm, "Booked.")
	equal(c.world, "the old text's command ran", c.exists(work("monday")), false)

	// The answer's id is surely stored once a later message has been sent.
	c.say(owner, c.dm, "/run")
	c.see(c.dm, "Say what to run")
	c.React(owner, answer)
	c.WaitTaken()
	c.contains("the next turn", c.nextRequest(func() { c.say(owner, c.dm, "thanks") }).Last().Text, "reacted with", "Booked.")
}

func testGroupTalk(c *chat) {
	c.model.Queue(modeltest.Say("Alien, Brazil and Casablanca."))
	c.up()
	team := c.Group()
	c.Say(chattest.Post{User: owner, In: team, Text: "name three films", Mention: true})
	c.see(team, "Casablanca")
	c.say(owner, team, "I have seen the first")
	c.say(stranger, team, "buy my coins")
	request := c.nextRequest(func() { c.Say(chattest.Post{User: member, In: team, Text: "more on the second one", Mention: true}) })
	c.contains("the request", request.Last().Text, "name three films", "Alien, Brazil and Casablanca.", "(your owner): \"I have seen the first")
	c.lacks("the request", request.Body, "buy my coins")
	c.contains("the prompt", request.Text("system"), "You are talking to a member")
	equal(c.world, "requests", request.N, 2)
}
