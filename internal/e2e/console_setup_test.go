//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/internal/testing/caldavtest"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// unconfigured is a world with no key and no token. Only the chat app's address leads to its stand-in.
func unconfigured(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t, "")
	w.env = append(w.env, "TELEGRAM_BOT_TOKEN=", "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	return w
}

// newcomer works the set-up on one screen and in one language. Its methods take English.
type newcomer struct {
	*browser
	screen screen
	words  map[string]string
}

func TestConsoleSetup(t *testing.T) {
	t.Parallel()
	for language, s := range map[string]screen{"en": laptop, "zh": {"phone", "dark", 390, 800}} {
		t.Run(language, func(t *testing.T) {
			w := unconfigured(t)
			box, calendar := mailtest.New(t), caldavtest.New(t)
			feishu, notes := feishutest.New(t), w.serveMCP(&mcpIssuer{notes: server.NewStreamableHTTPServer(mcpNotes())})
			w.env = append(w.env, "FEISHU_API_BASE_URL="+feishu.URL)
			w.secrets = append(w.secrets, mailtest.Password, caldavtest.Password, feishutest.AppSecret)
			n := newcomer{browser: w.browse(), screen: s}
			w.start().waitOutput("is running")
			n.emulate(s)
			n.arrive(language)
			n.chooseModel()
			n.connectAndOwn()
			n.addAccounts(box, calendar)

			w.model.Queue(modeltest.Use("mail", `{"action": "send", "to": "ann@work.example", "subject": "Hello", "body": "I am set up."}`), modeltest.Say("It is sent."))
			w.tg.Say(owner, "Tell Ann that I am set up.")
			prompt := w.prompt(owner, "ann@work.example")
			equal(w, "mails before consent", len(box.Submitted()), 0)
			w.tg.Click(owner, prompt, "Allow once")
			w.tg.WaitFor(owner, "It is sent.")
			equal(w, "mails after consent", len(box.Submitted()), 1)

			n.scanAndLink(feishu)
			n.changeSettings()
			n.addServer(notes)
			n.addSkillAndPersona()
			w.lacks("what the gateway answered", perform(n.browser, chromedp.Evaluate[string](`answers.join()`)), w.secrets...)
		})
	}
}

func (n *newcomer) arrive(language string) {
	if language != "en" {
		catalogues, _ := filepath.Glob("../../gateway/internal/frontends/web/assets/" + language + "/*.json")
		for _, path := range catalogues {
			content, err := os.ReadFile(path)
			n.w.must(err)
			n.w.must(json.Unmarshal(content, &n.words))
		}
	}
	n.load(n.origin)
	n.run(`localStorage.setItem("ohmo.language", %q)`, language)
	n.load(n.w.link())
	n.await(`location.hash === "#/setup"`)
	n.run(`window.answers = []; const plain = fetch; window.fetch = async (...args) => {
		const response = await plain(...args);
		response.clone().text().then((text) => answers.push(args[0], text), () => {});
		return response;
	}`)
	n.see(n.t("Become its owner"))
	n.look("nothing")
}

func (n *newcomer) t(english string) string {
	if translated, ok := n.words[english]; ok {
		return translated
	}
	return english
}

func (n *newcomer) run(format string, args ...any) {
	n.w.Helper()
	perform(n.browser, chromedp.Evaluate[bool]("{"+fmt.Sprintf(format, args...)+"}; true"))
}

// enter sets fields, given as names and values, as pasting and choosing do.
func (n *newcomer) enter(pairs ...string) {
	n.w.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		n.await(`((field) => field && (field.value = %q, ["input", "change"].map((type) => field.dispatchEvent(new Event(type, {bubbles: true})))))(
			document.querySelector('form [name=%q]'))`, pair[1], pair[0])
	}
}

// submit waits until the dialog has gone, which is after any restart.
func (n *newcomer) submit(verb string) {
	n.w.Helper()
	n.press(n.t(verb))
	n.await(`!document.querySelector("dialog")`)
}

