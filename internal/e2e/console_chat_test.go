//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// chatTab is the chat on one screen. The phone's has a touch keyboard.
type chatTab struct {
	*browser
	screen screen
}

func (b *browser) useTheChat() {
	for _, permission := range []string{"microphone", "notifications", "clipboard-read", "clipboard-write"} {
		_, err := chromedp.CallBrowser(b.tab, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
			Permission: &cdpbrowser.PermissionDescriptor{Name: permission}, Setting: "granted", Origin: b.origin,
		})
		b.w.must(err)
	}
	_, err := chromedp.Call(b.tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	b.w.must(err)
	var c chatTab
	for _, s := range []screen{{"phone", "light", 390, 800}, {"desktop", "light", 1280, 800}} {
		c = chatTab{b, s}
		c.resize(s)
		c.goTo("chat")
		for _, step := range []func(){
			c.startAnother, c.readTablesAndCode, c.stopAReply, c.answerAQuestion, c.undoALongChange, c.resumeAConversation,
			c.sendTwiceAfterACut, c.sendSlowly, c.keepADraft, c.recordAVoiceNote, c.watchATask,
		} {
			step()
		}
	}
	c.leaveARunningTurn()
	c.getNotified()
	c.write(messageBox, "This goes when I sign out.")
}

func (c chatTab) isPhone() bool { return c.screen.name == "phone" }

func (c chatTab) resize(s screen) {
	c.emulate(s)
	_, err := chromedp.Call(c.tab, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: c.isPhone()})
	c.w.must(err)
}

// run evaluates JavaScript statements, and does not wait for what they start.
func (c chatTab) run(format string, args ...any) {
	c.w.Helper()
	perform(c.browser, chromedp.Evaluate[bool]("{"+fmt.Sprintf(format, args...)+"}; true"))
}

func (c chatTab) goTo(page string) {
	c.run(`location.hash = "#/%s"`, page)
	c.await(`Boolean(document.querySelector(".chat .status span")) === %t`, page == "chat")
}

func (c chatTab) reload() {
	c.load(c.origin)
	c.await(`document.querySelector(".chat .status span")`)
}

// send has the model give some replies to a message, whose text it makes unlike the other screen's.
func (c chatTab) send(text string, replies ...modeltest.Reply) {
	c.w.Helper()
	c.w.model.Queue(replies...)
	c.write(messageBox, text+" ("+c.screen.name+")")
	c.press("Send")
}

// settle waits for the last line to have a text, and for the turn to end.
func (c chatTab) settle(text string) {
	c.w.Helper()
	c.await(`[...document.querySelectorAll(".line")].at(-1)?.innerText.includes(%q) && !document.querySelector(".working, .pending")`, text)
}

func (c chatTab) boxHolds(text string) {
	c.w.Helper()
	c.await(`document.querySelector(%q)?.value === %q`, messageBox, text)
}

// look checks the page's width and, on the phone, the size of what is tapped. It saves pictures as inspect does.
func (c chatTab) look(name string) {
	c.w.Helper()
	c.await(`[...document.querySelectorAll("html, main, .history, .chat-list")].every((e) => e.scrollWidth <= e.clientWidth)`)
	if c.isPhone() {
		equal(c.w, "the targets under 44 px", perform(c.browser, chromedp.Evaluate[string](`[...document.querySelectorAll(".chat :is(button, summary, input, textarea)")]
			.filter((e) => e.checkVisibility() && Math.min(e.offsetWidth, e.offsetHeight) < 44).map((e) => e.ariaLabel ?? e.innerText).join()`)), "")
	}
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	c.run(`document.querySelectorAll(".toast").forEach((e) => e.remove())`)
	for _, scheme := range []string{"dark", "light"} {
		c.resize(screen{c.screen.name, scheme, c.screen.width, c.screen.height})
		c.audit("chat-" + name + "-" + c.screen.name + "-" + scheme)
		c.w.must(os.WriteFile(filepath.Join(dir, "chat-"+name+"-"+c.screen.name+"-"+scheme+".png"), perform(c.browser, chromedp.CaptureScreenshot()), 0o600))
	}
}

func (c chatTab) startAnother() {
	c.press("New")
	c.see("What shall we do?")
	c.await(`document.querySelectorAll(".line").length === 1`)
	c.look("new")
	if !c.isPhone() {
		return
	}
	c.write(messageBox, "one"+kb.Enter+"two")
	c.boxHolds("one\ntwo")
}

