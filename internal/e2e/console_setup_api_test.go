//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/server"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/subscriptiontest"
)

// setupAnswer has the fields of several routes.
type setupAnswer struct{ Restarting, ID, URL string }

// setup uses a route, fails the test if the answer holds a secret, and waits out any restart.
func (c *caller) setup(status int, method, path, body string, wanted ...string) (answer setupAnswer) {
	w := c.w
	w.Helper()
	before := w.read(".ohmo/run.json")
	text := c.expect(status, method, strings.TrimSuffix("setup/"+path, "/"), body)
	w.lacks("the answer to "+path, text, w.secrets...)
	w.contains("the answer to "+path, text, wanted...)
	w.must(json.Unmarshal([]byte(text), &answer))
	if answer.Restarting != "" {
		w.eventually("the restart", func() bool { now := w.read(".ohmo/run.json"); return now != "" && now != before })
		equal(w, "the address after a restart", w.address(), c.address)
	}
	return answer
}

func TestConsoleSetupKeepsSecretsWhereTheyAre(t *testing.T) {
	w := unconfigured(t)
	w.env = append(w.env, "TELEGRAM_API_BASE_URL=", "BRAVE_API_KEY=brave-key-5521")
	w.secrets = append(w.secrets, "brave-key-5521", "proxy-pass-77", "speech-key-31", "in-a-header-9", "in-the-env-8", "in-the-path-7", "in-an-arg-6", "in-the-query-5", "as-the-user-4")
	var asked atomic.Int64
	elsewhere := w.serveMCP(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	// This one repeats all that it is sent, as it refuses it.
	echo := w.serveMCP(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		out.WriteHeader(http.StatusBadRequest)
		said := fmt.Sprint(r.Header.Get("Authorization"), r.Header.Get("X-Team"))
		fmt.Fprintf(out, `{"error": {"message": %q}}`, "no: "+said)
	}))
	w.write(".ohmo/gateway.json", fmt.Sprintf(`{"channel_configs": {"telegram": {"api_base_url": %q}}, "speech": {"api_key": "speech-key-31"},
		"transcription": {"proxy": "http://me:proxy-pass-77@127.0.0.1:1", "base_url": "http://as-the-user-4@127.0.0.1:1/v1?key=in-the-query-5"}}`, w.tg.URL))
	w.settings(fmt.Sprintf(`{"mcp_servers": {
		"program": {"command": "sh", "args": ["-c", "echo $TEAM >&2", "in-an-arg-6"], "env": {"TEAM": "in-the-env-8"}},
		"web": {"url": "%s/in-the-path-7", "headers": {"X-Team": "in-a-header-9"}}}}`, echo))
	w.write(".openharness/credentials.json", `{"profile:moonshot": {"api_key": "sk-moon-12345"}}`)
	c := w.startWithAPI()
	c.expect(401, "GET", "setup", "")
	c = c.signedIn(w.link())

	model := func(address, key string) string {
		return fmt.Sprintf(`{"address": %q, "key": %q, "model": "small"}`, address, key)
	}
	c.setup(200, "POST", "model", model(w.model.BaseURL, w.model.Key))
	w.model.Queue(modeltest.Fail(401, "invalid_api_key", "It was revoked."))
	c.expect(200, "POST", "chat/messages", `{"text": "Hello."}`)
	w.eventually("the failure", func() bool { return strings.Contains(c.expect(200, "GET", "health", ""), "model_error") })
	c.setup(200, "POST", "model", model(w.model.BaseURL, ""))
	w.lacks("the health once the model works", c.expect(200, "GET", "health", ""), "model_error")
	c.setup(200, "POST", "apps/telegram", fmt.Sprintf(`{"answers": {"token": %q}}`, w.tg.Token))
	w.secrets = append(w.secrets, "sk-moon-12345", "sk-typed-404")
	files := func() string {
		return w.read(".ohmo/gateway.json") + w.read(".ohmo/settings.json") + w.read(".openharness/settings.json") + w.read(".openharness/credentials.json")
	}
	keys := func(key, value string) string { return fmt.Sprintf(`{"values": {%q: %q}}`, key, value) }
	entry := func(format string, args ...any) string {
		return fmt.Sprintf(`{"name": "new", "entry": %q}`, fmt.Sprintf(format, args...))
	}
	const again = "not sent to a new address"
	before := files()
	for _, refused := range [][3]string{
		{"model", model(w.model.BaseURL+"/other", ""), again},
		{"model/names", model(w.model.BaseURL+"/other", ""), again},
		{"model", `{"profile": "moonshot", "region": "international"}`, again},
		{"model", model("http://chatgpt", ""), again},
		{"model", model(echo, "sk-typed-404"), "[redacted]"},
		{"model", model(elsewhere, "${BRAVE_API_KEY}"), "variables are not filled in"},
		{"model", model(elsewhere, "two words"), "not a key"},
		{"model", model("example", "sk-typed-404"), "must start with"},
		{"apps/slack", `{}`, "this is needed"},
		{"apps/telegram", `{"answers": {"token": "1234:sk-typed-404"}}`, "rejected by Telegram. Copy it again"},
		{"apps/pigeon", `{}`, "no such chat app"},
		{"keys", keys("channel_configs.telegram.api_base_url", elsewhere), again},
		{"keys", keys("Speech.Base_URL", elsewhere), again},
		{"keys", keys("web.search_url", elsewhere), again},
		{"keys", keys("speech", `{"base_url": "`+elsewhere+`"}`), "not a key that can be changed"},
		{"keys", keys("profiles.moonshot.base_url", elsewhere), "not a key that can be changed"},
		{"keys", keys("mcp_servers.web.url", elsewhere), "not a key that can be changed"},
		{"keys", keys("vision.base_url", elsewhere+"/${BRAVE_API_KEY}"), "holds a secret"},
		{"keys", keys("transcription.proxy", "http://me:[redacted]@127.0.0.1:2"), "give the real value"},
		{"keys", keys("web.brave_api_key", "sk-typed-404"), "BRAVE_API_KEY beats"},
		{"keys", keys("database_url", "postgres://127.0.0.1:1/x"), "would close this console"},
		{"keys", keys("enabled_channels", "slack"), "has no bot_token"},
		{"mcp", entry(`{"url": %q, "headers": {"X-Team": "sk-typed-404"}}`, echo), "does not work"},
		{"mcp", entry(`{"url": %q, "headers": {"X-Team": "${BRAVE_API_KEY}"}}`, elsewhere), "holds a secret"},
		{"accounts", fmt.Sprintf(`{"kind": "calendar", "address": "%s/sk-typed-404.ics"}`, echo), ""},
		{"personas", `{"name": "../up"}`, "one word"},
	} {
		c.setup(422, "POST", refused[0], refused[1], refused[2])
		equal(w, "the files after "+refused[1], files(), before)
	}
	equal(w, "the requests to the other address", asked.Load(), 0)
	w.eventually("the servers' failures", func() bool { return strings.Count(c.expect(200, "GET", "setup/mcp", ""), `"down"`) == 2 })
	for _, route := range []string{"", "keys", "mcp", "personas", "skills"} {
		c.setup(200, "GET", route, "")
	}
	w.lacks("the health", c.expect(200, "GET", "health", ""), w.secrets...)

	c.setup(200, "POST", "keys", fmt.Sprintf(`{"values": {"speech.base_url": %q, "speech.api_key": "new-${HOME}-key"}}`, elsewhere))
	w.contains("gateway.json", w.read(".ohmo/gateway.json"), elsewhere, "new-$${HOME}-key")
	c.setup(200, "DELETE", "apps/telegram", "")
	w.lacks("gateway.json", w.read(".ohmo/gateway.json"), w.tg.Token)
	w.lacks("the health", c.expect(200, "GET", "health", ""), "telegram")
}

