package gateway

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func writeCall(name string) string {
	return `please call write_file {"path": "` + name + `", "content": "x"}`
}

func TestAnEditWithdrawsAPromptAndUndoesNothing(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	m := c.message("1001", "1001", writeCall("wrong"))
	holds(t, c.send(m).posts["1001"], "/approve")
	o := c.edit(m, writeCall("right"))
	holds(t, o.posts["1001"], "right", "!undoes nothing")
	holds(t, o.asked(), "Do what it now asks", "!If it means the same")
	c.say("1001", "1001", "/approve", "Result")

	o = c.edit(m, "write nothing")
	holds(t, o.posts["1001"], "Your edit undoes nothing", "right")
	holds(t, o.asked(), "edited an earlier message", "write nothing")
	if files, _ := os.ReadDir(filepath.Join(c.workspace.Dir, "work")); len(files) != 1 || files[0].Name() != "right" {
		t.Errorf("the folder has %v", files)
	}
	if o := c.edit(m, "write nothing"); len(o.posts)+len(o.requests) > 0 {
		t.Errorf("an edit that changed nothing led to %v", o.posts)
	}
	holds(t, c.edit(m, "/new").posts["1001"], "An edit runs no command")
	holds(t, c.say("1001", "1001", "and now?", "Fine").asked(), "write nothing")
	c.say("1001", "1001", "/new", "")
	holds(t, c.edit(m, "write something").posts["1001"], "Your edit undoes nothing")
}

func TestAWaitingMessageIsReplacedByItsEditAndWithdrawnByItsDeletion(t *testing.T) {
	c, release := newChatter(t, newFixture(t, "")), make(chan struct{})
	c.model.Script(func(modeltest.Request) modeltest.Reply {
		<-release
		return modeltest.Say("Fine.")
	})
	ctx, edited, deleted := t.Context(), c.message("1001", "1001", "on Tuesday"), c.message("1001", "1001", "wrong chat")
	o := c.after(func() error {
		must(t, c.receiver.Message(ctx, c.message("1001", "1001", "first")))
		c.model.Wait(1)
		must(t, c.receiver.Message(ctx, edited), c.receiver.Message(ctx, deleted))
		edited.Text = "on Thursday"
		defer close(release)
		must(t, c.receiver.Edited(ctx, edited))
		return c.receiver.Deleted(ctx, deleted.In, deleted.ID)
	})
	holds(t, o.asked(), "on Thursday", "!on Tuesday", "!wrong chat", "!edited an earlier")
}

func TestTheCutPartsOfALongTextGetOneAnswer(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	var parts []func() error
	for i, text := range []string{"part one", "/new is a path in part two", "part three"} {
		m := c.message("1001", "1001", text)
		m.Unfinished = i < 2
		parts = append(parts, func() error { return c.receiver.Message(t.Context(), m) })
	}
	if o := c.after(parts...); len(o.requests) != 1 || o.posts["1001"] != "Fine.\n" {
		t.Errorf("%d requests led to %q", len(o.requests), o.posts)
	} else {
		holds(t, o.asked(), "part one", "part two", "part three")
	}
}

func TestAGroupThatMovesKeepsAllThatItHad(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c, shared := newChatter(t, f), t.TempDir()
		c.say("1001", "-1", "We spoke of lighthouses.", "Fine")
		c.say("1001", "-1", "/memory add The bins go out on Monday.", "")
		c.say("1001", "-1", "/people share here "+shared, "")
		c.say("1001", "-1", `please call cron_create {"name": "oak", "schedule": "2199-01-01 09:00", "reminder": "Water it."}`, "Scheduled")
		c.after(func() error {
			return c.receiver.Moved(t.Context(), channels.Address{Channel: "direct", Chat: "-1"}, channels.Address{Channel: "direct", Chat: "-100"})
		})
		// The channel delivers what is sent to the first id.
		holds(t, c.send(c.message("2", "-100", "when do the bins go out?")).asked(), "lighthouses", "on Monday", shared)
		holds(t, c.send(c.message("1001", "-100", "/cron")).posts["-1"], "oak")
	})
}