func (n *newcomer) refused(verb string, reasons ...string) {
	n.w.Helper()
	n.press(n.t(verb))
	n.await(`new RegExp(%q, "i").test(document.querySelector("form [role=alert]")?.textContent ?? "")`, strings.Join(reasons, "|"))
}

// look is inspect, which ends on another screen.
func (n *newcomer) look(name string) {
	n.w.Helper()
	n.run(`document.getElementById("toasts").replaceChildren()`)
	if !perform(n.browser, chromedp.Evaluate[bool](`[...document.querySelectorAll("html, main, dialog")].every((e) => e.scrollWidth <= e.clientWidth)`)) {
		n.w.Errorf("%s is wider than the screen", name)
	}
	if os.Getenv("SCREENSHOTS") != "" {
		n.inspect("setup-" + filepath.Base(n.w.Name()) + "-" + name)
		n.emulate(n.screen)
	}
}

func (n *newcomer) chooseModel() {
	w := n.w
	n.press(n.t("Choose a model"))
	n.enter("profile", "", "address", w.model.BaseURL, "key", "sk-wrong-1234", "model", "small")
	n.refused("Try and save", "rejected the key", "拒绝了这个密钥")
	equal(w, "a refused key is stored", w.exists(".openharness/credentials.json"), false)
	n.write(`[name="key"]`, w.model.Key)
	n.press(n.t("List models"))
	n.see(n.t("The service's models"))
	n.look("model")
	n.submit("Try and save")
	n.await(`document.querySelector(".step.done")?.textContent.includes("small")`)
}

func (n *newcomer) connectAndOwn() {
	w := n.w
	n.press("Slack")
	n.see("app_mentions:read")
	n.look("steps")
	n.keys(kb.Escape)
	n.press("Telegram")
	n.see("@BotFather")
	n.enter("token", "1234:wrong-token")
	n.refused("Try and save", "token")
	w.lacks("gateway.json", w.read(".ohmo/gateway.json"), "wrong-token")
	n.enter("token", " "+w.tg.Token+" ")
	n.submit("Try and save")
	n.await(`document.querySelector(".code pre")`)
	n.look("code")
	w.tg.Say(owner, perform(n.browser, chromedp.Evaluate[string](`document.querySelector(".code pre").textContent`)))
	w.tg.WaitFor(owner, "You are now my owner")
	n.run(`document.dispatchEvent(new Event("visibilitychange"))`) // The user comes back from the app.
	n.see(fmt.Sprint("telegram:", owner))
}

func (n *newcomer) addAccounts(box *mailtest.Mailbox, calendar *caldavtest.Calendar) {
	n.press(n.t("Add mail"))
	n.enter("address", box.Address, "imap", box.IMAP, "smtp", box.Host, "password", mailtest.Password)
	n.look("mail")
	n.submit("Try and save")
	n.press(n.t("Add a calendar"))
	n.enter("provider", "", "address", calendar.URL, "user", calendar.User, "password", caldavtest.Password)
	n.submit("Try and save")
	n.await(`document.querySelectorAll(".step.done").length === 4 && document.querySelectorAll(".step")[3].querySelectorAll(".row").length === 2`)
	n.look("done")
}

// scanAndLink makes a second bot by its QR code.
func (n *newcomer) scanAndLink(feishu *feishutest.Server) {
	n.press(map[bool]string{true: "Feishu", false: "飞书"}[n.words == nil])
	n.press(n.t("Create the bot with a QR code"))
	n.await(`document.querySelector("canvas.qr")`)
	n.look("qr")
	n.w.must(feishu.Scan(perform(n.browser, chromedp.Evaluate[string](`document.querySelector("dialog a").href`)), "feishu"))
	n.await(`!document.querySelector("dialog")`)
	n.press(n.t("Link my account"))
	n.await(`document.querySelector("dialog pre")`)
	n.look("link")
	feishu.WaitListening()
	feishu.Say(chattest.Post{User: 1001, In: feishu.Private(1001), Text: perform(n.browser, chromedp.Evaluate[string](`document.querySelector("dialog pre").textContent`))})
	n.keys(kb.Escape)
	n.await(`document.dispatchEvent(new Event("visibilitychange")) && document.body.innerText.includes("feishu:ou_1001")`)
}

