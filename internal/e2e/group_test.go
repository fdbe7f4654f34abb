//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAManagedGroupWorksInItsFolderWithoutMentions(t *testing.T) {
	t.Parallel()
	c := newWorld(t, "").onChannels("feishu")[0]
	c.write("code/tally/notes.txt", "the sum is off")
	g := c.up()
	c.say(member, c.Private(member), "/group Mine")
	c.see(c.Private(member), "Only the owner")
	c.say(owner, c.dm, "/group Tally ~/code/tally")
	c.see(c.dm, "Created the group Tally")
	created := c.Platform.(*feishutest.Server).CreatedGroups()
	equal(c.world, "groups", len(created), 1)
	g.stop()
	c.up()
	c.model.Queue(modeltest.Reply{Calls: []modeltest.Call{read("notes.txt")}}, modeltest.Say("I read it."))
	c.say(owner, created[0].Place, "what is wrong?")
	c.see(created[0].Place, "I read it.")
	c.contains("the result", c.result(2), "the sum is off")
}
