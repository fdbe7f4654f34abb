//go:build unix

package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func (w *world) glob(pattern string) []string {
	paths, err := filepath.Glob(w.path(pattern))
	w.must(err)
	return paths
}

func TestALargePictureIsScaledOnceAndItsOriginalKept(t *testing.T) {
	w := onSQLite(t)
	var wide bytes.Buffer
	w.must(png.Encode(&wide, image.NewGray(image.Rect(0, 0, 4000, 100))))
	w.start()
	w.tg.Say(owner, "look", telegramtest.Attaching(chattest.File{Name: "wide.png", Data: wide.Bytes()}, ""))
	first := w.model.Wait(1)
	seen, err := png.DecodeConfig(bytes.NewReader(first.Last().Images[0]))
	w.must(err)
	equal(w, "the size that the model sees", image.Pt(seen.Width, seen.Height), image.Pt(2000, 50))
	original := w.glob(".ohmo/attachments/telegram/*/wide.png")[0]
	kept, err := os.ReadFile(original)
	w.must(err)
	equal(w, "the original is unchanged", bytes.Equal(kept, wide.Bytes()), true)
	w.tg.WaitFor(owner, "OK.")
	w.must(os.Remove(original))
	equal(w, "pictures, without the original to scale again", images(w.ask(owner)), 1)

	w.tg.Say(owner, "and this", telegramtest.Attaching(chattest.File{Name: "vast.gif", Data: []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")}, ""))
	w.contains("the message", w.model.Wait(3).LastText("user"), "vast.gif", "too many pixels")
}

func TestAMembersFilesHaveAQuota(t *testing.T) {
	w := onSQLite(t)
	w.configure(`"member_quota_mb": 1`)
	file := telegramtest.Attaching(chattest.File{Name: "big.bin", Data: make([]byte, 1<<20-20_000)}, "")
	w.start()
	w.contains("the first file", w.ask(member, file).LastText("user"), "saved as")
	w.contains("the second", w.ask(member, file).LastText("user"), "could not be opened")
	w.tg.WaitFor(member, "may take only 1 MB")
	equal(w, "files kept", len(w.glob(".ohmo/people/*/attachments/telegram/*/big.bin")), 1)

	w.model.Queue(modeltest.Use("write_file", map[string]string{"path": "more.txt", "content": strings.Repeat("more\n", 5000)}), modeltest.Say("No room."))
	w.reply(member, "write", "No room.")
	w.contains("the tool's result", w.result(4), "quota is used up")
	for range 2 {
		w.contains("the owner's file", w.ask(owner, file).LastText("user"), "saved as")
	}
}

func TestUploadsReachTheAgentAndARefusedOneLeavesNothing(t *testing.T) {
	w := onSQLite(t)
	api := w.startWithAPI().signedIn(w.link())
	content := strings.Repeat("all work and no play ", 20_000)
	file := fmt.Sprintf(`{"data": %q, "name": "book.txt"}`, base64.StdEncoding.EncodeToString([]byte(content)))
	api.expect(400, "POST", "chat/messages", `{"files": [`+file+`, {"data": "not base64"}]}`)
	api.expect(400, "POST", "chat/messages", `{"files": [`+strings.Repeat(`{"data": "aGk="},`, 10)+`{}]}`)
	equal(w, "files left behind", len(w.glob(".ohmo/outbox/local/*")), 0)
	api.expect(200, "POST", "chat/messages", `{"files": [`+file+`], "text": "read this"}`)
	w.contains("the message", w.model.Wait(1).LastText("user"), "read this", "book.txt")
	kept, err := os.ReadFile(w.glob(".ohmo/attachments/web/*/book.txt")[0])
	w.must(err)
	equal(w, "the file is whole", string(kept) == content, true)
}

type chatPage struct {
	Revision, Earlier int64
	Busy              bool
	Lines             []struct{ ID int64 }
}

func (c caller) chatPage(query string, args ...any) (page chatPage, ids []int64) {
	c.w.must(json.Unmarshal([]byte(c.expect(200, "GET", "chat?"+fmt.Sprintf(query, args...), "")), &page))
	for _, l := range page.Lines {
		ids = append(ids, l.ID)
	}
	return page, ids
}

// fillChat gives the local chat 120 lines: numbered commands, and their replies.
func (c caller) fillChat() {
	for i := range 60 {
		c.expect(200, "POST", "chat/messages", fmt.Sprintf(`{"text": "/cost number %d."}`, i))
	}
	c.w.eventually("the replies", func() bool {
		page, _ := c.chatPage("")
		return !page.Busy
	})
}

func TestTheChatComesInPages(t *testing.T) {
	onBoth(t, func(w *world) {
		api := w.startWithAPI().signedIn(w.link())
		api.fillChat()
		latest, latestIDs := api.chatPage("")
		first, firstIDs := api.chatPage("before=%d", latest.Earlier)
		equal(w, "the pages' sizes", [2]int{len(firstIDs), len(latestIDs)}, [2]int{20, 100})
		equal(w, "what is before the first", first.Earlier, 0)

		changes, changed := api.chatPage("after=0")
		rest, restIDs := api.chatPage("after=%d&busy=true", changes.Revision)
		equal(w, "busy while more waits, and then", [2]bool{changes.Busy, rest.Busy}, [2]bool{true, false})
		equal(w, "polling gives the same lines", slices.Equal(append(changed, restIDs...), append(firstIDs, latestIDs...)), true)
		equal(w, "the last revision", rest.Revision, latest.Revision)

		for range 3 {
			api.expect(200, "POST", "chat/messages", `{"text": "/cost `+strings.Repeat("x", 600_000)+`"}`)
		}
		equal(w, "a page of long messages is under 1 MB", len(api.expect(200, "GET", "chat", "")) < 1<<20, true)
	})
}

func TestTheConsoleShowsEarlierMessagesOnRequest(t *testing.T) {
	w := onSQLite(t)
	b := w.browse()
	w.startWithAPI().signedIn(w.link()).fillChat()
	b.load(w.link())
	b.see("number 59.")
	w.lacks("the page", b.text(), "number 0.")
	b.press("Show earlier messages")
	b.seeGone("Show earlier messages")
	b.await(`document.querySelectorAll(".line").length === 120 && document.querySelector(".line").textContent.includes("number 0.")`)
}