func (n *newcomer) changeSettings() {
	w := n.w
	n.run(`location.hash = "#/settings"`)
	n.enter("timezone", "Mars/Olympus", "permission.denied_commands", "git push*\n<b id=planted>, too")
	n.refused("Save", "Europe/Lisbon")
	n.look("general")
	equal(w, "part of a refused change is saved", w.exists(".ohmo/settings.json"), false)
	n.enter("timezone", "")
	n.press(n.t("Save"))
	n.await(`document.querySelector(".unsaved").hidden && !document.querySelector("#planted")`)
	w.contains("settings.json", w.read(".ohmo/settings.json"), `"git push*"`, `, too"`)

	n.press(n.t("Budgets"))
	n.enter("budget.daily_usd", "7.5")
	n.look("budgets")
	n.press(n.t("Save"))
	n.await(`document.querySelector(".unsaved").hidden`)
	n.run(`location.hash = "#/spend"`)
	n.see("7.50")

	n.run(`location.hash = "#/settings/keys"`)
	n.see("gateway.json")
	n.look("keys")
	n.write(`[type="search"]`, "botfather")
	n.see("From @BotFather")
	n.look("key")
}

func (n *newcomer) addServer(address string) {
	w := n.w
	n.press(n.t("MCP servers"))
	n.press(n.t("Add a server"))
	n.enter("name", "notes", "kind", "command", "command", w.path("no-such-program"))
	n.press(n.t("Add a variable"))
	n.refused("Try and save", "no-such-program")
	n.look("server")
	n.enter("kind", "url", "url", address+"/mcp")
	n.submit("Try and save")

	// The login is made in a browser on another machine.
	n.press(n.t("Log in"))
	n.await(`document.querySelector("dialog a")`)
	n.look("login")
	elsewhere := loopback.Client()
	defer elsewhere.CloseIdleConnections()
	elsewhere.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	last, err := elsewhere.Get(perform(n.browser, chromedp.Evaluate[string](`document.querySelector("dialog a").href`)))
	w.must(err)
	last.Body.Close()
	n.run(`document.querySelector("dialog input").value = %q`, last.Header.Get("Location"))
	n.submit("Finish")
	n.await(`document.dispatchEvent(new Event("visibilitychange")) && document.querySelector("main .badge.good")`)
	n.look("servers")
}

func (n *newcomer) addSkillAndPersona() {
	w := n.w
	w.write("pack/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies <b id=planted>a folder\n---\nSort the files.\n")
	n.press(n.t("Skills"))
	n.press(n.t("Add skills"))
	n.enter("source", "~/pack")
	n.press(n.t("Fetch"))
	n.see(n.t("Install this?"), "<b id=planted>")
	n.look("skill")
	equal(w, "the skill before consent", w.exists(".ohmo/skills/tidy"), false)
	n.submit("Install")
	n.see("Tidies <b id=planted>")
	n.look("skills")

	n.press(n.t("Personas"))
	n.press(n.t("Add a persona"))
	n.enter("name", "厨师")
	n.submit("Save")
	n.press(n.t("Model and tools"))
	n.enter("denied_tools", "mail\ncalendar")
	n.look("persona")
	n.submit("Save")
	n.press(n.t("Edit its character"))
	n.enter("identity.md", "A cook.")
	n.look("character")
	n.submit("Save")
	equal(w, "the persona's identity", w.read(".ohmo/personas/厨师/identity.md"), "A cook.")
	w.lacks("the default one's", w.read(".ohmo/identity.md"), "A cook.")
	w.contains("the persona", w.read(".ohmo/personas/厨师/persona.json"), `["mail","calendar"]`)
}