func (c chatTab) readTablesAndCode() {
	const code = "func main() {\n\t// Say it once.\n\tfmt.Println(\"a line of code that is much too long for any phone, and for the column on a desktop too\", 42)\n}"
	c.w.write(work("notes.txt"), strings.Repeat("Pack the tent.\n", 100)+"And the stove.")
	c.send("Plan the walk", modeltest.Use("read_file", `{"path": "notes.txt"}`), modeltest.Say("详情请看https://walks.test/a。\n\n"+
		"|日期|出发地点|沿途的主要景点|住宿安排|需要注意的事项|\n|-|-|-|-|-|\n|第一天|杭州西湖|灵隐寺<br>飞来峰|山脚下的民宿|记得带上雨伞和足够的饮用水|\n\n```go\n"+code+"\n```"))
	c.settle("飞来峰")
	c.await(`document.querySelector('.line a[href="https://walks.test/a"]')`)
	c.await(`[...document.querySelectorAll(".line td")].some((cell) => cell.innerText === "灵隐寺\n飞来峰")`)
	c.await(`document.querySelector(".line tr:last-child").offsetHeight < 70`)
	c.await(`((table) => table.scrollWidth > table.clientWidth)(document.querySelector(".line .scroller")) === %t`, c.isPhone())
	c.await(`((code) => code.scrollWidth > code.clientWidth && code.querySelector(".code-keyword").textContent === "func")(document.querySelector(".code-block pre"))`)
	c.press("Copy")
	c.see("Copied")
	c.run(`navigator.clipboard.readText().then((text) => (window.copied = text))`)
	c.await(`window.copied === %q`, code)
	c.look("reply")
	c.seeGone("Pack the tent.")
	c.run(`document.querySelector(".tool-call summary").click()`)
	c.see("And the stove.")
}

func (c chatTab) stopAReply() {
	written := strings.Repeat("Step by step. ", 150) + "So far"
	c.send("Tell it all", modeltest.Say(written, " and no further.").Held(c.w.model.Hold(1)))
	c.await(`document.querySelector(".draft")?.innerText.includes(%q)`, written)
	c.press("Stop")
	c.settle("Stopped.")
	c.await(`document.querySelector(".line:nth-last-child(3):not(.draft)")?.innerText.includes(%q)`, written)
}

func (c chatTab) answerAQuestion() {
	c.send("Ask me", modeltest.Use("ask_user_question", `{"question": "Is it **the red** or `+"`blue`"+`?", "choices": ["Red", "Blue"]}`), modeltest.Say("Red it is."))
	c.await(`document.querySelector(".asks blockquote strong")?.textContent === "the red"`)
	c.look("question")
	c.press("Red")
	c.settle("Red it is.")
}

func (c chatTab) undoALongChange() {
	name := c.screen.name + ".txt"
	c.w.write(work(name), "The old plan.\n")
	c.send("Write it down", modeltest.Use("write_file", map[string]string{"path": name, "content": strings.Repeat("One more line of the plan.\n", 500) + "The last line.\n"}), modeltest.Say("It is written."))
	c.see("It is shown in full above.")
	c.await(`document.querySelector(".line:has(+ .asks) .diff .added:last-child")?.textContent === "+The last line.\n"`)
	c.look("long-diff")
	c.press("Allow once")
	c.settle("It is written.")
	c.await(`document.querySelector(".changes .removed")?.textContent === "-The old plan.\n"`)
	c.look("changes")
	c.press("Undo")
	c.press("Allow once")
	c.await(`document.querySelector(".changes header").innerText.includes("Undone")`)
	equal(c.w, "the file", c.w.read(work(name)), "The old plan.\n")
	c.settle("Undone.")
}

func (c chatTab) resumeAConversation() {
	title := "Plan the walk (" + c.screen.name + ")"
	c.press("New")
	c.see("What shall we do?")
	c.send("Something else", modeltest.Say("Another matter."))
	c.settle("Another matter.")
	c.await(`!document.querySelector(".lines").innerText.includes("Plan the walk")`)
	if c.isPhone() {
		c.press("Your conversations")
	}
	c.await(`document.querySelector(".items [aria-current]")?.innerText.startsWith("Something else")`)
	c.look("list")
	c.write(`.chat-list input`, "RED ("+c.screen.name+") far")
	c.await(`document.querySelectorAll(".items button").length === 1`)
	c.press(title)
	c.settle("We are back in")
	c.see("灵隐寺", "Red it is.", "read_file notes.txt")
	c.await(`!document.querySelector(".lines").innerText.includes("Another matter.")`)
	c.send("Go on walking", modeltest.Say("Onwards."))
	c.settle("Onwards.")
	c.run(`document.querySelector(".chat-list input").value = ""; document.querySelector(".chat-list input").dispatchEvent(new Event("input"))`)
	c.await(`((titles) => titles[0] === %q && titles.lastIndexOf(titles[0]) === 0 && titles.length > 2)([...document.querySelectorAll(".items .clipped")].map((e) => e.textContent))`, title)
	answers := c.w.asked("Go on walking (" + c.screen.name).Text("assistant")
	c.w.contains("what the model sees", answers, "Red it is.")
	c.w.lacks("what the model sees", answers, "Another matter.")

	c.run(`localStorage.setItem("ohmo.language", "zh")`)
	c.reload()
	c.see("新对话", "复制")
	c.look("chinese")
	c.run(`localStorage.removeItem("ohmo.language")`)
	c.reload()
}

