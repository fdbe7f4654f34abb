//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestConsole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.env = append(w.env, "TELEGRAM_BOT_TOKEN=")
	w.settings(allowLoopback) // The push service is there.
	b := w.browse()
	keys := w.env
	w.env = append(slices.Clone(keys), "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	g := w.start()
	g.waitOutput("`ohmo web` prints a link")

	b.load(b.origin)
	b.see("Sign in from your terminal", "ohmo web")
	b.inspect("sign-in")
	link := w.link()
	b.load(link)
	b.see("Choose a model")
	b.open("Chat")
	b.see("ohmo needs a model", "No model is set up", "ohmo config")
	b.await(`!location.href.includes("code")`)
	b.inspect("no-model")

	// The session and what was typed outlast a restart, and the page finds its way back.
	g.stop()
	b.write(messageBox, "Are you there?"+kb.Enter)
	b.await(`document.querySelector(".pending [role=alert]")`)
	w.env = keys
	w.start()
	b.see("What shall we do?")
	b.seeGone("trying again")
	b.inspect("welcome")
	hold := w.model.Hold(1)
	w.model.Queue(modeltest.Say("Yes, I am **here**", ", and listening.").Held(hold))
	b.press("Send")
	b.await(`document.querySelector(".draft strong")?.textContent === "here"`)
	hold.Release()
	b.see("Yes, I am here, and listening.")

	b.allowAnEditAndDenyACommand()
	b.editANote()
	b.exchangeFiles()
	b.getAVoiceNote()
	b.seeMarkupAsText()
	b.useTheChat()

	b.press("Sign out")
	b.see("Sign in from your terminal")
	b.await(`!JSON.stringify(localStorage).includes("unsent")`)
	b.load(link)
	b.see("This link has been used")
}

func (b *browser) allowAnEditAndDenyACommand() {
	w := b.w
	const before = "package tally\n\n// Add sums two counts.\nfunc Add(a, b int) int {\n\treturn a - b\n}\n"
	w.write(work("add.go"), before)
	w.model.Queue(
		modeltest.Use("read_file", `{"path": "add.go"}`),
		modeltest.Use("edit_file", `{"path": "add.go", "old_str": "a - b", "new_str": "a + b"}`),
		bash("touch pushed"), modeltest.Say("It is fixed, and not pushed."))
	b.say("The test of add.go fails. Please fix it.")
	b.see("Change this file?", "Always allow edits in work")
	b.await(`document.querySelector(".diff .added").textContent.includes("a + b") && document.querySelector(".menu .count:not(:empty)")`)
	b.inspect("chat")
	equal(w, "the file before consent", w.read(work("add.go")), before)
	b.press("Allow once")
	b.see("Allowed once by", "touch pushed")
	w.contains("the file", w.read(work("add.go")), "a + b")

	b.open("Approvals")
	b.see("touch pushed")
	b.press("Deny")
	b.see("Nothing is waiting")
	b.open("Chat")
	b.see("Denied by", "It is fixed, and not pushed.")
	equal(w, "the denied command ran", w.exists(work("pushed")), false)
}

func (b *browser) editANote() {
	w := b.w
	w.model.Queue(save("Their cat is called Miso."), modeltest.Say("I will remember."))
	b.say("I have a cat.")
	b.see("I will remember.")
	b.open("Memory")
	b.see("Their cat is called Miso.")
	b.press("Edit")
	b.write(`dialog [name="text"]`, "Their ferret is called Pickle.")
	b.inspect("note")
	b.press("Save")
	b.await(`!document.querySelector("dialog")`)
	b.see("Their ferret is called Pickle.")
	b.write(`[type="search"]`, "zeppelin")
	b.see("No note matches.")

	b.open("Chat")
	w.model.Queue(modeltest.Say("Pickle, of course."))
	b.say("What is my ferret's name?")
	b.see("Pickle, of course.")
	w.contains("what is recalled", w.asked("my ferret's name").Last().Text, "Their ferret is called Pickle.")
}

func (b *browser) getAVoiceNote() {
	b.w.model.Queue(modeltest.Use("speak", `{"text": "Good morning."}`), modeltest.Say("That is my voice."))
	b.say("Say something.")
	b.see("That is my voice.")
	b.await(`document.querySelector(".attachment audio[controls]")?.duration > 1`)
}

func (b *browser) exchangeFiles() {
	w := b.w
	w.write("list.txt", "eggs and flour")
	w.write(work("page.html"), "<script>localStorage.clear()</script>")
	w.model.Queue(modeltest.Use("send_file", `{"path": "page.html"}`), modeltest.Say("There you are."))
	b.do(chromedp.SetUploadFiles(chromedp.CSS(`[type="file"]`), []string{w.path("list.txt")}))
	b.see("list.txt")
	b.say("Here is my list.")
	b.see("There you are.")
	w.contains("the message", w.asked("Here is my list.").Text("user"), "list.txt")

	_, err := chromedp.CallBrowser(b.tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: w.path("downloads")})
	w.must(err)
	b.press("page.html")
	w.waitFile("downloads/page.html")
	equal(w, "the download", w.read("downloads/page.html"), w.read(work("page.html")))
}

func (b *browser) seeMarkupAsText() {
	const markup = `<img src=x onerror=alert(1)><b id=planted>`
	b.w.model.Queue(bash("printf '"+markup+"'"), modeltest.Say(markup+" [this](javascript:alert(1)) ![that](http://pictures.test/a.png) The end."))
	b.say(markup)
	b.press("Allow once")
	b.see("The end.")
	check := func() {
		b.await(`document.body.textContent.split(%q).length > 2`, markup)
		b.await(`!document.querySelector('#planted, main img, [href^="javascript"]')`)
	}
	check()
	b.open("Conversations")
	b.press("the owner")
	check()
	b.w.lacks("what the browser asked for", strings.Join(b.outside.Asked(), " "), "pictures.test")
}