func TestConsoleSetupSignsInOnOtherSites(t *testing.T) {
	w := unconfigured(t)
	service := subscriptiontest.New(t, w.model)
	notes := w.serveMCP(&mcpIssuer{notes: server.NewStreamableHTTPServer(mcpNotes())})
	w.settings(`{"sandbox": {"enabled_platforms": ["windows"]}, "profiles": ` + service.Profiles() + `}`)
	c := w.startWithAPI().signedIn(w.link())
	c.setup(200, "GET", "", "", `"no_sandbox":"Install`)

	page := c.setup(200, "POST", "model/sign-in", `{"profile": "chatgpt"}`)
	c.setup(200, "POST", "sign-ins/"+page.ID, fmt.Sprintf(`{"address": %q}`, service.Approve(page.URL)), `"done":true`)
	c.setup(200, "POST", "model", `{"profile": "chatgpt"}`)
	c.setup(422, "GET", "sign-ins/"+page.ID, "", "start over")

	c.setup(422, "POST", "mcp", fmt.Sprintf(`{"name": "notes", "entry": %q}`, `{"url": "`+notes+`/mcp", "headers": {"Authorization": "Bearer wrong"}}`), "rejected the key")
	c.setup(200, "POST", "mcp", fmt.Sprintf(`{"name": "notes", "entry": %q}`, `{"url": "`+notes+`/mcp"}`))
	page = c.setup(200, "POST", "mcp/notes/sign-in", "")
	browser := loopback.Client()
	defer browser.CloseIdleConnections()
	visited, err := browser.Get(page.URL)
	w.must(err)
	visited.Body.Close()
	w.eventually("the server", func() bool { return strings.Contains(c.expect(200, "GET", "setup/mcp", ""), `"connected"`) })
	c.setup(200, "DELETE", "mcp/notes", "")
	w.lacks("the logins", w.read(".openharness/mcp_auth.json"), "notes")
}
