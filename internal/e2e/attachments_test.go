//go:build unix

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func images(r modeltest.Request) (n int) {
	for _, m := range r.Messages {
		n += len(m.Images)
	}
	return n
}

func TestAnAlbumIsOneTurnHoweverSlowlyItDownloads(t *testing.T) {
	w := onSQLite(t)
	slow := w.tg.On(telegramtest.Match{Method: "getFile", Skip: 2}).Hold()
	for i, caption := range []string{"which is best?", "", ""} {
		w.tg.Say(owner, caption, telegramtest.Attaching(picture(8+i), "holiday"))
	}
	w.start()
	slow.Wait()
	// The delay is the subject: it outlasts the wait for more of an album.
	time.AfterFunc(3*time.Second, slow.Clear)
	request := w.model.Wait(1)
	equal(w, "pictures", images(request), 3)
	w.contains("the request", request.Text("user"), "which is best?")
	equal(w, "requests", w.ask(owner).N, 2)
}

func TestADownloadIsResumedAfterAKill(t *testing.T) {
	onBoth(t, func(w *world) {
		held := w.tg.On(telegramtest.Match{Method: "getFile"}).Hold()
		g := w.start()
		w.tg.Say(owner, "what is this?", telegramtest.Attaching(picture(8), ""))
		held.Wait()
		g.kill()
		held.Clear()
		w.start()
		equal(w, "pictures", images(w.model.Wait(1)), 1)
	})
}

func TestAPictureThatTheModelRefusesIsSetAside(t *testing.T) {
	w := onSQLite(t)
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		if images(r) > 0 {
			return modeltest.Fail(400, "invalid_image", "The image is too large.")
		}
		return modeltest.Say("I cannot see it.")
	})
	w.start()
	w.tg.Say(owner, "look", telegramtest.Attaching(picture(8), ""))
	w.tg.WaitFor(owner, "going on without the pictures")
	w.tg.WaitFor(owner, "I cannot see it.")
	w.ask(owner)
	equal(w, "a later request has the picture", slices.ContainsFunc(w.model.Requests()[2:], func(r modeltest.Request) bool { return images(r) > 0 }), false)
}