func (b *browser) interceptPosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := b.posts.Load(); intercept != nil && strings.HasSuffix(r.URL.Path, "/chat/messages") {
			(*intercept)(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (c chatTab) sendTwiceAfterACut() {
	c.posts.Store(new(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "{")
	}))
	before := len(c.w.model.Requests())
	c.send("Pay the bill", modeltest.Say("It is paid."))
	c.see("It is paid.", "it is taken only once")
	c.posts.Store(nil)
	c.reload()
	c.see("it is taken only once")
	c.look("unconfirmed")
	c.press("Send again")
	c.settle("It is paid.")
	c.send("Thanks", modeltest.Say("You are welcome."))
	c.settle("You are welcome.")
	equal(c.w, "the turns", len(c.w.model.Requests())-before, 2)
}

func (c chatTab) attach(name string) {
	c.do(chromedp.SetUploadFiles(chromedp.CSS(`.composer [type="file"]`), []string{c.w.path(name)}))
	c.await(`document.querySelector(".composer").innerText.includes(%q)`, name)
}

func (c chatTab) sendSlowly() {
	release := make(chan struct{})
	c.posts.Store(new(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		select {
		case <-release:
			next.ServeHTTP(w, r)
		case <-c.w.Context().Done():
		}
	}))
	c.attach("list.txt")
	c.send("A slow one", modeltest.Say("It came at last."))
	c.await(`document.querySelector(".pending progress")?.value > 0`)
	c.keys("typed meanwhile")
	c.look("sending")
	c.goTo("health")
	c.goTo("chat")
	c.boxHolds("typed meanwhile")
	c.posts.Store(nil)
	close(release)
	c.settle("It came at last.")
	c.boxHolds("typed meanwhile")
}

func (c chatTab) keepADraft() {
	c.w.write("draft.txt", "a file of a draft")
	c.attach("draft.txt")
	c.goTo("health")
	c.goTo("chat")
	c.see("draft.txt")
	c.w.ohmo("web", "--sign-out")
	c.run(`dispatchEvent(new Event("changed"))`)
	c.see("Sign in from your terminal")
	c.write(".gate input", c.w.link()+kb.Enter)
	c.boxHolds("typed meanwhile")
	c.reload()
	c.boxHolds("typed meanwhile")
	c.see("draft.txt")
	c.send("My draft", modeltest.Say("I have your file."))
	c.settle("I have your file.")
	_, saved, _ := strings.Cut(c.w.asked("My draft ("+c.screen.name).LastText("user"), "saved as "+c.w.home)
	saved, _, _ = strings.Cut(saved, "]")
	equal(c.w, "the draft's file", c.w.read(saved), "a file of a draft")
}

func (c chatTab) recordAVoiceNote() {
	c.w.model.Queue(modeltest.Say("I heard you."))
	c.press("Record a voice note")
	c.see("Recording 00:01")
	c.look("recording")
	c.press("Send")
	c.settle("I heard you.")
	c.await(`[...document.querySelectorAll(".line.user")].at(-1).querySelector("audio")`)
	requests := c.w.model.Requests()
	c.w.contains("the message", requests[len(requests)-1].LastText("user"), "[A voice note, saved as ", ".webm, transcribed:]")
}

func (c chatTab) watchATask() {
	c.send("Start the server", modeltest.Use("task_create", `{"description": "the test server", "command": "sleep 300"}`), modeltest.Say("It runs."))
	c.press("Allow once")
	c.settle("It runs.")
	c.see("Running in the background: the test server")
	c.await(`document.querySelector('[aria-label="Stop"]').hidden`)
	c.look("task")
	c.write(messageBox, "/stop all")
	c.press("Send")
	c.settle("Tasks ended")
	c.seeGone("Running in the background")
}

func (c chatTab) leaveARunningTurn() {
	hold := c.w.model.Hold(0)
	c.send("Take your time", modeltest.Say("Too late.").Held(hold))
	c.see("Working…")
	hold.Wait()
	c.press("Something else (phone)")
	c.see("Stop the work in this conversation?")
	c.press("Stop and leave")
	c.settle("We are back in “Something else (phone)”")
	c.see("Another matter.")
	hold.WaitAbandoned()
}
