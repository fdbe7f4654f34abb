//go:build linux

package e2e

import (
	"archive/zip"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const storedValue = "wk-5f1c9a7e3b"

var secretLink = regexp.MustCompile(`(http\S+/secret)#(\w+)`)

func askForSecret() modeltest.Reply {
	return modeltest.Use("secret", `{"name": "WEATHER_KEY", "hosts": ["api.weather.example"]}`)
}

func TestASecretIsEnteredThroughALinkThatOnlyItsPersonSees(t *testing.T) {
	onBoth(t, func(w *world) {
		w.secrets = append(w.secrets, storedValue)
		w.configure(`"http": {"public_url": "https://ohmo.example"}`)
		w.model.Queue(modeltest.Say("Hello."))
		g := w.start()
		w.reply(owner, "hello", "Hello.")
		w.model.Queue(askForSecret(), modeltest.Say("See your private chat."))
		w.tg.Say(owner, "the weather?", telegramtest.In(group), telegramtest.Mentioning())
		w.tg.WaitFor(group, "See your private chat.")
		invitation := w.tg.WaitFor(owner, "https://ohmo.example/secret#")
		code := secretLink.FindStringSubmatch(invitation.Text)[2]
		w.contains("a reply to the link", w.ask(owner, telegramtest.ReplyTo(invitation)).Body, "I need the secret")
		w.flush()
		g.kill()

		anyone := w.startWithAPI()
		w.waitRoute("/secret", http.StatusOK, "secret.js")
		post := func(status int, route, value string) string {
			w.Helper()
			return anyone.expect(status, "POST", "secret-link/"+route, `{"code": "`+code+`", "value": "`+value+`"}`)
		}
		w.contains("the page", post(http.StatusOK, "show", ""), "WEATHER_KEY", "api.weather.example")
		post(http.StatusUnprocessableEntity, "enter", " ")
		w.model.Queue(modeltest.Say("Got it."))
		post(http.StatusOK, "enter", storedValue)
		post(http.StatusGone, "enter", "another")
		w.tg.WaitFor(group, "Got it.")
		w.asked("has stored the secret WEATHER_KEY")
		w.contains("the list", firstOf(w.ohmo("secret", "list")), "WEATHER_KEY", "api.weather.example")

		w.model.Queue(modeltest.Use("bash", `{"command": "env", "secrets": ["WEATHER_KEY"]}`), modeltest.Say("You have none."))
		w.reply(member, "use the owner's", "You have none.")
		w.asked("No secrets are stored")
		for _, r := range w.model.Requests() {
			w.lacks("a request", r.Body, code, storedValue)
		}
		w.lacks("the group", w.everShown(group), code)
	})
}

func TestASecretSetInATerminalIsMaskedClosedAndInNoBackup(t *testing.T) {
	w := onSQLite(t)
	w.write(work("leak"), "the key is "+storedValue)
	w.start()
	w.flush()
	w.contains("with no host", firstOf(w.ohmo("secret", "set", "WEATHER_KEY")), "--host api.github.com")
	w.lacks("with the value as an argument", firstOf(w.ohmo("secret", "set", "WEATHER_KEY", storedValue)), storedValue)
	set := w.command("secret", "set", "WEATHER_KEY", "--host", "api.weather.example")
	set.Stdin = strings.NewReader(storedValue + "\r\n")
	w.must(set.Run())

	w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{read("leak"), read("~/.ohmo/secrets/key.txt")}}, modeltest.Say("Looked."))
	w.reply(owner, "look", "Looked.")
	w.contains("the results", w.asked("the key is").Text("tool"), "the key is [redacted]", "is closed")
	w.model.Queue(askForSecret(), modeltest.Say("Ask the owner."))
	w.reply(member, "the weather?", "Ask the owner.")
	w.asked("set http.public_url")
	w.model.Queue(askForSecret(), modeltest.Say("Waiting."))
	w.reply(owner, "a new key", "ohmo secret set WEATHER_KEY --host api.weather.example")

	w.must(w.command("backup", w.path("all.zip")).Run())
	backup, err := zip.OpenReader(w.path("all.zip"))
	w.must(err)
	defer backup.Close()
	for _, file := range backup.File {
		w.lacks("the backup", file.Name, "secrets/")
	}
	w.reply(member, "/secret remove WEATHER_KEY", "there is no secret")
	w.reply(owner, "/secret remove WEATHER_KEY", "Removed")
}

func TestConsoleSecrets(t *testing.T) {
	w := onSQLite(t)
	b := w.browse()
	w.model.Queue(askForSecret(), modeltest.Say("Waiting."), modeltest.Say("Got it."))
	w.start()
	w.reply(owner, "the weather?", "Waiting.")
	invitation := w.tg.WaitFor(owner, "I need the secret")
	b.load(secretLink.FindString(invitation.Text))
	b.see("Enter the secret WEATHER_KEY", "api.weather.example")
	b.write(`[name="value"]`, storedValue)
	b.inspect("secret-link")
	b.press("Store it")
	b.see("It is stored")
	w.tg.WaitFor(owner, "Got it.")

	b.signIn()
	b.open("Secrets")
	b.see("WEATHER_KEY")
	b.press("Add a secret")
	b.write(`[name="name"]`, "PATH")
	b.write(`[name="hosts"]`, "a.example, b.example")
	b.write(`[name="value"]`, "x")
	b.press("Store")
	b.see("changes how programs run")
	b.write(`[name="name"]`, "X_KEY")
	b.press("Store")
	b.await(`!document.querySelector("dialog")`)
	b.see("X_KEY", "a.example, b.example")
	b.inspect("secrets")
	b.press("Delete")
	b.press("Delete")
	b.seeGone("X_KEY")
}
